"""Pearson's χ² of branch against class, over the node's weight.

With n known cases, χ² = n·(Σ cell² / (its branch's weight × its class's weight) − 1). Degrees of
freedom play no part, so like plain gain it favours tests with many branches.
"""

from c45jit.criteria.builtin._margins import column_sum, known_share, row_sum
from c45jit.criteria.criterion import Criterion
from c45jit.hookspecs import hookimpl
from c45jit.kernels.common.dtypes import FloatGrid, Floats


def _by_rows(table: FloatGrid, unknown: Floats) -> float:
    known = total = 0.0
    for row in range(table.shape[0]):
        size, squares = row_sum(table, row), 0.0
        for column in range(table.shape[1]):
            if table[row, column] > 0:
                squares += table[row, column] ** 2 / column_sum(table, column)
        if size > 0:
            known += size
            total += squares / size
    return (total - 1) * known_share(known, unknown)


def chi_square(table: FloatGrid, unknown: Floats, params: Floats) -> float:
    """Pearson's χ² of branch against class, over the node's weight."""
    # χ² is symmetric. Columns are summed anew for each cell, so let them be the short way.
    if table.shape[0] <= table.shape[1]:
        return _by_rows(table, unknown)
    return _by_rows(table.T, unknown)


@hookimpl
def c45jit_criteria() -> list[Criterion]:
    return [Criterion("chi_square", chi_square, convex=True)]
