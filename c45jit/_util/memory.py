"""How much memory the process may take, and scratch arrays of unknown use."""

import math
import mmap
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_LARGE = 1 << 20
# Where a container shows its limit, under each version of Linux's control groups.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limits() -> tuple[float, float]:
    """The bytes that the machine or container has, and those that ``ulimit -v`` allows."""
    if sys.platform == "win32":  # it refuses an allocation that it cannot back
        return math.inf, math.inf
    import resource

    sizes = [os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(Path(path).read_text()))
    addresses = resource.getrlimit(resource.RLIMIT_AS)[0]
    return min(sizes), math.inf if addresses == resource.RLIM_INFINITY else addresses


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
