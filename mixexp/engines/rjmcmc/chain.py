"""One chain, advanced a segment at a time. A segment is a pure function, so it can run anywhere."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ...model.metropolis import Metropolis
from ...model.parameters import State
from ...runtime.blas import single_threaded_blas
from .problem import Problem
from .records import Record, record
from .start import starting_state, with_spare_experts
from .sweeps import log_likelihood, sweep
from .sweeps.base import Context
from .tuning import Tuning


@dataclass(frozen=True)
class Chain:
    states: tuple[State, ...]  # one for each predictor
    tunings: tuple[Tuning, ...]
    proposed: Counter[str] = field(default_factory=Counter)
    accepted: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Segment:
    seed: int
    sweeps: range  # counted from the start of warm-up
    adapt_from: int | None  # the sweep at which tuning began afresh; None once it is fixed
    recorded: range  # the sweeps to keep


def generator(seed: int, number: int, step: int) -> np.random.Generator:
    """Each sweep has its own stream, so draws do not depend on how a run is cut into segments."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(number, step)))


def start_chain(problem: Problem, seed: int, number: int) -> Chain:
    """Short trajectories serve while a chain is only finding the posterior."""
    rng = generator(seed, number, 0)
    states = tuple(starting_state(problem, rng) for _ in range(problem.likelihood.predictors))
    return Chain(states, (replace(Tuning.guess(problem), leapfrog_steps=8),) * len(states))


def carried_over(chain: Chain, problem: Problem, seed: int, number: int, grown: bool) -> Chain:
    """A chain ready for all the rows, which have `grown` beyond those that it started on."""
    rng = np.random.default_rng([seed, number])
    states = [s.updated(problem.likelihood.carried_over(problem.fit(s))) for s in chain.states]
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
    segment: Segment,
    check: Callable[[], None] = lambda: None,
) -> tuple[Chain, list[Record]]:
    states, tunings, records = list(chain.states), list(chain.tunings), []
    proposed, accepted = chain.proposed.copy(), chain.accepted.copy()
    with single_threaded_blas():
        for step in segment.sweeps:
            metropolis = Metropolis(generator(segment.seed, number, step + 1), proposed, accepted)
            age = None if segment.adapt_from is None else step - segment.adapt_from
            for n, tuning in enumerate(tunings):
                states[n], path = sweep(problem, states, n, Context(tuning, metropolis, check, age))
                if age is not None:
                    tunings[n] = tuning.adapted(age, path.acceptance, path.kinds, path.gradient)
            if step in segment.recorded:
                records.append(record(problem, states, log_likelihood(problem, states)))
    return Chain(tuple(states), tuple(tunings), proposed, accepted), records
