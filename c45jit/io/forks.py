"""polars hangs in a process that was forked after it had started its threads."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

SPAWN = 'Start the workers with multiprocessing.get_context("spawn").'
_WORKER_NAME = re.compile(r"polars-\d|async-executor|tokio-")

_had_threads = _has_lost_threads = False


def _polars_may_have_threads() -> bool:
    if "polars" not in sys.modules:
        return False
    with suppress(OSError):  # only Linux lists them, and one may end while it is read
        names = [(each / "comm").read_text() for each in Path("/proc/self/task").iterdir()]
        return any(map(_WORKER_NAME.match, names))
    return True


def _before_fork() -> None:
    global _had_threads
    _had_threads = _polars_may_have_threads()


def _after_fork() -> None:
    global _has_lost_threads
    _has_lost_threads |= _had_threads


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)


def polars_works() -> bool:
    """Whether this process can call polars."""
    return not _has_lost_threads
