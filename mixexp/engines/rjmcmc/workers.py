"""Runs the chains side by side. They take turns, so that no core idles while a slow one ends."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace

from ...runtime import job
from ...runtime.workers import Workers
from .chain import Chain, Segment, advance
from .problem import Problem
from .records import Record

FIRST_TURN = 2  # sweeps, which show what the chain costs
SHORTEST_TURN, LONGEST_TURN = 0.03, 0.2  # seconds. Changing turns takes a millisecond or two
EXECUTOR_TURN = 50  # sweeps: more, since each turn sends the data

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
    costs: list[float | None] = [None] * len(chains)  # seconds for a sweep
    threads = _threads(problem, len(chains))
    with Workers(threads, executor, processes=len(chains), shared=problem) as workers:
        while any(left):
            for number, (chain, _) in enumerate(outcomes):
                if left[number] and number not in workers.running:
                    turn, seconds = _next_turn(len(left[number]), costs[number])
                    sweeps = left[number][: turn if executor is None else EXECUTOR_TURN]
                    piece = replace(segment, sweeps=sweeps)
                    workers.submit(number, _take_turn, chain, number, piece, urgency=seconds)
            for number, ((chain, records), turn, cost) in workers.finished():
                outcomes[number] = chain, outcomes[number][1] + records
                left[number], costs[number] = left[number][turn:], cost
            watch(len(segment.sweeps) - sum(map(len, left)) / len(chains), outcomes)
    return outcomes


def _next_turn(sweeps: int, cost: float | None) -> tuple[int, float]:
    """Its sweeps, and the seconds that the chain still needs. The neediest chain goes first."""
    if cost is None:
        return FIRST_TURN, float("inf")
    # Turns shorten towards the end, so that the cores finish together.
    seconds = min(LONGEST_TURN, max(SHORTEST_TURN, sweeps * cost / 2))
    return max(1, round(seconds / cost)), sweeps * cost


def _take_turn(
    problem: Problem, chain: Chain, number: int, segment: Segment
) -> tuple[Outcome, int, float]:
    began, sweeps = time.perf_counter(), len(segment.sweeps)
    outcome = advance(problem, chain, number, segment, job.check)
    return outcome, sweeps, max(1e-6, (time.perf_counter() - began) / sweeps)


def _threads(problem: Problem, chains: int) -> int:
    """On small arrays, threads spend longer passing the interpreter's lock than they save."""
    return 1 if problem.double.regressor_products.size < 200_000 else chains
