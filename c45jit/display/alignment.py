"""Cells of text laid out in columns for a terminal."""

from collections.abc import Sequence


def aligned(rows: Sequence[Sequence[str]], sides: str) -> str:
    """Pad the cells with blanks. `sides` has a ``<`` or a ``>`` for each column."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(_padded, row, widths, sides)).rstrip() for row in rows)


def _padded(cell: str, width: int, side: str) -> str:
    gap = " " * (width - _width(cell))
    return cell + gap if side == "<" else gap + cell


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # Chinese is twice as wide

    return cell_len(text)
