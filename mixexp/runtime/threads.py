"""Blocks of array work on all the cores, since NumPy lets go of the interpreter's lock."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from .blas import single_threaded_blas
from .cores import usable_cores

MOST = 4  # each holds a block in memory
Block = TypeVar("Block")
Result = TypeVar("Result")


def in_threads(work: Callable[[Block], Result], blocks: Iterable[Block]) -> Iterator[Result]:
    """In order. Unlike `Executor.map`, it takes a block only when a thread is about to be free."""
    cores = min(usable_cores(), MOST)
    waiting: deque[Future[Result]] = deque()
    with single_threaded_blas(), ThreadPoolExecutor(cores) as pool:
        for block in blocks:
            waiting.append(pool.submit(work, block))
            if len(waiting) >= cores:
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)
