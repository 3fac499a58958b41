"""``c45jit show``."""

from pathlib import Path
from typing import Literal

from c45jit.cli import files, flags
from c45jit.cli.terminal import showing_progress
from c45jit.display.pictures.drawing import PICTURE_SUFFIXES, check_suffix
from c45jit.errors import OptionError

_PAGES, _DOTS = (".html", ".htm"), (".dot", ".gv")


def show(
    model: Path,
    /,
    *,
    output: files.Output = None,
    depth: flags.WholeOrNone = None,
    direction: Literal["down", "right"] | None = None,
    unpruned: flags.Unpruned = False,
) -> None:
    """
    Parameters
    ----------
    model
        A saved model or rule set, or a tree file of C4.5 beside its .names file.
    output
        Write a picture (.svg, .pdf, .png), a page that folds (.html), Graphviz's .dot, or .txt.
    depth
        The levels of tests to show. By default, text is whole and a picture fits a page.
    direction
        The way that a picture's tree grows.
    """
    from c45jit.loader import load

    output = files.unless_standard(output)
    files.check_output(output, model)
    suffix = (
        check_suffix(output, (*PICTURE_SUFFIXES, *_PAGES, *_DOTS, ".txt")) if output else ".txt"
    )
    is_drawn, pruned = suffix in PICTURE_SUFFIXES + _DOTS, not unpruned
    if direction and not is_drawn:
        raise OptionError("--direction is for pictures. Add -o tree.svg, or leave it out.")
    with showing_progress():
        loaded = load(model)
        if not (is_drawn or unpruned or depth is not None):
            text = loaded.to_html() if suffix in _PAGES else f"{loaded.to_text()}\n"
        else:
            tree = loaded.as_tree("picture, --depth or --unpruned")
            if suffix in PICTURE_SUFFIXES:
                drawing = tree.plot(output, pruned=pruned, depth=depth, direction=direction)
                more = "--depth shows more, and an .html file has them all."
                files.note_written(output, drawing.note and f"{drawing.note} {more}")
                return
            if suffix in _DOTS:
                text = tree.to_dot(pruned, depth=depth, direction=direction)
            elif suffix in _PAGES:
                text = tree.to_html(pruned, depth=depth)
            else:
                text = f"{tree.to_text(pruned, depth=depth)}\n"
    if output is None:
        print(text, end="")
    else:
        files.write(output, text.encode())
