"""polars hangs in a process that was forked after it had started its threads."""

import os
import sys

_has_lost_threads = False


def _note_fork() -> None:
    global _has_lost_threads
    _has_lost_threads = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def polars_works() -> bool:
    """Whether this process can call polars."""
    return not _has_lost_threads
