"""Smooth functions of a weight as piecewise polynomials, true to about 14 digits.

They stand in for a criterion's functions where weights are fractional, at a third of the cost
of a call. A float's leading bits choose its piece, so each power of two has 32 of them.
"""

import numpy as np

from c45jit.kernels.common.dtypes import FloatGrid, Floats
from c45jit.kernels.compiler import inlined
from c45jit.kernels.compiler.intrinsics import bits_of, multiply_add, pick

LEAST, GREATEST = 2.0**-50, 2.0**50
_N_COEFFICIENTS = 6
_LOW_BITS = 47
_FIRST_PIECE = int(np.float64(LEAST).view(np.int64)) >> _LOW_BITS
_N_PIECES = 100 << (52 - _LOW_BITS)
# Where a piece is fitted (Chebyshev's nodes) and then checked, as shares of its width.
_NODES = 0.5 - 0.5 * np.cos(np.pi * (np.arange(_N_COEFFICIENTS) + 0.5) / _N_COEFFICIENTS)
_OFFSETS = (np.append(_NODES, [0.0, 0.5, 0.999]) * 2.0**_LOW_BITS).astype(np.int64)


def sample_points() -> FloatGrid:
    """The weights at which `fit` needs a function's values."""
    starts = (_FIRST_PIECE + np.arange(_N_PIECES)) << _LOW_BITS
    return (starts[:, None] + _OFFSETS).view(np.float64)


def fit(values: FloatGrid, scale: FloatGrid | float) -> Floats | None:
    """The coefficients, or None if somewhere they miss by more than 1e-12 of values or scale."""
    powers = np.vander(_OFFSETS / 2.0**_LOW_BITS, _N_COEFFICIENTS, increasing=True)
    rises = values[:, :_N_COEFFICIENTS] - values[:, :1]
    with np.errstate(all="ignore"):
        pieces = np.einsum("pi,ji->pj", rises, np.linalg.inv(powers[:_N_COEFFICIENTS]))
        pieces[:, 0] += values[:, 0]
        misses = np.abs(np.einsum("pj,ij->pi", pieces, powers) - values)
        if not (misses <= 1e-12 * (np.abs(values) + scale)).all():
            return None
    pieces *= 0.5 ** (_LOW_BITS * np.arange(_N_COEFFICIENTS))
    return np.append(np.zeros(_N_COEFFICIENTS), pieces)


@inlined
def curve_at(curve: Floats, x: float, noise: float) -> float:
    """The function at x, or 0 up to `noise`, which is at least `LEAST`."""
    bits = bits_of(x)
    at = pick(x > noise, (bits >> _LOW_BITS) - _FIRST_PIECE + 1, 0) * _N_COEFFICIENTS
    u = float(bits & ((1 << _LOW_BITS) - 1))
    low = multiply_add(curve[at + 1], u, curve[at])
    middle = multiply_add(curve[at + 3], u, curve[at + 2])
    high = multiply_add(curve[at + 5], u, curve[at + 4])
    return multiply_add(multiply_add(high, u * u, middle), u * u, low)
