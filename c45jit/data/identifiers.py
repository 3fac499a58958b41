"""Columns that only tell rows apart. A tree that tests one learns its training rows by heart."""

import re
from functools import lru_cache

import numpy as np

from c45jit.data.columns import Coded, Column, Numbers, to_coded, used_codes
from c45jit.data.table import SpelledNumbers

_DISTINCT_SHARE = 0.9  # names and even ids repeat now and then
# In fewer rows, any text may happen to be distinct, and any number to count up.
_FEWEST_TEXTS, _FEWEST_NUMBERS = 10, 5
# Run together, "id" needs a known word before it, or "paid" and "lipid" would say id.
_ID_NAME = re.compile(
    r"\b(?:(?:user|cust|customer|client|patient|passenger|member|emp|employee|student|order|record"
    r"|row|uu|gu)?id|identifier)\b|^(?:no|nr|index|row(?: ?(?:no|num|number))?|unnamed 0)$"
    r"|编号|序号|学号"
)


def is_identifier(name: str, column: Column) -> bool:
    """Whether nearly every row has its own text or, under a name that says id, whole number."""
    if isinstance(column, Numbers):
        return (
            _says_id(name)
            and _are_whole(column)
            and _is_distinct(to_coded(column), _FEWEST_NUMBERS)
        )
    if column.ordered or isinstance(column, SpelledNumbers):
        return False
    if not _is_distinct(column, _FEWEST_NUMBERS):
        return False
    types = set(map(type, column.values))
    if _says_id(name):
        return types <= {str, int}
    return types == {str} and len(column.codes) >= _FEWEST_TEXTS


def is_row_number(column: Column) -> bool:
    """Whether a column holds just the numbers that count its rows, from 0 or from 1."""
    if not isinstance(column, Numbers) or len(column.array) < _FEWEST_NUMBERS:
        return False
    numbers = column.filled()
    first, n_rows = numbers.min().item(), len(numbers)
    if first not in (0, 1) or numbers.max().item() != first + n_rows - 1:
        return False
    return np.array_equal(np.sort(numbers), first + np.arange(n_rows))


@lru_cache(maxsize=4096)
def _says_id(name: str) -> bool:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name)
    return _ID_NAME.search(words.strip().lower()) is not None


def _are_whole(column: Numbers) -> bool:
    return column.unit.startswith("float") and not (np.floor(column.array) < column.array).any()


def _is_distinct(column: Coded, fewest_rows: int) -> bool:
    n_rows, n_values = len(column.codes), len(column.values)
    least = _DISTINCT_SHARE * n_rows
    if n_rows < fewest_rows or n_values < least:
        return False
    return bool(used_codes(column.codes, n_values).sum() >= least)
