"""The worker processes, which all the fits of a program share."""

from __future__ import annotations

import atexit
import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from .interpreter import Interpreter, interpreters
from .process import Process


class Pool:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._processes: list[Process] = []
        self._interpreters: list[Interpreter] = interpreters()
        self._users = 0

    @property
    def possible(self) -> bool:
        with self._lock:
            return bool(self._living() or self._interpreters)

    @property
    def starting(self) -> int:
        with self._lock:
            return sum(process.interpreter is None for process in self._living())

    def enter(self) -> None:
        with self._lock:
            self._users += 1

    def leave(self, failed: bool) -> None:
        with self._lock:
            self._users -= 1
            if failed and not self._users:
                self.stop()

    def grow(self, size: int, module: str) -> None:
        """New workers import `module` before they count as ready."""
        with self._lock:
            for _ in range(size - len(self._living()) if self.possible else 0):
                if not self._processes:
                    atexit.unregister(stop_workers)
                    atexit.register(stop_workers)
                self._processes.append(Process(self._interpreters, module))

    def claim(self) -> tuple[Process, Future[bytes]] | None:
        with self._lock:
            for process in self._living():
                if answer := process.claim():
                    return process, answer
        return None

    def stop(self) -> None:
        with self._lock:
            atexit.unregister(stop_workers)  # which would keep an unloaded plugin in memory
            while self._processes:
                self._processes.pop().stop()

    def _living(self) -> list[Process]:
        for process in [process for process in self._processes if process.gone]:
            process.stop()
            self._processes.remove(process)
            if process.hopeless:
                self._interpreters = []
        if self._interpreters:
            proven = [each.interpreter for each in self._processes if each.interpreter]
            self._interpreters = proven[:1] or self._interpreters
        return self._processes


_pools: dict[int, Pool] = {}  # by process, since a fork cannot use its parent's


def shared_pool() -> Pool:
    return _pools.get(os.getpid()) or _pools.setdefault(os.getpid(), Pool())


@contextmanager
def using_workers() -> Iterator[None]:
    """Work that is cancelled or fails takes the workers with it, unless other work needs them."""
    pool, failed = shared_pool(), True
    pool.enter()
    try:
        yield
        failed = False
    finally:
        pool.leave(failed)


def stop_workers() -> None:
    """End the worker processes now, and not once they have been idle for a minute."""
    if pool := _pools.get(os.getpid()):
        pool.stop()
