"""Work on blocks, spread over the machine's cores or a cluster."""

import os
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from itertools import chain, islice
from multiprocessing import parent_process
from threading import Thread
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
    executor, workers = _cluster.get() or (_threads(os.getpid()), THREADS)
    ahead: deque[Future[Done]] = deque()
    for item in chain(first, items):
        ahead.append(executor.submit(work, item))
        if len(ahead) > workers:
            yield ahead.popleft().result()
    while ahead:
        yield ahead.popleft().result()


@cache
def _threads(process: int) -> Executor:
    """Return the threads that all stages share. A forked process needs its own."""
    return ThreadPoolExecutor(THREADS, "bayes-batch")


@contextmanager
def importing(modules: Sequence[str]) -> Iterator[None]:
    """Import modules on another thread meanwhile."""
    with ThreadPoolExecutor(1) as beside:
        beside.map(import_module, modules)
        yield


def in_processes(work: Callable[[Item], Done], items: Sequence[Item]) -> Generator[Done, None, None]:
    """Like `map`, on a process for each core: for work that holds the interpreter lock throughout."""
    processes = ProcessPoolExecutor(THREADS, initializer=_leave_with_parent)
    try:
        yield from processes.map(work, items)
    finally:
        processes.shutdown(cancel_futures=True)


def _leave_with_parent() -> None:
    """Leave signals to the parent, which lets the files in hand be finished; but do not outlive it."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()
