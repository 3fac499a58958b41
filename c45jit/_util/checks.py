"""Checks on the numbers that callers give as options. To these, True and False are not numbers."""

import math
from numbers import Integral, Real
from typing import Any


def is_number(value: Any) -> bool:
    """Whether a value is a number that a finite float can stand for."""
    # The test of the exact type only spares the usual case the slower test of an abstract one.
    if type(value) not in (int, float) and (isinstance(value, bool) or not isinstance(value, Real)):
        return False
    try:
        return math.isfinite(value)
    except OverflowError:
        return False


def is_whole(value: Any, least: float = 0) -> bool:
    """Whether a value is an integer from `least`."""
    return is_number(value) and value >= least and isinstance(value, Integral)
