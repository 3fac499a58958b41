"""Columns of pandas, polars and Arrow, read through each library's own buffers and dictionaries."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from c45jit.data.columns import (
    UNKNOWN,
    Array,
    Coded,
    Column,
    Numbers,
    coded,
    from_moments,
    from_numpy,
    from_objects,
    unusable,
    with_nulls,
)


def from_pandas(values: Any) -> Column:
    """Convert a Series, an Index, or the array behind one."""
    if type(values) is np.ndarray:
        return from_numpy(values)
    import pandas as pd

    if isinstance(values, pd.Series | pd.Index):
        values = values.array
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        column = coded(values.codes, _pandas_list(dtype.categories.array), declared=True)
        return column._replace(ordered=bool(dtype.ordered))
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        return from_arrow(values.__arrow_array__())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return from_moments(values.tz_convert(None).to_numpy(), [dtype.tz])
    if isinstance(dtype, pd.PeriodDtype):
        return from_numpy(values.to_timestamp().to_numpy())
    if isinstance(
        values, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray
    ):
        numbers = values.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return with_nulls(from_numpy(numbers), values.isna())
    return from_numpy(np.asarray(values))


def _pandas_list(values: Any) -> list[Any]:
    if getattr(values.dtype, "storage", None) == "pyarrow":
        return list(values.__arrow_array__().to_pylist())
    return list(values)


def from_polars(series: Any) -> Column:
    """Convert a polars Series."""
    import polars as pl

    dtype = series.dtype
    if isinstance(dtype, pl.Enum):
        values = tuple(dtype.categories.to_list())
        return Coded(_polars_codes(series, len(values)), values, declared=True)
    if isinstance(dtype, pl.Datetime):
        return from_moments(series.to_numpy(), [dtype.time_zone])
    if dtype.is_float() or dtype.is_temporal():
        if isinstance(dtype, pl.Time):
            return Numbers(series.to_physical().to_numpy() / 1e9, "time")
        return from_numpy(series.to_numpy())
    if isinstance(dtype, pl.Int128 | pl.UInt128 | pl.Object | pl.Binary | pl.Null):
        return from_objects(series.to_list())
    if dtype.is_integer() or isinstance(dtype, pl.Boolean):
        if not series.null_count():
            return from_numpy(series.to_numpy())
        filled = series.fill_null(strategy="zero").to_numpy()
        return with_nulls(from_numpy(filled), series.is_null().to_numpy())
    if isinstance(dtype, pl.String):
        return _from_polars_text(series)
    if isinstance(dtype, pl.Categorical):
        # Its dictionary may be shared with other columns, so it declares nothing.
        dictionary = dtype.categories.to_series()
        if len(dictionary) > max(256, len(series)):
            return _from_polars_text(series.cast(pl.String))
        return coded(_polars_codes(series, len(dictionary)), dictionary.to_list())
    if dtype.is_decimal():
        # By way of text, since a cast may miss the nearest double.
        return from_numpy(series.cast(pl.String).cast(pl.Float64).to_numpy())
    raise unusable(f"values of type {dtype}")


def _from_text(column: Any, values_at: Callable[[Array], list[Any]]) -> Coded:
    """Encode strings in a kernel, which is several times faster than the libraries' own ways."""
    from c45jit.data.arrow_text import encode_text  # imports Numba

    codes, rows = encode_text(column)
    return coded(codes.astype(np.int8) if len(rows) < 128 else codes, values_at(rows))


def _from_polars_text(series: Any) -> Coded:
    def values_at(rows: Array) -> list[Any]:
        # `gather` is slow to start, and waits its turn for polars's threads.
        if len(rows) > 300:
            return list(series.gather(rows).to_list())
        return list(map(series.item, rows.tolist()))

    return _from_text(series, values_at)


def _polars_codes(series: Any, n_values: int) -> Array:
    import polars as pl

    codes = series.to_physical()
    if codes.null_count():
        # Each step is free or nearly so; a checked cast and fill_null take four times as long.
        signed = pl.Int8 if n_values < 128 else pl.Int32
        codes = codes.cast(signed, wrap_numerical=True)
        codes = codes.zip_with(codes.is_not_null(), _polars_unknown(signed))
    return np.asarray(codes.to_numpy())


@cache
def _polars_unknown(dtype: Any) -> Any:
    import polars as pl

    return pl.Series([UNKNOWN], dtype=dtype)


def from_arrow(array: Any) -> Column:
    """Convert an Arrow Array or ChunkedArray."""
    import pyarrow as pa

    kind, types = array.type, pa.types
    if str(kind).removeprefix("large_").removesuffix("_view") in ("string", "binary"):
        chunks = array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
        return _from_text(chunks, lambda rows: _arrow_values(chunks, rows))
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    if types.is_dictionary(kind):
        codes = array.indices
        if codes.null_count:
            codes = codes.cast(pa.int32()).fill_null(UNKNOWN)
        column = coded(codes.to_numpy(), array.dictionary.to_pylist(), declared=True)
        return column._replace(ordered=kind.ordered)
    if types.is_nested(kind):
        raise unusable(f"values of type {kind}")
    if types.is_timestamp(kind):
        return from_moments(array.to_numpy(zero_copy_only=False), [kind.tz])
    if types.is_decimal(kind):
        array = array.cast(pa.string()).cast(pa.float64())
    elif types.is_date(kind):
        array = array.cast(pa.date32())
    elif array.null_count and (types.is_integer(kind) or types.is_boolean(kind)):
        filled = array.fill_null(pa.scalar(0).cast(kind)).to_numpy(zero_copy_only=False)
        return with_nulls(from_numpy(filled), array.is_null().to_numpy(zero_copy_only=False))
    return from_numpy(array.to_numpy(zero_copy_only=False))


def _arrow_values(chunks: Any, rows: Array) -> list[Any]:
    # `take` is slow to start, joins the chunks first, and does not know views.
    if len(rows) > 100 and not str(chunks.type).endswith("_view"):
        return list(chunks.take(rows).to_pylist())
    return [chunks[row].as_py() for row in rows.tolist()]
