"""Work on blocks, spread over the machine's cores."""

import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from itertools import chain, islice
from multiprocessing import parent_process
from threading import Thread, current_thread
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Done = TypeVar("Done")

# More threads than this mostly wait for the interpreter lock, and each holds a block in memory.
THREADS = min(os.cpu_count() or 1, 4)

_PIECE = 2**16
_NAME = "bayes-batch"
STOPPING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def in_order(work: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[Done]:
    """Like `map`, but a few items ahead at once. A single item starts no thread, and no such thread another."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 or current_thread().name.startswith(_NAME):
        yield from map(work, chain(first, items))
        return
    ahead: deque[Future[Done]] = deque()
    for item in chain(first, items):
        ahead.append(meanwhile(work, item))
        if len(ahead) > THREADS:
            yield ahead.popleft().result()
    while ahead:
        yield ahead.popleft().result()


def in_pieces(work: Callable[[slice], Mapping[str, Any]], length: int) -> dict[str, Any]:
    """Do arithmetic on a few rows at a time, which then stay in the CPU's cache, and return whole columns."""
    first = work(slice(0, _PIECE))
    if length <= _PIECE:
        return dict(first)
    whole = {name: np.empty(length, each.dtype) for name, each in first.items()}

    @np.errstate(all="ignore")
    def fill(start: int) -> None:
        rows = slice(start, start + _PIECE)
        for name, each in (work(rows) if start else first).items():
            whole[name][rows] = each

    deque(in_order(fill, range(0, length, _PIECE)), maxlen=0)
    return whole


def behind(work: Callable[[Item], object], items: Iterable[Item]) -> None:
    """Do the work on one item after another, each while the next is being made."""
    items = iter(items)
    for item in islice(items, 1):  # so that a single item starts no thread
        work(item)
    with ThreadPoolExecutor(1) as thread:
        running: deque[Future[object]] = deque()
        for item in items:
            if running:
                running.pop().result()
            running.append(thread.submit(work, item))
        if running:
            running.pop().result()


def meanwhile(work: Callable[[Item], Done], item: Item) -> Future[Done]:
    """Start some work on another thread. Once the main thread has ended no other can start, and it is done here."""
    try:
        return _threads(os.getpid()).submit(work, item)
    except RuntimeError:
        done: Future[Done] = Future()
        done.set_result(work(item))
        return done


@cache
def _threads(process: int) -> Executor:
    """Return the threads that all stages share. A forked process needs its own."""
    return ThreadPoolExecutor(THREADS, _NAME)


@contextmanager
def importing(modules: Sequence[str]) -> Iterator[None]:
    """Import modules on another thread meanwhile."""
    imported = meanwhile(list, map(import_module, modules))
    yield
    imported.result()


def in_processes(work: Callable[[Item], Done], items: Sequence[Item]) -> Generator[Done, None, None]:
    """Like `map`, on a process for each core: for work that holds the interpreter lock throughout."""
    processes = ProcessPoolExecutor(THREADS, initializer=_leave_with_parent)
    done = 0
    try:
        for result in processes.map(partial(_or_leave, work), items):
            done += 1
            yield result
    except BrokenExecutor:  # a process was killed, so the rest is done in this one
        processes.shutdown()
        yield from map(work, items[done:])
    finally:
        processes.shutdown(cancel_futures=True)


def _or_leave(work: Callable[[Item], Done], item: Item) -> Done:
    try:
        return work(item)
    except SystemExit:  # which has removed the temporary files on its way here
        os._exit(1)


def _leave_with_parent() -> None:
    """Leave signals to the parent, which lets the files in hand be finished; but do not outlive it."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    for number in STOPPING:
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # by which a pool ends the rest once one is killed
    Thread(target=watch, daemon=True).start()
