"""Turning numbers into ranks: by a table of small whole numbers, by hashing, or by one sort."""

import math

from c45jit.kernels.common.dtypes import Floats, Ints, Longs, ReadOnly
from c45jit.kernels.compiler import kernel, on_demand
from c45jit.kernels.compiler.intrinsics import bit_length, bits_of, prefetch_item, smaller

_MIXER = 0x61C8864680B583EB  # 2⁶⁴ less its golden section
_ROWS_AT_ONCE = 512
_AHEAD = 48
LARGEST_KEY = 2**63 - 1


@kernel
def find_small_counts(numbers: ReadOnly[Floats], ranks: Ints, distinct: Floats, ids: Ints) -> int:
    """Rank whole numbers that can index `ranks`. Return how many are distinct, or -1 for others."""
    limit, bits = float(len(ranks) >> 1 if len(numbers) > len(ranks) >> 2 else 255), 0
    for first in range(0, len(numbers), _ROWS_AT_ONCE):
        some, misfits = numbers[first:], 0
        for i in range(_ROWS_AT_ONCE if len(some) > _ROWS_AT_ONCE else len(some)):
            ids[first + i] = whole = int(some[i] if (some[i] >= 0.0) & (some[i] <= limit) else 0.0)
            misfits += whole != some[i]
            bits |= whole
        if misfits:
            return -1
    ranks[: bits + 1] = 0
    for row in range(len(ids)):
        ranks[ids[row]] = 1
    count = 0
    for number in range(bits + 1):
        if count == len(distinct):
            return -1
        distinct[count] = number
        count, ranks[number] = count + ranks[number], count
    return count


@on_demand
def find_distinct(numbers: ReadOnly[Floats], slots: Ints, distinct: Floats, ids: Ints) -> int:
    """Give each number its index in `distinct`, where 0 is NaN. Return how many, or -1 if full.

    `slots` is a hash table whose length is a power of two.
    """
    slots[:] = 0
    distinct[0] = math.nan
    n_distinct, mask = 1, len(slots) - 1
    drop = 64 - bit_length(mask)
    for row in range(len(numbers)):
        number = numbers[row] + 0.0  # -0.0 becomes 0.0
        bits = bits_of(number)
        slot = (((bits ^ (bits >> 29)) * _MIXER) >> drop) & mask
        found = slots[slot]
        while distinct[found] != number:
            if number != number:
                found = 0
                break
            if found == 0:
                if n_distinct == len(distinct):
                    return -1
                slots[slot] = n_distinct
                distinct[n_distinct] = number
                n_distinct += 1
            else:
                slot = (slot + 1) & mask
            found = slots[slot]
        ids[row] = found
    return n_distinct


@kernel
def pack_keys(numbers: ReadOnly[Floats], row_bits: int, keys: Longs) -> None:
    """Make integers from 0 that sort as the numbers do, but whose last bits hold the row."""
    for row in range(len(numbers)):
        number = numbers[row] + 0.0
        bits = bits_of(number)
        signed = bits ^ ((bits >> 63) & LARGEST_KEY)
        ordered = (signed >> 1) + (1 << 62) if number == number else LARGEST_KEY
        keys[row] = (ordered >> row_bits << row_bits) | row


@on_demand
def rank_sorted(
    numbers: ReadOnly[Floats], keys: Longs, row_bits: int, values: Floats, ranks: Ints
) -> int:
    """Rank the numbers from their sorted keys, NaN last; return how many others are distinct.

    The bits that the keys lack are made up for by insertion. If that is slow, return -1.
    """
    mask = (1 << row_bits) - 1
    n_known = len(keys)
    while n_known > 0 and math.isnan(numbers[keys[n_known - 1] & mask]):
        n_known -= 1
    patience = 8 * n_known
    previous = -math.inf
    for i in range(n_known):
        prefetch_item(numbers, keys[smaller(i + _AHEAD, n_known - 1)] & mask)
        key = keys[i]
        number = numbers[key & mask] + 0.0
        if number >= previous:
            values[i] = previous = number
            continue
        while i > 0 and values[i - 1] > number:
            values[i], keys[i] = values[i - 1], keys[i - 1]
            i -= 1
            patience -= 1
        values[i], keys[i] = number, key
        if patience < 0:
            return -1
    rank, previous = -1, math.nan
    for i in range(n_known):
        prefetch_item(ranks, keys[smaller(i + _AHEAD, n_known - 1)] & mask)
        rank += values[i] != previous
        values[rank] = previous = values[i]
        ranks[keys[i] & mask] = rank
    for i in range(n_known, len(keys)):
        ranks[keys[i] & mask] = rank + 1
    return rank + 1
