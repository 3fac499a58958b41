"""The fall in Tsallis's entropy, (1 − Σ p^q) / (q − 1).

q = 2 gives Gini's impurity, and the limit at q = 1 is Shannon's entropy in nats.
"""

import math

from c45jit.criteria.builtin._powers import NEAR_ONE, check, term
from c45jit.criteria.criterion import Criterion
from c45jit.hookspecs import hookimpl
from c45jit.kernels.common.dtypes import Floats


def finish(n: float, s: float, params: Floats) -> float:
    """The fall in Tsallis's entropy: Shannon's at q=1, and Gini's impurity at q=2."""
    excess = float(params[0]) - 1
    if abs(excess) < NEAR_ONE:
        return n * math.log(n) - s
    return (n - s / math.pow(n, excess)) / excess


@hookimpl
def c45jit_criteria() -> list[Criterion]:
    # The entropy is concave for every q above 0, which makes its fall convex.
    return [
        Criterion.from_terms(
            "tsallis", term, finish, params={"q": 1.5}, check=check, convex=True, epsilon=5e-4
        )
    ]
