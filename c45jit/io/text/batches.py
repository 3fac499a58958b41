"""Split blocks of delimited text into columns. CSV, .data and ARFF files all come through here.

The csv module defines what a file means, and words the errors. A large file goes to polars, and
a block comes back to the csv module unless polars is sure to have read it the same way.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice

from c45jit.data.columns import Column
from c45jit.data.notation import Conventions
from c45jit.errors import DataError
from c45jit.io.forks import polars_works
from c45jit.io.read_ahead import map_ahead
from c45jit.io.source import Batch, ColumnRoles, Kept, text_column
from c45jit.io.text.lines import count_byte
from c45jit.io.text.records import Dialect, TextBlock, restore
from c45jit.io.text.totals import is_total

# Under this size, importing polars takes longer than doing without it.
SMALL_BYTES = 2**18
_BLOCKS_AT_ONCE = 3  # keeps polars's threads busy


def split_blocks(
    blocks: Iterable[bytes],
    first_line: int,
    dialect: Dialect,
    conventions: Conventions,
    plan: ColumnRoles,
    kept: Kept,
) -> Iterator[Batch]:
    """A batch for each block that has rows. `first_line` is the number of the first line."""
    numbered = _numbered(blocks, first_line, dialect)
    ahead = list(islice(numbered, 2))
    numbered = chain(iter(ahead), numbered)
    if sum(len(block.text) for block in ahead) < SMALL_BYTES or not (ahead and polars_works()):
        small = partial(_split_small, dialect, plan, kept)
        batches: Iterable[Batch] = map(partial(_split, small, dialect), numbered)
    else:
        from c45jit.io.text.polars_parser import BlockParser

        bulk = BlockParser(dialect, conventions, plan, kept, ahead[0]).split
        batches = map_ahead(partial(_split, bulk, dialect), numbered, _BLOCKS_AT_ONCE)
    del ahead
    for batch in batches:
        for place, cells, reason in batch.misfits:
            dialect.request.refuse(place, list(map(restore, cells)), reason, "")
        if batch.n_rows:
            yield batch


def _numbered(blocks: Iterable[bytes], first_line: int, dialect: Dialect) -> Iterator[TextBlock]:
    held = None
    for text in blocks:
        if held is not None:
            yield held
        held = TextBlock(text, first_line, count_byte(text, "\n"))
        first_line += held.n_lines
    if held is not None:
        # C4.5 and ARFF files declare their values, so there a total is a fault like any other.
        yield _without_total(held, dialect) if dialect.quotes else held


def _without_total(block: TextBlock, dialect: Dialect) -> TextBlock:
    text, first_line, n_lines = block
    tail = text[-(2**16) :]
    end = len(text) - len(tail) + len(tail.rstrip(b" \r\n" + dialect.separator.encode()))
    start = text.rfind(b"\n", 0, end) + 1
    line = first_line + n_lines - text.count(b"\n", start)
    try:
        last = next(dialect.rows(text[start:], line))[1]
    except (DataError, StopIteration):  # the end of a quoted cell, or nothing
        return block

    def above() -> Iterator[list[str]]:
        yield from (row for _, row in dialect.rows(text[:start], first_line))

    if is_total(last[: dialect.n_columns], above(), f"line {line}", dialect.request):
        return TextBlock(text[:start], first_line, line - first_line)
    return block


def _split(split: Callable[[TextBlock], Batch], dialect: Dialect, block: TextBlock) -> Batch:
    batch = split(block)
    if (
        batch.n_rows != block.n_lines
        and (text := dialect.without_stray_quotes(block)) != block.text
    ):
        return split(block._replace(text=text))
    return batch


def _split_small(dialect: Dialect, plan: ColumnRoles, kept: Kept, block: TextBlock) -> Batch:
    cells, misfits = dialect.cells(block)
    columns: dict[int, Column] = {i: text_column(cells[i]) for i in plan}
    return dialect.batch(block, len(cells[0]), columns, [cells[i] for i in kept], misfits)
