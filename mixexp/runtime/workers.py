"""Runs jobs side by side: in worker processes, in threads or on the caller's executor."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from . import job
from .cores import usable_cores
from .messages import Unsendable, packed
from .pool import shared_pool, using_workers
from .process import Process, outcome

MOST_PROCESSES = 4  # the caller's included. Each holds its own SciPy and its own copy of the data
POLL_SECONDS = 0.1
STARTING_POLL_SECONDS = 0.02  # so that a worker gets a job as soon as it is ready
TINY_SECONDS = 0.1  # work that ends sooner starts no process


@dataclass
class _Job:
    key: Hashable
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    urgency: float

    @cached_property
    def call(self) -> bytes:
        return packed((self.function, self.arguments))


class Workers:
    """A context. On leaving it, its jobs stop: those in threads at their next `job.check`.

    Up to `processes` jobs run at once: one in a thread of this process, which need not be waited
    for, and the others in workers. Where there can be no workers, or a job holds the caller's own
    functions, `threads` run at once.
    `shared` is every job's first argument. A worker is sent it once, so it must never change.
    """

    def __init__(
        self,
        threads: int,
        executor: Executor | None = None,
        *,
        processes: int = 1,
        shared: Any = None,
    ) -> None:
        self.fractions: dict[Hashable, float] = {}  # what each job last gave to `job.tell`
        cores = usable_cores()
        self._executor, self._shared, self._pool = executor, shared, shared_pool()
        self._most_threads = min(threads, cores)
        self._most_workers = min(processes, cores, MOST_PROCESSES) - 1 if executor is None else 0
        self._threads = ThreadPoolExecutor(self._most_threads, "mixexp-thread")
        self._waiting: list[_Job] = []
        self._started: dict[Future[Any], tuple[Hashable, Process | None]] = {}
        self._left, self._exits, self._began = threading.Event(), ExitStack(), time.monotonic()

    def __enter__(self) -> Workers:
        self._exits.enter_context(using_workers())
        return self

    def __exit__(self, *failure: Any) -> None:
        self._left.set()
        for future, (_, process) in self._started.items():
            if process is None:
                future.cancel()
            elif not future.done():
                process.stop()
        self._threads.shutdown()
        self._exits.__exit__(*failure)

    @property
    def running(self) -> list[Any]:
        """The keys of the jobs that were submitted and have not been collected."""
        return [each.key for each in self._waiting] + [key for key, _ in self._started.values()]

    def submit(
        self, key: Hashable, function: Callable[..., Any], *arguments: Any, urgency: float = 0
    ) -> None:
        """The most urgent job that is waiting starts first, and of equals the earliest."""
        self._waiting.append(_Job(key, function, arguments, urgency))

    def finished(self) -> Iterator[tuple[Any, Any]]:
        """The keys and results of the jobs that end within a moment. A job's failure is raised."""
        self._hand_out()
        starting = self._most_workers and self._pool.starting
        pause = STARTING_POLL_SECONDS if starting else POLL_SECONDS
        for future in wait(self._started, pause, FIRST_COMPLETED).done:
            key, process = self._started.pop(future)
            yield key, future.result() if process is None else outcome(future.result())

    def results(self, watch: Callable[[], None]) -> list[Any]:
        """Of all the jobs, in the order of their keys. `watch` is called often, and may raise."""
        done: dict[Any, Any] = {}
        while self.running:
            done.update(self.finished())
            watch()
        return [done[key] for key in sorted(done)]

    def _hand_out(self) -> None:
        self._waiting.sort(key=lambda each: -each.urgency)
        while self._waiting and self._start(self._waiting[0]):
            del self._waiting[0]
        tiny = time.monotonic() - self._began < TINY_SECONDS
        if self._waiting and self._most_workers and not tiny:
            module = self._waiting[0].function.__module__
            self._pool.grow(self._most_workers, module)

    def _start(self, next_job: _Job) -> bool:
        key, function, arguments = next_job.key, next_job.function, next_job.arguments
        whole = arguments if self._shared is None else (self._shared, *arguments)
        if self._executor is not None:
            self._started[self._executor.submit(job.run, function, whole)] = key, None
            return True
        tell = partial(self.fractions.__setitem__, key)
        in_threads = sum(process is None for _, process in self._started.values())
        if not self._pool.possible:
            self._most_workers = 0
        if len(self._started) - in_threads < self._most_workers:
            try:
                if self._start_in_process(key, next_job.call, tell):
                    return True
            except Unsendable:
                self._most_workers = 0
        if in_threads >= (1 if self._most_workers else self._most_threads):
            return False
        future = self._threads.submit(job.run, function, whole, self._left.is_set, tell)
        self._started[future] = key, None
        return True

    def _start_in_process(self, key: Hashable, call: bytes, tell: Callable[[float], None]) -> bool:
        claimed = self._pool.claim()
        if claimed is None:
            return False
        process, answer = claimed
        try:
            process.send(call, self._shared, tell)
        except BaseException:
            process.release()
            raise
        self._started[answer] = key, process
        return True


def carry_on() -> None:
    """A check that never stops the work."""
