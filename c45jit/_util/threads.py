"""Running GIL-free kernels on several threads. No thread outlives the call that started it."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from itertools import islice
from threading import Event, Lock
from typing import TypeVar

import numba

Piece = TypeVar("Piece")
_failure: ContextVar[Event | None] = ContextVar("failure", default=None)
_n_jobs: ContextVar[int | None] = ContextVar("n_jobs", default=None)


@contextmanager
def using_threads(n_jobs: int | None) -> Iterator[None]:
    """Make `n_jobs`, if there is one, the default for all the work inside the block."""
    token = _n_jobs.set(n_jobs or _n_jobs.get())
    try:
        yield
    finally:
        _n_jobs.reset(token)


def thread_count(n_jobs: int | None = None) -> int:
    """The number of threads that `n_jobs` stands for."""
    n_jobs = n_jobs or _n_jobs.get()
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    available: int = numba.config.NUMBA_NUM_THREADS
    # Asking Numba would start its own pool, which is not safe to fork, unless that runs already.
    with suppress(ValueError):
        available = numba.threading_layer() and numba.get_num_threads()
    return available if n_jobs is None else max(1, available + 1 + int(n_jobs))


def share(tasks: Iterable[Piece], work: Callable[[Iterator[Piece]], None], n_threads: int) -> None:
    """Call `work` on each thread, this one included, with the tasks that it is first to take."""
    remaining = iter(tasks)
    if n_threads <= 1:
        return work(remaining)
    lock, failed = Lock(), Event()

    def take() -> Iterator[Piece]:
        while not failed.is_set():
            with lock:
                taken = list(islice(remaining, 1))
            if not taken:
                return
            yield taken[0]

    def run() -> None:
        _failure.set(failed)
        try:
            work(take())
        except CancelledError:
            pass  # the thread that failed has the reason
        except BaseException:
            failed.set()
            raise

    with ThreadPoolExecutor(n_threads - 1) as pool:
        others = [pool.submit(run) for _ in range(n_threads - 1)]
        copy_context().run(run)
        for other in others:
            other.result()


def stop_if_abandoned() -> None:
    """In a long task of `share`: give up if another of its threads has failed, as after Ctrl-C."""
    if (failed := _failure.get()) is not None and failed.is_set():
        raise CancelledError
