"""One chain, advanced a stretch at a time. A stretch is a pure function, so it can run anywhere."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ..blas import single_threaded_blas
from ..protocol import Array
from .metropolis import Referee
from .problem import Problem
from .state import State, log_likelihood, starting_state, with_spare_experts
from .sweep import sweep
from .tuning import Tuning

Record = dict[str, Array]


@dataclass(frozen=True)
class Chain:
    state: State
    tuning: Tuning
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
    tuning = replace(Tuning.guess(problem), leaps=8)
    return Chain(starting_state(problem, generator(seed, number, 0)), tuning)


def carried_over(chain: Chain, problem: Problem, seed: int, number: int) -> Chain:
    """A chain that started on some of the rows, ready for all of them."""
    state = chain.state
    if len(state.tail_weights) < len(problem):
        state = with_spare_experts(problem, state, np.random.default_rng([seed, number]))
    return Chain(replace(state, tail_weights=np.ones(len(problem))), Tuning.guess(problem))


def reviewed(chain: Chain, earlier: Chain) -> Chain:
    """The chain, with its step suited to how many trajectories it has kept since `earlier`."""
    proposed = chain.proposed["hamiltonian"] - earlier.proposed["hamiltonian"]
    accepted = chain.accepted["hamiltonian"] - earlier.accepted["hamiltonian"]
    if proposed < 20:
        return chain
    return replace(chain, tuning=chain.tuning.corrected(accepted / proposed))


def advance(
    problem: Problem,
    chain: Chain,
    number: int,
    stretch: Stretch,
    check: Callable[[], None] = lambda: None,
) -> tuple[Chain, list[Record]]:
    state, tuning, records = chain.state, chain.tuning, []
    proposed, accepted = chain.proposed.copy(), chain.accepted.copy()
    with single_threaded_blas():
        for step in stretch.sweeps:
            referee = Referee(generator(stretch.seed, number, step + 1), proposed, accepted)
            state, trajectory = sweep(problem, state, tuning, referee, check)
            if stretch.adapt_from is not None:
                tuning = tuning.adapted(
                    step - stretch.adapt_from,
                    trajectory.acceptance,
                    trajectory.kinds,
                    trajectory.force,
                )
            if step in stretch.recorded:
                records.append(_record(problem, state))
    return replace(chain, state=state, tuning=tuning, proposed=proposed, accepted=accepted), records


def _record(problem: Problem, state: State) -> Record:
    values = {**vars(state.structure), **vars(state)}
    del values["structure"], values["tail_weights"]
    values["log_likelihood"] = log_likelihood(problem, state)
    # Single precision halves the model file, and errs far less than Monte Carlo does.
    return {name: np.asarray(value, dtype=np.float32) for name, value in values.items()}
