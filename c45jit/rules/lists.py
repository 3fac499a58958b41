"""Many lists of numbers in two arrays: a rule's terms, its rows, or a row's rules."""

import numpy as np
from numpy.typing import ArrayLike

from c45jit.kernels.common.dtypes import Ints, Longs
from c45jit.kernels.rules.coverage import Lists, transpose


def make_lists(lengths: ArrayLike, items: Ints) -> Lists:
    """Cut `items` into lists of these lengths."""
    starts = np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))
    return Lists(starts=starts, items=items)


def take_lists(lists: Lists, indices: Longs) -> Lists:
    """Some of the lists, in the order given."""
    starts, stops = lists.starts[indices], lists.starts[indices + 1]
    parts = (lists.items[a:b] for a, b in zip(starts.tolist(), stops.tolist(), strict=True))
    return make_lists(stops - starts, np.concatenate((lists.items[:0], *parts)))


def join_lists(parts: list[Lists]) -> Lists:
    """The lists of each part, one part after another."""
    parts = [make_lists([], np.empty(0, np.int32)), *parts]
    lengths = np.concatenate([np.diff(part.starts) for part in parts])
    return make_lists(lengths, np.concatenate([part.items for part in parts]))


def transposed(lists: Lists, n_numbers: int) -> Lists:
    """For each number, the indices of the lists that hold it, rising."""
    starts, holders = np.zeros(n_numbers + 1, np.int64), np.empty_like(lists.items)
    transpose(lists, starts, holders)
    return Lists(starts=starts, items=holders)
