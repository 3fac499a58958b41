"""Tells whoever listens how far long work has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Call ``listener(stage, fraction)`` during the work inside the block.

    The stages of training are ``"compiling"``, ``"growing"``, ``"pruning"`` and ``"softening"``.
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(stage: str, fraction: float) -> None:
    """Pass the news to the current listener, if there is one."""
    if listener := _listener.get():
        listener(stage, fraction)
