"""``c45jit predict``."""

import sys
from dataclasses import asdict
from pathlib import Path

import c45jit
from c45jit._util.words import counted
from c45jit.cli import files, flags, report
from c45jit.cli.terminal import note, showing_progress


def predict(
    model: Path,
    data: Path,
    /,
    *,
    output: files.Output = None,
    proba: flags.Flag = False,
    intervals: flags.Flag = False,
    leaf: flags.Flag = False,
    keep: flags.ColumnNames = None,
    raw: flags.Flag = False,
    target: flags.ColumnName = None,
    unpruned: flags.Unpruned = False,
    reading: flags.Reading = flags.DEFAULT_READING,
) -> None:
    """
    Parameters
    ----------
    model
        A saved model or rule set, or a tree file of C4.5 beside its .names file.
    data
        The table to classify, of any size, or - for standard input. It need not have labels.
    output
        Write to this .csv, .tsv or .parquet file, and not to standard output.
    proba
        Add each class's probability.
    intervals
        Add each class's certainty, with a low and a high estimate.
    leaf
        Add the node that the row reaches, or the rule that decides it.
    keep
        An input column, such as an id, to copy unchanged. Repeat it for several.
    raw
        Do not escape text that a spreadsheet would run as a formula.
    target
        The column of labels to pass over, in a table without a header.
    """
    output = files.unless_standard(output)
    with showing_progress():
        done = c45jit.predict_file(
            model,
            files.file_at(data),
            output or sys.stdout.buffer,
            proba=proba,
            intervals=intervals,
            leaf=leaf,
            keep=keep,
            raw=raw,
            pruned=not unpruned,
            target=target,
            **asdict(reading),
        )
    note(report.rows_read(data, done.n_rows, done.encoding))
    if done.unseen:
        note(report.unseen_summary(done.unseen))
    if done.n_escaped:
        note(
            f"Put a ' before {counted(done.n_escaped, 'cell')} that a spreadsheet would run as a "
            "formula. For the exact text, add --raw or write a .parquet file."
        )
    files.note_written(output)
