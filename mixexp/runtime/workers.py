"""Runs jobs side by side, in threads or on the caller's executor."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from typing import Any

from ..errors import Cancelled

POLL_SECONDS = 0.1


class Workers:
    """A context. On leaving it, jobs in its own threads stop at their next `check`."""

    def __init__(self, threads: int, executor: Executor | None = None) -> None:
        self.local = executor is None
        self._executor = executor or ThreadPoolExecutor(min(threads, os.cpu_count() or 1), "mixexp")
        self._running: dict[Future[Any], Any] = {}
        self._left = threading.Event()
        # For a job to call. An event cannot be sent to another process.
        self.check: Callable[[], None] = self._stop_if_left if self.local else carry_on

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        self._left.set()
        for future in self._running:
            future.cancel()
        if self.local:
            self._executor.shutdown()

    @property
    def running(self) -> list[Any]:
        return list(self._running.values())

    def left(self) -> bool:
        return self._left.is_set()

    def submit(self, key: Hashable, job: Callable[..., Any], *arguments: Any) -> None:
        self._running[self._executor.submit(job, *arguments)] = key

    def finished(self) -> Iterator[tuple[Any, Any]]:
        """The keys and results of the jobs that end within a moment. A job's failure is raised."""
        for future in wait(self._running, POLL_SECONDS, FIRST_COMPLETED).done:
            yield self._running.pop(future), future.result()

    def results(self, watch: Callable[[], None]) -> list[Any]:
        """Of all the jobs, in the order of their keys. `watch` is called often, and may raise."""
        done: dict[Any, Any] = {}
        while self._running:
            done.update(self.finished())
            watch()
        return [done[key] for key in sorted(done)]

    def _stop_if_left(self) -> None:
        if self.left():
            raise Cancelled


def carry_on() -> None:
    """A check that never stops the work."""
