"""The row of totals under a report's table, which would pass for a case."""

import math
import warnings
from collections.abc import Iterable, Sequence

from c45jit._util.words import quoted
from c45jit.data.notation import DECIMAL_MARKS, fold, is_unknown_quantity, parse_number
from c45jit.io.source import Request

_WORDS = frozenset({"total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "总计"})


def is_total(
    last: Sequence[str], above: Iterable[Sequence[str]], place: str, request: Request
) -> bool:
    """Whether the last row is to be left out. One that only looks like totals is a fault."""
    position = next((i for i, cell in enumerate(last) if cell.strip()), 0)
    word = last[position].strip()
    if len(last) < 2 or fold(word).rstrip(":") not in _WORDS:
        return False
    schema, rows = request.schema, [row for row in above if len(row) >= len(last)]
    known = (schema.classes, *(each.values for each in schema.attributes)) if schema else ()
    if any(word in values for values in (*known, {row[position].strip() for row in rows})):
        return False
    if len(rows) > 1 and any(map(_is_sum, last, zip(*rows, strict=False))):
        warnings.warn(f"{request.name}, {place}: passed over a row of totals.", stacklevel=2)
    else:
        reason = f"the last row has {quoted(word)}, so it looks like totals and not a case."
        request.refuse(place, last, reason, "Remove it or, if it is a case, move it up.")
    return True


def _is_sum(cell: str, column: Sequence[str]) -> bool:
    for mark in DECIMAL_MARKS:
        if total := parse_number(cell.strip(), mark):
            terms = [parse_number(x.strip(), mark) for x in column if not is_unknown_quantity(x)]
            if None not in terms and math.isclose(sum(filter(None, terms)), total, rel_tol=1e-4):
                return True
    return False
