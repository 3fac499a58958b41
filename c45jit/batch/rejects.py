"""Setting aside the rows of a file that cannot be read, each with its place and the reason."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import polars as pl

from c45jit.batch.outputs import Destination
from c45jit.batch.writers import write_json_lines
from c45jit.errors import OptionError
from c45jit.io.atomic_files import File

_COLUMNS = ("place", "reason", "cells")
_ROWS_AT_ONCE = 4096


class Rejects:
    """Writes rejected rows as they come.

    Attributes
    ----------
    n_rows
        The rows so far.
    first
        The place of the first, and its reason.
    """

    def __init__(self, file: IO[bytes], destination: Destination, raw: bool) -> None:
        self._file, self.n_rows, self.first = file, 0, ""
        self._waiting: list[tuple[str, str, Sequence[str]]] = []
        self._csv = None if destination.format == "jsonl" else destination.csv_writer(file, raw)
        if self._csv:
            self._csv.write(pl.Schema(dict.fromkeys(_COLUMNS, pl.String)), ())

    def add(self, place: str, cells: Sequence[str], reason: str) -> None:
        """Take one row."""
        self.n_rows, self.first = self.n_rows + 1, self.first or f"{place}: {reason}"
        # A bad row may have any number of cells, so they share one column.
        self._waiting.append((place, reason, _line(cells) if self._csv else list(cells)))
        if len(self._waiting) == _ROWS_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        """Write the rows that wait."""
        frame = pl.DataFrame(self._waiting, _COLUMNS, orient="row")
        if self._csv:
            self._csv.add(frame)
        else:
            write_json_lines(self._file, [frame])
        self._file.flush()
        self._waiting.clear()


@contextmanager
def open_rejects(file: File, raw: bool) -> Iterator[Rejects]:
    """The file is written even if no row is rejected, so that an earlier run's does not linger."""
    destination = Destination(file)
    if destination.is_columnar:
        raise OptionError(
            f"Rejected rows are text. In place of {file}, name a .csv or .jsonl file."
        )
    with destination.opened(holds_back=False) as opened:
        yield Rejects(opened, destination, raw)


def _line(cells: Sequence[str]) -> str:
    csv.writer(text := io.StringIO()).writerow(cells)
    return text.getvalue().removesuffix("\r\n")
