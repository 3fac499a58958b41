"""How every command names, checks and reports its files. "-" is standard input or output."""

import sys
from pathlib import Path
from typing import IO, Annotated

from cyclopts import Parameter

from c45jit._util.words import shown
from c45jit.cli.terminal import remark
from c45jit.errors import OptionError
from c45jit.io import output_checks
from c45jit.io.atomic_files import atomic_write

Output = Annotated[Path | None, Parameter(alias="-o", metavar="FILE")]
# A table may come in several files. Each may also be a glob or a folder.
Parts = list[Path]

_STANDARD = Path("-")
# A model under such a name is a slip, and would take the place of a table or a picture.
_NOT_FOR_MODELS = (
    *(".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xls", ".ods", ".arff", ".parquet", ".pq"),
    *(".names", ".nam", ".data", ".dat", ".test", ".tes", ".cases"),
    *(".svg", ".pdf", ".png", ".html", ".dot", ".sql", ".py", ".onnx", ".json"),
)


def file_at(given: Path | Parts) -> Path | Parts | IO[bytes]:
    """The path or the paths, or standard input for "-"."""
    first, *others = [given] if isinstance(given, Path) else given
    if not others:
        return sys.stdin.buffer if first == _STANDARD else first
    if _STANDARD in (first, *others):
        raise OptionError("Standard input cannot be joined with files. Give - alone.")
    return given


def name_of(given: Path | Parts) -> str:
    """What messages call an input."""
    first, *others = [given] if isinstance(given, Path) else given
    name = "standard input" if first == _STANDARD else shown(first)
    return f"{name} and {len(others):,} more" if others else name


def unless_standard(output: Path | None) -> Path | None:
    """The output file, or None for standard output."""
    return None if output == _STANDARD else output


def check_output(output: Path | None, *inputs: Path | None) -> None:
    """Refuse, before any work, an output file that cannot be written or that is an input."""
    if inputs.count(_STANDARD) > 1:
        raise OptionError("Standard input can be read only once. Give - for one table at most.")
    if output == _STANDARD:
        raise OptionError("Standard output takes this command's report. Name a file in place of -.")
    output_checks.check_output(output, *(file_at(path) for path in inputs if path is not None))


def check_model_output(output: Path | None, *inputs: Path | None) -> None:
    """As `check_output`, for a file that will hold a model or a rule set."""
    check_output(output, *inputs)
    if output is not None and output.suffix.lower() in _NOT_FOR_MODELS:
        raise OptionError(
            f"-o saves a model file, but {output} names another kind of file. Choose a name such "
            f"as {output.with_suffix('.c45')}; `c45jit show` and `c45jit export` convert it."
        )


def write(output: Path, content: bytes) -> None:
    """Write a file whole or not at all, and say so."""
    with atomic_write(output) as file:
        file.write(content)
    note_written(output)


def note_written(output: Path | None, more: str = "") -> None:
    """Say that the output file, if there is one, is there."""
    if output is not None:
        remark(f"Wrote {shown(output)}. {more}".rstrip())
