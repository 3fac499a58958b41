"""Release 8's error-based pruning, with subtree raising, as a machine that can stop and go on."""

from c45jit.kernels.common.codes import last_code_up_to
from c45jit.kernels.common.dtypes import (
    LEAF,
    THRESHOLD,
    Flags,
    FloatGrid,
    Floats,
    Ints,
    Longs,
    Nodes,
)
from c45jit.kernels.common.error_estimate import Pessimism, estimated_errors
from c45jit.kernels.common.nodes import find_child, make_leaf, weigh
from c45jit.kernels.common.partition import (
    Cases,
    Segment,
    add_class_weights,
    append_cases,
    arena_top,
    divide,
    enter,
    has_room,
)
from c45jit.kernels.common.tolerance import lowered
from c45jit.kernels.compiler import Struct, inlined, kernel, on_demand
from c45jit.kernels.compiler.intrinsics import claim

# Why `prune` returned.
DONE, PAUSED, NEEDS_ROOM, NEEDS_NODES, FOUND_SUBTREE = range(5)
# Why an estimate has no value.
_NO_ROOM, _MET_UNKNOWN = -1.0, -2.0

_SLACK = 0.1  # Release 8 takes the simpler tree unless it adds more errors than this
_FEWEST_SHARED = 500  # the cases of the smallest subtree that is worth another thread
UNPLACED = -2


class PruningState(Struct):
    """A working copy of the tree, which threads share, and the state of one thread's machine."""

    nodes: Nodes
    dist: FloatGrid
    cuts: Ints  # each threshold as a code, or UNPLACED
    meets_unknowns: Flags  # some case had an unknown value at a test in this subtree
    is_pruned: Flags  # by another thread, with the cases that will arrive
    n_nodes: Longs
    pessimism: Pessimism
    cases: Cases
    counts: Floats
    level: int = -1
    is_divided: bool = False  # the segment on top
    # If set, prune nothing, but find work for other threads: stop at each subtree of fewer cases
    # than this, with its segment just above the top of the stack.
    find_below: int = 0
    work: int = 0
    cramped_level: int = 0
    finished_weight: float = 0.0


@kernel
def _divide(pruning: PruningState, segment: Segment) -> None:
    node = pruning.nodes[segment.node]
    if node.kind == THRESHOLD and pruning.cuts[segment.node] == UNPLACED:
        column = pruning.cases.columns[node.attribute]
        pruning.cuts[segment.node] = last_code_up_to(column, node.threshold)
    divide(pruning.cases, segment, node, pruning.cuts[segment.node])
    pruning.work += segment.stop - segment.start + 32


@kernel
def _move_node(pruning: PruningState, source: int, target: int, branch: int) -> None:
    pruning.nodes[target] = pruning.nodes[source]
    pruning.nodes[target].branch = branch
    pruning.dist[target] = pruning.dist[source]
    pruning.is_pruned[target] = False
    pruning.cuts[target] = pruning.cuts[source]
    pruning.meets_unknowns[target] = pruning.meets_unknowns[source]


@kernel
def _match_children(pruning: PruningState, segment: Segment) -> bool:
    """Give the node just one child for each group. Return False if the arrays are full."""
    nodes, node = pruning.nodes, pruning.nodes[segment.node]
    groups = pruning.cases.groups[segment.first_group : segment.group_stop]
    is_matched = node.n_children == len(groups)
    for g in range(len(groups)):
        is_matched = is_matched and nodes[node.first_child + g].branch == groups[g].branch
    if is_matched:
        return True
    first = claim(pruning.n_nodes, len(groups))
    if first + len(groups) > len(nodes):
        return False
    for g in range(len(groups)):
        child = find_child(nodes, node, groups[g].branch)
        _move_node(pruning, child if child >= 0 else segment.node, first + g, groups[g].branch)
        if child < 0:
            make_leaf(nodes[first + g])
    node.first_child, node.n_children = first, len(groups)
    return True


@kernel
def _leaf_estimate(pruning: PruningState, dist: Floats) -> float:
    weight = greatest = 0.0
    for c in range(len(dist)):
        weight += dist[c]
        greatest = dist[c] if dist[c] > greatest else greatest
    return estimated_errors(pruning.pessimism, weight, weight - greatest)


@kernel
def _count_group(pruning: PruningState, segment: Segment, g: int, dist: Floats) -> None:
    cases, group = pruning.cases, pruning.cases.groups[g]
    add_class_weights(cases, group.start, group.stop, 1.0, dist)
    if group.share > 0.0:
        add_class_weights(cases, segment.unknown_start, segment.stop, group.share, dist)


@inlined
def _push(cases: Cases, level: int, g: int, child: int) -> None:
    parent, segment = cases.segments[level], cases.segments[level + 1]
    enter(cases, parent, cases.groups[g], segment, arena_top(parent))
    segment.node, segment.first_group = child, parent.group_stop


@on_demand
def _estimate_raised(pruning: PruningState, largest: int, limit: float, only_others: bool) -> float:
    """The errors of one child's subtree on all the cases of the segment on top.

    With `only_others`, just the cases that the child lacks are sent down and added to its leaves.
    More cases never lower an estimate, so the count stops once it is well past `limit`.
    """
    cases, nodes, top = pruning.cases, pruning.nodes, pruning.level
    parent, segment, own = cases.segments[top], cases.segments[top + 1], cases.groups[largest]
    segment.node = nodes[parent.node].first_child + largest - parent.first_group
    segment.start = segment.stop = segment.floor = arena_top(parent)
    segment.is_unit, segment.first_group = parent.is_unit, parent.group_stop
    total = 0.0
    if only_others:
        total = nodes[segment.node].errors
        append_cases(cases, parent.start, own.start, 1.0, segment)
        append_cases(cases, own.stop, parent.unknown_start, 1.0, segment)
        append_cases(cases, parent.unknown_start, parent.stop, 1.0 - own.share, segment)
    else:
        append_cases(cases, parent.start, parent.stop, 1.0, segment)
    _divide(pruning, segment)
    level = top + 1
    while level > top and total <= limit + 1.0:
        segment = cases.segments[level]
        if only_others and segment.unknown_start < segment.stop:
            return _MET_UNKNOWN
        g = segment.next_group
        if g == segment.group_stop:
            level -= 1
            continue
        segment.next_group += 1
        child = find_child(nodes, nodes[segment.node], cases.groups[g].branch)
        if child < 0 or nodes[child].kind == LEAF:
            pruning.counts[:] = 0.0
            if only_others and child >= 0:
                pruning.counts[:] = pruning.dist[child]
                total -= nodes[child].errors
            _count_group(pruning, segment, g, pruning.counts)
            total += _leaf_estimate(pruning, pruning.counts)
        elif has_room(cases, level):
            _push(cases, level, g, child)
            level += 1
            _divide(pruning, cases.segments[level])
        else:
            pruning.cramped_level = level
            return _NO_ROOM
    return total


@kernel
def _decide(pruning: PruningState) -> bool:
    """Keep, cut or replace the test on top, whose children are pruned. False if out of room."""
    nodes, segment = pruning.nodes, pruning.cases.segments[pruning.level]
    node, dist, groups = nodes[segment.node], pruning.dist[segment.node], pruning.cases.groups
    dist[:] = 0.0
    as_tree, meets_unknowns = 0.0, segment.unknown_start < segment.stop
    for child in range(node.first_child, node.first_child + node.n_children):
        for c in range(len(dist)):
            dist[c] += pruning.dist[child, c]
        as_tree += nodes[child].errors
        meets_unknowns |= pruning.meets_unknowns[child]
    largest, greatest = segment.heaviest, 0.0
    for g in range(segment.heaviest, segment.group_stop):
        greatest = groups[g].weight if groups[g].weight > greatest else greatest
        if groups[g].weight >= lowered(greatest):
            largest = g
    child = node.first_child + largest - segment.first_group
    as_leaf = as_branch = _leaf_estimate(pruning, dist)
    if nodes[child].kind != LEAF:
        as_branch = _MET_UNKNOWN
        if not pruning.meets_unknowns[child]:
            as_branch = _estimate_raised(pruning, largest, as_tree + _SLACK, True)
        if as_branch == _MET_UNKNOWN:
            as_branch = _estimate_raised(pruning, largest, as_tree + _SLACK, False)
        if as_branch == _NO_ROOM:
            return False
    if lowered(as_leaf) <= as_branch + _SLACK and lowered(as_leaf) <= as_tree + _SLACK:
        make_leaf(node)
        node.errors, meets_unknowns = as_leaf, False
    elif lowered(as_branch) <= as_tree + _SLACK or node.n_children == 1:
        _move_node(pruning, child, segment.node, node.branch)
        pruning.is_divided = False
        return True
    else:
        node.errors = as_tree
    pruning.meets_unknowns[segment.node] = meets_unknowns
    pruning.level -= 1
    return True


@kernel
def _settle_leaf(pruning: PruningState, leaf: int, segment: Segment, g: int) -> None:
    """Give a leaf the cases of a group, or for -1 those of the whole segment."""
    dist = pruning.dist[leaf]
    dist[:] = 0.0
    if g < 0:
        add_class_weights(pruning.cases, segment.start, segment.stop, 1.0, dist)
    else:
        _count_group(pruning, segment, g, dist)
    make_leaf(pruning.nodes[leaf])
    weigh(pruning.nodes[leaf], dist)
    pruning.nodes[leaf].errors = _leaf_estimate(pruning, dist)
    pruning.meets_unknowns[leaf] = False
    pruning.finished_weight += pruning.nodes[leaf].weight


@kernel
def begin(pruning: PruningState, node: int, n_cases: int, is_unit: bool) -> None:
    """Set the machine to prune a subtree with the cases at the start of the arena."""
    segment = pruning.cases.segments[0]
    segment.node, segment.stop, segment.is_unit = node, n_cases, is_unit
    segment.start = segment.floor = segment.first_group = pruning.level = 0
    pruning.is_divided = False


@kernel
def prune(pruning: PruningState, budget: int) -> int:
    """Prune until about `budget` cases have passed a test; return why it stopped."""
    cases, nodes = pruning.cases, pruning.nodes
    pruning.work = 0
    while pruning.level >= 0:
        level, segment = pruning.level, cases.segments[pruning.level]
        if pruning.work > budget:
            return PAUSED
        if not pruning.is_divided:
            pruning.is_divided = True
            segment.group_stop = segment.first_group
            if nodes[segment.node].kind != LEAF:
                _divide(pruning, segment)
            if segment.group_stop == segment.first_group:
                _settle_leaf(pruning, segment.node, segment, -1)
                pruning.level -= 1
            elif not _match_children(pruning, segment):
                pruning.is_divided = False
                return NEEDS_NODES
        elif not has_room(cases, level):
            pruning.cramped_level = level
            return NEEDS_ROOM
        elif segment.next_group < segment.group_stop:
            g = segment.next_group
            segment.next_group += 1
            child = nodes[segment.node].first_child + g - segment.first_group
            if pruning.is_pruned[child]:
                pruning.is_pruned[child] = False  # raising may bring it other cases later
            elif nodes[child].kind != LEAF:
                _push(cases, level, g, child)
                n_cases = cases.segments[level + 1].stop - cases.segments[level + 1].start
                if n_cases >= pruning.find_below:
                    pruning.level, pruning.is_divided = level + 1, False
                elif n_cases >= _FEWEST_SHARED:
                    return FOUND_SUBTREE
            elif pruning.find_below == 0:
                _settle_leaf(pruning, child, segment, g)
        elif pruning.find_below > 0:
            pruning.level -= 1
        elif not _decide(pruning):
            return NEEDS_ROOM
    return DONE
