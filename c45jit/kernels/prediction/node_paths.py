"""Listing the nodes that each row reaches, with the part of it that reaches each."""

from c45jit.kernels.common.dtypes import Floats, Ints, Longs, ReadOnly
from c45jit.kernels.common.radix_sort import sort_entries
from c45jit.kernels.compiler import Struct, kernel
from c45jit.kernels.prediction.walk import ROWS_AT_ONCE, Parts, Walk, send_off, split_parts

NOT_REACHED = -1.0


class PathScratch(Struct):
    """The shape of the tree, and one thread's scratch."""

    parents: ReadOnly[Ints]
    depths: Ints
    arrived: Floats  # by node; NOT_REACHED between rows
    listed: Longs
    spare: Longs
    buckets: Ints


@kernel
def _list_reached(walk: Walk, work: PathScratch, parts: Parts) -> int:
    """Follow the stopped ``parts[0]`` to its ends, list the nodes on the way, and count them."""
    parents, arrived, listed = work.parents, work.arrived, work.listed
    start, stop, n_listed = 0, 1, 0
    while True:
        n_parts = start
        for i in range(start, stop):
            if walk.labels[parts[i].at] < 0:
                parts[n_parts] = parts[i]
                n_parts += 1
                continue
            node = end = walk.stops[parts[i].at]
            while node >= 0 and arrived[node] == NOT_REACHED:
                arrived[node], listed[n_listed] = 0.0, node
                node = parents[node]
                n_listed += 1
            arrived[end] += parts[i].weight
        if n_parts == 0:
            return n_listed
        start = n_parts - ROWS_AT_ONCE if n_parts > ROWS_AT_ONCE else 0
        stop = split_parts(walk, parts, start, n_parts)


@kernel
def _write_listed(work: PathScratch, nodes: Ints, weights: Floats) -> None:
    parents, arrived, listed = work.parents, work.arrived, work.listed[: len(nodes)]
    sort_entries(listed, 0, len(parents), work.spare, work.buckets)
    for i in range(len(listed) - 1, -1, -1):
        nodes[i] = node = listed[i]
        if len(weights) > 0:
            weights[i] = arrived[node]
            if node > 0:
                arrived[parents[node]] += arrived[node]


@kernel
def trace(
    walk: Walk,
    address: int,
    work: PathScratch,
    parts: Parts,
    places: Longs,
    nodes: Ints,
    weights: Floats,
) -> None:
    """Write each row's nodes in rising order, from its place in `nodes` on.

    If `nodes` is empty, write their number in `places` instead. `weights` is empty, or all 1.
    """
    parents, depths, halves = work.parents, work.depths, parts[ROWS_AT_ONCE:]
    for first in range(0, len(places), ROWS_AT_ONCE):
        n_rows = send_off(walk, address + first * walk.row_stride, len(places) - first, parts)
        for row in range(n_rows):
            at, place = parts[row].at, places[first + row]
            if walk.labels[at] >= 0:
                node = walk.stops[at]
                count = depths[node] + 1
                if len(nodes) > 0:
                    for i in range(place + count - 1, place - 1, -1):
                        nodes[i] = node
                        node = parents[node]
            else:
                halves[0] = parts[row]
                halves[0].weight = 1.0
                count = _list_reached(walk, work, halves)
                if len(nodes) > 0:
                    own = weights[place : place + count] if len(weights) > 0 else weights
                    _write_listed(work, nodes[place : place + count], own)
                for i in range(count):
                    work.arrived[work.listed[i]] = NOT_REACHED
            if len(nodes) == 0:
                places[first + row] = count
