"""One sweep: every move, in an order that keeps the posterior."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from .evidence import Evidence
from .metropolis import Referee, StructureWalk
from .moves.birth_death import birth_or_death
from .moves.coefficients import redraw_coefficients, redraw_one_expert
from .moves.gate import move_centre, move_width, sharpen
from .moves.hamiltonian import Trajectory, hamiltonian_step
from .moves.level import move_level
from .moves.noise import update_noise
from .moves.split_merge import split_or_merge
from .problem import Problem
from .state import State
from .tuning import Tuning

STRUCTURE_MOVES = (
    *4 * [birth_or_death],
    split_or_merge,
    move_centre,
    move_width,
    move_level,
    sharpen,
)


def sweep(
    problem: Problem, state: State, tuning: Tuning, referee: Referee, check: Callable[[], None]
) -> tuple[State, Trajectory]:
    evidence = Evidence(problem, state)
    trajectory = hamiltonian_step(evidence, state.structure, tuning, referee, check)
    walk = StructureWalk(evidence, trajectory.structure, referee)
    for propose in STRUCTURE_MOVES:
        check()
        walk.consider(propose(problem, walk.structure, referee.rng))
    # The moves above integrate the coefficients out, so redraw those before anything uses them.
    state = redraw_coefficients(problem, replace(state, structure=walk.structure), referee)
    state = redraw_one_expert(problem, state, referee)
    return update_noise(problem, state, referee), trajectory
