"""Drawings made of lines, shapes and text. SVG needs no library; other formats use matplotlib."""

import io
from dataclasses import dataclass, field
from functools import cache
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from rich.cells import cell_len

from c45jit._util.words import shown
from c45jit.display.pictures.fonts import families_for
from c45jit.errors import OptionError
from c45jit.io.atomic_files import StrPath, atomic_write

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]

INK, FAINT = "#222222", "#666666"
# Okabe and Ito's, which stay distinct for the colour-blind, then some more.
COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"),
    *("#7f3c8d", "#8c6d31", "#999999", "#b5bd00", "#a50f15"),
)
FONT_SIZE = 12
PICTURE_SUFFIXES = (".svg", ".pdf", ".png")

_FONTS = "Helvetica, Arial, Liberation Sans, sans-serif"
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}
_MOST_SIDE, _MOST_PIXELS = 2**16, 200_000_000
_BASELINE = 0.35 * FONT_SIZE  # below the middle of a line of text


def text_width(text: str, bold: bool = False) -> float:
    """A generous guess, since the viewer chooses the font."""
    return FONT_SIZE * (1.13 if bold else 1.0) * sum(map(_ems, shown(text)))


@cache
def _ems(character: str) -> float:
    if character in " ijl.,:;'|":
        return 0.31
    if character in "mwMW@%…—" or cell_len(character) > 1:
        return 1.0
    is_small = character.isascii() and (character.islower() or character.isdigit())
    return 0.58 if is_small else 0.78


@dataclass(repr=False)
class Drawing:
    """A plot. It shows in a notebook, and `save` writes it. Positions are from the top left."""

    title: str
    width: float
    height: float
    note: str = ""
    _shapes: list[tuple[list[Point], str, str, float, str]] = field(default_factory=list)
    _texts: list[tuple[float, float, str, Anchor, str, bool, bool]] = field(default_factory=list)

    def line(self, *points: Point, colour: str = INK, width: float = 1.0) -> None:
        """Join the points."""
        self._shapes.append(([*points], "none", colour, width, ""))

    def shape(self, points: list[Point], fill: str, edge: str = "none", hint: str = "") -> None:
        """Fill a polygon. A browser shows the hint under the pointer."""
        self._shapes.append(([*points, points[0]], fill, edge, 1.0, hint))

    def box(self, x: float, y: float, width: float, height: float, fill: str) -> None:
        """Fill a rectangle."""
        self.shape([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], fill)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        anchor: Anchor = "middle",
        colour: str = INK,
        upward: bool = False,
        bold: bool = False,
    ) -> None:
        """Write one line, whose middle is at the height `y`."""
        self._texts.append((x, y + _BASELINE, shown(text), anchor, colour, upward, bold))

    def to_svg(self) -> str:
        """The drawing as an svg element."""
        width, height = round(self.width), round(self.height)
        parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="{_FONTS}" font-size="{FONT_SIZE}" '
            f'stroke-linejoin="round" xml:space="preserve" '
            f'role="img" aria-label="{escape(self.title)}">',
            '<rect width="100%" height="100%" fill="white"/>',
        ]
        for points, fill, edge, thickness, hint in self._shapes:
            path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
            tip = hint and f"<title>{escape(shown(hint))}</title>"
            paint = f'fill="{fill}" stroke="{edge}" stroke-width="{thickness}"'
            parts.append(f'<polyline points="{path}" {paint}>{tip}</polyline>')
        for x, y, text, anchor, colour, upward, bold in self._texts:
            turn = f' transform="rotate(-90 {x:.1f} {y:.1f})"' * upward
            place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{turn}'
            weight = ' font-weight="bold"' * bold
            parts.append(f'<text {place} fill="{colour}"{weight}>{escape(text)}</text>')
        return "\n".join([*parts, "</svg>"])

    def to_figure(self) -> "Figure":
        """The drawing as a matplotlib Figure."""
        require_matplotlib()
        from matplotlib.collections import PolyCollection
        from matplotlib.figure import Figure

        families = families_for("".join(text[2] for text in self._texts))
        figure = Figure((self.width / 72, self.height / 72))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, self.width), ylim=(self.height, 0))
        axes.set_axis_off()
        if self._shapes:
            outlines, fills, edges, thicknesses, _ = zip(*self._shapes, strict=True)
            paint = {"facecolors": fills, "edgecolors": edges, "linewidths": thicknesses}
            axes.add_collection(PolyCollection(outlines, closed=False, **paint), autolim=False)
        style: dict[str, Any] = {"parse_math": False, "usetex": False, "rotation_mode": "anchor"}
        style |= {"size": 0.9 * FONT_SIZE, "family": families}  # matplotlib's font runs wider
        for x, y, text, anchor, colour, upward, bold in self._texts:
            style |= {"rotation": 90 * upward, "weight": "bold" if bold else "normal"}
            axes.text(x, y, text, ha=_ALIGNMENTS[anchor], c=colour, **style)
        return figure

    def save(self, path: StrPath, dpi: float = 200) -> None:
        """Write an .svg file or, with matplotlib, a .pdf or a .png."""
        suffix = check_suffix(path, PICTURE_SUFFIXES)
        with atomic_write(path) as file:
            file.write(self.to_svg().encode() if suffix == ".svg" else self._printed(suffix, dpi))

    def _printed(self, suffix: str, dpi: float) -> bytes:
        from matplotlib import rc_context

        width, height = (round(side * dpi / 72) for side in (self.width, self.height))
        if suffix == ".png" and (max(width, height) >= _MOST_SIDE or width * height > _MOST_PIXELS):
            raise OptionError(
                f"The picture would be {width:,} by {height:,} pixels, which is too large for "
                "PNG. Draw less of it, or write an .svg file."
            )
        figure, content = self.to_figure(), io.BytesIO()
        # Publishers want TrueType, but not every other font can be embedded as that.
        is_plain = all(len(text.get_fontfamily()) == 1 for text in figure.axes[0].texts[:1])
        with rc_context({"pdf.fonttype": 42 if is_plain else 3}):
            figure.savefig(content, format=suffix[1:], dpi=dpi)
        return content.getvalue()

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        return f"<Drawing: {self.title}>"


def check_suffix(path: StrPath, suffixes: tuple[str, ...]) -> str:
    """The suffix of a file that is to be written, if that format can be."""
    if (suffix := Path(path).suffix.lower()) not in suffixes:
        raise OptionError(f"The name {path} must end in one of {', '.join(suffixes)}.")
    if suffix in (".pdf", ".png"):
        require_matplotlib()
    return suffix


def require_matplotlib() -> None:
    """Raise OptionError, with the remedy, if it is absent."""
    from importlib.util import find_spec

    if find_spec("matplotlib") is None:
        raise OptionError(
            "PDF, PNG and Figures need matplotlib. Install it, or c45jit's extra "
            '"plot", or write an .svg file.'
        )
