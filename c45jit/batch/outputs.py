"""What an output's name says about its format, and opening it so that a failure leaves nothing."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import IO, Any, Literal

from xopen import xopen

from c45jit.batch.writers import CsvWriter
from c45jit.errors import OptionError
from c45jit.io.atomic_files import File, atomic_write

OutputFormat = Literal["csv", "tsv", "jsonl", "parquet", "ipc"]

_FORMATS: dict[str, OutputFormat] = {
    **dict.fromkeys(("", ".csv", ".txt", ".out", ".dat", ".tmp"), "csv"),
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".arrow", ".feather", ".ipc"), "ipc"),
}
_COMPRESSIONS = (".gz", ".zst", ".bz2", ".xz")


class Destination:
    """A file or a binary stream to write a table to. A stream takes CSV."""

    def __init__(self, file: File) -> None:
        self._file: Any = file
        self._path = os.path.expanduser(file) if isinstance(file, str | os.PathLike) else ""
        stem, suffix = os.path.splitext(self._path.lower())
        self._compression = suffix[1:] if suffix in _COMPRESSIONS else None
        if self._compression:
            suffix = os.path.splitext(stem)[1]
        # The end of a name such as scores.2024-01-31 is no suffix.
        found = _FORMATS.get(suffix if re.search("[a-z]", suffix) else "")
        self.is_columnar = found in ("parquet", "ipc")
        if found is None or (self._compression and self.is_columnar):
            raise OptionError(
                f"{self._path} names a format that c45jit does not write. Use .parquet or .arrow; "
                f"or .csv, .tsv or .jsonl, which may end in {', '.join(_COMPRESSIONS)}."
            )
        self.format: OutputFormat = found
        self._is_terminal = False

    @contextmanager
    def opened(self, holds_back: bool) -> Iterator[IO[bytes]]:
        """A file appears only if the block ends well. So do a stream's rows, if it `holds_back`."""
        with ExitStack() as stack:
            file = stack.enter_context(atomic_write(self._path)) if self._path else self._file
            self._is_terminal = file.isatty()
            is_stream = not self._path or (
                os.path.exists(self._path) and not os.path.isfile(self._path)
            )
            if holds_back and is_stream:
                file = stack.enter_context(_spooled(file))
            if self._compression:
                file = stack.enter_context(xopen(file, "wb", format=self._compression, threads=0))
            yield file

    def csv_writer(self, file: IO[bytes], raw: bool) -> CsvWriter:
        """A writer for the file that `opened` gave."""
        separator = "\t" if self.format == "tsv" else ","
        return CsvWriter(file, separator, raw=raw, is_terminal=self._is_terminal)


@contextmanager
def _spooled(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    with TemporaryFile() as spool:
        yield spool
        spool.seek(0)
        shutil.copyfileobj(spool, stream)
        stream.flush()
