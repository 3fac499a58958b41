"""The squared Hellinger distance between how one class and the rest spread over the branches.

With p and r the shares of the class and of the rest that take a branch, it is Σ (√p − √r)², which
is 2 − 2·Σ √(p·r). The class is the one that gives most. The square ranks tests as the distance of
Cieslak and Chawla does, but it is convex, and so is the greatest of several.
"""

import math

from c45jit.criteria.builtin._margins import column_sum, known_share, row_sum
from c45jit.criteria.criterion import Criterion
from c45jit.hookspecs import hookimpl
from c45jit.kernels.common.dtypes import FloatGrid, Floats


def hellinger(table: FloatGrid, unknown: Floats, params: Floats) -> float:
    """The squared Hellinger distance, which does not depend on how rare a class is."""
    n_branches, n_classes = table.shape
    # A cut has only these two branches, so it costs one pass over the classes.
    first, last = row_sum(table, 0), row_sum(table, n_branches - 1)
    known, least = 0.0, 1.0
    for c in range(n_classes):
        inside = column_sum(table, c)
        if inside == 0:
            continue
        known += inside
        outside = overlap = 0.0
        for b in range(n_branches):
            size = first if b == 0 else last if b == n_branches - 1 else row_sum(table, b)
            outside += size - table[b, c]
            overlap += math.sqrt(table[b, c] * (size - table[b, c]))
        if outside > 0:
            least = min(least, overlap / math.sqrt(inside * outside))
    return (2 - 2 * least) * known_share(known, unknown)


@hookimpl
def c45jit_criteria() -> list[Criterion]:
    return [Criterion("hellinger", hellinger, convex=True, one_vs_rest=True, epsilon=2e-3)]
