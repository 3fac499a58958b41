"""``c45jit compile``."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pkgutil import walk_packages
from types import ModuleType

import c45jit
from c45jit._util import progress
from c45jit.cli import flags
from c45jit.cli.terminal import note, showing_progress
from c45jit.errors import C45Error
from c45jit.kernels.compiler.cache import FAMILIES, writable_folder
from c45jit.kernels.compiler.decorators import Kernel, OnDemand
from c45jit.plugins import criteria


def compile(*, any_processor: flags.Flag = False) -> None:
    """
    Parameters
    ----------
    any_processor
        Compile for every processor of this architecture, and not only for this one.
    """
    if not os.access(folder := writable_folder(), os.W_OK):
        raise C45Error("There is nowhere to keep the code. Set NUMBA_CACHE_DIR to a folder.")
    if any_processor:
        command = [sys.executable, "-m", "c45jit", "compile"]
        settings = ({"NUMBA_CPU_NAME": n, "NUMBA_CPU_FEATURES": f} for n, f in FAMILIES.items())
        runs = [
            subprocess.Popen(command, env=os.environ | each, stderr=subprocess.PIPE, text=True)
            for each in settings
        ]
        note(f"Compiling for {', '.join(FAMILIES)}.")
        for run, (_, messages) in [(run, run.communicate()) for run in runs]:
            if run.returncode:
                raise C45Error(f"Compiling failed:\n{messages}")
    else:
        with showing_progress():
            kernels = list(dict.fromkeys(_separate_kernels()))
            for done, kernel in enumerate(kernels, 1):
                _ = kernel.entry_point
                progress.report("compiling kernels", done / len(kernels))
            for criterion in criteria().values():
                criterion.compile()
    note(f"The machine code is in {folder}.")


def _separate_kernels() -> Iterator[Kernel]:
    """The kernels that have machine code of their own: those that Python imports, or on demand."""
    for found in walk_packages(c45jit.__path__, "c45jit."):
        members = []
        with suppress(ModuleNotFoundError):  # it needs an extra that is not installed
            members = list(vars(import_module(found.name)).values())
        if found.name.startswith("c45jit.kernels"):
            yield from (each for each in members if isinstance(each, OnDemand))
            continue
        for module in [each for each in members if isinstance(each, ModuleType)]:
            members += [
                each
                for name, each in vars(module).items()
                if isinstance(each, Kernel)
                and name[0] != "_"
                and each.__module__ == module.__name__
            ]
        yield from (each for each in members if isinstance(each, Kernel))
