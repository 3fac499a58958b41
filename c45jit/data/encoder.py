"""Columns as codes and ranks. It is done once for a Dataset, and is all the sorting there is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c45jit._util.threads import share
from c45jit.kernels.common.codes import CODE_COLUMN, PADDING, CodeColumns
from c45jit.kernels.common.dtypes import Bytes, FloatGrid, Longs
from c45jit.kernels.common.radix_sort import N_BUCKETS
from c45jit.kernels.compiler import address_of
from c45jit.kernels.encoding.encoder import (
    UNRANKED,
    Encoder,
    encode_or_pack,
    encode_sorted,
    take_codes,
    take_rows,
)
from c45jit.kernels.encoding.strided_columns import load_rows, locate
from c45jit.schema import Schema

_CELLS_FOR_THREADS = 500_000
_CELLS_AT_ONCE = 1 << 16
_MOST_HASHED = 1 << 14
# Columns share large allocations, which the system backs with large pages: reading at random is
# then far quicker.
_SLAB_SIZE = 1 << 24
_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


@dataclass(frozen=True)
class Encoding:
    """A record for each attribute. An ignored one has no values."""

    columns: CodeColumns
    n_rows: int
    memory: object  # what the records point to

    def take(self, rows: Longs) -> "Encoding":
        """The encoding of some rows, whose ranks count only their own values."""
        old = self.columns
        new = old.copy()
        has_codes = old["n_bytes"] > PADDING  # an ignored column must stay without any
        new["n_bytes"] = sizes = (len(rows) << old["shift"]) * has_codes + PADDING
        counts = np.where(old["is_nominal"], 0, old["n_values"])
        codes, values = np.empty(sizes.sum(), np.uint8), np.empty(counts.sum())
        new["codes_address"] = address_of(codes) + sizes.cumsum() - sizes
        new["values_address"] = address_of(values) + 8 * (counts.cumsum() - counts)
        take_rows(old, rows, np.empty(old["n_values"].max(initial=0) + 1, np.int32), new)
        return Encoding(new, len(rows), (codes, values))


def encode(
    schema: Schema, columns: Sequence[NDArray[Any] | None], n_rows: int, n_threads: int
) -> Encoding:
    """Encode every column."""
    records = np.zeros(len(columns), CODE_COLUMN)
    records["n_bytes"] = PADDING
    arrays = {index: column for index, column in enumerate(columns) if column is not None}
    continuous = [index for index in arrays if schema.attributes[index].is_cut]
    for index in continuous:
        if schema.attributes[index].ordered:
            arrays[index] = np.where(arrays[index] < 0, np.nan, arrays[index])
    n_threads = n_threads if n_rows * len(columns) >= _CELLS_FOR_THREADS else 1
    at_once = _count_at_once([arrays[index] for index in continuous], n_rows, n_threads)
    tasks = [continuous[start : start + at_once] for start in range(0, len(continuous), at_once)]
    tasks += [[index] for index in arrays if not schema.attributes[index].is_cut]
    slabs: list[Bytes] = []

    def work(taken: Iterator[list[int]]) -> None:
        writer = _Writer(n_rows, len(arrays), at_once, slabs)
        for indices in taken:
            attribute = schema.attributes[indices[0]]
            if not attribute.is_cut:
                records[indices[0]] = writer.narrow(arrays[indices[0]], len(attribute.values))
            else:
                records[indices] = writer.rank([arrays[index] for index in indices])

    share(tasks, work, n_threads)
    return Encoding(records, n_rows, slabs)


def _count_at_once(columns: list[NDArray[Any]], n_rows: int, n_threads: int) -> int:
    """How many continuous columns make a task. Each thread gets as many tasks as the others."""
    widest = max(1, _CELLS_AT_ONCE // max(1, n_rows))
    if columns and columns[0].strides[0] > 2 * columns[0].itemsize:
        widest = max(widest, 8 if n_rows < 1 << 20 else 4)  # they share cache lines
    n_tasks = n_threads * max(1, math.ceil(len(columns) / (widest * n_threads)))
    return max(1, math.ceil(len(columns) / n_tasks))


class _Writer:
    """Encodes columns, on one thread, into slabs of memory that it adds to a list."""

    def __init__(self, n_rows: int, n_columns: int, at_once: int, slabs: list[Bytes]) -> None:
        self.n_rows, self.slabs = n_rows, slabs
        self.column_size = 12 * n_rows + 16  # at most, for its values and its codes
        self.slab_size = min(n_columns * self.column_size, _SLAB_SIZE)
        self.slab, self.slab_end = np.empty(0, np.uint8), 0
        self.numbers = np.empty((at_once, n_rows))
        most = min(max(n_rows // 8, min(n_rows, 512)), _MOST_HASHED)
        self.encoder = Encoder(
            keys=np.empty((min(at_once, 1 + _CELLS_AT_ONCE // max(1, n_rows)), n_rows), np.int64),
            ids=np.empty(n_rows, np.int32),
            ranks=np.empty(_MOST_HASHED + 1, np.int32),
            slots=np.empty(4 << most.bit_length(), np.int32),
            distinct=np.empty(most + 1),
            distinct_keys=np.empty((2, most + 1), np.int64),
            buckets=np.empty(N_BUCKETS, np.int32),
        )

    def _reserve(self, n_bytes: int) -> None:
        if self.encoder.free + n_bytes > self.slab_end:
            self.slab = np.empty(max(self.slab_size, n_bytes), np.uint8)
            self.slabs.append(self.slab)
            self.encoder.free = address = address_of(self.slab)
            self.slab_end = address + len(self.slab)

    def narrow(self, column: NDArray[Any], n_values: int) -> tuple[Any, ...]:
        """Encode a nominal column, and return the fields of its record."""
        self._reserve(4 * self.n_rows + 16)
        address, n_bytes, shift = take_codes(self.encoder, n_values)
        codes = self.slab[address - self.slab_end :][: n_bytes - PADDING].view(
            _UNSIGNED[1 << shift]
        )
        if n_values >> (8 * column.itemsize - 1):
            column = column.astype(np.int32)
        # Read as unsigned, a negative code is huge. The limit also keeps kernels within bounds.
        column = column.view(_UNSIGNED[column.itemsize])
        greatest = column.max()
        if greatest < n_values:
            codes[:] = column
        else:
            column.clip(0, n_values, out=codes, casting="unsafe")
        return address, n_bytes, shift, 0, n_values, True, True, greatest >= n_values

    def rank(self, columns: list[NDArray[Any]]) -> CodeColumns:
        """Encode continuous columns, and return their records."""
        self._reserve(len(columns) * self.column_size)
        encoder, numbers, records = self.encoder, self.numbers, np.zeros(len(columns), CODE_COLUMN)
        if len(columns) == 1 and columns[0].dtype == np.float64 and columns[0].flags.c_contiguous:
            numbers = columns[0][None]
        else:
            load_rows(locate(columns), 0, self.n_rows, numbers)
        step = len(encoder.keys)  # few enough to stay in the cache
        for start in range(0, len(columns), step):
            self._rank_loaded(numbers[start:], records[start : start + step])
        return records

    def _rank_loaded(self, numbers: FloatGrid, records: CodeColumns) -> None:
        encoder = self.encoder
        if n_unranked := encode_or_pack(encoder, numbers, records):
            encoder.keys[:n_unranked].sort()
            # It fails where many numbers differ only in the bits that the keys lack.
            if encode_sorted(encoder, numbers, records, encoder.keys):
                orders = numbers[(records["n_values"] == UNRANKED).nonzero()].argsort()
                encode_sorted(encoder, numbers, records, orders)
