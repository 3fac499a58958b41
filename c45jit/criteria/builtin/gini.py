"""The fall in Gini's impurity, 1 − Σ p², as in CART."""

from c45jit.criteria.criterion import Criterion
from c45jit.hookspecs import hookimpl
from c45jit.kernels.common.dtypes import Floats


def term(count: float, params: Floats) -> float:
    return count * count


def finish(n: float, s: float, params: Floats) -> float:
    """The fall in Gini's impurity, as in CART."""
    return n - s / n


@hookimpl
def c45jit_criteria() -> list[Criterion]:
    return [Criterion.from_terms("gini", term, finish, convex=True, epsilon=5e-4)]
