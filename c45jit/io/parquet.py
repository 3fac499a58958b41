"""Parquet files. They store their types, so they are read as a data frame would be."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import IO

import polars as pl

from c45jit.data import limits
from c45jit.data.columns import Column, ColumnError
from c45jit.data.frame_libraries import from_polars
from c45jit.io.read_ahead import map_ahead
from c45jit.io.source import Batch, ColumnRoles, Declared, Kept, Request, Source

_CELLS_AT_ONCE = 2**23


def open_parquet(stream: IO[bytes], request: Request) -> Source:
    """Open a Parquet file."""
    with _reporting(request):
        index_names = _index_names(stream) if request.schema is None else ()
        table = pl.scan_parquet(stream)
        stored = table.collect_schema()
        names = stored.names()
        n_rows = table.select(pl.len()).collect().item()
        if request.schema is None:
            limits.check_shape(n_rows, len(names))

    def convert(series: pl.Series) -> Column:
        try:
            return from_polars(series)
        except ColumnError as error:
            raise request.error(str(error.about(series.name))) from None

    def batches(plan: ColumnRoles, kept: Kept) -> Iterator[Batch]:
        positions = sorted({*plan, *kept}) or [0]
        # By position: polars takes a name such as ^a$ for a pattern.
        selected = table.select(pl.nth(positions))
        # Slices, since `collect_batches` holds several row groups for each of polars's threads.
        # A power of two, since the usual row group of other writers is one.
        step = _CELLS_AT_ONCE >> max(3, (len(positions) - 1).bit_length())
        starts = range(0, n_rows, step if request.streaming else n_rows + 1)

        def to_batch(part: tuple[int, pl.DataFrame]) -> Batch:
            start, frame = part
            columns = {i: convert(frame.get_column(names[i])) for i in plan}
            whole = [frame.get_column(names[i]) for i in kept]
            cells = partial(_cells, cache(lambda: table.slice(start, frame.height).collect()))
            return Batch(frame.height, columns, partial(_place, start), kept=whole, cells=cells)

        parts = ((start, selected.slice(start, starts.step).collect()) for start in starts)
        with _reporting(request):
            yield from map_ahead(to_batch, parts, 1) if len(starts) > 1 else map(to_batch, parts)

    # pandas stores a frame's row index under such a name.
    index = [i for i, name in enumerate(names) if name.startswith("__index_level_")]
    declared = dict.fromkeys(index, Declared("ignore"))
    never = [i for i, name in enumerate(names) if name in index_names]
    return Source(
        len(names), names, batches, None, declared, dtypes=stored.dtypes(), never_target=never
    )


def _index_names(stream: IO[bytes]) -> list[object]:
    """The columns in which pandas has stored a frame's index."""
    start = stream.tell()
    note = pl.read_parquet_metadata(stream).get("pandas", "{}")
    # polars moves the file's position behind the stream's buffer, which only a far seek drops.
    stream.seek(0, os.SEEK_END)
    stream.seek(start)
    return list(json.loads(note).get("index_columns", ()))


def _cells(whole: Callable[[], pl.DataFrame], row: int) -> list[str]:
    return ["" if cell is None else str(cell) for cell in whole().row(row)]


def _place(start: int, row: int) -> str:
    return f"row {start + row + 1}"


@contextmanager
def _reporting(request: Request) -> Iterator[None]:
    try:
        yield
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        OSError,
        json.JSONDecodeError,
    ) as error:
        reason = str(error).partition("\n")[0]
        raise request.error(f"this is not a whole Parquet file ({reason}).") from None
