"""Runs the chains side by side, in threads or on the caller's executor."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial

from ...errors import Cancelled
from .chain import Chain, Segment, advance
from .problem import Problem
from .records import Record

POLL_SECONDS = 0.1
# Chains take turns of this many sweeps, so that no core idles while one with more experts ends.
THREAD_TURN = 4
EXECUTOR_TURN = 50  # longer, since each turn sends the data

Outcome = tuple[Chain, list[Record]]
Watcher = Callable[[float], None]  # is told the sweeps done per chain, and may raise to stop


def advance_all(
    problem: Problem,
    chains: Sequence[Chain],
    segment: Segment,
    watch: Watcher,
    executor: Executor | None,
) -> list[Outcome]:
    if executor is not None:
        return _in_turns(executor, partial(advance, problem), EXECUTOR_TURN, chains, segment, watch)
    stop = threading.Event()

    def check() -> None:
        if stop.is_set():
            raise Cancelled

    with ThreadPoolExecutor(_threads(problem, len(chains)), "mixexp") as pool:
        try:
            work = partial(advance, problem, check=check)
            return _in_turns(pool, work, THREAD_TURN, chains, segment, watch)
        finally:
            stop.set()


def _threads(problem: Problem, chains: int) -> int:
    """On small arrays, threads spend longer passing the interpreter's lock than they save."""
    return (
        1 if problem.double.regressor_products.size < 200_000 else min(chains, os.cpu_count() or 1)
    )


def _in_turns(
    executor: Executor,
    work: Callable[[Chain, int, Segment], Outcome],
    turn: int,
    chains: Sequence[Chain],
    segment: Segment,
    watch: Watcher,
) -> list[Outcome]:
    outcomes: list[Outcome] = [(chain, []) for chain in chains]
    left = [segment.sweeps] * len(chains)
    running: dict[Future[Outcome], int] = {}
    try:
        while any(left):
            for number, (chain, _) in enumerate(outcomes):
                if left[number] and number not in running.values():
                    piece = replace(segment, sweeps=left[number][:turn])
                    running[executor.submit(work, chain, number, piece)] = number
            for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                number = running.pop(future)
                chain, records = future.result()
                outcomes[number] = chain, outcomes[number][1] + records
                left[number] = left[number][turn:]
            watch(len(segment.sweeps) - sum(map(len, left)) / len(chains))
    finally:
        for future in running:
            future.cancel()
    return outcomes
