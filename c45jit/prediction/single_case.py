"""One case as people give it: values, ranges and probabilities, as objects or as typed."""

import csv
import math
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from c45jit._util.words import counted, quoted
from c45jit.data import Dataset
from c45jit.data.cell_matching import match, respelled
from c45jit.data.column_matching import absent
from c45jit.data.columns import (
    TIME_DTYPES,
    UNKNOWN,
    UNSEEN,
    Array,
    Coded,
    ColumnError,
    from_objects,
)
from c45jit.data.notation import is_unknown_quantity, parse_number, tidy_cell
from c45jit.errors import DataError, first_few
from c45jit.prediction.intervals import Answer, Range
from c45jit.schema import Attribute, Schema

_SLACK = 0.015  # lets three probabilities of 0.33 pass for the whole


class UnseenValueError(DataError):
    """An answer is not among a nominal attribute's values."""


def read_case(case: Any, schema: Schema) -> dict[int, Answer]:
    """The answers of a mapping, a sequence or a line, by index into the unmerged attributes.

    As in prediction, a value that training never saw counts as unknown. It draws a warning.
    """
    schema = schema.unmerged
    answers: dict[int, Answer] = {}
    for index, given in _by_index(case, schema).items():
        if schema.attributes[index].kind != "ignore":
            try:
                answers[index] = read_answer(given, schema.attributes[index])
            except UnseenValueError as error:
                warnings.warn(f"{error} It counts as unknown.", stacklevel=3)
    return answers


def read_answer(given: Any, attribute: Attribute) -> Answer:
    """What one answer says about an attribute."""
    try:
        if attribute.kind == "nominal":
            return _nominal(given, attribute)
        return _continuous(given, attribute)
    except ColumnError as error:
        raise error.about(attribute.name) from None


def _by_index(case: Any, schema: Schema) -> dict[int, Any]:
    names = schema.names
    if not isinstance(case, Iterable) or hasattr(case, "columns") or getattr(case, "ndim", 1) != 1:
        raise DataError(
            f"A case is a mapping, a sequence or a line of text, not a {type(case).__name__}. "
            "For a table of cases, use predict_intervals."
        )
    if hasattr(case, "items") and hasattr(case, "keys"):
        index_of = dict(zip(names, range(len(names)), strict=True))
        for name in case.keys():  # noqa: SIM118 (a pandas Series iterates over its values)
            if str(name) not in index_of and str(name) != schema.target:
                raise absent(name, names, "which the case names")
        return {index_of[str(key)]: item for key, item in case.items() if str(key) in index_of}
    cells = _cells(case, schema) if isinstance(case, str) else list(case)
    if len(cells) == len(names) + 1 and _code(cells[-1], _as_attribute(schema)) != UNSEEN:
        del cells[-1]
    if len(cells) != len(names):
        raise DataError(
            f"The case has {counted(len(cells), 'value')}, but the model has "
            f"{counted(len(names), 'attribute')}: {first_few(names)}. Give one for "
            "each, between commas, with ? if it is unknown and quotes around one that has a comma."
        )
    return dict(enumerate(cells))


def _as_attribute(schema: Schema) -> Attribute:
    return Attribute(schema.target, "nominal", schema.classes)


def _cells(line: str, schema: Schema) -> list[str]:
    """Split a line as CSV or as C4.5 writes it, where a period may end it."""
    try:
        (cells,) = csv.reader([line.strip()], skipinitialspace=True, escapechar="\\")
    except csv.Error:
        raise DataError("A case is one line, with commas between its values.") from None
    if cells and cells[-1].endswith("."):
        columns = (*schema.attributes, _as_attribute(schema))
        if cells[-1] not in columns[min(len(cells), len(columns)) - 1].values:
            cells[-1] = cells[-1][:-1]
    return cells


def _code(given: Any, attribute: Attribute) -> int:
    """A value's code, `UNKNOWN` or `UNSEEN`."""
    if isinstance(given, str):
        if given in attribute.values:
            return attribute.values.index(given)
        given = tidy_cell(given)
    with suppress(ColumnError, OverflowError):
        column = from_objects([given])
        if isinstance(column, Coded):
            column = respelled(column, attribute.values)
        return int(match(column, attribute)[0])
    # Dates and the like are typed as they print.
    spellings = list(map(str, attribute.values))
    return spellings.index(given) if isinstance(given, str) and given in spellings else UNSEEN


def _nominal(given: Any, attribute: Attribute) -> Answer:
    if isinstance(given, Mapping):
        return _distribution(given.items(), attribute)
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        raise ColumnError("takes one value, or a mapping from values to their probabilities.")
    code = _code(given, attribute)
    if code != UNSEEN:
        return None if code == UNKNOWN else {code: 1.0}
    if isinstance(given, str) and ":" in given:
        pairs = re.findall(r"(.+?):([^:,]*)(?:,|$)", given)
        if any(_code(value, attribute) >= 0 for value, _ in pairs):
            if given.rpartition(":")[2].partition(",")[2].strip():
                raise ColumnError(f"needs a probability after each value, but has {quoted(given)}.")
            return _distribution(pairs, attribute)
    raise UnseenValueError(
        f"{quoted(attribute.name)} has no value {quoted(given)}. "
        f"Its values are {first_few(attribute.values)}."
    )


def _distribution(pairs: Iterable[tuple[Any, Any]], attribute: Attribute) -> dict[int, float]:
    """The values that are not named share the remaining probability equally."""
    shares: dict[int, float] = {}
    for value, given in pairs:
        code = _code(value, attribute)
        if code < 0:
            raise ColumnError(
                f"has no value {quoted(value)}. Its values are {first_few(attribute.values)}."
            )
        share = parse_number(str(given).strip(), ".")
        if share is None or not 0 <= share <= 1 or code in shares:
            raise ColumnError(
                f"needs one probability from 0 to 1 for {quoted(value)}, but has {quoted(given)}."
            )
        shares[code] = share
    total = math.fsum(shares.values())
    others = [code for code in range(len(attribute.values)) if code not in shares]
    if others and total < 1 - 1e-9:
        return shares | dict.fromkeys(others, (1 - total) / len(others))
    if abs(total - 1) > _SLACK:
        raise ColumnError(f"has probabilities that add up to {total:g}. They must add up to 1.")
    return {code: share / total for code, share in shares.items()}


def _continuous(given: Any, attribute: Attribute) -> Answer:
    if isinstance(given, list | tuple | np.ndarray) and len(given) == 2:
        return _range([_number(end, attribute) for end in given])
    if (number := _number(given, attribute)) is not None:
        return None if math.isnan(number) else Range(number, number, type(given) is np.float32)
    for dash in re.finditer("[-–]", given) if isinstance(given, str) else ():
        ends = [_number(end, attribute) for end in (given[: dash.start()], given[dash.end() :])]
        if None not in ends:
            return _range(ends)
    one, two = ("a number", "70 - 80")
    if attribute.unit in TIME_DTYPES:
        one, two = ("an ISO date", "2024-01-31 - 2024-03-01")
    elif attribute.unit == "time":
        one, two = ("a time of day", "9:30 - 14:00")
    raise ColumnError(f"takes {one}, a range such as {two}, or ?, but has {quoted(given)}.")


def _range(ends: list[float | None]) -> Range:
    low, high = ends
    if low is None or high is None or not 0 <= high - low < math.inf:
        raise ColumnError("has a range that needs two finite ends, with the lower one first.")
    return Range(low, high)


def _number(given: Any, attribute: Attribute) -> float | None:
    """The number that stands for an answer; NaN if it is unknown, and None if there is none."""
    is_dated = attribute.unit in TIME_DTYPES
    if isinstance(given, str):
        given = tidy_cell(given)
        if given is None or is_unknown_quantity(given):
            return math.nan
        if not is_dated and ":" not in given:
            # In a table "70-" is −70, but here it is half of a range.
            return None if given.endswith("-") else parse_number(given, ".")
    if isinstance(given, Iterable) and not isinstance(given, str):
        return None
    with suppress(ColumnError, OverflowError):
        if isinstance(given, int | float) and not is_dated:
            return float(given)
        return float(match(from_objects([given]), attribute)[0])
    return None


def as_table(row: Any, schema: Schema) -> Any:
    """The table of a mapping, a sequence or a line of text. A table stays as it is."""
    schema = schema.unmerged
    if isinstance(row, str):
        return _from_line(row, schema)
    is_flat = getattr(row, "ndim", None) == 1
    if isinstance(row, Mapping) or (is_flat and hasattr(row, "keys")):
        # By key, since a pandas Series widens float32 as it iterates.
        return _from_mapping({str(key): row[key] for key in row.keys()}, schema)  # noqa: SIM118
    if isinstance(row, np.ndarray) and is_flat and not row.dtype.names:
        return row[np.newaxis]
    if isinstance(row, np.void):
        return np.array([row])
    if isinstance(row, Sequence) and not any(map(np.ndim, row[:1])):
        return _named(row, schema)
    return row


def _named(row: Sequence[Any], schema: Schema) -> dict[str, list[Any]]:
    if len(row) != len(schema.attributes):
        raise DataError(
            f"The row has {len(row)} values, but the model has {len(schema.attributes)} "
            "attributes. Give one for each, with None if it is unknown, or give a mapping."
        )
    cells = zip(schema.attributes, row, strict=True)
    return {each.name: [None if _marks_unknown(cell, each) else cell] for each, cell in cells}


def _marks_unknown(cell: Any, attribute: Attribute) -> bool:
    return isinstance(cell, str) and cell == "?" and cell not in attribute.values


def _from_mapping(cells: dict[str, Any], schema: Schema) -> dict[str, list[Any]]:
    names = schema.names
    known = {*names, schema.target}
    strangers = [name for name in cells if name not in known]
    if strangers and not schema.named and len(strangers) == len(names):
        return _named([cells[name] for name in strangers], schema)
    # Other columns do no harm, but beside an absent attribute they may be slips of the pen.
    wanted = (each.name for each in schema.attributes if each.kind != "ignore")
    if strangers and not all(name in cells for name in wanted):
        raise absent(strangers[0], names, "which the row names")
    for name, cell in cells.items():
        if name in known and np.ndim(cell):
            raise DataError(f'"{name}" has several values, but a row has one for each attribute.')
    return _named([cells.get(name) for name in names], schema)


def _from_line(line: str, schema: Schema) -> Dataset:
    answers = read_case(line, schema)
    columns = (_cell(answers.get(i), attribute) for i, attribute in enumerate(schema.attributes))
    return Dataset(schema, columns, None, n_rows=1)


def _cell(answer: Answer, attribute: Attribute) -> Array:
    if answer is None:
        return np.array([UNKNOWN if attribute.kind == "nominal" else np.nan])
    values = {*answer} if isinstance(answer, Mapping) else {answer.low, answer.high}
    if len(values) > 1:
        raise DataError(
            f'"{attribute.name}" needs one value, or ?. For a range or probabilities, use ask.'
        )
    return np.array([*values])
