"""Runs the chains side by side, in threads or on the caller's executor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace

from ...runtime.workers import Workers
from .chain import Chain, Segment, advance
from .problem import Problem
from .records import Record

# Chains take turns of this many sweeps, so that no core idles while one with more experts ends.
THREAD_TURN = 4
EXECUTOR_TURN = 50  # longer, since each turn sends the data

Outcome = tuple[Chain, list[Record]]
# Is told the sweeps done per chain and the outcomes so far, and may raise to stop.
Watcher = Callable[[float, Sequence[Outcome]], None]


def advance_all(
    problem: Problem,
    chains: Sequence[Chain],
    segment: Segment,
    watch: Watcher,
    executor: Executor | None,
) -> list[Outcome]:
    outcomes: list[Outcome] = [(chain, []) for chain in chains]
    left = [segment.sweeps] * len(chains)
    with Workers(_threads(problem, len(chains)), executor) as workers:
        turn = THREAD_TURN if workers.local else EXECUTOR_TURN
        while any(left):
            for number, (chain, _) in enumerate(outcomes):
                if left[number] and number not in workers.running:
                    piece = replace(segment, sweeps=left[number][:turn])
                    workers.submit(number, advance, problem, chain, number, piece, workers.check)
            for number, (chain, records) in workers.finished():
                outcomes[number] = chain, outcomes[number][1] + records
                left[number] = left[number][turn:]
            watch(len(segment.sweeps) - sum(map(len, left)) / len(chains), outcomes)
    return outcomes


def _threads(problem: Problem, chains: int) -> int:
    """On small arrays, threads spend longer passing the interpreter's lock than they save."""
    return 1 if problem.double.regressor_products.size < 200_000 else chains
