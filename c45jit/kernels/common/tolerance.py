"""Comparisons in which rounding noise plays no part."""

from typing import Any

import numpy as np

from c45jit.kernels.common.dtypes import TOLERANCE, Floats, ReadOnly
from c45jit.kernels.compiler import inlined, kernel
from c45jit.kernels.compiler.intrinsics import pick


def leeway(numbers: Any) -> Any:
    """For Python: how far from a number, or each of an array, another still counts as equal."""
    return TOLERANCE * np.maximum(np.abs(numbers), 1.0)


@inlined
def lowered(number: float) -> float:
    """The least value that counts as equal to `number`."""
    size = abs(number)
    return number - TOLERANCE * (size if size > 1.0 else 1.0)


@kernel
def first_greatest(numbers: ReadOnly[Floats]) -> int:
    """The index of the first number that equals the maximum."""
    greatest = numbers[0]
    for i in range(1, len(numbers)):
        greatest = numbers[i] if numbers[i] > greatest else greatest
    bar, first = lowered(greatest), 0
    for i in range(len(numbers) - 1, -1, -1):
        first = pick(numbers[i] >= bar, i, first)
    return first
