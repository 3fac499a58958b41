"""``c45jit explain``."""

import os
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from c45jit._util.words import counted
from c45jit.cli import files, flags, json_report, report
from c45jit.cli.terminal import remark, showing_progress
from c45jit.errors import DataError


def explain(
    model: Path,
    case: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    row: Annotated[list[flags.Whole] | None, Parameter(metavar="N")] = None,
    target: flags.ColumnName = None,
    unpruned: flags.Unpruned = False,
    json: flags.Json = False,
    reading: flags.Reading = flags.DEFAULT_READING,
) -> None:
    """
    Parameters
    ----------
    model
        A saved model or rule set, or a tree file of C4.5 beside its .names file.
    case
        A value for each attribute, as in "sunny,75,?,true". Or a table of cases.
    row
        Explain only this row of the table, counting from 1. Repeat it for several.
    target
        The column of labels to pass over, in a table without a header.
    """
    from c45jit.loader import load

    with showing_progress():
        loaded, pruned = load(model), not unpruned
        is_file = bool(row) or case == "-" or os.path.exists(case)
        is_line = "," in case or not case or len(loaded.schema.unmerged.attributes) == 1
        if is_line and not is_file:
            found = loaded.explain(case, pruned)
            if json:
                json_report.print_json(json_report.of_explanation(found))
            else:
                print(found)
            return
        needed = loaded.chosen(pruned).predictor().tested
        cases = reading.read(
            Path(case), schema=loaded.schema, target=target, needed=needed, labelled=False
        )
        remark(report.rows_read(Path(case), len(cases), cases.file_encoding))
        for number in row or ():
            if not 1 <= number <= len(cases):
                raise DataError(
                    f"--row is {number}, but {files.name_of(Path(case))} has "
                    f"{counted(len(cases), 'row')}, counted from 1."
                )
        for i, number in enumerate(row or range(1, len(cases) + 1)):
            explanation = loaded.explain(cases.take([number - 1]), pruned)
            if json:
                json_report.print_json({"row": number} | json_report.of_explanation(explanation))
            else:
                print("\n" * (i > 0) + f"Row {number}\n{explanation}")
