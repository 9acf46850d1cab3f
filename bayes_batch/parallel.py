"""Work on blocks, spread over the machine's cores or a cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")

# More threads than this mostly wait for the interpreter lock, and each holds a block in memory.
THREADS = min(os.cpu_count() or 1, 4)

_cluster: ContextVar[tuple[Executor, int] | None] = ContextVar("cluster", default=None)


@contextmanager
def running_on(executor: Executor, workers: int) -> Iterator[None]:
    """Send the work of `in_order` to `executor` in place of threads."""
    token = _cluster.set((executor, workers))
    try:
        yield
    finally:
        _cluster.reset(token)


def in_order(work: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[Done]:
    """Like `map`, but a few items ahead at once. A single item starts no thread."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 and not _cluster.get():
        yield from map(work, first)
        return
    with ThreadPoolExecutor(THREADS) as threads:
        executor, workers = _cluster.get() or (threads, THREADS)
        ahead: deque[Future[Done]] = deque()
        for item in chain(first, items):
            ahead.append(executor.submit(work, item))
            if len(ahead) > workers:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
