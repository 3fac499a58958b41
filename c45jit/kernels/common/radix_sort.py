"""Sorting by counting, for small whole numbers packed in the top bits of 64-bit entries."""

from c45jit.kernels.common.dtypes import Ints, Longs
from c45jit.kernels.compiler import on_demand
from c45jit.kernels.compiler.intrinsics import bit_length

DIGIT_BITS = 12
N_BUCKETS = 1 << DIGIT_BITS
_FEW = 20  # up to this many, insertion is quicker


@on_demand
def sort_entries(entries: Longs, shift: int, largest: int, spare: Longs, buckets: Ints) -> None:
    """Sort by ``entry >> shift``, which is at most `largest`, in time that follows the length."""
    n = len(entries)
    if n <= _FEW:
        for i in range(1, n):
            entry = entries[i]
            while i > 0 and entries[i - 1] >> shift > entry >> shift:
                entries[i] = entries[i - 1]
                i -= 1
            entries[i] = entry
        return
    key_bits = bit_length(largest | 1)
    widest = bit_length(n) + 2 if n < N_BUCKETS >> 3 else DIGIT_BITS
    n_passes = (key_bits + widest - 1) // widest
    digit_bits = (key_bits + n_passes - 1) // n_passes
    mask = (1 << digit_bits) - 1
    source, target = entries, spare[:n]
    for _ in range(n_passes):
        buckets[: mask + 1] = 0
        for i in range(n):
            buckets[(source[i] >> shift) & mask] += 1
        start = 0
        for digit in range(mask + 1):
            count = buckets[digit]
            buckets[digit] = start
            start += count
        for i in range(n):
            entry = source[i]
            digit = (entry >> shift) & mask
            place = buckets[digit]
            buckets[digit] = place + 1
            target[place] = entry
        source, target = target, source
        shift += digit_bits
    if n_passes & 1:
        entries[:] = source
