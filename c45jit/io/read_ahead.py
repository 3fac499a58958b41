"""Preparing the next batches of a file on other threads while one is in use."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from c45jit._util.threads import thread_count

Item = TypeVar("Item")
Made = TypeVar("Made")


def map_ahead(work: Callable[[Item], Made], items: Iterable[Item], n_ahead: int) -> Iterator[Made]:
    """As `Executor.map`, which before Python 3.14 takes every item at once, however many."""
    if thread_count() == 1:
        yield from map(work, items)
        return
    pending: deque[Future[Made]] = deque()
    with ThreadPoolExecutor(n_ahead) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > n_ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
