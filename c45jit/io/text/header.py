"""Find where the table starts in the first rows of a CSV file or a sheet, and its column names."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from c45jit._util.words import quoted
from c45jit.data import limits
from c45jit.data.notation import NUMERIC_UNKNOWNS, fold, is_quantity, tidy_cell
from c45jit.io.source import Declared, Request
from c45jit.io.text.records import Row


class Header(NamedTuple):
    """The start of a table.

    Attributes
    ----------
    n_rows
        How many of the rows, titles and header, come before the first case.
    n_padding
        How many empty columns follow the real ones.
    declared
        Columns to ignore: one with no name at the left edge is a data frame's row index.
    """

    n_rows: int
    n_columns: int
    n_padding: int
    names: list[str] | None
    declared: dict[int, Declared]


def find_header(numbered: Sequence[tuple[int, Row]], request: Request, unit: str) -> Header:
    """Read the header off the first rows that are not blank, each with its line or row number."""
    if not numbered:
        raise request.error("the file is empty.")
    rows = [row for _, row in numbered]
    usual_length = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    limits.check_shape(0, usual_length)
    start = _count_titles(rows, usual_length)
    has_header = request.header
    if has_header is None:
        has_header = _is_header(rows[start], rows[start + 1 :], request)
    if has_header is None:
        has_header = request.style.header
    if has_header is None:
        raise request.error(
            f"cannot tell whether the row that starts with {quoted(rows[start][0])} names the "
            "columns or is a case. Add --no-header (header=False in Python) if it is a case, or "
            "--header if it is not.",
            f"{unit} {numbered[start][0]}",
        )
    if not has_header:
        n_columns = max(_filled_length(row) for row in rows if len(row) == usual_length)
        if request.schema is not None:
            n_columns = max(n_columns, min(usual_length, len(request.schema.attributes)))
        return Header(0, n_columns, usual_length - n_columns, None, {})
    top = rows[start]
    n_columns = max(_filled_length(row) for row in rows[start:] if len(row) == len(top))
    names = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in top[:n_columns]]
    declared = {0: Declared("ignore")} if names[0] in ("", "Unnamed: 0") else {}
    names = [name or f"column {position}" for position, name in enumerate(names, 1)]
    return Header(start + 1, n_columns, max(len(top), usual_length) - n_columns, names, declared)


def _filled_length(row: Row) -> int:
    return next((i for i in range(len(row), 0, -1) if row[i - 1].strip()), 0)


def _count_titles(rows: Sequence[Row], usual_length: int) -> int:
    """Titles and export details above a table fill far fewer cells than its header does."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows[:50]]
    full = max(
        (n for n, row in zip(filled, rows, strict=False) if len(row) == usual_length), default=0
    )
    for index, n_filled in enumerate(filled):
        is_short = len(rows[index]) < usual_length and n_filled <= 2 and n_filled < full
        if 2 * n_filled > full and not (is_short and index + 1 < len(rows)):
            return index
    return 0


def _is_header(top: Row, body: Sequence[Row], request: Request) -> bool | None:
    """Whether a row names the columns; None if the evidence is mixed."""
    cells = [tidy_cell(cell) for cell in top]
    folded = {fold(cell) for cell in cells if cell and not is_quantity(cell)}
    schema, known = request.schema, set()
    if schema is not None:
        known = {str(v) for attribute in schema.attributes for v in attribute.values[:1000]}
        known.update(map(str, schema.classes))
        names = {fold(name) for name in schema.names}
        if (folded - set(map(fold, known))) & names:
            return True
        if schema.named and names <= {fold(cell) for cell in top}:
            return True
    elif isinstance(request.target, str) and fold(request.target) in folded:
        return True
    votes: Counter[str] = Counter()
    is_repeated, body = top in body, [row for row in body if row != top]
    for position, cell in enumerate(cells):
        raw = [row[position] for row in body if position < len(row)]
        below = list(map({each: tidy_cell(each) for each in set(raw)}.get, raw))
        votes[_vote(cell or top[position].strip(), below, known, request.unknown)] += 1
    against, support = votes["number"] + votes["repeat"], votes["word"] + votes["novel"]
    if is_repeated and not against and not support:
        return None
    if request.style.header is False and not votes["word"]:
        return False
    if (
        not against
        or support > 2 * against
        or (votes["word"] and votes["novel"] and not votes["repeat"])
    ):
        return True
    # Columns may be numbered, or named after years.
    numbers = [cell for cell in cells if cell and is_quantity(cell)]
    steps = {int(b) - int(a) for a, b in pairwise(numbers)} if _are_whole(numbers) else set()
    counted = steps == {1}
    if counted and support and not votes["repeat"]:
        return True
    if votes["word"] or (not votes["repeat"] and (support or counted)):
        return None
    return False if against > support else None


def _are_whole(numbers: Sequence[str]) -> bool:
    return all(text.isdecimal() and len(text) < 10 for text in numbers)


def _vote(cell: str, below: Sequence[str | None], known: set[str], unknown: Sequence[str]) -> str:
    """What one column says about its first cell.

    A "word" over numbers, or a "novel" value over ones that repeat, speaks for a header. A
    "number" over numbers, or a value that the column goes on to "repeat", speaks against.
    """
    if not cell:
        return "silent"
    if cell == "?" or cell in unknown:
        return "repeat"
    values = [v for v in below if v and v not in unknown and v.lower() not in NUMERIC_UNKNOWNS]
    first = values[:20]
    if 2 * sum(map(is_quantity, first)) > len(first) or (not first and is_quantity(cell)):
        return "number" if is_quantity(cell) or cell.lower() in NUMERIC_UNKNOWNS else "word"
    if cell in below or cell in known:
        return "repeat"
    return "novel" if 2 * len(set(values)) <= len(values) else "silent"
