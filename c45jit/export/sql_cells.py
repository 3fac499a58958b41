"""SQL that reads a table's cells as numbers and codes, with NULL for an unknown value.

SQLite and DuckDB share few functions, and a column may have any type in either, so this keeps to
casts, text functions and arithmetic.
"""

from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from c45jit._util.words import shown
from c45jit.data.cell_matching import index_by
from c45jit.export.description import (
    Feature,
    codes_by_number,
    codes_by_text,
    combination_codes,
    is_double,
)
from c45jit.export.sql_words import identifier, literal
from c45jit.schema import Attribute

# A CASE tries its values one by one. For more than this many, a look-up in a table is faster.
_MOST_IN_A_CASE = 64
# How the names of such types begin, in SQLite and in DuckDB.
_NOT_NUMBERS = ("text", "blob", "VARC", "ENUM", "DATE", "TIME", "UUID", "BLOB")
# DuckDB loads a CSV column of such words as BOOLEAN.
_TRUTH_WORDS = dict.fromkeys(("t", "y", "yes"), "true") | dict.fromkeys(("f", "n", "no"), "false")
# Counted from March, so that the leap day comes last.
_DAYS_BEFORE_MONTH = tuple(accumulate((0, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 31)))
_DAYS_BEFORE_1970 = 719_469


def cell_of(column: Attribute) -> str:
    """The table's name keeps SQLite from taking the name of an absent column for text."""
    return f"given.{identifier(column.name)}"


class CellReader:
    """Writes an expression for each feature, and gathers the `tables` that those look up."""

    def __init__(self) -> None:
        self.tables: list[tuple[str, list[str]]] = []

    def read(self, feature: Feature) -> str:
        """The feature's number or code."""
        column = feature.columns[0]
        if feature.combinations:
            codes = " || ',' || ".join(map(self._code, feature.columns))
            return self._look_up(codes, combination_codes(feature))
        if feature.is_nominal:
            return self._code(column)
        return _moment(column) if column.unit in ("date", "datetime") else _number(column)

    def _code(self, column: Attribute) -> str:
        cell, by_text = cell_of(column), codes_by_text(column)
        text = f"CAST({cell} AS TEXT) || ''"  # the || sheds a collation such as NOCASE
        is_padded = any(value != value.strip(" ") for value in by_text)
        texts = [text] * is_padded + [f"trim({text})"]
        if not all(map(str.isprintable, by_text)):
            texts = [f"hex({each})" for each in texts]
            by_text = {
                value.encode(errors="surrogatepass").hex().upper(): code
                for value, code in by_text.items()
            }
        code = ", ".join(self._look_up(each, by_text) for each in texts)
        by_number = {float(n): code for n, code in codes_by_number(column).items() if is_double(n)}
        if by_number:
            otherwise = self._look_up(f"CAST({cell} AS DOUBLE)", by_number)
        elif any(isinstance(value, int) for value in column.values):
            return f"coalesce({code}, NULL)"  # integers too large for a double, which match as text
        else:
            otherwise = _unknown_or_error(column, "text (load it as VARCHAR)")
            truths = index_by(lambda value: _TRUTH_WORDS.get(str(value).lower()), column.values)
            truths.pop(None, None)
            if truths:
                as_truth = self._look_up(
                    f"typeof({cell}) || {text}",
                    {f"BOOLEAN{word}": code for word, code in truths.items()},
                )
                otherwise = f"coalesce({as_truth}, {otherwise})"
        is_number = f"substr(typeof({cell}), 1, 4) NOT IN {_NOT_NUMBERS}"
        return f"coalesce({code},\n      CASE WHEN {is_number} THEN {otherwise} END)"

    def _look_up(self, expression: str, codes: Mapping[Any, int]) -> str:
        if len(codes) <= _MOST_IN_A_CASE:
            cases = " ".join(f"WHEN {literal(value)} THEN {code}" for value, code in codes.items())
            return f"CASE {expression} {cases} END"
        name = f"c45_values{len(self.tables)}"
        rows = [f"{literal(value)},{code}" for value, code in codes.items()]
        self.tables.append((f"{name}(value, code)", rows))
        return f"(SELECT {name}.code FROM {name} WHERE {name}.value = {expression})"


def _number(column: Attribute) -> str:
    cell = cell_of(column)
    number = f"CAST({cell} AS DOUBLE)"
    # SQLite casts any word to 0, and DuckDB holds NaN to be greater than infinity.
    return (
        f"CASE WHEN typeof({cell}) = 'text' AND {cell} <> {number} "
        f"THEN {_unknown_or_error(column, 'a number')} WHEN {number} <= 9e999 THEN {number} END"
    )


def _moment(column: Attribute) -> str:
    """Days or microseconds since 1970 in UTC, from ISO text: the databases share no more."""
    text = f"CAST({cell_of(column)} AS TEXT)"
    month = _digits(text, 6)
    year = f"({_digits(text, 1, 4)} - CAST({month} < 3 AS INTEGER))"
    leaps = [f"({year} - {year} % {period}) / {period}" for period in (4, 100, 400)]
    months = " ".join(f"WHEN {(i + 2) % 12 + 1} THEN {n}" for i, n in enumerate(_DAYS_BEFORE_MONTH))
    days = (
        f"365e0 * {year} + {leaps[0]} - {leaps[1]} + {leaps[2]} + CASE {month} {months} END "
        f"+ {_digits(text, 9)} - {_DAYS_BEFORE_1970}"
    )
    zone = f"ltrim(substr({text}, 12), '0123456789:. ')"
    time = f"trim(replace(substr({text}, 12), {zone}, ''))"
    clock = f"replace(replace({time}, ':', ''), '.', '') || '000000000000'"
    offset = f"replace(substr({zone}, 2), ':', '') || '0000'"
    minutes = (
        f"60 * {_digits(clock, 1)} + {_digits(clock, 3)} "
        f"+ CASE WHEN {zone} LIKE '-%' THEN 1 ELSE -1 END "
        f"* (60 * {_digits(offset, 1)} + {_digits(offset, 3)})"
    )
    if column.unit == "date":
        # The zone may move the day by one. The half minute keeps `round` off its ties.
        number = f"round({days} + ({minutes} - 719.5) / 1440e0)"
    else:
        seconds = f"(({days}) * 1440 + {minutes}) * 60 + {_digits(clock, 5)}"
        number = f"({seconds}) * 1e6 + {_digits(clock, 7, 6)}"
    otherwise = _unknown_or_error(column, "a date like 2024-12-31")
    return f"CASE WHEN {text} LIKE '____-__-__%' THEN {number} ELSE {otherwise} END"


def _digits(text: str, start: int, length: int = 2) -> str:
    return f"CAST(substr({text}, {start}, {length}) AS INTEGER)"


def _unknown_or_error(column: Attribute, expected: str) -> str:
    """A query cannot raise an error, but both databases quote a faulty JSON path in theirs."""
    text = f"CAST({cell_of(column)} AS TEXT)"
    message = literal(f"$ column {shown(column.name)} must hold {expected} or NULL, but has ")
    return (
        f"CASE WHEN trim({text}) NOT IN ('', '?') "
        f"THEN CAST(json_extract('{{}}', {message} || {text}) AS INTEGER) END"
    )
