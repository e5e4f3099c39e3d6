"""Runs the chains side by side, in threads or on the caller's executor."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial

from ..errors import Cancelled
from .chain import Chain, Record, Stretch, advance
from .problem import Problem

POLL_SECONDS = 0.1
# Work on another's executor cannot be interrupted, so it goes out in pieces of this many sweeps.
PIECE = 50

Outcome = tuple[Chain, list[Record]]
Watcher = Callable[[float], None]  # is told the sweeps done per chain, and may raise to stop


def advance_all(
    problem: Problem,
    chains: Sequence[Chain],
    stretch: Stretch,
    watch: Watcher,
    executor: Executor | None,
) -> list[Outcome]:
    if executor is None:
        return _in_threads(problem, chains, stretch, watch)
    outcomes: list[Outcome] = [(chain, []) for chain in chains]
    for done in range(0, len(stretch.sweeps), PIECE):
        piece = replace(stretch, sweeps=stretch.sweeps[done : done + PIECE])
        futures = [
            executor.submit(advance, problem, chain, number, piece)
            for number, (chain, _) in enumerate(outcomes)
        ]
        latest = _gather(futures, partial(watch, done))
        outcomes = [(chain, old + new) for (_, old), (chain, new) in zip(outcomes, latest)]
    return outcomes


def _in_threads(
    problem: Problem, chains: Sequence[Chain], stretch: Stretch, watch: Watcher
) -> list[Outcome]:
    stop, ticks = threading.Event(), list[None]()

    def check() -> None:
        if stop.is_set():
            raise Cancelled

    with ThreadPoolExecutor(_threads(problem, len(chains)), "mixexp") as pool:
        futures = [
            pool.submit(advance, problem, chain, number, stretch, check, lambda: ticks.append(None))
            for number, chain in enumerate(chains)
        ]
        try:
            return _gather(futures, lambda: watch(len(ticks) / len(chains)))
        finally:
            stop.set()


def _threads(problem: Problem, chains: int) -> int:
    """On small arrays, threads spend longer passing the interpreter's lock than they save."""
    return 1 if problem.double.term_products.size < 200_000 else min(chains, os.cpu_count() or 1)


def _gather(futures: list[Future[Outcome]], poll: Callable[[], None]) -> list[Outcome]:
    try:
        while wait(futures, POLL_SECONDS).not_done:
            poll()
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()
