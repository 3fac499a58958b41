"""Writing a stream of frames as one CSV or Parquet file."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
import polars as pl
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

    def __init__(self, file: IO[bytes], separator: str = ",", *, raw: bool = False) -> None:
        self._file, self._separator, self._raw = file, separator, raw
        self._is_terminal = file.isatty()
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
            self._file.write(self._rendered(frame))
        self._file.flush()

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


def write_parquet(
    file: IO[bytes], schema: pl.Schema, frames: Iterable[pl.DataFrame], group_rows: int
) -> None:
    """Write every frame, holding only a few groups of `group_rows` rows at a time."""
    relay = _Relay(file, frames)
    rows = register_io_source(relay.frames, schema=schema)
    try:
        rows.sink_parquet(relay, row_group_size=group_rows)  # type: ignore[call-overload]
    finally:
        if relay.failure is not None:
            raise relay.failure from None


class _Relay(io.RawIOBase):
    """Stands between polars and Python, since polars rewords the errors that it meets."""

    def __init__(self, file: IO[bytes], frames: Iterable[pl.DataFrame]) -> None:
        self._file, self._frames = file, frames
        self.failure: BaseException | None = None

    def frames(self, *_pushed_down: Any) -> Iterator[pl.DataFrame]:
        with self._noting_failure():
            yield from self._frames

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
