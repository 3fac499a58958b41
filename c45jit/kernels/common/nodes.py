"""Passes over node arrays. In all of them, children come after their parent."""

import math

from c45jit.kernels.common.dtypes import (
    LEAF,
    SUBSET,
    Flags,
    FloatGrid,
    Floats,
    Ints,
    Longs,
    Node,
    Nodes,
    ReadOnly,
    SubsetEntries,
)
from c45jit.kernels.common.tolerance import first_greatest, lowered
from c45jit.kernels.compiler import kernel


@kernel
def make_leaf(node: Node) -> None:
    """Take away a node's test."""
    node.kind = LEAF
    node.attribute = -1
    node.threshold = math.nan
    node.score = 0.0
    node.n_branches = node.first_child = node.n_children = 0
    node.subset_start = node.subset_stop = 0


@kernel
def weigh(node: Node, dist: Floats) -> None:
    """Set a node's weight, its label, and its errors as a leaf."""
    weight = 0.0
    for c in range(len(dist)):
        weight += dist[c]
    node.weight = weight
    node.label = first_greatest(dist)
    node.errors = weight - dist[node.label]


@kernel
def find_child(nodes: ReadOnly[Nodes], node: ReadOnly[Node], branch: int) -> int:
    """The stored child on a branch, or -1."""
    low, high = node.first_child + 0, node.first_child + node.n_children - 1
    while low < high:
        middle = (low + high) >> 1
        if nodes[middle].branch < branch:
            low = middle + 1
        else:
            high = middle
    return low if nodes[low].branch == branch else -1


@kernel
def list_breadth_first(nodes: ReadOnly[Nodes], cut: Flags, order: Ints) -> int:
    """List the nodes that the root reaches without going below `cut`; return their number."""
    order[0] = 0
    done, count = 0, 1
    while done < count:
        node = nodes[order[done]]
        if not cut[order[done]]:
            for i in range(node.n_children):
                order[count + i] = node.first_child + i
            count += node.n_children
        done += 1
    return count


@kernel
def copy_listed(
    nodes: ReadOnly[Nodes],
    dist: ReadOnly[FloatGrid],
    cut: Flags,
    order: Ints,
    new_nodes: Nodes,
    new_dist: FloatGrid,
) -> None:
    """Copy the nodes that `list_breadth_first` listed, and set their observed errors."""
    next_child = 1
    for i in range(len(new_nodes)):
        new_nodes[i] = nodes[order[i]]
        new_dist[i] = dist[order[i]]
        node = new_nodes[i]
        weigh(node, new_dist[i])
        if cut[order[i]] or node.n_children == 0:
            make_leaf(node)
        else:
            node.first_child = next_child
            next_child += node.n_children
    for i in range(len(new_nodes) - 1, -1, -1):
        node = new_nodes[i]
        if node.n_children > 0:
            node.errors = 0.0
        for child in range(node.first_child, node.first_child + node.n_children):
            node.errors += new_nodes[child].errors
            if new_nodes[child].weight == 0.0:
                new_nodes[child].label = node.label


@kernel
def sum_upward(nodes: ReadOnly[Nodes], costs: Floats, slack: float, cut: Flags) -> None:
    """Give each test the sum of its children's costs, unless its own is within `slack` of that.

    Those that keep their own are marked in `cut`. With a slack of NaN, none does.
    """
    for i in range(len(nodes) - 1, -1, -1):
        node = nodes[i]
        below = 0.0
        for child in range(node.first_child, node.first_child + node.n_children):
            below += costs[child]
        cut[i] = node.n_children > 0 and below + slack >= lowered(costs[i])
        if node.n_children > 0 and not cut[i]:
            costs[i] = below


@kernel
def add_to_parents(nodes: ReadOnly[Nodes], table: FloatGrid) -> None:
    """Add to each node's row of the table those of all its descendants."""
    for i in range(len(nodes) - 1, -1, -1):
        for child in range(nodes[i].first_child, nodes[i].first_child + nodes[i].n_children):
            for column in range(len(table[i])):
                table[i, column] += table[child, column]


@kernel
def drop_unreachable_rests(
    nodes: Nodes,
    parents: ReadOnly[Ints],
    subsets: ReadOnly[SubsetEntries],
    n_values: Longs,
    n_arriving: Longs,
) -> None:
    """Take away a subset test's branch for unlisted values, if the tests above exclude them all.

    `n_arriving` is scratch: how many values of the attribute tested above can reach a node.
    """
    for i in range(len(nodes)):
        node = nodes[i]
        if node.kind != SUBSET:
            continue
        below = i
        while below > 0 and nodes[parents[below]].attribute != node.attribute:
            below = parents[below]
        n_unlisted = n_arriving[below] if below > 0 else n_values[node.attribute]
        n_unlisted -= node.subset_stop - node.subset_start
        n_arriving[node.first_child : node.first_child + node.n_children] = 0
        last = node.n_branches - 1
        is_last_listed = False
        for entry in range(node.subset_start, node.subset_stop):
            is_last_listed |= subsets[entry].branch == last
            child = find_child(nodes, node, subsets[entry].branch)
            if child >= 0:
                n_arriving[child] += 1
        child = find_child(nodes, node, last)
        if child >= 0:
            n_arriving[child] += n_unlisted
        elif n_unlisted == 0 and not is_last_listed:
            node.n_branches = last
