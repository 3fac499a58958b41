"""The disk cache of machine code.

Numba's own cache misses an edit to a callee in another file, ignores bounds checking, trusts a
damaged file, and passes over a folder that it cannot write. Here each state of the kernels' sources
has a folder, and in it each function has a file for each kind of machine, under a checksum.
"""

import hashlib
import os
import pickle
import platform
import shutil
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite
import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from c45jit._util import progress

KERNELS = Path(__file__).parents[1]
_DIGEST_LENGTH = 24
_SECONDS_KEPT_WITHOUT_SOURCE = 30 * 86_400
_V3 = "+avx,+avx2,+bmi,+bmi2,+cx16,+f16c,+fma,+lzcnt,+movbe,+popcnt,+sahf,+sse4.2,+ssse3,+xsave"
_V4 = f"{_V3},+avx512f,+avx512bw,+avx512cd,+avx512dq,+avx512vl"
_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
# The families of processors that between them cover this architecture, with their features.
FAMILIES = ({"x86-64-v4": _V4, "x86-64-v3": _V3} if _IS_X86 else {}) | {"generic": ""}


def _digest(*parts: object) -> str:
    content = b"".join(each if isinstance(each, bytes) else ascii(each).encode() for each in parts)
    return hashlib.sha256(content).hexdigest()[:_DIGEST_LENGTH]


def _digest_sources() -> str:
    return _digest(*(path.read_bytes() for path in sorted(KERNELS.rglob("*.py"))))


_SOURCES = _digest_sources()


def _folders() -> Iterator[Path]:
    """Where this installation's code may be, up to the first folder that can be written.

    Each installation has folders of its own, so that it never clears away another's code.
    """
    own = f"c45jit-{_digest(str(KERNELS))}"
    chosen = [Path(numba.config.CACHE_DIR, own)] if numba.config.CACHE_DIR else []
    usual = [KERNELS / "__pycache__" / "machine-code", Path(user_cache_dir("numba", False), own)]
    for home in chosen + usual:
        yield (folder := home / _SOURCES)
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        if os.path.isdir(folder) and os.access(folder, os.W_OK):
            return
    _warn_of_no_cache()


@cache  # compiling resets the filters that would show a warning only once
def _warn_of_no_cache() -> None:
    warnings.warn(
        "c45jit can write to no cache folder, so every run will compile again. "
        "Set NUMBA_CACHE_DIR to a folder that it can write.",
        stacklevel=1,
    )


def writable_folder() -> Path:
    """Where new code goes, if it can go anywhere."""
    *_, folder = _folders()
    return folder


@cache
def _families_of(processor: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Those whose code a processor can run, fastest first. None if Numba was told which it has."""
    system, _, features = processor
    has = {"", *features.split(",")}
    fitting = [(name, needs) for name, needs in FAMILIES.items() if has >= {*needs.split(",")}]
    return [] if numba.config.CPU_NAME else [(system, *each) for each in fitting]


class DiskCache(NullCache):  # type: ignore[misc]
    """One function's machine code. `key` stands for what it depends on outside the kernels."""

    def __init__(self, function: FunctionType, key: str) -> None:
        self._source, self._key = function.__code__.co_filename, key
        self._prefix = _digest(self._source if key else function.__module__, function.__name__)

    def _file_name(self, processor: tuple[str, ...]) -> str:
        versions = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__)
        settings = (bool(numba.config.BOUNDSCHECK), int(numba.config.OPT))
        return f"{self._prefix}-{_digest(self._key, versions, settings, processor)}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled function, or None.

        Numba's cache refreshes the context first. That imports all that compiling needs, and would
        double the time of a short run.
        """
        own = context.codegen().magic_tuple()  # the system, the processor and its features
        for folder in _folders():
            for name in map(self._file_name, (own, *_families_of(own))):
                with suppress(Exception):  # whatever is wrong with a file, compiling replaces it
                    content = (folder / name).read_bytes()
                    checksum, payload = content[:_DIGEST_LENGTH], content[_DIGEST_LENGTH:]
                    if checksum.decode() == _digest(name, payload):
                        return CompileResult._rebuild(context, *pickle.loads(payload))
        progress.report("compiling", 0.0)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        """Keep the compiled function, and clear away the code that it supersedes."""
        if result.library.has_dynamic_globals or not hasattr(result, "_reduce"):
            return  # the former holds addresses that mean nothing to another process
        folder = writable_folder()
        name, payload = self._file_name(result.codegen.magic_tuple()), dumps(result._reduce())
        draft = folder / f"{name}.{os.urandom(8).hex()}"
        with suppress(OSError):  # a full disk only costs the next process time
            if _digest_sources() != _SOURCES:
                return  # they changed after this process began, so it may run either state
            self._clear_superseded(folder)
            try:
                draft.write_bytes(_digest(name, payload).encode() + payload)
                draft.replace(folder / name)
            finally:
                draft.unlink(missing_ok=True)

    def _clear_superseded(self, folder: Path) -> None:
        for other in set(folder.parent.iterdir()) - {folder}:
            shutil.rmtree(other, ignore_errors=True)
        if not self._key:
            return
        # Several of a user's functions may share a name, so only those from before an edit go.
        edited = time.time() - _SECONDS_KEPT_WITHOUT_SOURCE
        with suppress(OSError):
            edited = os.path.getmtime(self._source)
        for path in folder.glob(f"{self._prefix}-*"):
            with suppress(OSError):  # another process may be clearing too
                if path.stat().st_mtime < edited:
                    path.unlink()
