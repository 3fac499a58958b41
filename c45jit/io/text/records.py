"""The rows and cells of delimited text, as the csv module reads them."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from c45jit._util.words import counted
from c45jit.data.columns import Column
from c45jit.data.notation import is_quantity, is_unknown_quantity
from c45jit.errors import DataError
from c45jit.io.source import Batch, Request

_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 4000

Row = list[str]
# A row's place, its cells, and what is wrong with it.
Misfit = tuple[str, Row, str]


class TextBlock(NamedTuple):
    """Whole lines of a file."""

    text: bytes
    first_line: int
    n_lines: int


@dataclass(frozen=True)
class Dialect:
    """How the rows of a file are laid out.

    Attributes
    ----------
    n_columns
        The cells that each row must have.
    n_padding
        The empty cells that may follow those, left by trailing separators.
    expected
        Where `n_columns` comes from, in words that go before the number.
    """

    request: Request
    separator: str = ","
    quotes: bool = False
    n_columns: int = 0
    n_padding: int = 0
    expected: str = "the header has"

    def rows(self, block: bytes, first_line: int = 1) -> Iterator[tuple[int, Row]]:
        """Each row that is not blank, with the line on which it starts."""
        has_quotes = b'"' in block  # one byte is found many times faster than two
        if self.quotes and has_quotes and b'" ' in block:
            block = re.sub(rb'(?<!")" +(?=[%b\r\n]|$)' % self._escaped_separator, b'"', block)
        if self.separator == " ":
            block = re.sub(rb" +(?=\r?\n)", b"", block)
        # Other spaces stay, as they do in polars, so that a kept cell is the same from both.
        spaced_quote = rb'(?m)(?:^|%b) +"' % self._escaped_separator
        skips_spaces = self.separator == " " or (
            has_quotes and b' "' in block and re.search(spaced_quote, block)
        )
        reader = csv.reader(
            io.TextIOWrapper(io.BytesIO(block), "utf-8"),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=bool(skips_spaces),
            strict=True,
        )
        line = first_line
        try:
            for row in reader:
                if "".join(row).strip():
                    yield line, row
                elif self.quotes and self.n_columns == 1:
                    # In a CSV file of one column, that is how an unknown value is written.
                    yield line, [""]
                line = first_line + reader.line_num
        except csv.Error as error:
            raise self.request.error(
                f"cannot split the row into cells ({error}). Close each quoted cell, and write "
                'a " inside one as "".',
                f"line {line}",
            ) from None

    def fits(self, row: Row) -> bool:
        """Whether a row has the right number of cells."""
        n_extra = len(row) - self.n_columns
        return not n_extra or (
            0 < n_extra <= self.n_padding and not "".join(row[-n_extra:]).strip()
        )

    def cells(self, block: TextBlock) -> tuple[list[tuple[str, ...]], list[Misfit]]:
        """The block's columns, and the rows of the wrong length if those may be rejected."""
        rows, misfits = [], []
        for line, row in self.rows(block.text, block.first_line):
            if len(row) == self.n_columns or self.fits(row):
                rows.append(row)
                continue
            reason = f"this row has {counted(len(row), 'cell')}, but {self.expected} "
            reason += f"{self.n_columns}."
            if self.request.reject is None:
                remedy = "Write ? for an unknown value, and remove lines that are not cases."
                if len(row) > self.n_columns:
                    remedy = f"Look for a stray {self.separator!r}, or a value that contains one."
                raise self.request.error(f"{reason} {remedy}", f"line {line}")
            misfits.append((f"line {line}", row, reason))
        columns = list(islice(zip(*rows, strict=False), self.n_columns))
        return columns or [()] * self.n_columns, misfits

    def _warn_of_bare_separators(self, block: bytes, first_line: int) -> None:
        """Other programs count such a row, so their rows would not line up with our answers."""
        separator = self._escaped_separator
        cases = b"\n" + block.rstrip(b"\r\n " + self.separator.encode())
        if found := re.search(rb"\n(?:%b){%d,}\r?\n" % (separator, self.n_columns - 1), cases):
            line = first_line + cases.count(b"\n", 0, found.start())
            message = "skipped a row of bare separators. If it is a case, write ? in its cells."
            warnings.warn(f"{self.request.name}, line {line}: {message}", stacklevel=2)

    def without_stray_quotes(self, block: TextBlock) -> bytes:
        """Two stray quotes make one cell of the rows between them. Give those rows back."""
        if not (self.quotes and self.n_columns > 1 and b'"' in block.text):
            return block.text
        separator, least = self._escaped_separator, self.n_columns - 1
        cell, inside = rb"[^%b\n]*+" % separator, rb'(?:[^"\n]++|"")*+'
        whole = rb"(?=(?:%b%b){%d,%d}%b$)" % (cell, separator, least, least + self.n_padding, cell)
        before = rb'(?:(?:"%b"|(?! *")%b)%b)*+' % (inside, cell, separator)
        pattern = rb'(?m)^%b%b *"%b(?:\n[\r\n]*+%b%b)++"' % (whole, before, inside, whole, inside)
        return re.sub(pattern + rb"[^\n]*", lambda found: self._as_rows(found, block), block.text)

    def _as_rows(self, found: re.Match[bytes], block: TextBlock) -> bytes:
        """Lines that each have a row's cells are rows if their numbers stand in the same places."""
        rows = [line.rstrip("\r").split(self.separator) for line in found[0].decode().split("\n")]
        kinds = [
            {
                is_quantity(text)
                for cell in cells
                if not is_unknown_quantity(text := cell.strip('" '))
            }
            for cells in zip(*(row for row in rows if len(row) > 1), strict=False)
        ]
        if re.search(rb'\w""|""\w', found[0]) or ({False, True} in kinds and {True} not in kinds):
            return found[0]
        start, end = (block.first_line + block.text.count(b"\n", 0, at) for at in found.span())
        if {True} not in kinds or {False, True} in kinds:
            raise self.request.error(
                f"a quoted cell runs on to line {end}, though each of these lines looks like a "
                "whole row. If they are rows, remove the stray quotes. If they are one cell, take "
                "out its line breaks, or save the table as xlsx or Parquet.",
                f"line {start}",
            )
        warnings.warn(
            f"{self.request.name}, lines {start} and {end}: took a stray quote for a letter.",
            stacklevel=2,
        )
        # The other cells of these rows may be properly quoted.
        cells = ([re.sub(r'^"(.*)"$', r"\1", cell) for cell in row] for row in rows)
        csv.writer(text := io.StringIO(), delimiter=self.separator, lineterminator="\n").writerows(
            cells
        )
        return text.getvalue()[:-1].encode()

    def without_blank_rows(self, block: bytes, quoted: bool) -> bytes:
        """The block without the blank rows that cannot be inside a quoted cell."""
        if self.n_columns == 1:
            return block
        blank = rb"[ \r%b]*+" % self._escaped_separator
        end = block.find(b"\n", len(block.rstrip(b" \r\n" + self.separator.encode()))) + 1
        if quoted:
            return block[:end]
        return re.sub(rb"\n%b(?=\n)" % blank, b"", b"\n" + block[:end])[1:]

    def batch(
        self,
        block: TextBlock,
        n_rows: int,
        columns: dict[int, Column],
        kept: list[Any],
        misfits: Sequence[Misfit],
    ) -> Batch:
        """The columns of a block. Its text is kept only if that is needed to find a row."""
        text, first_line, n_lines = block
        if n_rows == n_lines and self.request.reject is None:
            return Batch(n_rows, columns, lambda row: f"line {first_line + row}", kept=kept)
        if n_rows != n_lines and self.request.schema is not None and self.n_columns > 1:
            self._warn_of_bare_separators(text, first_line)

        @cache
        def numbered() -> Sequence[tuple[int, Row]]:
            return [each for each in self.rows(text, first_line) if self.fits(each[1])]

        return Batch(
            n_rows,
            columns,
            lambda row: f"line {numbered()[row][0]}",
            kept=kept,
            cells=lambda row: list(map(restore, numbered()[row][1])),
            misfits=misfits,
        )

    @property
    def _escaped_separator(self) -> bytes:
        return re.escape(self.separator).encode()


def sample(rows: Iterable[tuple[int, Row]]) -> list[tuple[int, Row]]:
    """Enough of the first rows to show a file's dialect."""
    taken, n_cells = [], 0
    # A row that cannot be split is reported in its turn, when the cases are read.
    with suppress(DataError):
        for numbered in islice(rows, _SAMPLE_ROWS):
            taken.append(numbered)
            n_cells += len(numbered[1])
            if n_cells > _SAMPLE_CELLS and len(taken) >= 20:
                break
    return taken


def protect(text: bytes) -> bytes:
    """Hide escaped or quoted text from the splitting and tidying of cells."""
    return b"\x01%b\x02" % text.hex().encode()


def restore(cell: str) -> str:
    """Bring back the text that `protect` hid."""
    if "\x01" not in cell:
        return cell
    return re.sub(
        "\x01((?:[0-9a-f]{2})*)\x02",
        lambda found: bytes.fromhex(found[1]).decode(errors="replace"),
        cell,
    )
