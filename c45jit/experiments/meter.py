"""The progress of an experiment."""

import sys
import time
from contextvars import copy_context

from c45jit._util import progress

_QUIET_SECONDS, _SECONDS_BETWEEN_NEWS = 1.0, 0.2


class Meter:
    """Tells the listener how far the work has come, and shows it in a terminal or a notebook."""

    def __init__(self, is_wanted: bool) -> None:
        self._outside = copy_context()
        is_watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self._is_shown = is_wanted and is_watched
        self._start = time.monotonic()
        self._next, self._width = self._start + _QUIET_SECONDS, 0

    def pass_on(self, stage: str, fraction: float) -> None:
        """Listen to the work inside the experiment."""
        if stage == "compiling":  # the stages of each single tree would only flicker
            self._outside.run(progress.report, stage, fraction)

    def show(self, n_done: int, n_models: int) -> None:
        """Say how many of the models are scored."""
        self._outside.run(progress.report, "cross-validating", n_done / n_models)
        if self._is_shown and (now := time.monotonic()) >= self._next:
            self._next = now + _SECONDS_BETWEEN_NEWS
            self._write(f"Scored {n_done:,} of {n_models:,} models in {now - self._start:,.0f} s")

    def _write(self, line: str) -> None:
        print(f"\r{line:{self._width}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self._width = len(line)

    def close(self) -> None:
        """Wipe the line that was shown."""
        if self._width:
            self._write("")
