"""How much of a many-valued attribute's gain would hold on new cases.

Gain flatters an attribute with few cases for each value. Leave-one-out gain does not: it is the
entropy of the classes less the mean of −lg p, where a case of weight w, class c and value v has
p = (n_vc − w + 2·prior_c) / (n_v − w + 2). It is 0 for an identifier, below 0 for noise, and near
the gain where each value has many cases.
"""

import math

from c45jit.kernels.common.codes import CodeColumn, code_at, codes_of
from c45jit.kernels.common.dtypes import EPSILON, Floats
from c45jit.kernels.compiler import inlined, kernel
from c45jit.kernels.splitting.cut_scores import n_lg_n
from c45jit.kernels.splitting.search_state import Search

_PRIOR_WEIGHT = 2.0


@inlined
def _lg_chance(search: Search, c: int, count: float, size: float, own: float) -> float:
    """lg p, for a case of weight `own` among `count` of its class and `size` of its value."""
    prior = search.known.dist[c] / search.known.weight
    others = count - own if count > own else 0.0
    return math.log2((others + _PRIOR_WEIGHT * prior) / (size - own + _PRIOR_WEIGHT))


@kernel
def _sum_by_case(search: Search, column: CodeColumn, histogram: Floats, n_bins: int) -> float:
    """Σ w·lg p, where the cases of one cell may differ in weight."""
    cases, bins, n_classes = search.cases, search.bins, len(search.known.dist)
    (codes, shift, mask), total = codes_of(column), 0.0
    for i in range(n_bins):
        bins.by_code[bins.codes[i]] = i
    for at in range(search.node.start, search.node.stop):
        entry, weight = cases.entries[at], cases.weights[at]
        code = code_at(codes, shift, mask, entry & ((1 << search.row_bits) - 1))
        c = entry >> search.row_bits
        if code < column.n_values and weight > 0.0 and search.known.dist[c] > 0.0:
            i, own = bins.by_code[code], weight if weight < cases.one_case else cases.one_case
            count = histogram[bins.rows[i] * n_classes + c]
            total += weight * _lg_chance(search, c, count, bins.weights[i], own)
    return total


@kernel
def share_that_holds(search: Search, column: CodeColumn, histogram: Floats, n_bins: int) -> float:
    """Leave-one-out gain over gain, or 0 if the former is too small to trust."""
    node, bins, n_classes = search.node, search.bins, len(search.known.dist)
    entropy, fitted, left_out = n_lg_n(search, search.known.weight), 0.0, 0.0
    for k in range(node.n_present):
        entropy -= n_lg_n(search, search.known.dist[node.classes[k]])
    for i in range(n_bins):
        fitted -= n_lg_n(search, bins.weights[i])
        for k in range(node.n_present):
            count = histogram[bins.rows[i] * n_classes + node.classes[k]]
            if count > 0.0:
                fitted += n_lg_n(search, count)
                if node.is_unit:
                    left_out += count * _lg_chance(
                        search, node.classes[k], count, bins.weights[i], 1.0
                    )
    if not node.is_unit:
        left_out = _sum_by_case(search, column, histogram, n_bins)
    # Pruning undoes a test by value that won by chance, but not subsets fitted to the same cases.
    least_bits = math.log2(column.n_values) if search.finds_subsets else 0.0
    if (entropy + left_out - least_bits) * node.per_weight <= EPSILON:
        return 0.0
    return (entropy + left_out) / (entropy + fitted) if left_out < fitted else 1.0
