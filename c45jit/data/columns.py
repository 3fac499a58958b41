"""The two forms that every library's column is brought to: numbers, or codes with their values."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from numbers import Complex, Integral, Number, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c45jit._util.words import quoted
from c45jit.data.time_zones import common_zone
from c45jit.errors import DataError
from c45jit.schema import Unit

Array = NDArray[Any]

# The codes of a null, and of a value that the schema does not list. Kernels treat them alike.
UNKNOWN = -1
UNSEEN = -2

TIME_DTYPES = {"date": "datetime64[D]", "datetime": "datetime64[us]"}
MICROSECONDS_A_DAY = 86_400_000_000
# Every whole number up to this size is a float64.
EXACT_INTEGERS = 2**53
_CLOCK = r"(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)? ?([ap]m)?"
_PLAIN_TYPES = frozenset({str, int, bool})
_NULL_TYPE_NAMES = frozenset({"NoneType", "NAType", "NaTType"})


class Numbers(NamedTuple):
    """A column of numbers or dates. Integers stay whole, with their nulls marked in `missing`.

    Moments that came with a time zone are in UTC, and `zone` is the one that they had.
    """

    array: Array
    unit: Unit = "float64"
    missing: Array | None = None
    zone: str | None = None

    def filled(self) -> Array:
        """The numbers, with NaN for each null."""
        return self.array if self.missing is None else np.where(self.missing, np.nan, self.array)


class Coded(NamedTuple):
    """A column of indices into `values`, -1 for a null.

    Unless they are `declared`, the values are in no particular order. If `ordered`, they rise.
    """

    codes: Array
    values: tuple[Hashable, ...]
    declared: bool = False
    ordered: bool = False


Column = Numbers | Coded


class ColumnError(DataError):
    """A fault in one column, worded to follow the column's name."""

    def about(self, name: str) -> DataError:
        """The error to show for the column called `name`."""
        kind = CellTypeError if isinstance(self, TypeError) else DataError
        return kind(f'Column "{name}" {self}')


class StrayCellsError(ColumnError):
    """The `stray` values of a column cannot be read. `expected` follows the column's name."""

    def __init__(self, column: Coded, stray: Array, expected: str, remedy: str) -> None:
        self.column, self.expected, self.remedy = column, expected, remedy
        self.rows = np.append(stray, False)[column.codes].nonzero()[0]
        super().__init__(f"{expected}, but has {quoted(self.cell(self.rows[0]))}. {remedy}")

    def cell(self, row: int) -> Hashable:
        """What a row has in the column."""
        return self.column.values[int(self.column.codes[row])]


class CellTypeError(ColumnError, TypeError):
    """A column holds things that are not single values."""


def unusable(found: object) -> CellTypeError:
    """The error for a column of lists, records and the like."""
    return CellTypeError(
        f"holds {found}, but each cell of this argument must be a string, a number or a date. "
        "Convert the column, or leave it out with ignore=."
    )


def from_numpy(array: Array) -> Column:
    """Bring a one-dimensional array to one of the two forms, without a copy where possible."""
    if type(array) is not np.ndarray and np.ma.isMaskedArray(array):
        return with_nulls(from_numpy(np.ma.getdata(array)), np.ma.getmaskarray(array))
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    kind = array.dtype.kind
    if kind == "f":
        if array.itemsize <= 4:
            return Numbers(array.astype(np.float32, copy=False), "float32")
        return Numbers(array.astype(np.float64, copy=False))
    if kind in "iu":
        return Numbers(array)
    if kind == "b":
        return Coded(array.view(np.int8), (False, True))
    if kind == "M":
        unit: Unit = "date" if np.datetime_data(array.dtype)[0] in "YMWD" else "datetime"
        ticks = array.astype(TIME_DTYPES[unit], copy=False).view(np.int64)
        return with_nulls(Numbers(ticks, unit), np.isnat(array))
    if kind == "m":
        return Numbers(array / np.timedelta64(1, "s"))
    if kind in "OUST":
        return from_objects(array.tolist())
    if kind == "c":
        raise _complex_error()
    raise unusable(f"values of type {array.dtype}")


def from_moments(array: Array, zones: Iterable[object]) -> Numbers:
    """Convert dates, or moments in UTC that came in those zones."""
    numbers = from_numpy(array)
    assert isinstance(numbers, Numbers)
    return numbers._replace(zone=common_zone(zones))


def with_nulls(column: Column, missing: Array) -> Column:
    """Make the `missing` rows of a column unknown."""
    if not missing.any():
        return column
    if isinstance(column, Coded):
        return column._replace(codes=np.where(missing, np.int32(UNKNOWN), column.codes))
    if column.array.dtype.kind == "f":
        return column._replace(array=np.where(missing, np.nan, column.array))
    return column._replace(missing=missing if column.missing is None else missing | column.missing)


def take(column: Column, rows: Array) -> Column:
    """Some of a column's rows."""
    if isinstance(column, Coded):
        return column._replace(codes=column.codes[rows])
    array, unit, missing, zone = column
    return Numbers(array[rows], unit, None if missing is None else missing[rows], zone)


def from_objects(cells: list[Any]) -> Column:
    """Bring a list of Python objects to one of the two forms."""
    if cells and not isinstance(cells[0], str):
        types = set(map(type, cells))
        if float in types and types <= {float, type(None)}:
            return Numbers(np.array(cells, dtype=np.float64))
    try:
        codes, distinct = number_distinct(cells)
    except TypeError:
        odd = next((cell for cell in cells if not isinstance(cell, Hashable)), cells[0])
        raise unusable(f"a {type(odd).__name__}") from None
    codes, values = _without_nulls(codes, distinct)
    numbers = _as_numbers(values)
    if numbers is None:
        return coded(codes, values)
    return with_nulls(numbers._replace(array=numbers.array[codes]), codes < 0)


def number_distinct(cells: Sequence[Hashable]) -> tuple[Array, tuple[Hashable, ...]]:
    """Each cell's index among the distinct cells, and those in the order in which they appear."""
    code_of: dict[Hashable, int] = defaultdict(count().__next__)
    return np.fromiter(map(code_of.__getitem__, cells), np.int32, len(cells)), tuple(code_of)


def coded(codes: Array, values: Sequence[Any], *, declared: bool = False) -> Coded:
    """Pair a library's codes with its dictionary, made of distinct plain Python values."""
    if set(map(type, values)) <= _PLAIN_TYPES and not (declared and len(set(values)) < len(values)):
        return Coded(codes, tuple(values), declared)
    codes, values = _without_nulls(codes, values)
    merged, distinct = number_distinct(list(map(plain, values)))
    return Coded(recode(codes, merged), distinct, declared)


def recode(codes: Array, new_codes: Sequence[int] | Array) -> Array:
    """Replace each code by its entry in `new_codes`. Nulls stay null."""
    lookup = np.empty(len(new_codes) + 1, np.int8 if np.max(new_codes, initial=0) < 128 else "i4")
    lookup[:-1] = new_codes
    lookup[-1] = UNKNOWN
    if np.array_equal(lookup[:-1], np.arange(len(new_codes))):
        return codes
    if lookup.itemsize > 1 or len(lookup) > 255:
        return lookup.take(codes)
    table = lookup.tobytes().ljust(256, lookup[-1].tobytes())  # `take` is three times as slow
    return np.frombuffer(bytearray(codes.astype(np.int8)).translate(table), np.int8)


def to_coded(column: Column) -> Coded:
    """Treat each distinct number of a column as a value."""
    if isinstance(column, Coded):
        return column
    array, unit, missing, _ = column
    if array.dtype.kind == "f":
        missing = np.isnan(array)
    if missing is None or not missing.any():
        codes, distinct = _factorize(array)
    else:
        codes = np.full(len(array), UNKNOWN, np.int32)
        codes[~missing], distinct = _factorize(array[~missing])
    if unit in TIME_DTYPES:
        distinct = np.datetime_as_string(distinct.astype(np.int64).view(TIME_DTYPES[unit]), "auto")
    elif unit == "float32":
        # By way of text, so that float32 0.1 is the same value as float64 0.1.
        distinct = distinct.astype(str).astype(np.float64)
    return Coded(codes, tuple(distinct.tolist()), declared=True)


def used_codes(codes: Array, n_values: int) -> Array:
    """Which of the codes occur."""
    used = np.zeros(n_values + 1, np.bool_)
    # A table's first rows usually show every value, which saves reading the rest.
    used[codes[:2048]] = True
    if len(codes) > 2048 and not used[:-1].all():
        used[codes.astype(np.intp, copy=False)] = True
    return used[:-1]


def _factorize(array: Array) -> tuple[Array, Array]:
    """Codes and sorted distinct numbers. Small whole numbers need no sort."""
    if len(array):
        low, high = array.min().item(), array.max().item()
        if low > -(2**31) and high < 2**31 and high - low <= max(len(array), 1024):
            whole = array.astype(np.int32) if array.dtype.kind == "f" else array
            if whole is array or np.array_equal(whole, array):
                offsets = np.subtract(whole, int(low), dtype=np.int64) if low else whole
                used = used_codes(offsets, int(high - low) + 1)
                distinct = (used.nonzero()[0] + int(low)).astype(array.dtype)
                if len(distinct) < len(used):
                    offsets = recode(offsets, used.cumsum() - 1)
                return offsets, distinct
    distinct = np.unique(array)
    return distinct.searchsorted(array), distinct


def _without_nulls(codes: Array, values: Sequence[Any]) -> tuple[Array, Sequence[Any]]:
    known = np.array(
        [type(value).__name__ not in _NULL_TYPE_NAMES and value == value for value in values], bool
    )
    if known.all():
        return codes, values
    kept = [value for value, is_known in zip(values, known, strict=True) if is_known]
    return recode(codes, np.where(known, known.cumsum() - 1, UNKNOWN)), kept


def _as_numbers(values: Sequence[Any]) -> Numbers | None:
    """The objects as an array, if they are all numbers or all dates."""
    types = set(map(type, values))

    def all_are(*kinds: type) -> bool:
        return all(issubclass(found, kinds) for found in types)

    if all_are(bool, np.bool_):
        return None
    if any(issubclass(found, Complex) and not issubclass(found, Real) for found in types):
        raise _complex_error()
    if all_are(dt.timedelta, np.timedelta64):
        array = np.array(values, "timedelta64[us]")
    elif all_are(Integral) and min(values) >= -(2**63) and max(values) < 2**63:
        array = np.array(values, np.int64)
    elif all_are(Number):
        array = np.array(values, np.float32 if all_are(np.float32) else np.float64)
        if len(np.unique(array)) < len(values) and np.abs(array).max() >= EXACT_INTEGERS:
            return None
    elif all_are(dt.date, np.datetime64):
        array = np.array([np.datetime64(in_utc(value)) for value in values])
        return from_moments(array, (getattr(value, "tzinfo", None) for value in values))
    elif all_are(dt.time):
        seconds = [3600 * t.hour + 60 * t.minute + t.second + t.microsecond / 1e6 for t in values]
        return Numbers(np.array(seconds), "time")
    else:
        return None
    numbers = from_numpy(array)
    assert isinstance(numbers, Numbers)
    return numbers


def parse_clock(text: str) -> float | None:
    """A time of day as seconds since midnight, or None."""
    found = re.fullmatch(_CLOCK, text, re.ASCII | re.IGNORECASE)
    if not found:
        return None
    hours, minutes, seconds, fraction, half = found.groups()
    hour = int(hours) % 12 + 12 * (half.lower() == "pm") if half else int(hours)
    return 3600 * hour + 60 * int(minutes) + float(f"{seconds or 0}.{fraction or 0}")


def in_utc(moment: Any) -> Any:
    """A moment without its time zone, which NumPy does not take."""
    if getattr(moment, "tzinfo", None) is None:
        return moment
    return moment.astimezone(dt.UTC).replace(tzinfo=None)


def plain(value: Any) -> Hashable:
    """A value as a str, int, float or bool, which any model file can hold."""
    if isinstance(value, dt.date | np.datetime64):
        return str(np.datetime_as_string(np.datetime64(in_utc(value), "us"), "auto"))
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, float | np.floating):
        return float(str(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def _complex_error() -> ColumnError:
    return ColumnError(
        "holds complex numbers. Complex data not supported: they have no order. "
        "Give the real and imaginary parts as two columns."
    )


def renamed(column: Coded, values: Sequence[Hashable]) -> Coded:
    """Replace a column's values one for one. Equal ones merge, and None is unknown."""
    if tuple(values) == column.values:
        return column
    code_of: dict[Hashable, int] = defaultdict(count().__next__, {None: UNKNOWN})
    codes = recode(column.codes, list(map(code_of.__getitem__, values)))
    return Coded(codes, tuple(code_of)[1:], column.declared, column.ordered)
