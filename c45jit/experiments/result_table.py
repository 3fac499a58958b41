"""Tables of results, laid out for a terminal, a web page or LaTeX."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from c45jit._util.words import shown
from c45jit.display.alignment import aligned

TITLES = {
    "error": "Error %",
    "balanced_accuracy": "Bal. acc. %",
    "auc": "AUC",
    "log_loss": "Log loss",
    "size": "Size",
    "leaves": "Leaves",
    "depth": "Depth",
    "time": "Time, ms",
}
_SCALES = {"error": 100, "balanced_accuracy": 100, "time": 1000}
_DECIMALS = {"error": 2, "balanced_accuracy": 2, "auc": 3, "log_loss": 3, "time": 2}

# What ends a cell that was tested against a baseline.
BETTER, WORSE, NEITHER = " +", " -", "  "
_TONES = {BETTER: "better", WORSE: "worse", NEITHER: "neither"}

_LATEX = str.maketrans(
    {symbol: f"\\{symbol}" for symbol in "&%$#_{}"}
    | {symbol: f"{{{symbol}}}" for symbol in "[]*"}  # or the \\ before them would take them
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


def number(measure: str, value: float, margin: float | None = None, sign: str = "") -> str:
    """A measure's value in the unit of its title, with the margin of its interval."""
    if math.isnan(value):
        return "n/a"
    text = f"{value * _SCALES.get(measure, 1):{sign}z,.{_DECIMALS.get(measure, 1)}f}"
    return text if margin is None else f"{text} ±{number(measure, margin)}"


def p_value(p: float) -> str:
    """A probability as papers print it."""
    return "" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


@dataclass(frozen=True)
class ResultTable:
    """Cells of text. The first `n_names` columns hold names, and the others numbers.

    `above` has any lines of the header before its last.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    n_names: int = 1
    above: Sequence[Sequence[str]] = ()

    def _cells(self) -> list[list[str]]:
        """The header and the rows, with no character that would steer a terminal."""
        return [[visible(cell) for cell in row] for row in (*self.above, self.header, *self.rows)]

    def to_text(self) -> str:
        """Columns aligned with blanks."""
        sides = "<" * self.n_names + ">" * (len(self.header) - self.n_names)
        lines = [visible(self.title), aligned(self._cells(), sides)]
        return "\n".join([*lines, *map(visible, self.note.splitlines())])

    def to_html(self) -> str:
        """A table element, and the note."""
        lines = [f"<table>\n<caption>{escape(self.title)}</caption>"]
        for position, row in enumerate(self._cells()):
            tag, cells = "td" if position > len(self.above) else "th", []
            for i, cell in enumerate(row):
                kind = "name" if i < self.n_names else _TONES.get(cell[-2:], "number")
                text = cell if kind in ("name", "number") else cell[:-2]  # the style adds the mark
                cells.append(f'<{tag} class="{kind}">{escape(text)}</{tag}>')
            lines.append(f"<tr>{''.join(cells)}</tr>")
        note = f'<p class="note">{escape(self.note)}</p>' if self.note else ""
        table = "\n".join(lines)
        return f'<div class="wide">{table}\n</table></div>{note}'

    def to_latex(self) -> str:
        """A table environment, which shrinks to the page. It needs booktabs and graphicx."""
        rows = [" & ".join(map(_latex, row)) + r" \\" for row in self._cells()]
        rows.insert(len(self.above) + 1, r"\midrule")
        sides = "l" * self.n_names + "r" * (len(self.header) - self.n_names)
        caption = " ".join([f"{visible(self.title)}.", *map(visible, self.note.splitlines())])
        lines = [
            r"\begin{table}",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{caption.translate(_LATEX)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{sides}}}",
            *(r"\toprule", *rows, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table}",
        ]
        return "\n".join(lines)


def visible(text: str) -> str:
    """The text, quoted if it would steer a terminal."""
    return text if text.isprintable() else shown(text)


def _latex(cell: str) -> str:
    marks = {BETTER: "$^{+}$", WORSE: "$^{-}$", NEITHER: r"$\phantom{^{+}}$"}
    if cell[-2:] in marks:
        return cell[:-2].translate(_LATEX) + marks[cell[-2:]]
    return cell.translate(_LATEX)
