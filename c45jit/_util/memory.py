"""Scratch arrays whose use is not known beforehand."""

import mmap
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_LARGE = 1 << 20


def enlarged(array: NDArray[Any], wanted: int, axis: int = 0) -> NDArray[Any]:
    """The array itself if it is that long, or else a copy with room to spare."""
    if array.shape[axis] >= wanted:
        return array
    shape = list(array.shape)
    shape[axis] = wanted + wanted // 2
    larger = np.empty(shape, array.dtype)
    old = array.view(np.uint8)
    larger.view(np.uint8)[tuple(map(slice, old.shape))] = old
    return larger


def sparsely_used(length: int, dtype: DTypeLike, n_dense: int = 0) -> NDArray[Any]:
    """An array of which little will be touched, but for its last `n_dense` items.

    NumPy asks for huge pages, with which touching one item of a large array takes 2 MB.
    """
    itemsize = np.dtype(dtype).itemsize
    if (length - n_dense) * itemsize < _LARGE or not hasattr(mmap, "MADV_HUGEPAGE"):
        return np.empty(length, dtype)
    memory = mmap.mmap(-1, length * itemsize, mmap.MAP_PRIVATE)
    if n_dense:
        with suppress(OSError):  # it is only advice
            memory.madvise(mmap.MADV_HUGEPAGE, (length - n_dense) * itemsize & -mmap.PAGESIZE)
    return np.frombuffer(memory, dtype)
