"""A continuous target, with noise about the blend."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....model.noise import student_log_density
from ....model.parameters import Parameters
from ..evidence import Evidence, Working
from ..moves.coefficients import redraw_coefficients, redraw_one_expert
from ..moves.hamiltonian import Trajectory
from ..moves.noise import noise_of, update_noise
from ..problem import Problem
from ..state import NoisyState, State, blend_of, size_log_variances
from .base import Sweep, Turn, move_structure


class BlendSweep(Sweep[NoisyState]):
    state_type = NoisyState

    def started(self, blend: Parameters, rng: np.random.Generator) -> NoisyState:
        weights = np.ones(len(self.problem))
        return NoisyState(**vars(blend), degrees=10.0, size_share=0.5, tail_weights=weights)

    def carried_over(self, state: NoisyState) -> NoisyState:
        return replace(state, tail_weights=np.ones(len(self.problem)))

    def update(self, states: Sequence[NoisyState], turn: Turn) -> tuple[NoisyState, Trajectory]:
        problem = self.problem
        state, trajectory = update_linear(problem, states[0], self.working(states[0]), turn)
        shares = problem.shares(state.structure)
        return update_noise(problem, state, shares, turn.referee), trajectory

    def working(self, state: NoisyState) -> Working:
        precisions = state.tail_weights * np.exp(-size_log_variances(self.problem, state))
        return Working(self.problem.target, precisions)

    def log_likelihood(self, states: Sequence[NoisyState]) -> float:
        problem, state = self.problem, states[0]
        shares = problem.shares(state.structure)
        errors = problem.target - blend_of(problem, state, shares)
        noise = noise_of(problem, state, shares)
        return float(student_log_density(errors**2, noise, state.degrees).sum())


def update_linear(
    problem: Problem, state: State, working: Working, turn: Turn
) -> tuple[State, Trajectory]:
    """Every move on a blend, where the working response is exactly normal about it."""
    trajectory = move_structure(Evidence(problem, state, working), state.structure, turn)
    # The moves above integrate the coefficients out, so redraw those before anything uses them.
    state = replace(state, structure=trajectory.structure)
    state = redraw_coefficients(problem, state, working, turn.referee)
    return redraw_one_expert(problem, state, working, turn.referee), trajectory
