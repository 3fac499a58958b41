"""Reading columns of any numeric dtype and stride where they lie, with one compiled loop."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c45jit.kernels.common.dtypes import Flags, FloatGrid, LongGrid
from c45jit.kernels.compiler import address_of, kernel
from c45jit.kernels.compiler.intrinsics import FORMATS, load_numbers

_FORMAT_OF = {np.dtype(name): number for number, name in enumerate(FORMATS)}
_ROWS_AT_ONCE = 256  # neighbouring columns of a row-major array then share cache lines


def locate(columns: Sequence[NDArray[Any]]) -> LongGrid:
    """Each column's address, stride and format. The caller keeps the columns alive."""
    rows = [(address_of(each), each.strides[0], _FORMAT_OF[each.dtype]) for each in columns]
    return np.array(rows, np.int64).reshape(-1, 3)


@kernel
def load_rows(sources: LongGrid, start: int, stop: int, out: FloatGrid) -> None:
    """Copy some rows of each located column to the start of ``out[column]``."""
    for first in range(start, stop, _ROWS_AT_ONCE):
        count = stop - first if stop - first < _ROWS_AT_ONCE else _ROWS_AT_ONCE
        for column in range(len(sources)):
            stride, form = sources[column, 1], sources[column, 2]
            address = sources[column, 0] + first * stride
            load_numbers(form, address, stride, out[column][first - start :][:count])


@kernel
def mark_unknown_codes(numbers: FloatGrid, is_nominal: Flags, n_rows: int) -> None:
    """Turn the negative codes of the nominal columns into NaN."""
    for column in range(len(is_nominal)):
        if is_nominal[column]:
            codes = numbers[column]
            for row in range(n_rows):
                codes[row] = math.nan if codes[row] < 0.0 else codes[row]
