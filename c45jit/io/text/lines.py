"""A text file, perhaps gzipped, as blocks of whole lines in UTF-8. Each ends in LF or CRLF."""

import codecs
import gzip
import math
import re
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

import numpy as np
from charset_normalizer import from_bytes

from c45jit._util.words import quoted
from c45jit.errors import OptionError
from c45jit.io.source import Request

BLOCK_BYTES = 2**23
MAX_LINE_BYTES = 2**28
LINE_END = re.compile(rb"\r\n?|\n")
# Scanning this many bytes at a time keeps NumPy's temporary arrays in the cache.
_STEP = 2**18
_SAMPLE_BYTES = 2**20
# Text is hardly ever valid in these by chance, as it often is in the others.
_UNICODE = ("utf_8", "utf_16")
# Two readings whose shares of odd characters are this close are equally likely.
_TIE = 0.01
_REMEDY = "Name its encoding with --encoding (encoding= in Python), or save it as UTF-8."


class Text:
    """The text of a binary stream. `head` is its first block, and `encoding` what it was in.

    With `quotes`, a block does not end inside a pair of double quotes. The stream only has to be
    seekable for a second pass.
    """

    def __init__(self, stream: IO[bytes], request: Request, *, quotes: bool = False) -> None:
        self._stream, self._request, self._quotes = stream, request, quotes
        self._start = stream.tell() if stream.seekable() else 0
        blocks = self._read_blocks()
        self.head = next(blocks, b"")
        self._rest: Iterator[bytes] | None = blocks
        if self.head.count(0, 0, 4096) * 8 > min(len(self.head), 4096):
            raise request.error(f"this is not text, or it is UTF-16 with no mark. {_REMEDY}")

    @property
    def opening(self) -> bytes:
        """The first lines, enough to sample the dialect from."""
        return self.head[: self.head.find(b"\n", _SAMPLE_BYTES) + 1 or None]

    def blocks(self, skip_lines: int = 0) -> Iterator[bytes]:
        """Every block, without the first lines of the file."""
        rest, self._rest = self._rest, None
        if rest is None:
            self._stream.seek(self._start)
            rest = islice(self._read_blocks(), 1, None)
        for block in chain([self.head], rest):
            ends = [found.end() for found in islice(LINE_END.finditer(block), skip_lines)]
            skip_lines -= len(ends)
            if not skip_lines:
                yield block[ends[-1] :] if ends else block

    def _read_blocks(self) -> Iterator[bytes]:
        rest = b""
        try:
            for chunk in self._in_utf8():
                if _has_lone_return(chunk):
                    # A last CR is left, since the next chunk may start with its LF.
                    body = chunk.removesuffix(b"\r")
                    chunk = LINE_END.sub(b"\n", body) + chunk[len(body) :]
                if rest.endswith(b"\r") and not chunk.startswith(b"\n"):
                    rest += b"\n"
                cut = self._cut(rest, chunk)
                if cut == len(chunk) and not rest:
                    yield _checked(chunk)
                elif cut:
                    yield _checked(b"".join((rest, memoryview(chunk)[:cut])))
                    rest = b""
                rest += chunk[cut:]
                if len(rest) > MAX_LINE_BYTES:
                    raise self._request.error(
                        f"a line is over {MAX_LINE_BYTES >> 20} MB long. Put each case on a line."
                    )
            if rest:
                yield _checked(rest + b"\n" * (not rest.endswith(b"\n")))
        except UnicodeDecodeError as error:
            before = error.object[: error.start][-40:].decode(error.encoding, "ignore")
            raise self._request.error(
                f"the byte {error.object[error.start]:#04x} after {before!r} is not valid "
                f"{error.encoding}. {_REMEDY}"
            ) from None
        except UnicodeError as error:
            raise self._request.error(f"cannot decode the file ({error}). {_REMEDY}") from None
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise self._request.error(f"the gzip data is damaged or cut short ({error}).") from None

    def _cut(self, rest: bytes, chunk: bytes) -> int:
        """Where in `chunk` the last whole record ends."""
        last = cut = chunk.rfind(b"\n") + 1
        if not self._quotes or (b'"' not in chunk and b'"' not in rest):
            return last
        n_quotes = rest.count(b'"') + count_byte(memoryview(chunk)[:cut], '"')
        # Far from the end, an odd quote is a stray one and not the start of a cell.
        while n_quotes % 2 and cut and last - cut < 2**17:
            line_start = chunk.rfind(b"\n", 0, cut - 1) + 1
            n_quotes -= chunk.count(b'"', line_start, cut)
            cut = line_start
        return cut if cut and not n_quotes % 2 else last

    def _in_utf8(self) -> Iterator[bytes]:
        read = self._read_lines if self._stream.seekable() else self._stream.read
        if peek(self._stream, 2) == b"\x1f\x8b":
            read = gzip.GzipFile(fileobj=self._stream).read
        first = read(BLOCK_BYTES)
        chunks = iter(lambda: read(BLOCK_BYTES), b"")
        self.encoding = self._find_encoding(first)
        if self.encoding != "utf-8":
            chunks = map(str.encode, codecs.iterdecode(chain([first], chunks), self.encoding))
            first = next(chunks, b"")
        first, second = first.removeprefix(codecs.BOM_UTF8), next(chunks, None)
        if second is None:
            # So that a small file is one block, even without a last line end.
            return iter([first if first.endswith(b"\n") else first + b"\n"])
        return chain([first, second], chunks)

    def _read_lines(self, size: int) -> bytes:
        """At least `size` bytes, up to a line end if one is near. That saves copying the block."""
        start = self._stream.tell()
        self._stream.seek(start + size)
        size += len(self._stream.readline(2**16))
        self._stream.seek(start)
        return self._stream.read(size)

    def _find_encoding(self, first: bytes) -> str:
        if (given := self._request.encoding) is not None:
            try:
                "".encode(given)
            except LookupError:
                raise OptionError(f"There is no text encoding called {given!r}.") from None
            return codecs.lookup(given).name
        # With no threshold, the matches are all the encodings in which the bytes are valid.
        matches = from_bytes(
            _sample(first),
            steps=16,
            threshold=math.inf,
            cp_isolation=[*_UNICODE, "cp1252", "gb18030"],
            preemptive_behaviour=False,
        )
        ranked = sorted(matches, key=lambda match: (match.encoding not in _UNICODE, match.chaos))
        if not ranked:
            raise self._request.error(f"cannot tell how the text is encoded. {_REMEDY}")
        best, last = ranked[0], ranked[-1]
        if best is not last and best.encoding not in _UNICODE and last.chaos - best.chaos < _TIE:
            choices = " or ".join(f"--encoding {m.encoding} for {_example(str(m))}" for m in ranked)
            raise self._request.error(
                f"the text can be read in two ways. Add {choices} (encoding= in Python), or save "
                "it as UTF-8."
            )
        return codecs.lookup(best.encoding).name


def _sample(block: bytes) -> bytes:
    """The start of a block, ending where no encoding is in the middle of a character."""
    size = min(BLOCK_BYTES, _SAMPLE_BYTES)
    ends = range(size, 0, -2) if len(block) >= size else ()
    return block[: next((end for end in ends if block[end - 1] < ord("0")), None)]


def _example(text: str) -> str:
    """The first word that is not ASCII."""
    found = re.search(r"[A-Za-z]{0,10}[^\0-\x7f]+[A-Za-z]{0,10}", text)
    return quoted(found[0] if found else text)


def peek(stream: IO[bytes], size: int) -> bytes:
    """The next bytes of a stream, which stay unread."""
    if not stream.seekable():
        return bytes(stream.peek(size)[:size]) if hasattr(stream, "peek") else b""
    start = stream.read(size)
    stream.seek(-len(start), 1)
    return start


def count_byte(data: bytes | memoryview, character: str) -> int:
    """`bytes.count`, several times faster on large blocks."""
    array = np.frombuffer(data, np.uint8)
    return sum(
        int(np.count_nonzero(array[start : start + _STEP] == ord(character)))
        for start in range(0, len(array), _STEP)
    )


def _has_lone_return(chunk: bytes) -> bool:
    array = np.frombuffer(chunk, np.uint8)
    parts = (array[start : start + _STEP + 1] for start in range(0, len(array), _STEP))
    return b"\r" in chunk and any(
        ((p[:-1] == ord("\r")) > (p[1:] == ord("\n"))).any() for p in parts
    )


def _checked(block: bytes) -> bytes:
    if not block.isascii():
        block.decode()
    return block
