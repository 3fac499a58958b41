"""Guess from a large file's first rows which columns polars can parse as it splits them.

A guess only saves time. Wherever a block disagrees with it, the column stays text.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from c45jit.data.columns import MICROSECONDS_A_DAY
from c45jit.data.notation import NUMERIC_UNKNOWNS, Conventions, is_plain
from c45jit.data.time_zones import written_zone
from c45jit.io.source import ColumnRoles
from c45jit.io.text.records import Dialect, TextBlock, sample

_DAYS = ("%Y-%m-%d ", "%Y-%m-%dT", "%Y/%m/%d ", "%d.%m.%Y ", "%d/%m/%Y ", "%m/%d/%Y ")
_TIMES = ("%H:%M:%S", "%H:%M", "%H:%M:%S%.f", "%H:%M:%S%.f%#z", "%I:%M:%S %p", "%I:%M %p")
_YEAR_1000 = -30_610_224_000_000_000


class Guess(NamedTuple):
    """How to parse one column.

    Attributes
    ----------
    dtype
        The type to try while splitting.
    null
        The column's usual spelling of unknown.
    mark
        The decimal mark, or None if it is not known and only whole numbers are safe.
    """

    dtype: pl.DataType
    null: str = "?"
    mark: str | None = None
    time_format: str | None = None

    def parse(self, series: pl.Series, unknown: Sequence[str]) -> pl.Series:
        """Cells of text as numbers or moments, or unchanged if any needs a closer look."""
        parsed = self._convert(series)
        if parsed is None:
            cell = pl.first().str.strip_chars()
            is_unknown = cell.is_in(["", "?", *unknown])
            is_unknown |= cell.str.to_lowercase().is_in(list(NUMERIC_UNKNOWNS))
            parsed = self._convert(
                series.to_frame().select(pl.when(~is_unknown).then(cell)).to_series()
            )
        return series if parsed is None else parsed

    def _convert(self, cells: pl.Series) -> pl.Series | None:
        if self.time_format:
            return _moments(cells, self.time_format)
        if self.mark == ",":
            if cells.str.contains(".", literal=True).any():
                return None
            cells = cells.str.replace(",", ".", literal=True)
        if self.dtype.is_integer():
            with suppress(pl.exceptions.PolarsError):
                return cells.cast(pl.Int64)
            # Whole numbers too large for Int64 must not be rounded unseen.
            if self.mark is None or cells.str.contains(r"^[-+]?\d{16}").any():
                return None
        with suppress(pl.exceptions.PolarsError):
            return cells.cast(pl.Float64)
        return None


def guess_types(
    dialect: Dialect, conventions: Conventions, plan: ColumnRoles, first: TextBlock
) -> dict[int, Guess]:
    """A guess for each planned column whose first cells are plain numbers or moments."""
    rows = sample(dialect.rows(first.text, first.first_line))
    spaced = f"{dialect.separator} ".encode() in first.text[: first.text.find(b"\n")]
    unknown = ("", "?", *dialect.request.unknown)
    guesses = {}
    for position, role in plan.items():
        if role == "nominal":
            continue
        cells = Counter(row[position].strip() for _, row in rows if position < len(row))
        nulls = [cell for cell in cells if cell in unknown or cell.lower() in NUMERIC_UNKNOWNS]
        values = [cell for cell in cells if cell not in nulls]
        guess = _guess_numbers(values, conventions) if values and role != "date" else None
        if guess is None and values and role != "number":
            guess = _guess_moments(values, conventions)
        if guess is not None:
            null = max(filter(None, nulls), key=cells.__getitem__, default="?")
            guesses[position] = guess._replace(null=" " * (spaced and position > 0) + null)
    # Only now has every column had its say on the decimal mark.
    if conventions.expects_points:
        return {i: guess._replace(mark=guess.mark or ".") for i, guess in guesses.items()}
    return {i: guess for i, guess in guesses.items() if guess.mark or not guess.dtype.is_float()}


def _guess_numbers(values: list[str], conventions: Conventions) -> Guess | None:
    if all(value.isascii() and value.lstrip("+-").isdecimal() for value in values):
        return Guess(pl.Int32() if max(map(len, values)) < 8 else pl.Int64())
    marks = [reading.convention for reading in conventions.readings(values, conventions.marks)]
    if marks == [","] and is_plain(values, ","):
        return Guess(pl.String(), mark=",")
    if "." in marks and is_plain(values, "."):
        return Guess(pl.Float64(), mark="." if len(marks) == 1 else None)
    return None


def _guess_moments(values: list[str], conventions: Conventions) -> Guess | None:
    """Whole days are left as text: they are few, so each is cheap to parse once."""
    readings = conventions.readings(values, conventions.orders)
    if not readings or not np.array_equal(readings[0].numbers, readings[-1].numbers):
        return None
    numbers = readings[0].numbers
    # polars would not say what zone the moments were written in.
    if not (numbers % MICROSECONDS_A_DAY).any() or written_zone(values) not in (None, "UTC"):
        return None
    for day, time in product(_DAYS, _TIMES):
        # 01/01 fits either order, but says nothing about the rows below.
        if len(readings) == 1 or not day.endswith("/%Y "):
            moments = _moments(pl.Series(values), day + time)
            if moments is not None and np.array_equal(moments.to_physical(), numbers):
                return Guess(pl.String(), time_format=day + time)
    return None


def _moments(cells: pl.Series, time_format: str) -> pl.Series | None:
    with suppress(pl.exceptions.PolarsError):
        moments = cells.str.to_datetime(time_format, time_unit="us", cache=False)
        # polars would take a year of two digits as it stands.
        if not (moments.to_physical() < _YEAR_1000).any():
            return moments
    return None
