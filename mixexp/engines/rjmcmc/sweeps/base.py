"""What every sweep has in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic

import numpy as np

from ....model.parameters import Parameters, Structure
from ..metropolis import Likelihood, Referee, StructureWalk
from ..moves.birth_death import birth_or_death
from ..moves.gate import move_centre, move_width, sharpen
from ..moves.hamiltonian import Trajectory, hamiltonian_step
from ..moves.level import move_level
from ..moves.split_merge import split_or_merge
from ..problem import Problem
from ..state import State
from ..tuning import Tuning

STRUCTURE_MOVES = (
    *4 * [birth_or_death],
    split_or_merge,
    move_centre,
    move_width,
    move_level,
    sharpen,
)


@dataclass(frozen=True)
class Turn:
    """One blend's part in one sweep."""

    tuning: Tuning
    referee: Referee
    check: Callable[[], None]  # raises to stop
    blend: int = 0
    age: int | None = None  # sweeps since tuning began afresh; None once it is fixed


class Sweep(ABC, Generic[State]):
    """A chain has a state for each blend. Only classes have more than one."""

    state_type: ClassVar[type[Parameters]]

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @abstractmethod
    def started(self, blend: Parameters, rng: np.random.Generator) -> State:
        """With the family's own unknowns added."""

    def carried_over(self, state: State) -> State:
        """A state from some of the rows, ready for all of them."""
        return state

    @abstractmethod
    def update(self, states: Sequence[State], turn: Turn) -> tuple[State, Trajectory]:
        """Every move on one blend, in an order that keeps the posterior."""

    @abstractmethod
    def log_likelihood(self, states: Sequence[State]) -> float: ...


def move_structure(
    likelihood: Likelihood, structure: Structure, turn: Turn, backwards: bool = False
) -> Trajectory:
    """The Hamiltonian step and then the other moves, or all in the opposite order."""

    def walked(start: Structure) -> Structure:
        walk = StructureWalk(likelihood, start, turn.referee)
        for propose in STRUCTURE_MOVES[:: -1 if backwards else 1]:
            turn.check()
            walk.consider(propose(likelihood.problem, walk.structure, turn.referee.rng))
        return walk.structure

    start = walked(structure) if backwards else structure
    trajectory = hamiltonian_step(likelihood, start, turn.tuning, turn.referee, turn.check)
    return trajectory if backwards else trajectory._replace(structure=walked(trajectory.structure))
