"""Finding what is wrong with a tree from a file or a plugin. Other kernels trust their input."""

import math

from c45jit.kernels.common.dtypes import (
    LEAF,
    NOMINAL,
    SUBSET,
    THRESHOLD,
    FloatGrid,
    Floats,
    Longs,
    Node,
    Nodes,
    ReadOnly,
    SubsetEntries,
)
from c45jit.kernels.compiler import kernel

_SOUND, _BAD_DIST, _BAD_WEIGHT, _BAD_LABEL, _BAD_LEAF, _BAD_ATTRIBUTE = range(6)
_BAD_BRANCHES, _BAD_SUBSETS, _BAD_CHILDREN, _NO_WEIGHT, _NO_PARENT = range(6, 11)
FAULTS = {
    _BAD_DIST: "a class weight that is negative or not a number",
    _BAD_WEIGHT: "a weight that is not the sum of its class weights",
    _BAD_LABEL: "a label that is not a class, or errors that are not a number",
    _BAD_LEAF: "the fields of a test, though it is a leaf",
    _BAD_ATTRIBUTE: "an attribute that does not suit its kind of test",
    _BAD_BRANCHES: "wrong branches or no threshold",
    _BAD_SUBSETS: "broken subsets",
    _BAD_CHILDREN: "children that are out of order or missing",
    _NO_WEIGHT: "no weight",
    _NO_PARENT: "no parent",
}
CONTINUOUS = -1  # in place of a number of values


@kernel
def _check_weights(node: ReadOnly[Node], dist: ReadOnly[Floats]) -> int:
    total = 0.0
    for c in range(len(dist)):
        if not 0.0 <= dist[c] < math.inf:
            return _BAD_DIST
        total += dist[c]
    if not abs(total - node.weight) <= 1e-4 * total < math.inf:  # Release 8's are float32
        return _BAD_WEIGHT
    return _SOUND if 0 <= node.label < len(dist) and abs(node.errors) < math.inf else _BAD_LABEL


@kernel
def _check_test(node: ReadOnly[Node], subsets: ReadOnly[SubsetEntries], n_values: Longs) -> int:
    if not 0 <= node.subset_start <= node.subset_stop <= len(subsets):
        return _BAD_SUBSETS
    if node.kind != SUBSET and node.subset_start < node.subset_stop:
        return _BAD_SUBSETS
    if node.kind == LEAF:
        is_bare = node.n_children | node.n_branches | node.first_child == 0
        return _SOUND if is_bare and node.attribute == -1 else _BAD_LEAF
    if not (LEAF < node.kind <= SUBSET and 0 <= node.attribute < len(n_values)):
        return _BAD_ATTRIBUTE
    most = n_values[node.attribute]
    if (node.kind == THRESHOLD) != (most == CONTINUOUS):
        return _BAD_ATTRIBUTE
    if node.kind == THRESHOLD:
        has_both_sides = node.n_children == node.n_branches == 2
        return _SOUND if has_both_sides and not math.isnan(node.threshold) else _BAD_BRANCHES
    if not 0 < node.n_branches <= most or (node.kind == NOMINAL and node.n_branches < most):
        return _BAD_BRANCHES
    previous = -1
    for i in range(node.subset_start, node.subset_stop):
        if not (previous < subsets[i].value < most and 0 <= subsets[i].branch < node.n_branches):
            return _BAD_SUBSETS
        previous = subsets[i].value
    return _SOUND


@kernel
def _check_children(nodes: ReadOnly[Nodes], node: ReadOnly[Node], first: int) -> int:
    if node.first_child != first or not 0 < node.n_children <= len(nodes) - first:
        return _BAD_CHILDREN
    previous, below = -1, 0.0
    for child in range(first, first + node.n_children):
        if not previous < nodes[child].branch < node.n_branches:
            return _BAD_CHILDREN
        previous = nodes[child].branch
        below += nodes[child].weight
    return _SOUND if below > 0.0 and node.weight > 0.0 else _NO_WEIGHT


@kernel
def find_fault(
    nodes: ReadOnly[Nodes],
    dist: ReadOnly[FloatGrid],
    subsets: ReadOnly[SubsetEntries],
    n_values: Longs,
) -> tuple[int, int]:
    """The first faulty node, and its fault as a key of `FAULTS`, or 0 if all are sound."""
    n_reached = 1
    for i in range(len(nodes)):
        node = nodes[i]
        fault = _check_weights(node, dist[i]) or _check_test(node, subsets, n_values)
        if not fault and node.kind != LEAF:
            fault = _check_children(nodes, node, n_reached)
        if fault or i >= n_reached:
            return i, fault or _NO_PARENT
        n_reached += node.n_children
    return 0, _SOUND if nodes[0].weight > 0.0 else _NO_WEIGHT
