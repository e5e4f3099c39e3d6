"""The order of the moves on a predictor."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from ....model.likelihoods.base import Fit
from ....model.metropolis import Metropolis
from ....model.parameters import State, Structure, Working
from ..evidence import Evidence
from ..moves.birth_death import birth_or_death
from ..moves.coefficients import redraw_coefficients, redraw_one_expert, update_gibbs_term
from ..moves.hamiltonian import Trajectory, hamiltonian_step
from ..moves.random_walks import any_random_walk
from ..moves.split_merge import split_or_merge
from ..problem import Problem
from ..tuning import Tuning
from ..walk import StructureLikelihood, StructureWalk

STRUCTURE_MOVES = (*3 * [birth_or_death], split_or_merge, any_random_walk)


@dataclass(frozen=True)
class Context:
    tuning: Tuning
    metropolis: Metropolis
    check: Callable[[], None]  # raises to stop
    age: int | None = None  # sweeps since tuning began afresh; None once it is fixed


def move_structure(
    likelihood: StructureLikelihood, structure: Structure, context: Context, backwards: bool = False
) -> Trajectory:
    """The Hamiltonian step and then the other moves, or all in the opposite order."""

    def walked(start: Structure) -> Structure:
        walk = StructureWalk(likelihood, start, context.metropolis)
        for propose in STRUCTURE_MOVES[:: -1 if backwards else 1]:
            context.check()
            walk.consider(propose(likelihood.problem, walk.structure, context.metropolis.rng))
        return walk.structure

    start = walked(structure) if backwards else structure
    trajectory = hamiltonian_step(
        likelihood, start, context.tuning, context.metropolis, context.check
    )
    return trajectory if backwards else trajectory._replace(structure=walked(trajectory.structure))


def update_terms(problem: Problem, state: State, working: Working, metropolis: Metropolis) -> State:
    state = redraw_coefficients(problem, state, working, metropolis)
    for number in range(len(problem.gibbs_terms)):
        state = update_gibbs_term(number, problem, state, working, metropolis)
    return redraw_one_expert(problem, state, working, metropolis)


def update_exactly(
    problem: Problem, fit: Fit, working: Working, context: Context
) -> tuple[State, Trajectory]:
    """Where the working response is exactly normal about the predictor."""
    trajectory = move_structure(Evidence(problem, fit.state, working), fit.state.structure, context)
    # Those moves integrate the coefficients out, so they are redrawn before anything uses them.
    state = replace(fit.state, structure=trajectory.structure)
    return update_terms(problem, state, working, context.metropolis), trajectory
