"""One chain, advanced a stretch at a time. A stretch is a pure function, so it can run anywhere."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ...model.parameters import Parameters
from ...runtime.blas import single_threaded_blas
from .metropolis import Referee
from .problem import Problem
from .records import Record, record
from .state import starting_blend, with_spare_experts
from .sweeps import sweep_for
from .sweeps.base import Turn
from .tuning import Tuning


@dataclass(frozen=True)
class Chain:
    states: tuple[Parameters, ...]  # one for each blend
    tunings: tuple[Tuning, ...]
    proposed: Counter[str] = field(default_factory=Counter)
    accepted: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Stretch:
    seed: int
    sweeps: range  # counted from the start of warm-up
    adapt_from: int | None  # the sweep at which tuning began afresh; None once it is fixed
    recorded: range  # the sweeps to keep


def generator(seed: int, number: int, step: int) -> np.random.Generator:
    """Each sweep has its own stream, so draws do not depend on how a run is cut into stretches."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(number, step)))


def start_chain(problem: Problem, seed: int, number: int) -> Chain:
    """Short trajectories serve while a chain is only finding the posterior."""
    sweep, rng = sweep_for(problem.link, problem.switching)(problem), generator(seed, number, 0)
    blends = 1 if problem.link is None else len(problem.link.centres)
    states = tuple(sweep.started(starting_blend(problem, rng), rng) for _ in range(blends))
    return Chain(states, (replace(Tuning.guess(problem), leaps=8),) * blends)


def carried_over(chain: Chain, problem: Problem, seed: int, number: int, grown: bool) -> Chain:
    """A chain ready for all the rows, which have `grown` beyond those that it started on."""
    sweep = sweep_for(problem.link, problem.switching)(problem)
    rng = np.random.default_rng([seed, number])
    states = [sweep.carried_over(state) for state in chain.states]
    if grown:
        states = [with_spare_experts(problem, state, rng) for state in states]
    return Chain(tuple(states), (Tuning.guess(problem),) * len(states))


def reviewed(chain: Chain, earlier: Chain) -> Chain:
    """The chain, with its step suited to how many trajectories it has kept since `earlier`."""
    proposed = chain.proposed["hamiltonian"] - earlier.proposed["hamiltonian"]
    accepted = chain.accepted["hamiltonian"] - earlier.accepted["hamiltonian"]
    if proposed < 20:
        return chain
    return replace(chain, tunings=tuple(t.corrected(accepted / proposed) for t in chain.tunings))


def advance(
    problem: Problem,
    chain: Chain,
    number: int,
    stretch: Stretch,
    check: Callable[[], None] = lambda: None,
) -> tuple[Chain, list[Record]]:
    sweep = sweep_for(problem.link, problem.switching)(problem)
    states, tunings, records = list(chain.states), list(chain.tunings), []
    proposed, accepted = chain.proposed.copy(), chain.accepted.copy()
    with single_threaded_blas():
        for step in stretch.sweeps:
            referee = Referee(generator(stretch.seed, number, step + 1), proposed, accepted)
            age = None if stretch.adapt_from is None else step - stretch.adapt_from
            for blend, tuning in enumerate(tunings):
                states[blend], path = sweep.update(states, Turn(tuning, referee, check, blend, age))
                if age is not None:
                    tunings[blend] = tuning.adapted(age, path.acceptance, path.kinds, path.force)
            if step in stretch.recorded:
                records.append(record(states, sweep.log_likelihood(states)))
    return Chain(tuple(states), tuple(tunings), proposed, accepted), records
