"""Parquet, Arrow IPC and JSON Lines. Their cells have types, so they are read as a frame is."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import IO, Any

import polars as pl
from xopen import xopen

from c45jit.data import limits
from c45jit.data.columns import Column, ColumnError, to_coded
from c45jit.data.frame_libraries import from_polars
from c45jit.io.read_ahead import map_ahead
from c45jit.io.source import Batch, ColumnRoles, Declared, Kept, Request, Source
from c45jit.io.text.lines import peek

_CELLS_AT_ONCE = 2**23


def open_parquet(stream: IO[bytes], request: Request) -> Source:
    """Open a Parquet file."""
    with _reporting(request, "Parquet"):
        note = _pandas_note(stream) if request.schema is None else {}
        table = pl.scan_parquet(stream)
        stored = table.collect_schema()
        # Spark's INT96 time stamps would come as nanoseconds, which end in the year 2262.
        if pl.Datetime("ns") in stored.dtypes():
            wide = {
                name: pl.Datetime("us") if dtype == pl.Datetime("ns") else dtype
                for name, dtype in stored.items()
            }
            casts = pl.ScanCastOptions(datetime_cast="nanosecond-downcast")
            table = pl.scan_parquet(stream, schema=wide, cast_options=casts)
        return _open(table, request, "Parquet", note)


def open_ipc(stream: IO[bytes], request: Request) -> Source:
    """Open an Arrow IPC file or stream."""
    with _reporting(request, "Arrow"):
        is_file = peek(stream, 6) == b"ARROW1"
        table = pl.scan_ipc(stream) if is_file else pl.read_ipc_stream(stream.read()).lazy()
        return _open(table, request, "Arrow", {})


def open_json_lines(stream: IO[bytes], request: Request) -> Source:
    """Open a file with a JSON object on each line."""
    with _reporting(request, "JSON Lines"):
        start = stream.tell()
        try:
            table = pl.scan_ndjson(stream, infer_schema_length=None)
            return _open(table, request, "JSON Lines", {})
        except pl.exceptions.PolarsError:
            _rewind(stream, start)
            _refuse_bad_line(stream, request)
            raise


def _refuse_bad_line(stream: IO[bytes], request: Request) -> None:
    """polars does not say which line is at fault."""
    for number, line in enumerate(xopen(stream, "rb", threads=0), 1):
        with suppress(ValueError):  # which `int` raises for NaN and Infinity
            if not line.strip() or isinstance(json.loads(line, parse_constant=int), dict):
                continue
        raise request.error(
            "this is not one JSON object. Put each case on a line, and write null for NaN.",
            f"line {number}",
        )


def _open(table: pl.LazyFrame, request: Request, kind: str, note: dict[str, Any]) -> Source:
    stored = table.collect_schema()
    names = stored.names()
    n_rows = table.select(pl.len()).collect().item()
    if request.schema is None:
        limits.check_shape(n_rows, len(names))
    # Parquet keeps no categories of numbers, but pandas notes which columns had them.
    coded = {
        each["name"] for each in note.get("columns", ()) if each["pandas_type"] == "categorical"
    }

    def convert(series: pl.Series) -> Column:
        try:
            column = from_polars(series)
        except ColumnError as error:
            raise request.error(str(error.about(series.name))) from None
        if series.name in coded and series.dtype.is_numeric():
            return to_coded(column)
        return column

    def batches(plan: ColumnRoles, kept: Kept) -> Iterator[Batch]:
        positions = sorted({*plan, *kept}) or [0]
        # By position: polars takes a name such as ^a$ for a pattern.
        selected = table.select(pl.nth(positions))
        # Slices, since `collect_batches` holds several row groups for each of polars's threads.
        # A power of two, since the usual row group of other writers is one.
        step = _CELLS_AT_ONCE >> max(3, (len(positions) - 1).bit_length())
        if not request.streaming:
            limits.check_memory(4 * n_rows * len(positions), n_rows)
        starts = range(0, n_rows, step if request.streaming else n_rows + 1)

        def to_batch(part: tuple[int, pl.DataFrame]) -> Batch:
            start, frame = part
            columns = {i: convert(frame.get_column(names[i])) for i in plan}
            whole = [frame.get_column(names[i]) for i in kept]
            cells = partial(_cells, cache(lambda: table.slice(start, frame.height).collect()))
            return Batch(frame.height, columns, partial(_place, start), kept=whole, cells=cells)

        parts = ((start, selected.slice(start, starts.step).collect()) for start in starts)
        with _reporting(request, kind):
            yield from map_ahead(to_batch, parts, 1) if len(starts) > 1 else map(to_batch, parts)

    # pandas stores a frame's row index under such a name.
    index = [i for i, name in enumerate(names) if name.startswith("__index_level_")]
    declared = dict.fromkeys(index, Declared("ignore"))
    never = [i for i, name in enumerate(names) if name in note.get("index_columns", ())]
    return Source(
        len(names), names, batches, None, declared, dtypes=stored.dtypes(), never_target=never
    )


def _pandas_note(stream: IO[bytes]) -> dict[str, Any]:
    """What pandas has stored about a frame's index and types."""
    start = stream.tell()
    note = pl.read_parquet_metadata(stream).get("pandas", "{}")
    _rewind(stream, start)
    return dict(json.loads(note))


def _rewind(stream: IO[bytes], start: int) -> None:
    # polars moves the file's position behind the stream's buffer, which only a far seek drops.
    stream.seek(0, os.SEEK_END)
    stream.seek(start)


def _cells(whole: Callable[[], pl.DataFrame], row: int) -> list[str]:
    return ["" if cell is None else str(cell) for cell in whole().row(row)]


def _place(start: int, row: int) -> str:
    return f"row {start + row + 1}"


@contextmanager
def _reporting(request: Request, kind: str) -> Iterator[None]:
    try:
        yield
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        OSError,
        json.JSONDecodeError,
    ) as error:
        reason = str(error).partition("\n")[0]
        raise request.error(f"this is not a whole {kind} file ({reason}).") from None
