"""A continuous target that one expert alone makes in each row.

The structure moves with the allocations summed out, and with each expert's coefficients as part of
it. The linear model then returns, given allocations drawn afresh.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....model.parameters import Parameters, Structure
from ....protocol import Array
from ..mixture import Mixture
from ..moves.coefficients import redraw_coefficients, redraw_one_expert
from ..moves.hamiltonian import Trajectory
from ..moves.noise import update_noise
from ..state import NoisyState
from .base import Turn, move_structure
from .continuous import BlendSweep


class SwitchSweep(BlendSweep):
    def started(self, blend: Parameters, rng: np.random.Generator) -> NoisyState:
        """Experts that begin alike are slow to part."""
        terms = blend.coefficients.shape[1]
        coefficients = rng.normal(0, terms**-0.5, blend.coefficients.shape)
        return super().started(replace(blend, coefficients=coefficients), rng)

    def update(self, states: Sequence[NoisyState], turn: Turn) -> tuple[NoisyState, Trajectory]:
        problem, state, referee = self.problem, states[0], turn.referee
        common, spreads = self._redraw_hierarchy(state, referee.rng)
        mixture = Mixture(problem, state, common)
        trajectory = move_structure(mixture, _with_departures(state, common, spreads), turn)
        moved = trajectory.structure

        passed = mixture.responsibilities(moved)[:-1].cumsum(axis=0)
        owners = (passed < referee.rng.random(len(problem))).sum(axis=0)
        allocations = (owners == np.arange(moved.experts)[:, None]).astype(float)
        structure = replace(moved, departures=moved.departures[:, :0])
        state = replace(state, structure=structure, coefficients=mixture.coefficients(moved))
        state = update_noise(problem, state, allocations, referee)
        working = self.working(state)._replace(shares=allocations)
        state = redraw_coefficients(problem, state, working, referee)
        return redraw_one_expert(problem, state, working, referee), trajectory

    def log_likelihood(self, states: Sequence[NoisyState]) -> float:
        zeros = np.zeros(len(self.problem.terms))
        structure = _with_departures(states[0], zeros, zeros + 1)
        return Mixture(self.problem, states[0], zeros).log_value(structure)

    def _redraw_hierarchy(self, state: NoisyState, rng: np.random.Generator) -> tuple[Array, Array]:
        """Gibbs steps for the common coefficients, and for the spreads about them."""
        priors, variances = self.problem.priors, state.structure.spreads**2
        experts = state.structure.experts
        support = experts + variances / priors.coefficient**2
        common = rng.normal(state.coefficients.sum(axis=0) / support, np.sqrt(variances / support))
        # A half-Cauchy's square is inverse gamma, with a rate that is itself gamma.
        rates = rng.exponential(1 / (1 / priors.spread**2 + 1 / variances))
        rates += 0.5 * ((state.coefficients - common) ** 2).sum(axis=0)
        return common, np.sqrt(rates / rng.standard_gamma((experts + 1) / 2, len(rates)))


def _with_departures(state: NoisyState, common: Array, spreads: Array) -> Structure:
    departures = (state.coefficients - common) / spreads
    return replace(state.structure, spreads=spreads, departures=departures)
