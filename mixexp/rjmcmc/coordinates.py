"""A structure as one vector, in coordinates where the posterior is roughly round.

- Sharpness and spreads are linear near zero and logarithmic far from it (asinh).
- The data pin down the typical noise level, not its division between log_variance and levels.
"""

from __future__ import annotations

import numpy as np

from ..model.parameters import Structure
from ..protocol import Array
from .problem import Problem

SHARPNESS_KNEE = 0.3
SPREAD_KNEE = 0.05


class Coordinates:
    def __init__(self, problem: Problem, experts: int) -> None:
        self._experts = experts
        variables = len(problem.gate_variables)
        sizes = [experts * variables, experts, problem.widths, len(problem.terms), variables]
        edges = np.cumsum([0, *sizes])
        self._blocks = [slice(a, b) for a, b in zip(edges, edges[1:])]
        # Coordinates of one kind share a mass, which so outlives any birth or death.
        self.kinds = np.concatenate(
            [
                np.tile(np.arange(variables), experts),
                np.full(experts, variables),
                variables + 1 + np.arange(sum(sizes[2:]) + 1),
            ]
        )

    def position(self, structure: Structure) -> Array:
        return np.concatenate(
            [
                structure.centres.ravel(),
                structure.levels,
                np.arcsinh(structure.sharpness / SHARPNESS_KNEE),
                np.arcsinh(structure.spreads / SPREAD_KNEE),
                structure.noise_trend,
                [structure.log_variance + structure.levels.mean()],
            ]
        )

    def structure(self, position: Array) -> Structure:
        centres, levels, widths, spreads, trend = (position[block] for block in self._blocks)
        return Structure(
            centres=centres.reshape(self._experts, -1),
            levels=levels,
            sharpness=SHARPNESS_KNEE * np.sinh(widths),
            spreads=SPREAD_KNEE * np.sinh(spreads),
            noise_trend=trend,
            log_variance=float(position[-1] - levels.sum() / self._experts),
        )

    def log_jacobian(self, structure: Structure) -> float:
        """Of `structure` as a function of the position."""
        return float(
            np.log(np.hypot(SHARPNESS_KNEE, structure.sharpness)).sum()
            + np.log(np.hypot(SPREAD_KNEE, structure.spreads)).sum()
        )

    def force(self, structure: Structure, gradient: Structure) -> Array:
        """The gradient in the position of a log density plus `log_jacobian`."""
        sharpness, spreads = structure.sharpness, structure.spreads
        width_slopes = np.hypot(SHARPNESS_KNEE, sharpness)
        spread_slopes = np.hypot(SPREAD_KNEE, spreads)
        return np.concatenate(
            [
                gradient.centres.ravel(),
                gradient.levels - gradient.log_variance / self._experts,
                gradient.sharpness * width_slopes + sharpness / width_slopes,
                gradient.spreads * spread_slopes + spreads / spread_slopes,
                gradient.noise_trend,
                [gradient.log_variance],
            ]
        )
