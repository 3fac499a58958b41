"""The training and the test cases of the commands that make a tree or rules."""

from pathlib import Path
from typing import TYPE_CHECKING

from c45jit.cli import files, flags, report
from c45jit.cli.terminal import preface

if TYPE_CHECKING:
    from c45jit.data import Dataset
    from c45jit.schema import Schema


def read_sets(
    data: files.Parts,
    test: Path | None,
    roles: flags.Roles,
    reading: flags.Reading,
    json: bool,
    schema: "Schema | None" = None,
) -> "dict[str, Dataset]":
    """Read them, by a saved model's schema if there is one, and say what was read."""
    if schema is None:
        training = roles.read(data, reading)
    else:
        training = reading.read_labelled(data, schema, **roles.labelling)
    preface(report.reading_summary(data, training), json)
    if test is None:
        return {"Training": training}
    held_out = reading.read_labelled(test, training.schema, **roles.labelling)
    preface(report.rows_read(test, len(held_out), held_out.file_encoding, "test row"), json)
    return {"Training": training, "Test": held_out}
