"""One less López de Mántaras's normalised distance between the branches and the classes.

The distance is (H(class | branch) + H(branch | class)) / H(branch, class), so the score is the
information gain over the joint entropy.
"""

import math

from c45jit.criteria.builtin._margins import column_sum, known_share, row_sum
from c45jit.criteria.criterion import Criterion
from c45jit.hookspecs import hookimpl
from c45jit.kernels.common.dtypes import FloatGrid, Floats


def _n_log_n(n: float) -> float:
    return n * math.log(n) if n > 0 else 0.0


def mantaras(table: FloatGrid, unknown: Floats, params: Floats) -> float:
    """López de Mántaras's measure: the information gain over the joint entropy."""
    known = margins = cells = 0.0
    for b in range(table.shape[0]):
        size = row_sum(table, b)
        known += size
        margins += _n_log_n(size)
    for c in range(table.shape[1]):
        margins += _n_log_n(column_sum(table, c))
        for b in range(table.shape[0]):
            cells += _n_log_n(table[b, c])
    whole = _n_log_n(known)
    gain, joint = whole - margins + cells, whole - cells
    return gain / joint * known_share(known, unknown) if joint > 0 else 0.0


@hookimpl
def c45jit_criteria() -> list[Criterion]:
    return [Criterion("mantaras", mantaras)]
