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
from c45jit.data.cell_matching import match
from c45jit.data.column_matching import absent, columns_by_name
from c45jit.data.columns import (
    TIME_DTYPES,
    UNKNOWN,
    UNSEEN,
    Array,
    ColumnError,
    from_objects,
)
from c45jit.data.notation import parse_number
from c45jit.errors import DataError, first_few
from c45jit.prediction.intervals import Answer, Range
from c45jit.schema import Attribute, Schema, usable_attributes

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
                answers[index] = read_answer(given, schema.attributes[index], schema)
            except UnseenValueError as error:
                warnings.warn(f"{error} It counts as unknown.", stacklevel=3)
    return answers


def read_answer(given: Any, attribute: Attribute, schema: Schema) -> Answer:
    """What one answer says about an attribute."""
    try:
        if attribute.kind == "nominal":
            return _nominal(given, attribute, schema)
        return _continuous(given, attribute, schema)
    except ColumnError as error:
        raise error.about(attribute.name) from None


def _by_index(case: Any, schema: Schema) -> dict[int, Any]:
    names = schema.names
    if not hasattr(case, "__iter__") or hasattr(case, "columns") or getattr(case, "ndim", 1) != 1:
        raise DataError(
            f"A case is a mapping, a sequence or a line of text, not a {type(case).__name__}. "
            "For a table of cases, use predict_intervals."
        )
    if hasattr(case, "items") and hasattr(case, "keys"):
        # By key, since a pandas Series iterates over its values, and widens float32 as it does.
        keys = list(case.keys())
        found, target = columns_by_name(list(map(str, keys)), schema, None, ())
        strangers = [key for i, key in enumerate(keys) if i not in {*found.values(), target}]
        if not schema.named and len(strangers) == len(names):
            return {index: case[key] for index, key in enumerate(strangers)}
        # Other columns do no harm, but beside an absent attribute they may be slips of the pen.
        if strangers and not found.keys() >= set(usable_attributes(schema)):
            raise absent(strangers[0], names, "which the case names")
        return {index: case[keys[position]] for index, position in found.items()}
    cells = _cells(case, schema) if isinstance(case, str) else list(case)
    if len(cells) == len(names) + 1 and _code(cells[-1], _as_attribute(schema), schema) != UNSEEN:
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


def _code(given: Any, attribute: Attribute, schema: Schema) -> int:
    """A value's code, `UNKNOWN` or `UNSEEN`."""
    with suppress(ColumnError, OverflowError):
        return int(match(from_objects([given]), attribute, schema)[0])
    # Dates and the like are typed as they print.
    spellings = list(map(str, attribute.values))
    return spellings.index(given) if isinstance(given, str) and given in spellings else UNSEEN


def _nominal(given: Any, attribute: Attribute, schema: Schema) -> Answer:
    if isinstance(given, Mapping):
        return _distribution(given.items(), attribute, schema)
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        raise ColumnError("takes one value, or a mapping from values to their probabilities.")
    code = _code(given, attribute, schema)
    if code != UNSEEN:
        return None if code == UNKNOWN else {code: 1.0}
    if isinstance(given, str) and ":" in given:
        pairs = re.findall(r"(.+?):([^:,]*)(?:,|$)", given)
        if any(_code(value, attribute, schema) >= 0 for value, _ in pairs):
            if given.rpartition(":")[2].partition(",")[2].strip():
                raise ColumnError(f"needs a probability after each value, but has {quoted(given)}.")
            return _distribution(pairs, attribute, schema)
    raise UnseenValueError(
        f"{quoted(attribute.name)} has no value {quoted(given)}. "
        f"Its values are {first_few(attribute.values)}."
    )


def _distribution(
    pairs: Iterable[tuple[Any, Any]], attribute: Attribute, schema: Schema
) -> dict[int, float]:
    """The values that are not named share the remaining probability equally."""
    shares: dict[int, float] = {}
    for value, given in pairs:
        code = _code(value, attribute, schema)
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


def _continuous(given: Any, attribute: Attribute, schema: Schema) -> Answer:
    if isinstance(given, list | tuple | np.ndarray) and len(given) == 2:
        return _range([_number(end, attribute, schema) for end in given])
    if (number := _number(given, attribute, schema)) is not None:
        return None if math.isnan(number) else Range(number, number, type(given) is np.float32)
    for dash in re.finditer("[-–]", given) if isinstance(given, str) else ():
        ends = [
            _number(end, attribute, schema) for end in (given[: dash.start()], given[dash.end() :])
        ]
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


def _number(given: Any, attribute: Attribute, schema: Schema) -> float | None:
    """The number that stands for an answer; NaN if it is unknown, and None if there is none."""
    if isinstance(given, str):
        # In a table "70-" is −70, but here it is half of a range.
        if given.rstrip().endswith("-") and given.strip() not in schema.unknown:
            return None
    elif isinstance(given, Iterable):
        return None
    with suppress(ColumnError, OverflowError):
        return float(match(from_objects([given]), attribute, schema)[0])
    return None


def as_table(row: Any, schema: Schema) -> Any:
    """The table of a mapping, a sequence or a line of text. A table stays as it is."""
    schema = schema.unmerged
    if isinstance(row, str):
        return _from_line(row, schema)
    is_flat = getattr(row, "ndim", None) == 1
    if isinstance(row, np.ndarray) and is_flat and not row.dtype.names:
        return row[np.newaxis]
    if isinstance(row, np.void):
        return np.array([row])
    is_mapping = isinstance(row, Mapping) or (is_flat and hasattr(row, "keys"))
    if not is_mapping and (not isinstance(row, Sequence) or any(map(np.ndim, row[:1]))):
        return row
    cells = _by_index(row, schema)
    for index, cell in cells.items():
        if np.ndim(cell):
            raise DataError(
                f'"{schema.names[index]}" has several values, but a row has one for each attribute.'
            )
    return {name: [cells.get(index)] for index, name in enumerate(schema.names)}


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
