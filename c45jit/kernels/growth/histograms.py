"""Summing the weights of cases by code and class, for many attributes at once.

Binned attributes are taken in groups called *bands*. A band has a row for each case that holds, for
each of its attributes, the index of the case's cell in the band's histograms. A case then costs one
cache line, and an attribute one addition.
"""

from c45jit.kernels.common.codes import code_at, codes_of
from c45jit.kernels.common.dtypes import Floats, Ints, Longs, Shorts
from c45jit.kernels.common.partition import Cases
from c45jit.kernels.compiler import kernel
from c45jit.kernels.compiler.intrinsics import prefetch_item

MOST_CELLS = 1 << 16
_ROWS_AT_ONCE = 512
_AHEAD = 16  # the cases by which prefetching runs ahead


@kernel
def fill_band(
    cases: Cases, entries: Longs, attributes: Ints, offsets: Longs, n_classes: int, cells: Shorts
) -> None:
    """Fill a band from every row's entry. `offsets` are those of the attributes' histograms."""
    width, row_bits = len(attributes), cases.row_bits
    n_rows = len(cells) // width
    for first in range(0, n_rows, _ROWS_AT_ONCE):
        last = first + _ROWS_AT_ONCE if first + _ROWS_AT_ONCE < n_rows else n_rows
        for j in range(width):
            codes, shift, mask = codes_of(cases.columns[attributes[j]])
            offset = offsets[j] - offsets[0]
            for row in range(first, last):
                cell = code_at(codes, shift, mask, row) * n_classes + (entries[row] >> row_bits)
                cells[row * width + j] = offset + cell


@kernel
def add_to_histograms(
    cases: Cases,
    start: int,
    stop: int,
    sign: float,
    cells: Shorts,
    width: int,
    n_used: int,
    histograms: Floats,
) -> None:
    """Add or subtract a range of cases, for `n_used` attributes of a band from the first cell."""
    entries, weights, row_mask = cases.entries, cases.weights, (1 << cases.row_bits) - 1
    for i in range(start, stop):
        if i + _AHEAD < stop:
            prefetch_item(cells, (entries[i + _AHEAD] & row_mask) * width)
        at, weight = (entries[i] & row_mask) * width, weights[i] * sign
        end = at + n_used
        while at + 4 <= end:
            a, b, c, d = cells[at], cells[at + 1], cells[at + 2], cells[at + 3]
            histograms[a] += weight
            histograms[b] += weight
            histograms[c] += weight
            histograms[d] += weight
            at += 4
        if at < end:
            histograms[cells[at]] += weight
        if at + 1 < end:
            histograms[cells[at + 1]] += weight
        if at + 2 < end:
            histograms[cells[at + 2]] += weight
