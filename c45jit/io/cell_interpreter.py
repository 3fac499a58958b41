"""Decide what the text in a file's columns means: numbers, dates or nominal values."""

import re
from collections.abc import Container, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np

from c45jit._util.words import quoted
from c45jit.data.cell_matching import without_markers
from c45jit.data.column_types import MAX_FRACTIONAL_CLASSES, dates_or_moments
from c45jit.data.columns import (
    EXACT_INTEGERS,
    Array,
    Coded,
    Column,
    Numbers,
    StrayCellsError,
    from_objects,
    recode,
    renamed,
    with_nulls,
)
from c45jit.data.notation import (
    DATE_ORDERS,
    DECIMAL_MARKS,
    NUMERIC_UNKNOWNS,
    TRUTHS,
    WHOLE_NUMBER,
    Conventions,
    Parse,
    currencies_in,
    gives_dates,
    has_digit,
    parse_all,
    parser_of,
    tidy_cell,
)
from c45jit.errors import DataError
from c45jit.io.source import Batch, Request, Role, Source


class RejectedRowsError(DataError):
    """Some rows of a batch were rejected, so it must be read again without them."""

    def __init__(self, rows: Array) -> None:
        self.rows = rows


class _Parses(NamedTuple):
    """A column of text as it is, without the words for unknown, and its possible readings."""

    text: Coded
    known: Coded
    readings: list[Parse]


class Interpreter:
    """Interprets the batches of one file, and keeps each column to one convention throughout.

    `values` has, by position, the nominal values of a model. A cell that is exactly one of them is
    not tidied, since a model from a frame may tell "u " from "u".
    """

    def __init__(
        self,
        source: Source,
        names: Sequence[str],
        request: Request,
        values: Mapping[int, Sequence[Hashable]] | None = None,
    ) -> None:
        # In C4.5 and ARFF files, padding is syntax.
        listed = values.items() if values and source.tidy is tidy_cell else ()
        self._verbatim = {position: set(each) - {""} for position, each in listed}
        self._source, self._names, self._request = source, names, request
        self._conventions = source.conventions or Conventions(".", None)

    def interpret(self, batch: Batch, roles: Mapping[int, Role]) -> dict[int, Column]:
        """The columns that have roles, with their text tidied or turned into numbers."""
        columns: dict[int, Column] = {}
        parses = {}
        for position, role in roles.items():
            column = batch.columns[position]
            if isinstance(column, Coded):
                column = self._tidied(column, self._verbatim.get(position, ()))
                if role != "nominal" and self._source.conventions is not None:
                    parses[position] = self._find_parses(position, column, role)
            columns[position] = column
        # Only now, since one column can show the convention that another leaves open.
        for position, found in parses.items():
            columns[position] = self._choose_parse(batch, position, found, roles[position])
        for position, column in columns.items():
            if isinstance(column, Numbers):
                mark = self._request.decimal or self._request.style.decimal
                columns[position] = without_markers(column, self._request.unknown, mark)
        return columns

    def error(self, batch: Batch, position: int, row: int, message: str) -> DataError:
        """An error about one cell."""
        place = batch.place(row)
        return self._request.error(f"column {quoted(self._names[position])} {message}", place)

    def refuse(self, batch: Batch, position: int, fault: StrayCellsError) -> NoReturn:
        """Raise about the first row with a stray cell, or else reject them all."""
        for row in fault.rows.tolist():
            reason = (
                f"column {quoted(self._names[position])} {fault.expected}, but this row has "
                f"{quoted(fault.cell(row))}."
            )
            self._request.refuse(batch.place(row), batch.cells(row), reason, fault.remedy)
        raise RejectedRowsError(fault.rows)

    def _tidied(self, column: Coded, verbatim: Container[Hashable]) -> Coded:
        values: Sequence[Any] = column.values
        if self._source.conventions is not None:
            tidy = self._source.tidy
            values = [value if value in verbatim else tidy(value) for value in values]
        if unknown := self._request.unknown:
            values = [None if value in unknown else value for value in values]
        return renamed(column, values)

    def _find_parses(self, position: int, text: Coded, role: Role) -> _Parses:
        known = without_numeric_unknowns(text)
        values: Any = known.values
        candidates = self._candidates(position, role)
        return _Parses(text, known, self._conventions.readings(values, candidates))

    def _candidates(self, position: int, role: Role) -> tuple[str, ...]:
        declared = self._source.declared.get(position)
        if declared and declared.date_format:
            return (declared.date_format,)
        numbers, dates = role != "date", role != "number"
        return self._conventions.candidates(position, numbers=numbers, dates=dates)

    def _choose_parse(self, batch: Batch, position: int, found: _Parses, role: Role) -> Column:
        text, known, readings = found
        values: Any = known.values
        if not values:
            if role == "open" and len(text.values) > 1:  # such as NA and None: words, not gaps
                return text
            return Numbers(np.full(batch.n_rows, np.nan))
        if not readings:
            self._refuse_strays(batch, position, known, role)
            return text
        reading = self._conventions.choose(position, values, readings)
        if reading is None:
            remedy = 'Say which mark is decimal: --decimal "." or "," (decimal= in Python).'
            if readings[0].convention in DATE_ORDERS:
                remedy = "Say which comes first: --date-order dmy or mdy (date_order= in Python)."
            row, cell = first_with(known, readings[0].numbers != readings[1].numbers)
            message = f"has {cell}, which can be read in two ways. {remedy}"
            raise self.error(batch, position, row, message)
        currencies = currencies_in(values)
        if len(currencies) > 1:
            row, cell = first_with(known, [currencies[1] in value for value in values])
            message = f"mixes {currencies[0]} with {cell}. Convert it to one currency."
            raise self.error(batch, position, row, message)
        return _spread(reading, known)

    def _refuse_strays(self, batch: Batch, position: int, known: Coded, role: Role) -> None:
        """Raise unless a column that is not all numbers or all dates is plainly nominal."""
        values: Any = known.values
        # An even sample of a long list is enough to tell what most of it is.
        step = len(values) // 200 + 1 if role == "open" else 1
        probe = [value for value in values[::step] if role != "open" or has_digit(value)]
        parsers = {name: parser_of(name) for name in self._candidates(position, role)}
        fits = {name: sum(parse(v) is not None for v in probe) for name, parse in parsers.items()}
        best = max(fits, key=fits.__getitem__)
        if role == "open" and (
            not fits[best] or (step > 1 and 4 * step * fits[best] < len(values))
        ):
            return
        stray = np.array([*(parsers[best](value) is None for value in values), False])
        rows = stray[known.codes]
        n_strays, n_known = int(rows.sum()), int((known.codes >= 0).sum())
        n_words = int(stray.sum())
        if role == "open" and (
            _is_nominal(n_words, len(values), n_strays, n_known) or _are_codes(values, n_words)
        ):
            return
        row, word = first_with(known, stray[:-1])
        remedy = f"If that marks an unknown value, add --unknown {word} (unknown= in Python)."
        if role == "open":
            remedy += f" If the column holds codes, add --nominal {quoted(self._names[position])}."
        if row in (0, batch.n_rows - 1):
            remedy += " If the row is not a case (units, a total), remove it."
        kind = "holds dates" if gives_dates(best) else "is numeric"
        self.refuse(batch, position, StrayCellsError(known, stray[:-1], kind, remedy))


def first_with(column: Coded, marked: Sequence[bool] | Array) -> tuple[int, str]:
    """The first row that has one of the marked values, and that value, quoted."""
    row = int(np.append(marked, False)[column.codes].argmax())
    return row, quoted(column.values[column.codes[row]])


def _is_nominal(n_words: int, n_values: int, n_word_rows: int, n_rows: int) -> bool:
    """Whether a mix of words and numbers is a set of names, and not numbers with some strays."""
    n_numbers, n_number_rows = n_values - n_words, n_rows - n_word_rows
    mostly_words = n_words >= n_numbers and n_word_rows > n_number_rows
    # As in 2, 3, 4, 5more: a few levels, each of them common.
    levels = (
        n_numbers <= 10 and n_number_rows >= 3 * n_numbers and n_word_rows >= max(3, n_rows / 6)
    )
    return mostly_words or levels


def _are_codes(values: Sequence[str], n_words: int) -> bool:
    """Whether digits stand among too many different texts for those to mark unknown values."""
    if n_words < max(10, len(values) / 50):
        return False
    return 2 * sum(map(str.isdecimal, values)) > len(values) - n_words


def _spread(reading: Parse, known: Coded) -> Column:
    """Give each row the number of its value."""
    convention, numbers = reading
    values: Any = known.values
    if gives_dates(convention):
        distinct = dates_or_moments(numbers, values)
    elif EXACT_INTEGERS <= abs(numbers).max() < np.inf and all(
        re.fullmatch(r"[-+]?[0-9]{1,400}", value) for value in values
    ):
        # Kept whole, so that rounding which would merge two of them is noticed.
        whole = from_objects(list(map(int, values)))
        if isinstance(whole, Coded):
            return Coded(recode(known.codes, whole.codes), whole.values)
        distinct = whole
    else:
        distinct = Numbers(numbers, "time" if convention == "clock" else "float64")
    return with_nulls(distinct._replace(array=distinct.array[known.codes]), known.codes < 0)


def without_numeric_unknowns(column: Coded) -> Coded:
    values: Any = column.values
    if NUMERIC_UNKNOWNS.isdisjoint(map(str.lower, values)):
        return column
    return renamed(column, [None if v.lower() in NUMERIC_UNKNOWNS else v for v in values])


def as_values(column: Coded) -> Coded:
    """The text of a nominal attribute. Spreadsheets change the case of true and false."""
    values: Any = column.values
    if all(isinstance(value, str) and value.lower() in TRUTHS for value in values):
        return renamed(column, [value.lower() for value in values])
    return column


def as_labels(column: Coded) -> Column:
    """The text of a target. Numbers become numbers, unless that would lose their spelling."""
    known = without_numeric_unknowns(column)
    values: Any = known.values
    if not values:
        return column
    if all(wholes := list(map(WHOLE_NUMBER.fullmatch, values))):
        return renamed(known, [int(found[1]) for found in wholes if found])
    for mark in DECIMAL_MARKS:
        if (numbers := parse_all(values, mark)) is None:
            continue
        # 01 and 1, or 1.1 and 1.10, may be two codes; but many fractions are a measurement.
        bare = rf"-?(0|[1-9][0-9]*)([{mark}][0-9]+)?"
        is_exact = len(set(numbers)) == len(values) and abs(numbers).max() < EXACT_INTEGERS
        if (is_exact and all(re.fullmatch(bare, value) for value in values)) or (
            len(values) > MAX_FRACTIONAL_CLASSES and (numbers % 1 > 0).any()
        ):
            return Numbers(np.append(numbers, np.nan)[known.codes])
    return column
