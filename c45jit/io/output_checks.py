"""Checks on an output file, made before the work starts."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from c45jit.errors import OptionError
from c45jit.io.atomic_files import File, check_writable
from c45jit.io.file_lists import Files, members_of
from c45jit.io.release8.stems import CASES_SUFFIXES, NAMES_SUFFIXES, find_beside, unpruned_beside


def check_output(output: File | None, *inputs: Files | None) -> None:
    """Refuse an output that cannot be written, or that is one of the inputs."""
    if output is None:
        return
    if isinstance(output, str | os.PathLike):
        check_writable(output)
    if (identity := _identity(output)) is None:
        return
    for given in filter(None, inputs):
        if identity in map(_identity, members_of(given) or _with_project(given)):
            name = output if isinstance(output, str | os.PathLike) else "the output"
            raise OptionError(f"Writing {name} would replace input data. Choose another output.")


def _identity(file: Any) -> tuple[int, int] | None:
    """What all the names and streams of one ordinary file have in common."""
    with suppress(OSError, AttributeError):
        is_path = isinstance(file, str | os.PathLike)
        status = os.stat(os.path.expanduser(file) if is_path else file.fileno())
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


def _with_project(given: Any) -> Iterator[File | None]:
    """The file, and those of the C4.5 project that its name may stand for."""
    if not isinstance(given, str | os.PathLike):
        yield given
        return
    yield (name := os.path.expanduser(given))
    yield unpruned_beside(name)
    for stem in (name, os.path.splitext(name.removesuffix(".gz"))[0]):
        yield from (find_beside(Path(stem), (end,)) for end in NAMES_SUFFIXES + CASES_SUFFIXES)
