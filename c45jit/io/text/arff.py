"""Weka's ARFF files, dense or sparse, with or without instance weights."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import IO

import numpy as np

from c45jit._util.words import quoted
from c45jit.data import limits
from c45jit.data.notation import EPOCH_MARK, Conventions, parse_number, tidy_cell
from c45jit.io.source import Batch, ColumnRoles, Declared, Kept, Request, Source
from c45jit.io.text.batches import split_blocks
from c45jit.io.text.lines import LINE_END, Text
from c45jit.io.text.records import Dialect, protect, restore

_QUOTED_OR_COMMENT = re.compile(rb"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|%[^\n]*""")
_ESCAPES = {b"n": b"\n", b"r": b"\r", b"t": b"\t"}
_ISO_FORMAT = "yyyy-MM-dd'T'HH:mm:ss"
# Java's date letters, the longer runs first, as `parse_formatted_date` has them.
_DATE_FIELDS = {
    "yyy+|y(?!y)": "%Y", "yy": "%y", "MMM+": "%B", "MM?": "%m", "d+": "%d",
    "D+": "%j", "E+": "%A", "H+": "%H", "h+": "%I", "m+": "%M", "s+": "%S",
    "S+": "%L", "a+": "%p", "[XZ]+": "%z", "z+": "%Z", "%": "%%",
}  # fmt: skip


def open_arff(stream: IO[bytes], request: Request) -> Source:
    """Open an ARFF file."""
    text = Text(stream, request)
    names, declared, n_header_lines = _read_header(text.head, request)
    dialect = Dialect(request, n_columns=len(names), expected="the header declares")
    conventions = Conventions(".", request.date_order, trained=request.style)
    omitted = [_omitted_value(column) for column in declared]
    dates = [position for position, column in enumerate(declared) if column.date_format]

    def batches(plan: ColumnRoles, kept: Kept) -> Iterator[Batch]:
        # Each block leaves its rows' weights here, for the batch that is made from it.
        pending: list[list[float] | None] = []

        def blocks() -> Iterator[bytes]:
            line = n_header_lines + 1
            for block in text.blocks(n_header_lines):
                block, weights = _dense(_plain(block), omitted, dialect, line)
                if any(dialect.fits(row) for _, row in dialect.rows(block, line)):
                    pending.append(weights)
                yield block
                line += block.count(b"\n")

        plan = {**plan, **{position: "nominal" for position in dates if position in plan}}
        for batch in split_blocks(blocks(), n_header_lines + 1, dialect, conventions, plan, kept):
            weights = pending.pop(0)
            yield batch if weights is None else batch._replace(weights=np.array(weights))

    return Source(
        len(names), names, batches, conventions, dict(enumerate(declared)), _tidy, text.encoding
    )


def _read_header(head: bytes, request: Request) -> tuple[list[str], list[Declared], int]:
    end = re.search(rb"(?:^|[\r\n])[ \t]*@data\b", head, re.IGNORECASE)
    if not end:
        raise request.error("an ARFF file needs a @data line after its header, and this has none.")
    lines = _plain(head[: end.end()]).decode().split("\n")
    declared: dict[str, Declared] = {}
    numbered = enumerate(lines[:-1], 1)
    for line, content in numbered:
        # A list of values may run over several lines.
        while "{" in content and "}" not in content and (more := next(numbered, None)):
            content += "," + more[1]
        words = re.findall(r"[{}]|[^{},]+", content)
        if not words or words[0].lower() == "@relation":
            continue
        if words[0].lower() != "@attribute" or len(words) < 3:
            raise request.error(
                f'expected "@attribute name type", but found {quoted(restore(" ".join(words)))}.',
                f"line {line}",
            )
        name = _tidy(words[1]) or words[1]
        if name in declared:
            raise request.error(f"{quoted(name)} is declared twice.", f"line {line}")
        declared[name] = _declaration(words[2:], request, line)
    if not declared:
        raise request.error("the header declares no attributes.")
    limits.check_shape(0, len(declared))
    return list(declared), list(declared.values()), len(lines)


def _declaration(words: list[str], request: Request, line: int) -> Declared:
    kind = words[0].lower()
    if kind in ("numeric", "real", "integer"):
        return Declared("continuous")
    if kind == "string":
        return Declared("nominal")
    if kind == "date":
        java_format = restore(words[1]) if len(words) > 1 else _ISO_FORMAT
        return Declared("continuous", date_format=_strptime_format(java_format), is_date=True)
    if kind == "{" and "}" in words:
        values = tuple(v for v in map(_tidy, words[1 : words.index("}")]) if v is not None)
        if len(set(values)) == len(values):
            return Declared("nominal", values)
        raise request.error("this list has a repeated value.", f"line {line}")
    raise request.error(
        f"cannot read the type {quoted(restore(' '.join(words)))}. The types are numeric, string, "
        "date and {value, value}; a name with spaces needs quotes.",
        f"line {line}",
    )


def _strptime_format(java_format: str) -> str:
    fields = list(_DATE_FIELDS.values())

    def translate(found: re.Match[str]) -> str:
        if found.lastindex:
            return fields[found.lastindex - 1]
        return found[0][1:-1].replace("%", "%%") or "'"

    runs = "|".join(f"({run})" for run in _DATE_FIELDS)
    return re.sub(f"'[^']*'|{runs}", translate, java_format)


def _omitted_value(column: Declared) -> bytes:
    """What a sparse row means by leaving a column out: zero, or the first value."""
    if column.kind == "nominal":
        return protect(column.values[0].encode()) if column.values else b"?"
    return EPOCH_MARK.encode() if column.date_format else b"0"


@lru_cache(maxsize=4096)
def _unquote(token: bytes) -> bytes:
    if token.startswith(b"%"):
        return b""
    text = re.sub(rb"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])
    return b",%b," % protect(text)


def _plain(block: bytes) -> bytes:
    """Lines of bare tokens with one comma between them. Weka takes blanks for commas too."""
    if b"\r" in block:
        block = LINE_END.sub(b"\n", block)
    if any(mark in block for mark in (b"'", b'"', b"%")):
        block = _QUOTED_OR_COMMENT.sub(lambda found: _unquote(found[0]), block)
    block = block.translate(bytes.maketrans(b" \t", b",,"))
    while b",," in block:
        block = block.replace(b",,", b",")
    return block.replace(b",\n", b"\n").replace(b"\n,", b"\n").strip(b",")


def _dense(
    block: bytes, omitted: list[bytes], dialect: Dialect, first_line: int
) -> tuple[bytes, list[float] | None]:
    """The block with its sparse rows written out, and the rows' weights if any has one."""
    if b"{" not in block:
        return block, None
    lines, weights = block.split(b"\n"), []
    for index, content in enumerate(lines):
        if not content.decode().replace(",", "").strip():
            continue
        found = re.fullmatch(rb"(?:\{([^{}]*)\}|([^{}]+)),?(?:\{([^{}]*)\})?", content)
        weight = found and parse_number((found[3] or b"1").strip(b",").decode(), ".")
        row = found and (found[2] or _expand(found[1], omitted)).rstrip(b",")
        if (
            not row
            or weight is None
            or not 0 <= weight < math.inf
            or not row.decode().replace(",", "").strip()
        ):
            raise dialect.request.error(
                "cannot read this row. A sparse row is {index value, index value} with indices "
                f"rising from 0 to at most {len(omitted) - 1}; a weight is {{number}} after a row.",
                f"line {first_line + index}",
            )
        lines[index] = row
        if row.count(b",") == len(omitted) - 1:  # any other is refused later
            weights.append(weight)
    return b"\n".join(lines), weights if set(weights) != {1} else None


def _expand(pairs: bytes, omitted: list[bytes]) -> bytes:
    """A sparse row in full, or nothing if it is malformed."""
    tokens = pairs.replace(b",", b" ").split()
    row, previous = omitted.copy(), -1
    for index, value in zip(tokens[::2], tokens[1::2], strict=False):
        if not (index.isdigit() and len(index) < 10 and previous < int(index) < len(row)):
            return b""
        previous = int(index)
        row[previous] = value
    return b"" if len(tokens) % 2 else b",".join(row)


def _tidy(cell: str) -> str | None:
    """Only a bare ? is unknown; in quotes it is a value."""
    tidied = tidy_cell(cell)
    return tidied and restore(tidied)
