"""The plots of experiments, from plain names and numbers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from c45jit.display.pictures.drawing import COLOURS, FAINT, INK, Drawing, Point, text_width
from c45jit.kernels.common.dtypes import FloatGrid, Floats

_GRID = "#e4e4e4"
_MARKERS = ((24, 0, 5.0), (4, 45, 6.2), (3, 0, 7.0), (4, 0, 6.5), (3, 60, 7.0), (5, 0, 6.0))
_LIGHT, _DARK = np.array([244, 249, 254]), np.array([8, 69, 148])
_ROW = 20


@dataclass(frozen=True)
class _Axis:
    """Maps values to positions from `start` to `stop`."""

    ticks: Sequence[float]
    start: float
    stop: float

    @classmethod
    def over(cls, values: Floats, start: float, stop: float, n_steps: int) -> "_Axis":
        low, high = float(np.min(values)), float(np.max(values))
        rough = ((high - low) or abs(high) or 1.0) / n_steps
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor >= rough)
        first = math.floor(low / step)
        last = max(math.ceil(high / step), first + 1)
        return cls([round(i * step, 12) for i in range(first, last + 1)], start, stop)

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return self.start + share * (self.stop - self.start)

    def label(self, tick: float) -> str:
        """With as many decimals as the other ticks."""
        decimals = -math.floor(math.log10(self.ticks[1] - self.ticks[0]) + 1e-6)
        return f"{tick:z,.{max(0, decimals)}f}"

    def rule_across(self, drawing: Drawing, top: float, bottom: float) -> None:
        """Draw the grid and the numbers of a horizontal axis."""
        for tick in self.ticks:
            drawing.line((self(tick), top), (self(tick), bottom), colour=_GRID)
            drawing.text(self(tick), bottom + 12, self.label(tick), colour=FAINT)


def cliques(ranks: Floats, difference: float) -> list[tuple[int, int]]:
    """The first and last of each longest run of rising ranks that spans less than `difference`."""
    runs: list[tuple[int, int]] = []
    for first, stop in enumerate(np.searchsorted(ranks, ranks + difference).tolist()):
        if stop - 1 > max(first, runs[-1][1] if runs else 0):
            runs.append((first, stop - 1))
    return runs


def critical_difference(names: Sequence[str], ranks: Floats, difference: float) -> Drawing:
    """Methods along an axis of mean ranks, with bars that join those not shown to differ."""
    order, count = ranks.argsort(kind="stable"), len(names)
    ranks, labels = ranks[order], [f"{names[i]} ({ranks[i]:.2f})" for i in order]
    runs, half = cliques(ranks, difference), (count + 1) // 2
    left, right = (max(map(text_width, side)) + 30 for side in (labels[:half], labels[half:]))
    axis = _Axis(range(1, count + 1), left, left + 420)
    top, first_row = 62, 88 + 9 * len(runs)
    drawing = Drawing(
        "Critical-difference diagram",
        max(axis.stop + right, axis(1 + difference) + 10),
        first_row + _ROW * half,
        "Mean ranks over the data sets; 1 is best. A bar joins methods that are closer than the "
        "critical difference (CD) of Nemenyi's test at the 5% level.",
    )
    ends = axis(1), axis(1 + difference)
    drawing.line((ends[0], 28), (ends[0], 23), (ends[1], 23), (ends[1], 28))
    drawing.text(sum(ends) / 2, 12, f"CD = {difference:.2f}")
    drawing.line((axis.start, top), (axis.stop, top))
    for tick in axis.ticks[:: 1 + count // 20]:
        drawing.line((axis(tick), top - 5), (axis(tick), top))
        drawing.text(axis(tick), top - 15, str(tick))
    for i, (rank, label) in enumerate(zip(ranks, labels, strict=True)):
        is_left = i < half
        y = first_row + _ROW * (i if is_left else count - 1 - i)
        x = axis.start - 12 if is_left else axis.stop + 12
        drawing.line((axis(rank), top), (axis(rank), y), (x, y), colour=FAINT)
        drawing.text(x + (-5 if is_left else 5), y, label, "end" if is_left else "start")
    for i, (first, last) in enumerate(runs):
        start, stop = axis(ranks[first]) - 3, axis(ranks[last]) + 3
        drawing.box(start, top + 11 + 9 * i, stop - start, 4, COLOURS[0])
    return drawing


def error_against_size(
    methods: Sequence[tuple[str, ...]], sizes: Floats, errors: Floats, note: str
) -> Drawing:
    """A point for each method. The first part of its name sets the colour, the rest the shape."""
    names = [" + ".join(parts) for parts in methods]
    hues, forms = ([*dict.fromkeys(m[part] for m in methods)] for part in (np.s_[:1], np.s_[1:]))
    x, y = _Axis.over(_padded(sizes), 64, 560, 9), _Axis.over(_padded(errors), 330, 14, 8)
    width, height = x.stop + 56 + max(map(text_width, names)), max(378, 24 + _ROW * len(names))
    drawing = Drawing("Error against size", width, height, note)
    x.rule_across(drawing, y.stop, y.start)
    for tick in y.ticks:
        drawing.line((x.start, y(tick)), (x.stop, y(tick)), colour=_GRID)
        drawing.text(x.start - 7, y(tick), y.label(tick), "end", FAINT)
    drawing.text((x.start + x.stop) / 2, y.start + 34, "Size, in nodes")
    drawing.text(18, (y.start + y.stop) / 2, "Error, %", upward=True)
    for i, (parts, name) in enumerate(zip(methods, names, strict=True)):
        hue = hues.index(parts[:1])
        colour, form = COLOURS[hue % len(COLOURS)], forms.index(parts[1:]) if forms[1:] else hue
        hint, row = f"{name}: {errors[i]:.2f}%, {sizes[i]:,.1f} nodes", y.stop + 8 + _ROW * i
        for centre in ((x(sizes[i]), y(errors[i])), (x.stop + 30, row)):
            drawing.shape(_marker(centre, form), colour, "white", hint)
        drawing.text(x.stop + 44, row, name, "start")
    return drawing


def heat_map(
    rows: Sequence[str],
    columns: Sequence[str],
    errors: FloatGrid,
    sizes: FloatGrid,
    marks: Mapping[str, tuple[int, int]],
) -> Drawing:
    """Errors by min_cases (rows) and confidence (columns), with some cells framed and named."""
    left, top, width, height = 70, 48, 84, 46
    bottom = top + height * len(rows)
    drawing = Drawing(
        "Error and size by setting",
        max(left + width * len(columns) + 10, left + 40 + max(map(text_width, marks))),
        bottom + 12 + _ROW * len(marks),
        "Each cell has the cross-validated error and the mean size. Lighter is better.",
    )
    drawing.text(left + width * len(columns) / 2, 14, "confidence")
    drawing.text(18, (top + bottom) / 2, "min_cases", upward=True)
    for j, column in enumerate(columns):
        drawing.text(left + width * (j + 0.5), top - 12, column)
    for i, row in enumerate(rows):
        drawing.text(left - 8, top + height * (i + 0.5), row, "end")
    shades = (errors - errors.min()) / (np.ptp(errors) or 1.0)
    for (i, j), shade in np.ndenumerate(shades):
        x, y, ink = left + width * j, top + height * i, "white" if shade > 0.55 else INK
        fill = bytes((_LIGHT + shade * (_DARK - _LIGHT)).astype(np.uint8)).hex()
        drawing.box(x + 1, y + 1, width - 2, height - 2, f"#{fill}")
        drawing.text(x + width / 2, y + 15, f"{errors[i, j]:.2f}%", colour=ink)
        drawing.text(x + width / 2, y + 31, f"size {sizes[i, j]:,.0f}", colour=ink)
    for k, (name, (i, j)) in enumerate(marks.items()):
        inset, key = 2 + 3 * k, bottom + 18 + _ROW * k
        cell = left + width * j + inset, top + height * i + inset
        _frame(drawing, cell, width - 2 * inset, height - 2 * inset, COLOURS[1 + k])
        _frame(drawing, (left + 2, key - 6), 18, 12, COLOURS[1 + k])
        drawing.text(left + 28, key, name, "start")
    return drawing


def bars(
    title: str, names: Sequence[str], panels: Mapping[str, tuple[Floats, Floats | None]], note: str
) -> Drawing:
    """A row for each name, across panels of values, each with or without margins."""
    width, gap, top = 190 if len(panels) > 1 else 420, 36, 28
    left, bottom = max(map(text_width, names)) + 20, top + _ROW * len(names)
    drawing = Drawing(title, left + (width + gap) * len(panels) - gap + 20, bottom + 26, note)
    for i, name in enumerate(names):
        drawing.text(left - 10, top + _ROW * (i + 0.5), name, "end")
    for k, (heading, (values, margins)) in enumerate(panels.items()):
        start, reach = left + (width + gap) * k, 0 if margins is None else margins
        extent = np.concatenate([[0], values - reach, values + reach])
        axis = _Axis.over(extent, start, start + width, width // 38)
        axis.rule_across(drawing, top, bottom)
        drawing.text(start + width / 2, 12, heading)
        for i, value in enumerate(values):
            y, colour = top + _ROW * (i + 0.5), COLOURS[5 if margins is not None else 0]
            drawing.box(axis(0), y - 6, axis(value) - axis(0), 12, colour)
            if margins is not None:
                drawing.line((axis(value - margins[i]), y), (axis(value + margins[i]), y))
        drawing.line((axis(0), top), (axis(0), bottom), colour=FAINT)
    return drawing


def _padded(values: Floats) -> Floats:
    """The range of values that cannot be negative, with room for the markers at its ends."""
    room = 0.04 * (np.ptp(values) or values.max())
    return np.array([max(0.0, values.min() - room), values.max() + room])


def _marker(centre: Point, form: int) -> list[Point]:
    n_corners, turn, radius = _MARKERS[form % len(_MARKERS)]
    angles = np.radians(turn + np.arange(n_corners) * 360 / n_corners)
    return [(centre[0] + radius * math.sin(a), centre[1] - radius * math.cos(a)) for a in angles]


def _frame(drawing: Drawing, corner: Point, width: float, height: float, colour: str) -> None:
    x, y = corner
    corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
    drawing.line(*corners, *corners[:2], colour=colour, width=2.5)
