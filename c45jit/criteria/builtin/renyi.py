"""The fall in Rényi's entropy, lg(Σ p^α) / (1 − α), in bits.

The limit at α = 1 is Shannon's entropy. Above 1 the entropy is not concave, so a test can score
below 0, and no cut may be skipped.
"""

import math

from c45jit.criteria.builtin._powers import NEAR_ONE, check, term
from c45jit.criteria.criterion import Criterion
from c45jit.hookspecs import hookimpl
from c45jit.kernels.common.dtypes import Floats


def finish(n: float, s: float, params: Floats) -> float:
    """The fall in Rényi's entropy, which is Shannon's at alpha=1."""
    alpha = float(params[0])
    if abs(alpha - 1) < NEAR_ONE:
        return n * math.log2(n) - s / math.log(2)
    return n * (math.log2(s) - alpha * math.log2(n)) / (1 - alpha)


@hookimpl
def c45jit_criteria() -> list[Criterion]:
    return [Criterion.from_terms("renyi", term, finish, params={"alpha": 2.0}, check=check)]
