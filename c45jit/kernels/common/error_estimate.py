"""Release 8's pessimistic estimate of a leaf's errors."""

import math

from c45jit.kernels.common.dtypes import Floats
from c45jit.kernels.compiler import Struct, inlined, kernel


class Pessimism(Struct):
    """A confidence level as the estimate uses it."""

    log_confidence: float
    z: float


@inlined
def _added_to_many(z: float, n: float, e: float) -> float:
    if e + 0.5 >= n:
        return 0.67 * (n - e)
    h, square = e + 0.5, z * z
    root = math.sqrt(square * (h * (1.0 - h / n) + square / 4.0))
    return n * (h + square / 2.0 + root) / (n + square) - e


@kernel
def estimated_errors(pessimism: Pessimism, n: float, e: float) -> float:
    """The estimate for a leaf of weight `n` that misclassifies `e`."""
    if n <= 0.0:
        return 0.0
    if e >= 0.9999:
        return e + _added_to_many(pessimism.z, n, e)
    added_to_none = n * (1.0 - math.exp(pessimism.log_confidence / n))
    if e < 1e-6:
        return e + added_to_none
    return e + added_to_none + e * (_added_to_many(pessimism.z, n, 1.0) - added_to_none)


@kernel
def estimate_each(pessimism: Pessimism, weights: Floats, errors: Floats) -> None:
    """Replace observed errors by their estimates."""
    for i in range(len(errors)):
        errors[i] = estimated_errors(pessimism, weights[i], errors[i])
