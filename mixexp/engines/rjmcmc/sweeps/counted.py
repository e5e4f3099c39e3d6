"""Counts, and cases out of several trials.

Moves run on a normal approximation to the likelihood, and a Metropolis step then corrects for it.
Where the approximation is poor, a noisy copy of the present fit joins the data as a tether, which
shortens the moves. Being drawn from the state, it changes no posterior.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from ....model.families import Link
from ....model.parameters import Parameters
from ....protocol import Array
from ..evidence import Evidence, Working
from ..moves.coefficients import redraw_coefficients
from ..moves.dispersion import update_dispersion
from ..moves.ellipse import slide
from ..moves.hamiltonian import Trajectory
from ..moves.rescale import rescale
from ..problem import Problem
from ..state import CountedState, blend_of
from .base import Sweep, Turn, move_structure

STAGES = ("gates kept", "field kept")
ROUGH_SWEEPS = 12  # at the start of tuning these go uncorrected, as a GLM's iterations do
ROUGH_REACH = 2.0  # meanwhile the anchor stays this near to what each row alone suggests
TARGET_ACCEPTANCE = 0.7
LOOSEST = 0.01
FEW_CASES = 5  # in the median row. With more, steps taken from the prior are all too long


class CountedSweep(Sweep[CountedState]):
    state_type = CountedState

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._link = cast(Link, problem.link)
        self._scatter = self._link.scatter
        self._rough = self._scatter.rough_linear(problem.target, problem.sizes)
        self._sparse = np.median(self._scatter.rarer(problem.target, problem.sizes)) < FEW_CASES

    def started(self, blend: Parameters, rng: np.random.Generator) -> CountedState:
        dispersion = 0.25 * self._link.spread**2 * self._link.overdispersed
        tethers = np.full(len(STAGES), 0.1)
        return CountedState(
            **vars(blend), dispersion=dispersion, anchor=self._rough, tethers=tethers
        )

    def carried_over(self, state: CountedState) -> CountedState:
        return replace(state, anchor=self._near_rough(self._linear(state)))

    def update(self, states: Sequence[CountedState], turn: Turn) -> tuple[CountedState, Trajectory]:
        problem, state, rng = self.problem, states[0], turn.referee.rng
        normal = self._expansion(state)

        evidence = Evidence(problem, state, self._tethered(normal, state, 0, rng))
        # The correction needs a reversible proposal, so the order of its moves is tossed for.
        trajectory = move_structure(evidence, state.structure, turn, backwards=rng.random() < 0.5)
        moved = evidence.completed(state, trajectory.structure, rng)
        state = self._corrected(normal, state, moved, 0, turn)

        working = self._tethered(normal, state, 1, rng)
        moved = redraw_coefficients(problem, state, working, turn.referee)
        state = self._corrected(normal, state, moved, 1, turn)

        def log_likelihood(blend: Array) -> float:
            return float(self._log_mass(self._link.linear(blend), state.dispersion).sum())

        if self._sparse:
            state = slide(problem, state, log_likelihood, turn.referee)
        state = rescale(problem, state, log_likelihood, turn.referee)

        linear = self._linear(state)
        if self._link.overdispersed:
            dispersion = update_dispersion(
                problem, state.dispersion, lambda d: self._log_mass(linear, d).sum(), turn.referee
            )
            state = replace(state, dispersion=dispersion)
        if turn.age is not None:
            settled = turn.age - ROUGH_SWEEPS
            aim = linear if settled >= 0 else self._near_rough(linear)
            state = replace(state, anchor=state.anchor + (aim - state.anchor) * 2 / max(4, settled))
        return state, trajectory

    def log_likelihood(self, states: Sequence[CountedState]) -> float:
        return float(self._log_mass(self._linear(states[0]), states[0].dispersion).sum())

    def _expansion(self, state: CountedState) -> Working:
        """The parabola through each row's log mass about the anchor, in the blend's units."""
        anchor, dispersion, link = state.anchor, state.dispersion, self._link
        expected = self.problem.sizes * self._scatter.slope(anchor) + 1e-9
        information = expected / (1 + dispersion * expected)
        step = np.minimum(0.3, information**-0.5)
        below, at, above = (self._log_mass(anchor + k * step, dispersion) for k in (-1, 0, 1))
        # A beta-binomial's log mass can be flat, or even convex.
        curvature = np.maximum((2 * at - below - above) / step**2, information / 10)
        peak = anchor + (above - below) / (2 * step * curvature)
        return Working((peak - link.centres[0]) / link.spread, curvature * link.spread**2)

    def _tethered(
        self, normal: Working, state: CountedState, stage: int, rng: np.random.Generator
    ) -> Working:
        # The occasional tight tether frees a chain from where the approximation fails.
        tether = state.tethers[stage] + (rng.random() < 0.05) * math.exp(rng.uniform(0, 5))
        copy = rng.normal(blend_of(self.problem, state), (tether * normal.precisions) ** -0.5)
        response = (normal.response + tether * copy) / (1 + tether)
        return Working(response, (1 + tether) * normal.precisions)

    def _corrected(
        self, normal: Working, state: CountedState, moved: CountedState, stage: int, turn: Turn
    ) -> CountedState:
        if turn.age is not None and turn.age < ROUGH_SWEEPS:
            return moved
        log_ratio = self._shortfall(normal, moved) - self._shortfall(normal, state)
        kept = moved if turn.referee.accepts(STAGES[stage], log_ratio) else state
        if turn.age is None:
            return kept
        tethers, excess = state.tethers.copy(), TARGET_ACCEPTANCE - math.exp(min(0, log_ratio))
        gain = 3 / math.sqrt(turn.age - ROUGH_SWEEPS + 4)
        tethers[stage] = max(LOOSEST, tethers[stage] * math.exp(gain * excess))
        return replace(kept, tethers=tethers)

    def _shortfall(self, normal: Working, state: CountedState) -> float:
        """The true log likelihood less the approximate one."""
        blend = blend_of(self.problem, state)
        true = self._log_mass(self._link.linear(blend), state.dispersion)
        return float((true + 0.5 * normal.precisions * (normal.response - blend) ** 2).sum())

    def _linear(self, state: Parameters) -> Array:
        return self._link.linear(blend_of(self.problem, state))

    def _near_rough(self, linear: Array) -> Array:
        return np.clip(linear, self._rough - ROUGH_REACH, self._rough + ROUGH_REACH)

    def _log_mass(self, linear: Array, dispersion: float) -> Array:
        return self._scatter.log_mass(self.problem.target, self.problem.sizes, linear, dispersion)
