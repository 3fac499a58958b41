"""Messages and progress. They go to standard error, and leave standard output to the results."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from c45jit._util.progress import COMPILING

if TYPE_CHECKING:
    from rich.progress import Progress


# Shorter work is over before a bar could be read.
_QUIET_SECONDS = 0.3

is_quiet = ContextVar("is_quiet", default=False)


def note(message: str) -> None:
    """Tell the user something. Control characters from their data are shown, not obeyed."""
    visible = (c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in message)
    print("".join(visible), file=sys.stderr, flush=True)


def remark(message: str) -> None:
    """A note that ``--quiet`` leaves out."""
    if not is_quiet.get():
        note(message)


def preface(text: str, json: bool) -> None:
    """Say what was read: above a report in words, or else as a remark."""
    if json:
        remark(text)
    elif not is_quiet.get():
        print(text, flush=True)


def print_report(*parts: str) -> None:
    """Print the paragraphs that follow a preface."""
    print("\n" * (not is_quiet.get()) + "\n\n".join(parts))


@contextmanager
def showing_progress() -> Iterator[None]:
    """Say so if the block compiles, and on a terminal show a bar for long work."""
    from c45jit._util.progress import listening

    with ExitStack() as stack:
        stack.enter_context(listening(_Display(stack).update))
        yield


class _Display:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._quiet_until = time.monotonic() + _QUIET_SECONDS
        self._has_compiled = False
        self._bar: Progress | None = None

    def update(self, stage: str, fraction: float) -> None:
        if stage == "compiling":
            if not self._has_compiled:
                remark(COMPILING)
            self._has_compiled = True
        elif sys.stderr.isatty() and not is_quiet.get() and time.monotonic() >= self._quiet_until:
            self._bar = self._bar or self._open_bar()
            (task,) = self._bar.task_ids
            self._bar.update(task, description=stage.capitalize(), completed=fraction)

    def _open_bar(self) -> "Progress":
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        bar.add_task("", total=1.0)
        return self._stack.enter_context(bar)
