"""``c45jit export``."""

import sys
from pathlib import Path

from c45jit.cli import files, flags
from c45jit.cli.terminal import showing_progress
from c45jit.errors import OptionError
from c45jit.export import DialectName, ExportKind

_KINDS: dict[str, ExportKind] = {".sql": "sql", ".py": "python", ".onnx": "onnx", ".json": "json"}


def export(
    model: Path,
    /,
    *,
    to: ExportKind | None = None,
    output: files.Output = None,
    table: flags.Name = None,
    key: flags.ColumnName = None,
    dialect: DialectName | None = None,
    readable: bool = False,
    float32: bool = False,
    unpruned: flags.Unpruned = False,
) -> None:
    """
    Parameters
    ----------
    model
        A saved model or rule set, or a tree file of C4.5 beside its .names file.
    to
        The kind of export, if the name of the output file does not say.
    output
        Write to this file, and not to standard output.
    table
        For sql: the table to classify. The default is cases.
    key
        For sql: a column that identifies the rows and orders the result.
    dialect
        For sql: the database. The default query runs in both SQLite and DuckDB.
    readable
        For sql: write a plain CASE, with a line for each leaf or rule.
    float32
        For onnx: take numbers as float32.
    """
    from c45jit.loader import load

    output = files.unless_standard(output)
    named = _KINDS.get(output.suffix.lower() if output else "")
    if to and named and to != named:
        raise OptionError(f"--to is {to}, but {output} is a name for {named}. Change one of them.")
    if (kind := to or named) is None:
        raise OptionError(f"Say what to export with --to: {', '.join(_KINDS.values())}.")
    is_shown = output is None and sys.stdout.isatty()
    if kind == "onnx" and is_shown:
        raise OptionError("An ONNX model is not text. Name a file for it with -o.")
    files.check_output(output, model)
    with showing_progress():
        exported = load(model).export(
            kind,
            not unpruned,
            table=table,
            key=key,
            dialect=dialect,
            readable=readable,
            float32=float32,
        )
    if is_shown and not str(exported).replace("\n", "").isprintable():
        raise OptionError("A name has characters that would steer a terminal. Name a file with -o.")
    content = exported.encode() if isinstance(exported, str) else exported
    if output is None:
        sys.stdout.buffer.write(content)
    else:
        files.write(output, content)
