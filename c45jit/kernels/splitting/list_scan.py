"""Finding the best cut in a presorted list of cases.

A list's entries hold the code above the class and the row. *Place* i is the cut after entry i;
it is *real* if the next entry has another code. Each scan covers the places from `start` to
before `stop`, and begins with the counts of the entries before `start` in `cuts.left`.
"""

from c45jit.kernels.common.dtypes import TOLERANCE, Floats, Longs
from c45jit.kernels.compiler import inlined, kernel
from c45jit.kernels.compiler.intrinsics import lesser, multiply_add, stack_floats
from c45jit.kernels.splitting.cut_scores import keep_cut, try_cut
from c45jit.kernels.splitting.search_state import TABLED, Search

CHUNK = 256
_FAR = 1e300  # an impurity that never wins; unlike infinity, it can be multiplied by 0


@inlined
def class_mask(search: Search) -> int:
    """The mask for an entry's class, once the row is shifted out."""
    return (1 << (search.rank_shift - search.row_bits)) - 1


@inlined
def weight_of(search: Search, weights: Floats, entry: int) -> float:
    """An entry's weight. `weights` is by row, and empty if all are 1."""
    return weights[entry & ((1 << search.row_bits) - 1)] if len(weights) > 0 else 1.0


@kernel
def _scan_unit(search: Search, entries: Longs, start: int, stop: int) -> None:
    """Score every place in constant time by updating the sums of looked-up terms."""
    scorer, counts = search.scorer, search.cuts.whole_counts
    terms, rises, bases, slopes = scorer.terms, scorer.rises, scorer.bases, scorer.slopes
    row_bits, mask, one_rank = search.row_bits, class_mask(search), 1 << search.rank_shift
    lefts, rights = stack_floats(CHUNK), stack_floats(CHUNK)
    for k in range(search.node.n_present):
        c = search.node.classes[k]
        # Left in the low half and right in the high half, so that one addition moves a case.
        counts[c] = int(search.cuts.left[c]) | int(search.known.dist[c] - search.cuts.left[c]) << 32
    for first in range(start, stop, CHUNK):
        left_sum = right_sum = 0.0  # afresh, so that rounding cannot build up
        for k in range(search.node.n_present):
            left_sum += terms[counts[search.node.classes[k]] & 0xFFFFFFFF]
            right_sum += terms[counts[search.node.classes[k]] >> 32]
        n_places = CHUNK if first + CHUNK < stop else stop - first
        chunk = entries[first:]
        for i in range(n_places):
            c = (chunk[i] >> row_bits) & mask
            both = counts[c]
            counts[c] = both + (1 - (1 << 32))
            lefts[i] = left_sum = left_sum + rises[both & 0xFFFFFFFF]
            rights[i] = right_sum = right_sum - rises[(both >> 32) - 1]
        least = _FAR
        for i in range(n_places):  # apart from the loop above, so that it is vectorised
            n_left, n_right = first + i + 1, len(chunk) - i - 1
            after = multiply_add(slopes[n_left], lefts[i], bases[n_left])
            after += multiply_add(slopes[n_right], rights[i], bases[n_right])
            lefts[i] = after = after + _FAR * (chunk[i] ^ chunk[i + 1] < one_rank)
            least = lesser(after, least)
        best = (search.known.impurity - least) * search.node.per_weight - search.cuts.penalty
        if best < search.cuts.bar:
            continue
        near = least + 2 * TOLERANCE * search.node.weight * (1.0 + abs(best))
        for i in range(n_places):
            if lefts[i] <= near:
                gain = (
                    search.known.impurity - lefts[i]
                ) * search.node.per_weight - search.cuts.penalty
                if gain >= search.cuts.bar:
                    keep_cut(search, first + i, gain, gain, first + i + 1.0)


@kernel
def _scan_boundaries(
    search: Search, entries: Longs, weights: Floats, start: int, stop: int, left_weight: float
) -> None:
    """Score the real places; for a convex criterion, not those inside a run of one class."""
    left, is_convex = search.cuts.left, search.scorer.convex
    row_bits, mask, one_rank = search.row_bits, class_mask(search), 1 << search.rank_shift
    is_run, n_skipped = False, 0
    for place in range(start, stop):
        entry, following = entries[place], entries[place + 1]
        c, weight = (entry >> row_bits) & mask, weight_of(search, weights, entry)
        left[c] += weight
        left_weight += weight
        is_run &= (following >> row_bits) & mask == c
        if entry ^ following < one_rank:
            continue
        if is_run and place + 1 < stop and following ^ entries[place + 2] >= one_rank:
            n_skipped += 1
            continue
        # A skipped place cannot beat the end of its run, but it may tie, and it comes first.
        count, back, back_weight = left[c], place, left_weight
        while (
            try_cut(search, back, back_weight, True) >= search.cuts.bar and back > place - n_skipped
        ):
            weight = weight_of(search, weights, entries[back])
            left[c] -= weight
            back_weight -= weight
            back -= 1
        left[c] = count
        is_run, n_skipped = is_convex, 0


@inlined
def is_constant_time(search: Search, weights: Floats) -> bool:
    """Whether a place can be scored in constant time."""
    return search.node.finish_mode == TABLED and len(weights) == 0 and not search.scorer.ratio_cuts


@inlined
def scan(
    search: Search, entries: Longs, weights: Floats, start: int, stop: int, left_weight: float
) -> None:
    """Find the best of the places, among the known entries."""
    if is_constant_time(search, weights):
        _scan_unit(search, entries, start, stop)
    else:
        _scan_boundaries(search, entries, weights, start, stop, left_weight)


@kernel
def count_left(search: Search, entries: Longs, weights: Floats, start: int) -> float:
    """Add the entries before `start` to `cuts.left`, and return their weight."""
    row_bits, mask, counts = search.row_bits, class_mask(search), search.cuts.whole_counts
    if len(weights) > 0 or start < 32:
        left_weight = 0.0
        for i in range(start):
            weight = weight_of(search, weights, entries[i])
            search.cuts.left[(entries[i] >> row_bits) & mask] += weight
            left_weight += weight
        return left_weight
    for k in range(search.node.n_present):
        counts[search.node.classes[k]] = 0
    is_shorter = 2 * start < len(entries)
    side = entries[:start] if is_shorter else entries[start:]
    for i in range(len(side)):
        counts[(side[i] >> row_bits) & mask] += 1
    for k in range(search.node.n_present):
        c = search.node.classes[k]
        search.cuts.left[c] = counts[c] if is_shorter else search.known.dist[c] - counts[c]
    return start
