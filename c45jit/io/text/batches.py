"""Split blocks of delimited text into columns. CSV, .data and ARFF files all come through here.

The csv module defines what a file means, and words the errors. A large file goes to polars, and
a block comes back to the csv module unless polars is sure to have read it the same way.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from c45jit.data.columns import Column
from c45jit.data.notation import Conventions
from c45jit.io.source import Batch, ColumnRoles, Kept, text_column
from c45jit.io.text.lines import count_byte
from c45jit.io.text.records import Dialect, TextBlock

# Under this size, importing polars takes longer than doing without it.
SMALL_BYTES = 2**18


def split_blocks(
    blocks: Iterable[bytes],
    first_line: int,
    dialect: Dialect,
    conventions: Conventions,
    plan: ColumnRoles,
    kept: Kept,
) -> Iterator[Batch]:
    """A batch for each block that has rows. `first_line` is the number of the first line."""
    blocks = iter(blocks)
    ahead = list(islice(blocks, 2))
    is_small = sum(map(len, ahead)) < SMALL_BYTES
    numbered = _numbered(chain(iter(ahead), blocks), first_line)
    batches: Iterable[Batch]
    if is_small:
        batches = (_split_small(block, dialect, plan, kept) for block in numbered)
    else:
        from c45jit.io.text.polars_parser import split_in_bulk

        batches = split_in_bulk(numbered, dialect, conventions, plan, kept)
    return (batch for batch in batches if batch.n_rows)


def _numbered(blocks: Iterable[bytes], first_line: int) -> Iterator[TextBlock]:
    for text in blocks:
        n_lines = count_byte(text, "\n")
        yield TextBlock(text, first_line, n_lines)
        first_line += n_lines


def _split_small(block: TextBlock, dialect: Dialect, plan: ColumnRoles, kept: Kept) -> Batch:
    cells = dialect.cells(block.text, block.first_line)
    columns: dict[int, Column] = {i: text_column(cells[i]) for i in plan}
    return dialect.batch(block, len(cells[0]), columns, [cells[i] for i in kept])
