"""The training and the test cases of the commands that make a tree or rules."""

from pathlib import Path
from typing import TYPE_CHECKING

from c45jit.cli import flags, report

if TYPE_CHECKING:
    from c45jit.data import Dataset
    from c45jit.schema import Schema


def read_sets(
    data: Path,
    test: Path | None,
    roles: flags.Roles,
    reading: flags.Reading,
    schema: "Schema | None" = None,
) -> "dict[str, Dataset]":
    """Read them, by a saved model's schema if there is one, and say what was read."""
    if schema is None:
        training = roles.read(data, reading)
    else:
        training = reading.read_labelled(data, schema, **roles.labelling)
    print(report.reading_summary(data, training), flush=True)
    if test is None:
        return {"Training": training}
    held_out = reading.read_labelled(test, training.schema, **roles.labelling)
    print(report.rows_read(test, len(held_out), held_out.file_encoding, "test row"), flush=True)
    return {"Training": training, "Test": held_out}
