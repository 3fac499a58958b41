"""Split large blocks of delimited text with polars, which also parses the plain numbers."""

from contextlib import suppress

import numpy as np
import polars as pl

from c45jit.data.columns import Column
from c45jit.data.frame_libraries import from_polars
from c45jit.data.notation import Conventions
from c45jit.io.source import Batch, ColumnRoles, Kept
from c45jit.io.text.lines import count_byte
from c45jit.io.text.records import Dialect, Misfit, TextBlock
from c45jit.io.text.type_guesses import guess_types


class BlockParser:
    """Splits the blocks of one file."""

    def __init__(
        self,
        dialect: Dialect,
        conventions: Conventions,
        plan: ColumnRoles,
        kept: Kept,
        first: TextBlock,
    ) -> None:
        self._layout, self._plan, self._kept = dialect, plan, kept
        self._width = dialect.n_columns + dialect.n_padding
        self._guesses = guess_types(dialect, conventions, plan, first)
        # A kept column needs its spelling, so it is parsed only after the split.
        self._typed = {i: guess for i, guess in self._guesses.items() if i not in kept}

    def split(self, block: TextBlock) -> Batch:
        """The planned columns of one block."""
        text, dialect = block.text, self._layout
        quoted = dialect.quotes and b'"' in text
        frame = None
        misfits: list[Misfit] = []
        if not (quoted and self._has_stray_quotes(text)):
            frame = self._parse(text, quoted)
            if frame is None and (compact := dialect.without_blank_rows(text, quoted)) != text:
                frame = self._parse(compact, quoted)
        if frame is None:
            cells, misfits = dialect.cells(block)
            frame = pl.DataFrame(
                [pl.Series(str(i), cells[i], pl.String) for i in {0, *self._plan, *self._kept}]
            )
        columns = {i: self._column(i, frame.get_column(str(i))) for i in self._plan}
        kept = [frame[str(i)] for i in self._kept]
        return dialect.batch(block, frame.height, columns, kept, misfits)

    def _has_stray_quotes(self, text: bytes) -> bool:
        """Whether a quote is not at the edge of a cell. polars leaves the result undefined."""
        array = np.frombuffer(text, np.uint8)
        quotes = (array == ord('"')).nonzero()[0]
        is_edge = np.zeros(256, bool)
        is_edge[list(f'{self._layout.separator}"\r\n'.encode())] = True
        before, after = (
            array.take(quotes[::2] - 1, mode="clip"),
            array.take(quotes[1::2] + 1, mode="clip"),
        )
        return len(quotes) % 2 == 1 or not (is_edge[before].all() and is_edge[after].all())

    def _parse(self, block: bytes, quoted: bool) -> pl.DataFrame | None:
        """The block as a frame, or None unless every row is whole and none is blank."""
        last = str(self._layout.n_columns - 1)
        wanted = {*self._plan, *self._kept, *range(self._layout.n_columns - 1, self._width)}
        frame = self._read(block, sorted(wanted))
        if frame is None:
            return None
        padding = frame.columns[frame.width - self._layout.n_padding :]
        if not all(_empty(frame[name]).all() for name in padding):
            return None
        # polars fills a short row with nulls, and sees a long one only if it reads every column.
        suspect = _empty(frame[last]) if _may_have_gaps(frame, frame[last]) else None
        if suspect is None and len(wanted) == self._width:
            return frame
        if self._count_separators(block, quoted) != frame.height * (self._width - 1):
            return None
        if suspect is not None and len(wanted) < self._width:
            frame = self._read(block, list(range(self._width)))
        if suspect is None or frame is None:
            return frame
        blank = frame.filter(suspect)
        for name in blank.columns:
            blank = blank.filter(_empty(blank[name]))
            if not blank.height:
                return frame
        return None

    def _read(self, block: bytes, positions: list[int]) -> pl.DataFrame | None:
        guesses = self._typed
        for is_typed in (True, False) if guesses else (False,):
            schema = {
                str(i): guesses[i].dtype if is_typed and i in guesses else pl.String()
                for i in range(self._width)
            }
            # OSError: polars takes text that starts with "x^" to be compressed.
            with suppress(pl.exceptions.PolarsError, OSError):
                return pl.read_csv(
                    block,
                    has_header=False,
                    separator=self._layout.separator,
                    quote_char='"' if self._layout.quotes else None,
                    schema=schema,
                    columns=positions if len(positions) < self._width else None,
                    null_values={str(i): guess.null for i, guess in guesses.items()} or None,
                )
        return None

    def _count_separators(self, block: bytes, quoted: bool) -> int:
        separator = self._layout.separator
        if not quoted:
            return count_byte(block, separator)
        array = np.frombuffer(block, np.uint8)
        inside = np.logical_xor.accumulate(array == ord('"'))
        return int(np.count_nonzero((array == ord(separator)) > inside))

    def _column(self, position: int, series: pl.Series) -> Column:
        if position in self._guesses and series.dtype == pl.String:
            series = self._guesses[position].parse(series, self._layout.request.unknown)
        return from_polars(series)


def _may_have_gaps(frame: pl.DataFrame, last: pl.Series) -> bool:
    """Whether a row may be short or blank. A column that is all numbers rules out a blank one."""
    if last.null_count():
        return True
    if any(column.dtype.is_numeric() and not column.null_count() for column in frame):
        return False
    return str(last.min())[:1] <= " " and bool(_empty(last).any())


def _empty(series: pl.Series) -> pl.Series:
    if series.dtype.is_numeric():
        return series.is_null()
    return (series.str.strip_chars() == "").fill_null(True)
