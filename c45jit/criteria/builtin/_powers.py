"""What the entropies of Tsallis and Rényi share: the sum of a power of the class weights."""

import math
from numbers import Real

from c45jit.kernels.common.dtypes import Floats

# Both divide by the power less 1. This close to 1, rounding costs more than taking the limit.
NEAR_ONE = 1e-5
# Higher powers of everyday weights overflow.
_HIGHEST = 20


def term(count: float, params: Floats) -> float:
    """count to the power, or for a power of 1 the term of Shannon's entropy in nats."""
    if abs(params[0] - 1) < NEAR_ONE:
        return count * math.log(count)
    return math.pow(count, params[0])


def check(**params: object) -> None:
    ((name, power),) = params.items()
    if not (isinstance(power, Real) and 0 < float(power) <= _HIGHEST):
        raise ValueError(f"{name} must be a number above 0 and at most {_HIGHEST}")
