"""Digests of all that a fold's scores depend on: data, options, plugins and c45jit itself."""

import hashlib
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from c45jit._util.fingerprint import fingerprint
from c45jit.data import Dataset
from c45jit.experiments.methods import Method
from c45jit.plugins import KINDS


def data_digest(data: Dataset) -> str:
    """Changes with any cell, label, weight or declared value."""
    return fingerprint([repr(data.schema), data.columns, data.labels, data.weights])


def method_digest(method: Method) -> str:
    """Changes with any option that can change a tree, and with the code behind it."""
    options = vars(method.options) | {"n_jobs": None}
    for kind in KINDS:
        options[kind.option] = vars(options[kind.option]) | {"summary": ""}
    return fingerprint([options, _own_code(), np.__version__])


def imported_code(method: Method) -> str:
    """Covers the plugin functions that travel by name, which a worker imports for itself."""
    functions = (each for kind in KINDS for each in getattr(method.options, kind.option).functions)
    return fingerprint([function for function in functions if _travels_by_name(function)])


def _travels_by_name(function: Any) -> bool:
    module = str(getattr(function, "__module__", None))
    if module.partition(".")[0] in ("__main__", "c45jit"):
        return False
    return getattr(sys.modules.get(module), getattr(function, "__name__", ""), None) is function


@cache
def _own_code() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()
