"""What a cell means to a model: which trained value, class or number it stands for."""

import datetime as dt
from collections.abc import Callable, Hashable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from c45jit.data.columns import (
    MICROSECONDS_A_DAY,
    TIME_DTYPES,
    UNKNOWN,
    UNSEEN,
    Array,
    Coded,
    Column,
    ColumnError,
    StrayCellsError,
    from_objects,
    parse_clock,
    plain,
    recode,
    renamed,
    to_coded,
    used_codes,
)
from c45jit.data.notation import (
    NUMERIC_UNKNOWNS,
    TRUTHS,
    WHOLE_NUMBER,
    is_unknown_quantity,
    parse_number,
    tidy_cell,
)
from c45jit.schema import Attribute


def match(column: Column, attribute: Attribute) -> Array:
    """A column as the numbers or codes of an attribute."""
    if attribute.kind == "nominal":
        column = to_coded(column)
        if column.values == attribute.values:
            return column.codes
        return recode(column.codes, _codes_of(column, attribute.values))
    if isinstance(column, Coded):
        return _numbers_of(column, attribute)
    numbers = column.filled()
    if column.unit == attribute.unit or TIME_DTYPES.keys().isdisjoint(
        (column.unit, attribute.unit)
    ):
        return numbers
    if (column.unit, attribute.unit) == ("date", "datetime"):
        return numbers * float(MICROSECONDS_A_DAY)
    if (column.unit, attribute.unit) == ("datetime", "date"):
        return np.asarray(np.floor(numbers / MICROSECONDS_A_DAY))
    if np.isnan(numbers).all():
        return numbers
    now, then = ("dates", "numbers") if column.unit in TIME_DTYPES else ("numbers", "dates")
    raise ColumnError(f"holds {now}, but held {then} in training. Convert it to {then}.")


def _codes_of(column: Coded, values: tuple[Hashable, ...]) -> Array:
    """The attribute's code for each of a column's values."""
    code_of = dict(zip(values, range(len(values)), strict=True))
    codes = np.fromiter(map(code_of.get, column.values, repeat(UNSEEN)), np.int32)
    if UNSEEN not in codes:
        return codes
    for key in (bare, _in_any_case):
        loose = index_by(key, values)
        for i in (codes == UNSEEN).nonzero()[0].tolist():
            codes[i] = loose.get(key(column.values[i]), UNSEEN)
    known_as_text = {kind is str for kind in set(map(type, values))}
    asked_as_text = {kind is str for kind in set(map(type, column.values))}
    if len(known_as_text | asked_as_text) < 2 or not values:
        return codes
    # One side has text where the other has numbers or booleans: compare what the text spells.
    spellings: dict[Hashable, list[int]] = {}
    for code, value in enumerate(values):
        if isinstance(value, str):
            spellings.setdefault(spelled(value), []).append(code)
    comparable = False in known_as_text or not all(isinstance(key, str) for key in spellings)
    for i in ((codes == UNSEEN) & used_codes(column.codes, len(codes))).nonzero()[0]:
        value = column.values[i]
        if isinstance(value, str):
            meaning = spelled(value)
            codes[i] = code_of.get(meaning, UNSEEN) if meaning == meaning else UNKNOWN
            clear = True in known_as_text or not isinstance(meaning, str)
        else:
            codes[i], *others = spellings.get(value, [UNSEEN])
            clear = comparable and not others
        if not clear:
            raise ColumnError(
                f"has {value!r}, but in training it had values such as {values[0]!r}. "
                "Give it the type that it had then."
            )
    return codes


def match_labels(labels: Sequence[Hashable], classes: Sequence[Hashable]) -> Array:
    """For each label, the index of the class that it is or alone can mean, or `UNSEEN`."""

    def meaning(label: Hashable) -> Hashable:
        label = plain(label)
        # C4.5's files may end a case with a period, which other readers leave on the label.
        return spelled(label.strip().removesuffix(".")) if isinstance(label, str) else label

    exact = dict(zip(classes, range(len(classes)), strict=True))
    loose = {} if all(label in exact for label in labels) else index_by(meaning, classes)
    found = (exact[each] if each in exact else loose.get(meaning(each), UNSEEN) for each in labels)
    return np.fromiter(found, np.int64, len(labels))


def index_by(key: Callable[[Any], Hashable], values: Sequence[Hashable]) -> dict[Hashable, int]:
    """The index for each key that just one of the values has."""
    found: dict[Hashable, int] = {}
    for index, each in enumerate(map(key, values)):
        found[each] = UNSEEN if each in found else index
    return {each: index for each, index in found.items() if index != UNSEEN}


def bare(value: Hashable) -> Hashable:
    """A value without what reading a file takes off: outer blanks, and the case of true."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    return text.lower() if text.lower() in TRUTHS else text


def _in_any_case(value: Hashable) -> Hashable:
    return value.strip().casefold() if isinstance(value, str) else value


def spelled(text: str) -> Hashable:
    """The number or the boolean that text spells, or else the text."""
    for parse in (int, float):
        try:
            return parse(text)
        except ValueError:
            pass
    return TRUTHS.get(text.strip().lower(), text)


def _amount(cell: Any) -> float:
    try:
        return float(cell)
    except ValueError:
        if (number := parse_number(cell, ".")) is None:
            raise
        return number


def _seconds(text: str) -> float:
    seconds = parse_clock(text)
    return float(text) if seconds is None else seconds


def _numbers_of(column: Coded, attribute: Attribute) -> Array:
    """Read text, categories or booleans as the numbers or dates that they spell."""
    dated = attribute.unit in TIME_DTYPES
    parse: Any = dt.datetime.fromisoformat if dated else _amount
    held, remedy = "numbers", ""
    if dated:
        held, remedy = "dates", " Dates as text must be in ISO form, such as 2024-01-31."
    elif attribute.unit == "time":
        parse, held = _seconds, "times of day"
    parsed: list[Any] = [None] * (len(column.values) + 1)
    stray = np.zeros(len(column.values), bool)
    for code in used_codes(column.codes, len(column.values)).nonzero()[0].tolist():
        cell = column.values[code]
        try:
            parsed[code] = parse(bare(cell))
        except (TypeError, ValueError):
            stray[code] = not (isinstance(cell, str) and is_unknown_quantity(cell))
    if stray.any():
        remedy += " If that marks an unknown value, replace it by None."
        raise StrayCellsError(column, stray, f"held {held} in training", remedy.lstrip())
    numbers = from_objects(parsed)
    if isinstance(numbers, Coded):
        return np.full(len(column.codes), np.nan)
    return match(numbers, attribute).take(column.codes)


def respelled(column: Coded, values: Sequence[Hashable]) -> Coded:
    """Spell the text of a column as a schema's `values` are, where saving a file changes it."""
    listed = set(values)
    if listed.issuperset(column.values):
        return column
    spellings: dict[Hashable, Hashable] = {}
    for value in values:
        if isinstance(value, str):
            key = _resaved(tidy_cell(value) or value)
            spellings[key] = None if key in spellings else value
    numeric = not spellings

    def respell(value: Any) -> Hashable:
        if value in listed or not isinstance(value, str):
            return value  # type: ignore[no-any-return]
        if numeric and value.lower() in NUMERIC_UNKNOWNS:
            return None
        return spellings.get(_resaved(value)) or value

    return renamed(column, list(map(respell, column.values)))


def _resaved(text: str) -> str:
    if text.lower() in TRUTHS:
        return text.lower()
    whole = WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text
