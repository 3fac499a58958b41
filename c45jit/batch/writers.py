"""Writing a stream of frames as one CSV, JSON Lines, Parquet or Arrow file."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from typing import IO, Any

import numpy as np
import polars as pl
from polars.datatypes import unpack_dtypes
from polars.io.plugins import register_io_source

from c45jit._util.words import shown
from c45jit.batch.spreadsheet_formulas import HARMLESS, SUSPECT
from c45jit.data.columns import Array
from c45jit.errors import DataError

_PADDING = b"\xff"  # never part of UTF-8
_BYTES_AT_ONCE = 2**20


class CsvWriter:
    """Writes rows as they come. Unless it is `raw`, text stays text in a spreadsheet.

    Attributes
    ----------
    n_escaped
        The cells so far that were given a ``'``.
    """

    def __init__(
        self, file: IO[bytes], separator: str = ",", *, raw: bool = False, is_terminal: bool = False
    ) -> None:
        self._file, self._separator, self._raw = file, separator, raw
        self._is_terminal = is_terminal
        self.n_escaped = 0

    def write(self, schema: pl.Schema, frames: Iterable[pl.DataFrame]) -> None:
        """Write the header, and then every frame."""
        for name, dtype in schema.items():
            if dtype.is_nested() or dtype in (pl.Binary, pl.Duration):
                raise DataError(
                    f'Column "{name}" holds {dtype}, which CSV cannot. Write a .parquet file.'
                )
        self._file.write(self._rendered(pl.DataFrame([schema.names()], orient="row")))
        for frame in frames:
            self.add(frame)
        self._file.flush()

    def add(self, frame: pl.DataFrame) -> None:
        """Write more rows."""
        self._file.write(self._rendered(frame))

    def write_labels(self, labels: pl.Series, batches: Iterable[Array]) -> None:
        """As `write` for one column of `labels[indices]`, but each label is spelled only once."""
        self.write(labels.to_frame().schema, ())
        lines, is_escaped = [], np.zeros(len(labels), np.bool_)
        for index in range(len(labels)):
            before = self.n_escaped
            lines.append(self._rendered(labels.slice(index, 1).to_frame()))
            is_escaped[index], self.n_escaped = self.n_escaped > before, before
        width = max(map(len, lines))
        padded = np.frombuffer(b"".join(line.ljust(width, _PADDING) for line in lines), f"V{width}")
        step = _BYTES_AT_ONCE // width + 1
        for indices in batches:
            for start in range(0, len(indices), step):
                text = padded.take(indices[start : start + step]).tobytes()
                self._file.write(text.translate(None, _PADDING))
            if is_escaped.any():
                self.n_escaped += int(is_escaped[indices].sum())
        self._file.flush()

    def _rendered(self, frame: pl.DataFrame) -> bytes:
        # By way of memory, so that a full disk or a closed pipe raises Python's own error.
        text = io.BytesIO()
        guarded = pl.DataFrame([self._guarded(column) for column in frame])
        guarded.write_csv(text, include_header=False, separator=self._separator)
        return text.getvalue()

    def _guarded(self, column: pl.Series) -> pl.Series:
        dtype = column.dtype
        if dtype not in (pl.String, pl.Enum, pl.Categorical):
            return column
        if self._is_terminal:
            column = column.cast(pl.String).map_elements(shown, pl.String)
        texts = dtype.categories if isinstance(dtype, pl.Enum) else column.cast(pl.String)
        if self._raw or not texts.str.contains(SUSPECT).any():
            return column
        column = column.cast(pl.String)
        is_formula = (column.str.contains(SUSPECT) & ~column.str.contains(HARMLESS)).fill_null(
            False
        )
        self.n_escaped += int(is_formula.sum())
        return column.zip_with(~is_formula, "'" + column)


def write_json_lines(file: IO[bytes], frames: Iterable[pl.DataFrame]) -> None:
    """Write an object for each row."""
    for frame in frames:
        for name, dtype in frame.schema.items():
            if pl.Binary in unpack_dtypes(dtype):
                raise DataError(
                    f'Column "{name}" holds bytes, which JSON cannot. Write a .parquet file.'
                )
        frame.write_ndjson(text := io.BytesIO())
        file.write(text.getbuffer())


def write_columnar(
    file: IO[bytes], format: str, schema: pl.Schema, frames: Iterable[pl.DataFrame], group_rows: int
) -> None:
    """Write Parquet or Arrow IPC, holding only a few groups of `group_rows` rows at a time."""
    relay: Any = _Relay(file, frames)
    rows = register_io_source(relay.frames, schema=schema)
    try:
        if format == "parquet":
            rows.sink_parquet(relay, row_group_size=group_rows)
        else:
            # Many readers lack the newer layouts of strings.
            oldest = pl.CompatLevel.oldest()
            rows.sink_ipc(relay, compat_level=oldest, record_batch_size=group_rows)
    finally:
        if relay.failure is not None:
            raise relay.failure from None


class _Relay(io.RawIOBase):
    """Stands between polars and Python, since polars rewords the errors that it meets."""

    def __init__(self, file: IO[bytes], frames: Iterable[pl.DataFrame]) -> None:
        self._file, self._frames = file, iter(frames)
        self._context = copy_context()  # polars asks on its own threads, which lack the caller's
        self.failure: BaseException | None = None

    def frames(self, *_pushed_down: Any) -> Iterator[pl.DataFrame]:
        with self._noting_failure():
            while (frame := self._context.run(next, self._frames, None)) is not None:
                yield frame

    def write(self, content: Any) -> int:
        with self._noting_failure():
            return self._file.write(content)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.failure = self.failure or error
            raise
