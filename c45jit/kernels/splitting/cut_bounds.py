"""Skipping most of a sorted list, where two classes are present and the criterion is convex.

Between two places, the left counts of the two classes stay inside a box, and a convex criterion
is greatest at one of its corners. So the list is halved, coarse to fine, and a part is dropped
once no corner reaches the best cut so far.
"""

from c45jit.kernels.common.dtypes import Floats, Longs
from c45jit.kernels.compiler import inlined, kernel
from c45jit.kernels.compiler.intrinsics import add_in_any_order, bit_length
from c45jit.kernels.splitting.cut_scores import (
    gain_by_sums,
    keep_cut,
    terms_of_class,
    try_cut,
    worth_of_cut,
)
from c45jit.kernels.splitting.list_scan import is_constant_time, scan
from c45jit.kernels.splitting.search_state import Edge, Search

# The shortest list for which bounds pay, and lg of a block's length: for the cheap scan, and not.
_FAST_FROM, _FAST_BLOCK_BITS = 256, 5
_SLOW_FROM, _SLOW_BLOCK_BITS = 16, 3


@inlined
def bounds_pay(search: Search, weights: Floats, n_places: int) -> bool:
    """Whether `scan_with_bounds` is allowed, and faster than a plain scan."""
    shortest = _FAST_FROM if is_constant_time(search, weights) else _SLOW_FROM
    return search.node.n_present == 2 and search.scorer.convex and n_places >= shortest


@inlined
def _count_block(entries: Longs, weights: Floats, row_mask: int, bit: int) -> tuple[float, float]:
    """The weights of the two classes. Only the second has `bit` set."""
    if len(weights) == 0:
        count = 0
        for i in range(len(entries)):
            count += (entries[i] >> bit) & 1
        return float(len(entries) - count), float(count)
    first = second = 0.0
    for i in range(len(entries)):
        weight = weights[entries[i] & row_mask]
        part = weight * ((entries[i] >> bit) & 1)
        first, second = add_in_any_order(first, weight - part), add_in_any_order(second, part)
    return first, second


@kernel
def _count_edges(search: Search, entries: Longs, weights: Floats, block_bits: int) -> int:
    """Note the counts after the first entry and after each block; return how many blocks."""
    edges, row_mask = search.cuts.edges, (1 << search.row_bits) - 1
    bit = search.row_bits + bit_length(search.node.classes[0] ^ search.node.classes[1]) - 1
    first, second = (
        search.cuts.left[search.node.classes[0]],
        search.cuts.left[search.node.classes[1]],
    )
    n_edges, begin, end = 0, 0, 1
    while begin < len(entries):
        block = entries[begin:end]
        if len(block) == 1 << _FAST_BLOCK_BITS:  # a constant length unrolls
            more = _count_block(block[: 1 << _FAST_BLOCK_BITS], weights[:0], row_mask, bit)
        elif len(block) == 1 << _SLOW_BLOCK_BITS:
            more = _count_block(block[: 1 << _SLOW_BLOCK_BITS], weights, row_mask, bit)
        else:
            more = _count_block(block, weights, row_mask, bit)
        edges[n_edges].first = first = first + more[0]
        edges[n_edges].second = second = second + more[1]
        n_edges += 1
        begin, end = end, min(end + (1 << block_bits), len(entries))
    return n_edges - 1


@inlined
def _try_corner(search: Search, one: Edge, other: Edge, place: int, is_real: bool) -> float:
    """The worth of the first class as at one edge and the second as at the other."""
    left_weight = one.first + other.second
    if search.scorer.table_address != 0:
        search.cuts.left[search.node.classes[0]], search.cuts.left[search.node.classes[1]] = (
            one.first,
            other.second,
        )
        return try_cut(search, place, left_weight, is_real)
    left_sum, right_sum = one.first_left + other.second_left, one.first_right + other.second_right
    gain = gain_by_sums(search, left_weight, left_sum, right_sum)
    worth = worth_of_cut(search, gain, left_weight)
    if is_real and worth >= search.cuts.bar:
        keep_cut(search, place, worth, gain, left_weight)
    return worth


@kernel
def _try_edge(search: Search, edge: Edge, entries: Longs, place: int) -> None:
    if search.scorer.table_address == 0:
        edge.first_left, edge.first_right = terms_of_class(search, 0, edge.first)
        edge.second_left, edge.second_right = terms_of_class(search, 1, edge.second)
    is_real = (entries[place] ^ entries[place + 1]) >> search.rank_shift != 0
    edge.worth = _try_corner(search, edge, edge, place, is_real)


@kernel
def scan_with_bounds(
    search: Search, entries: Longs, weights: Floats, start: int, stop: int
) -> None:
    """As `scan`."""
    block_bits = _FAST_BLOCK_BITS if is_constant_time(search, weights) else _SLOW_BLOCK_BITS
    n_blocks = _count_edges(search, entries[start:stop], weights, block_bits)
    edges, queue, one_rank = search.cuts.edges, search.cuts.intervals, 1 << search.rank_shift
    _try_edge(search, edges[0], entries, start)
    _try_edge(search, edges[n_blocks], entries, stop - 1)
    queue[0], queue[1] = 0, n_blocks
    head, tail = 0, 2
    while head < tail:
        low, high = queue[head] + 0, queue[head + 1] + 0
        head += 2
        begin = start + (low << block_bits) + 1
        end = start + (high << block_bits) if high < n_blocks else stop - 1
        one, other = edges[low], edges[high]
        may_win = (one.worth >= search.cuts.bar) | (other.worth >= search.cuts.bar)
        may_win |= _try_corner(search, one, other, 0, False) >= search.cuts.bar
        may_win |= _try_corner(search, other, one, 0, False) >= search.cuts.bar
        if not may_win or entries[begin] ^ entries[end] < one_rank:  # or no real place is between
            continue
        if high - low == 1:
            search.cuts.left[search.node.classes[0]], search.cuts.left[search.node.classes[1]] = (
                one.first,
                one.second,
            )
            scan(search, entries, weights, begin, end, one.first + one.second)
            continue
        middle = (low + high) >> 1
        _try_edge(search, edges[middle], entries, start + (middle << block_bits))
        queue[tail], queue[tail + 1], queue[tail + 2], queue[tail + 3] = low, middle, middle, high
        tail += 4
