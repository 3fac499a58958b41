"""``c45jit ask``."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from c45jit._util.words import shown
from c45jit.cli import flags, json_report
from c45jit.cli.report import decisions_text
from c45jit.cli.terminal import note, showing_progress
from c45jit.errors import DataError, first_few
from c45jit.schema import Attribute, Schema

if TYPE_CHECKING:
    from c45jit.prediction.intervals import Answer


def ask(
    model: Path,
    case: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    unpruned: flags.Unpruned = False,
    json: flags.Json = False,
) -> None:
    """
    Parameters
    ----------
    model
        A saved model, or a tree file of C4.5 beside its .names file.
    case
        A value for each attribute, as in "sunny,70 - 80,?,true". Without it, questions are asked.
    """
    from c45jit.loader import load_model

    with showing_progress():
        loaded = load_model(model)
        if case is not None:
            decisions = loaded.ask(case, pruned=not unpruned)
        else:
            attributes = loaded.schema.unmerged.attributes
            if sys.stdin.isatty():
                note(
                    "Answer with a value, ?, a range such as 2 - 5, or shares such as a:0.6, b:0.3."
                )
            decisions = loaded.chosen(not unpruned).consultant.ask(
                lambda i: _question(attributes[i], loaded.schema)
            )
    if json:
        json_report.print_json({"decisions": [each._asdict() for each in decisions]})
    else:
        print(f"Decision:\n{decisions_text(decisions)}", end="")


def _next_line() -> str:
    try:
        return sys.stdin.readline()
    except UnicodeDecodeError as error:
        raise DataError(f"The answers are not {error.encoding} text. Save them as that.") from None


def _question(attribute: Attribute, schema: Schema) -> "Answer":
    from c45jit.prediction.single_case import read_answer

    choices = f" ({shown(first_few(attribute.values))})" if attribute.values else ""
    while True:
        # A terminal echoes the end of the line; a pipe does not.
        end = "" if sys.stdin.isatty() else "\n"
        print(f"{shown(attribute.name)}{choices}: ", end=end, file=sys.stderr, flush=True)
        if not (line := _next_line()):
            raise DataError(
                f'The input ended before "{attribute.name}" was answered. Type ? if unknown.'
            )
        try:
            return read_answer(line.rstrip("\r\n"), attribute, schema)
        except DataError as error:
            if not sys.stdin.isatty():  # the next line is meant for the next question
                raise
            note(str(error))
