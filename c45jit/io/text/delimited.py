"""CSV and TSV files."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from c45jit.data.notation import Conventions, fold
from c45jit.io.source import Batch, ColumnRoles, Kept, Request, Source
from c45jit.io.text.batches import split_blocks
from c45jit.io.text.header import find_header
from c45jit.io.text.lines import Text
from c45jit.io.text.records import Dialect, sample

SEPARATORS = ",;\t|"


def open_delimited(stream: IO[bytes], request: Request) -> Source:
    """Open a CSV or TSV file."""
    text = Text(stream, request, quotes=True)
    head = text.opening
    separator = request.separator
    # Excel's way to name the separator.
    if hint := re.match(rb'"?sep=([^\w\r\n"\x80-\xff])"?\1*(?=[\r\n])', head, re.IGNORECASE):
        separator, head = separator or hint[1].decode(), head[hint.end() :]
    dialect = Dialect(request, separator or _find_separator(head, request), quotes=True)
    rows = sample(dialect.rows(head))
    # With no sample, either the file is empty or its first row raises.
    header = find_header(rows or list(dialect.rows(head)), request, "line")
    dialect = replace(dialect, n_columns=header.n_columns, n_padding=header.n_padding)
    if header.names is None:
        dialect = replace(dialect, expected="most rows have")
        skipped = rows[0][0] - 1
    else:
        line, names = rows[header.n_rows - 1]
        skipped = line + "".join(names).count("\n")
    cases = [row for _, row in rows[header.n_rows :]]
    conventions = Conventions(
        request.decimal, request.date_order, dialect.separator, cases, request.style
    )

    def batches(plan: ColumnRoles, kept: Kept) -> Iterator[Batch]:
        return split_blocks(text.blocks(skipped), skipped + 1, dialect, conventions, plan, kept)

    return Source(
        header.n_columns,
        header.names,
        batches,
        conventions,
        header.declared,
        encoding=text.encoding,
        separator=dialect.separator,
    )


def _is_spaced(head: bytes, request: Request) -> bool:
    """Whether spaces give most rows the same number of cells, and are not in one column's name."""
    rows = [row for _, row in sample(Dialect(request, " ", quotes=True).rows(head))]
    first = rows[0] if rows else []
    if len(first) < 2 or 2 * sum(len(row) == len(first) for row in rows) <= len(rows):
        return False
    names = request.schema.names if request.schema else ()
    return fold(" ".join(first)) not in map(fold, names)


def _find_separator(head: bytes, request: Request) -> str:
    """The separator that gives the most rows the same number of cells."""
    present = [separator for separator in SEPARATORS if separator.encode() in head]
    trained = request.style.separator
    if not re.match(rf"\s*.*[{SEPARATORS}]".encode(), head):
        if trained:
            return trained  # if that is not there, the cells of one column may hold another
        if _is_spaced(head, request):
            return " "
    if len(present) < 2:
        return present[0] if present else ","
    agreeing = {}
    for separator in present:
        rows = sample(Dialect(request, separator, quotes=True).rows(head))
        lengths = Counter(len(row) for _, row in rows if len(row) > 1)
        agreeing[separator] = max(lengths.values(), default=0)
    best = [separator for separator in present if agreeing[separator] == max(agreeing.values())]
    if best[:2] == [",", ";"] and not re.search(rb"\D,|,\D", head[head.find(b"\n") :]):
        return ";"  # the commas are decimal
    if len(best) == 1 or not agreeing[best[0]]:
        return best[0]
    if trained in best:
        return trained
    raise request.error(
        f"cannot tell whether {best[0]!r} or {best[1]!r} separates the cells. "
        "Say which with --separator (separator= in Python)."
    )
