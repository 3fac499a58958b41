"""One view of arrays, lists of rows, and pandas, polars and Arrow tables.

A library is only touched when one of its objects is passed in, so none is imported here.
"""

import os
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from c45jit.data.columns import (
    EXACT_INTEGERS,
    Array,
    Coded,
    Column,
    ColumnError,
    Numbers,
    from_numpy,
    from_objects,
)
from c45jit.data.frame_libraries import from_arrow, from_pandas, from_polars
from c45jit.errors import DataError


class Table(NamedTuple):
    """A table whose columns are converted only when asked for.

    `names` is None for an array. `matrix` is the array, if its columns can be used as they are.
    """

    n_rows: int
    n_columns: int
    names: Sequence[str] | None
    column: Callable[[int], Column]
    matrix: Array | None = None


def open_table(table: Any) -> Table:
    """View an array, a list of rows or dicts, a dict of columns or a data frame as a `Table`."""
    if type(table) is np.ndarray:
        return _open_array(table)
    if isinstance(table, Table):
        return table
    if is_a(table, "pandas", "DataFrame"):
        # The public ways to a column build a Series, which takes ten times as long.
        values = getattr(table, "_get_column_array", lambda i: table.iloc[:, i])
        names = list(map(str, np.asarray(table.columns, dtype=object).tolist()))
        return Table(len(table), len(names), names, lambda i: from_pandas(values(i)))
    if is_a(table, "polars", "LazyFrame"):
        table = table.collect()
    if is_a(table, "polars", "DataFrame"):
        return Table(
            table.height, table.width, table.columns, lambda i: from_polars(table.to_series(i))
        )
    if is_a(table, "pyarrow", "Table") or is_a(table, "pyarrow", "RecordBatch"):
        names = table.schema.names
        return Table(len(table), len(names), names, lambda i: from_arrow(table.column(i)))
    if hasattr(table, "toarray") and hasattr(table, "nnz"):
        raise DataError("Sparse input is not supported. Make it dense with X.toarray().")
    if isinstance(table, Mapping):
        return _open_columns(table)
    if isinstance(table, str | os.PathLike):
        raise DataError(
            f"Expected a table, but got {str(table)!r}. For a file, use c45jit.read or "
            "c45jit.predict_file."
        )
    if isinstance(table, list | tuple) and table and all(isinstance(r, Mapping) for r in table):
        names = list(dict.fromkeys(chain.from_iterable(table)))
        return _open_columns({name: [row.get(name) for row in table] for name in names})
    if hasattr(table, "__arrow_c_stream__") and not hasattr(table, "__array__"):
        import polars as pl

        return open_table(pl.DataFrame(table))
    return _open_array(_as_array(table))


def open_column(cells: Any) -> tuple[int, Column]:
    """The length and the content of a single column, such as the labels."""
    if type(cells) is not np.ndarray:
        if is_a(cells, "polars", "Series"):
            return len(cells), from_polars(cells)
        if is_a(cells, "pyarrow", "Array") or is_a(cells, "pyarrow", "ChunkedArray"):
            return len(cells), from_arrow(cells)
        if type(cells).__module__.startswith("pandas") and getattr(cells, "ndim", 0) == 1:
            return len(cells), from_pandas(cells)
        if not hasattr(cells, "columns"):
            cells = _as_array(cells)
    if isinstance(cells, np.ndarray) and cells.ndim == 1:
        return len(cells), from_numpy(cells)
    if len(cells.shape) != 2 or cells.shape[1] != 1:
        raise ColumnError(f"should be a 1d array, one value a row, but has shape {cells.shape}.")
    table = open_table(cells)
    return table.n_rows, table.column(0)


def refuse_duplicates(names: Sequence[str]) -> None:
    """Raise if two columns have the same name."""
    if len(set(names)) < len(names):
        name, times = Counter(names).most_common(1)[0]
        raise DataError(f'{times} columns are named "{name}". Give each column its own name.')


def is_a(thing: Any, library: str, name: str) -> bool:
    """`isinstance`, without importing the library."""
    return isinstance(thing, getattr(sys.modules.get(library), name, ()))


def _as_array(cells: Any) -> Array:
    if isinstance(cells, np.ma.MaskedArray):
        return cells
    try:
        array = np.asarray(cells)
    except ValueError:
        raise DataError("The rows differ in length. Give each row one value a column.") from None
    if not isinstance(cells, list | tuple):
        return array
    if array.dtype.kind in "US":
        # NumPy has turned any numbers and NaNs among the text into text.
        return np.array(cells, dtype=object)
    if array.dtype.kind == "f" and (abs(array) >= EXACT_INTEGERS).any():
        # It may have rounded large integers.
        return np.array(cells, dtype=object)
    return array


def _open_array(array: Array) -> Table:
    dtype = array.dtype
    if dtype.names and array.ndim == 1:
        return _open_columns({name: array[name] for name in dtype.names})
    if array.ndim != 2:
        raise DataError(
            f"Expected a 2D table of rows and columns, but got shape {array.shape}. Reshape your "
            "data: array.reshape(1, -1) is one row, and array.reshape(-1, 1) is one column."
        )
    n_rows, n_columns = array.shape
    if dtype.kind in "US":
        return Table(n_rows, n_columns, None, lambda i: _from_text_array(array[:, i]))
    ready = dtype.isnative and (dtype.char in "fd" or dtype.kind in "iu")
    matrix = array if ready and type(array) is np.ndarray else None
    return Table(n_rows, n_columns, None, lambda i: from_numpy(array[:, i]), matrix)


def _from_text_array(cells: Array) -> Column:
    """An array has one type, so beside text its numbers are text too."""
    column = from_objects(cells.tolist())
    assert isinstance(column, Coded)
    try:
        numbers = np.array(column.values, dtype=np.float64)
    except ValueError:
        return column
    return SpelledNumbers(*column) if np.isfinite(numbers).any() else column


class SpelledNumbers(Coded):
    """Text that stands for numbers, unless the column is said to be nominal."""

    def numbers(self) -> Numbers:
        """The numbers that the text spells."""
        return Numbers(np.array(self.values, dtype=np.float64)[self.codes])


def _open_columns(columns: Mapping[Any, Any]) -> Table:
    content = list(columns.values())
    lengths = {
        len(cells) if hasattr(cells, "__len__") and not isinstance(cells, str) else -1
        for cells in content
    }
    if len(lengths) != 1 or -1 in lengths:
        raise DataError("A dict must map each column's name to a list, all of the same length.")
    names = list(map(str, columns))
    return Table(lengths.pop(), len(names), names, lambda i: open_column(content[i])[1])
