"""Sending rows down the steps of a tree.

A row travels as a *part*, of weight 1 at first. A part stops at a final step, or at one whose
value is unknown, where it splits in two. Parts move sixteen abreast and branch-free, so that the
processor overlaps their waits for memory.
"""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from c45jit.kernels.common.dtypes import FloatGrid, Floats, Ints, LongGrid, Longs, ReadOnly, record
from c45jit.kernels.common.tolerance import first_greatest
from c45jit.kernels.compiler import UNSET, Struct, inlined, kernel, on_demand
from c45jit.kernels.compiler.intrinsics import (
    prefetch,
    read_float32,
    read_float64,
    smaller,
    stack_longs,
    step_on,
)

# `row` counts from the first of the rows that are under way.
PART = record(address=int, at=int, row=int, weight=float)
Parts = Annotated[NDArray[Any], PART, 1]
PACKED_STEP = np.dtype(
    [("offset", np.int64), ("threshold", np.float32), ("next", np.int32)], align=True
)
PackedSteps = Annotated[NDArray[Any], PACKED_STEP, 1]

ROWS_AT_ONCE = 128
ABREAST = 16
_PARTS_BETWEEN_PAUSES = 5_000_000


class Walk(Struct):
    """The steps of a tree, for rows that lie in memory in one way. `Route` has the meanings."""

    thresholds: Floats = UNSET
    packed: PackedSteps = UNSET  # in their place if the rows are float32: one cache line a step
    offsets: Longs  # of each step's number from the start of a row
    nexts: Longs
    stops: Ints
    labels: Ints
    left_shares: Floats
    proba: FloatGrid  # by node
    row_stride: int
    usual_depth: int
    lines: Longs  # the offsets at which to prefetch `ABREAST` rows
    turns: LongGrid  # prefetches and steps take turns; how many of each are done before a turn


@inlined
def _step_abreast(walk: Walk, ats: Longs, addresses: Longs, n_steps: int) -> None:
    offsets, nexts = walk.offsets, walk.nexts
    thresholds, packed = walk.thresholds, walk.packed
    if len(packed) > 0:
        for _ in range(n_steps):
            for j in range(ABREAST):
                step = packed[ats[j]]
                number = read_float32(addresses[j] + step.offset)
                ats[j] = step_on(number, step.threshold, step.next, ats[j])
    else:
        for _ in range(n_steps):
            for j in range(ABREAST):
                number = read_float64(addresses[j] + offsets[ats[j]])
                ats[j] = step_on(number, thresholds[ats[j]], nexts[ats[j]], ats[j])


@kernel
def _move(walk: Walk, parts: Parts, moving: Longs, n_moving: int, n_steps: int) -> None:
    """Move the listed parts until they stop. The list is thinned out every few steps."""
    ats, addresses, labels = stack_longs(ABREAST), stack_longs(ABREAST), walk.labels
    while n_moving > 0:
        n_lanes, n_moving = n_moving, 0
        moving[n_lanes : n_lanes + ABREAST] = moving[n_lanes - 1]
        for first in range(0, n_lanes, ABREAST):
            for j in range(ABREAST):
                ats[j], addresses[j] = parts[moving[first + j]].at, parts[moving[first + j]].address
            _step_abreast(walk, ats, addresses, n_steps)
            for j in range(ABREAST):
                moving[n_moving] = lane = moving[first + j]
                n_moving += (ats[j] != parts[lane].at) & (labels[ats[j]] < 0)
                parts[lane].at = ats[j]
        n_steps = 3


@kernel
def send_off(walk: Walk, address: int, n_left: int, parts: Parts) -> int:
    """Send off the next rows, and move them until they stop; return how many they are."""
    n_rows, row_stride = ROWS_AT_ONCE if n_left > ROWS_AT_ONCE else n_left, walk.row_stride
    ats, addresses, labels = stack_longs(ABREAST), stack_longs(ABREAST), walk.labels
    moving, n_moving, lines = stack_longs(ROWS_AT_ONCE + ABREAST), 0, walk.lines
    n_abreast, turns = n_rows & -ABREAST, walk.turns
    for first in range(0, n_abreast, ABREAST):
        for j in range(ABREAST):
            ats[j], addresses[j] = 0, address + (first + j) * row_stride
        for turn in range(len(turns) - 1):  # a long burst of prefetches would stall
            for line in range(turns[turn, 0], turns[turn + 1, 0]):
                prefetch(addresses[0] + lines[line])
            _step_abreast(walk, ats, addresses, turns[turn + 1, 1] - turns[turn, 1])
        for j in range(ABREAST):
            parts[first + j].at, moving[n_moving] = ats[j], first + j
            n_moving += labels[ats[j]] < 0
    for row in range(n_abreast, n_rows):
        parts[row].at, moving[n_moving] = 0, row
        n_moving += 1
    for i in range(n_moving):
        parts[moving[i]].address = address + moving[i] * row_stride
    _move(walk, parts, moving, n_moving, 3)
    return n_rows


@kernel
def split_parts(walk: Walk, parts: Parts, start: int, stop: int) -> int:
    """Split the stopped parts from `start` to `stop` and move the halves; return where they end."""
    nexts, left_shares = walk.nexts, walk.left_shares
    end = stop
    for i in range(start, stop):
        part, share = parts[i], left_shares[parts[i].at]
        right = parts[end]
        right.address, right.row, right.at = part.address, part.row, nexts[part.at] + 1
        right.weight = part.weight * (1.0 - share)
        end += (share > 0.0) & (share < 1.0)
        part.at = nexts[part.at] + (share == 0.0)
        part.weight *= share if share > 0.0 else 1.0
    moving = stack_longs(2 * ROWS_AT_ONCE + ABREAST)
    for i in range(end - start):
        moving[i] = start + i
    _move(walk, parts, moving, end - start, smaller((walk.usual_depth + 3) // 3, 5))
    return end


@on_demand
def _spread(
    walk: Walk,
    parts: Parts,
    n_parts: int,
    by_node: FloatGrid,
    by_row: FloatGrid,
    groups: ReadOnly[Ints],
) -> int:
    """Follow stopped parts to their ends, and add `by_node` at each, weighted, to `by_row`.

    If there are `groups`, add the weights to ``by_node[node, groups[row]]`` instead. Return the
    number of parts that were moved.
    """
    labels, stops = walk.labels, walk.stops
    start, stop, n_moved = 0, n_parts, 0
    finished = stack_longs(2 * ROWS_AT_ONCE)
    while True:
        n_finished = 0
        for i in range(start, stop):
            finished[n_finished] = i
            n_finished += labels[parts[i].at] >= 0
        for i in range(n_finished):
            part = parts[finished[i]]
            of_node = by_node[stops[part.at]]
            if len(groups) > 0:
                of_node[groups[part.row]] += part.weight
            else:
                of_row = by_row[part.row]
                for c in range(len(of_node)):
                    of_row[c] += part.weight * of_node[c]
        n_parts = start
        for i in range(start, stop):
            is_stopped = labels[parts[i].at] < 0
            parts[n_parts] = parts[i]
            n_parts += is_stopped
        n_moved += stop - start
        if n_parts == 0:
            return n_moved
        # The newest first, which bounds their number by the depth.
        start = n_parts - ROWS_AT_ONCE if n_parts > ROWS_AT_ONCE else 0
        stop = split_parts(walk, parts, start, n_parts)


@kernel
def _keep_stopped(walk: Walk, parts: Parts, n_rows: int) -> int:
    """Leave first the rows that an unknown value stopped; return how many."""
    labels, n_stopped = walk.labels, 0
    for row in range(n_rows):
        at, kept = parts[row].at, parts[n_stopped]
        kept.address, kept.at, kept.row, kept.weight = parts[row].address, at, row, 1.0
        n_stopped += labels[at] < 0
    return n_stopped


@kernel
def look_up(
    walk: Walk, address: int, by_step: Ints, parts: Parts, scores: FloatGrid, out: Longs
) -> int:
    """Give each row `by_step` where it stops; where that is -1, its most probable class.

    Return how many rows are done, which after much splitting may not be all.
    """
    n_moved = 0
    for first in range(0, len(out), ROWS_AT_ONCE):
        n_rows = send_off(walk, address + first * walk.row_stride, len(out) - first, parts)
        found, signs = out[first:], 0
        for row in range(n_rows):
            found[row] = answer = by_step[parts[row].at]
            signs |= answer
        if signs < 0:
            n_stopped, rows = _keep_stopped(walk, parts, n_rows), stack_longs(ROWS_AT_ONCE)
            for i in range(n_stopped):
                rows[i], parts[i].row = parts[i].row, i
                scores[i] = 0.0
            n_moved += _spread(walk, parts, n_stopped, walk.proba, scores, walk.stops[:0])
            for i in range(n_stopped):
                found[rows[i]] = first_greatest(scores[i])
            if n_moved > _PARTS_BETWEEN_PAUSES:
                return first + n_rows
    return len(out)


@kernel
def blend(walk: Walk, address: int, answers: FloatGrid, parts: Parts, out: FloatGrid) -> int:
    """Give each row the mean of `answers` (by node), weighted by where its parts end.

    Return how many rows are done, which after much splitting may not be all.
    """
    n_moved = 0
    labels, stops = walk.labels, walk.stops
    for first in range(0, len(out), ROWS_AT_ONCE):
        n_rows = send_off(walk, address + first * walk.row_stride, len(out) - first, parts)
        signs = 0
        for row in range(n_rows):
            at, found = parts[row].at, out[first + row]
            answer = answers[stops[at]]
            if len(found) == 2:  # too short for a loop to pay
                found[0], found[1] = answer[0], answer[1]
            else:
                found[:] = answer
            signs |= labels[at]
        if signs < 0:
            n_stopped = _keep_stopped(walk, parts, n_rows)
            for i in range(n_stopped):
                parts[i].row += first
                out[parts[i].row] = 0.0
            n_moved += _spread(walk, parts, n_stopped, answers, out, stops[:0])
            if n_moved > _PARTS_BETWEEN_PAUSES:
                return first + n_rows
    return len(out)


@kernel
def add_arrivals(
    walk: Walk,
    address: int,
    groups: ReadOnly[Ints],
    weights: ReadOnly[Floats],
    parts: Parts,
    table: FloatGrid,
) -> None:
    """Add each row's weight to ``table[node, group]`` for the nodes at which its parts end."""
    for first in range(0, len(groups), ROWS_AT_ONCE):
        n_rows = send_off(walk, address + first * walk.row_stride, len(groups) - first, parts)
        for row in range(n_rows):
            parts[row].row, parts[row].weight = first + row, weights[first + row]
        _spread(walk, parts, n_rows, table, table, groups)
