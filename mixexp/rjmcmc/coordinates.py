"""A structure as one vector, in coordinates where the posterior is roughly round.

- Sharpness and spreads are linear near zero and logarithmic far from it (asinh).
- The data pin down precision × centre, and only the prior holds a centre whose variable is
  switched off. Stretching centres by their precision serves both cases.
- The data pin down the typical noise level, not its division between log_variance and levels.
"""

from __future__ import annotations

import numpy as np

from ..model.parameters import Structure
from ..protocol import Array
from .problem import Problem

SHARPNESS_KNEE = 0.3
SPREAD_KNEE = 0.05
INFORMATION_PER_ROW = 0.004


class Coordinates:
    def __init__(self, problem: Problem, experts: int) -> None:
        self._problem, self._experts = problem, experts
        self._information = INFORMATION_PER_ROW * len(problem)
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
                (structure.centres * self._stretch(structure.sharpness)).ravel(),
                structure.levels,
                np.arcsinh(structure.sharpness / SHARPNESS_KNEE),
                np.arcsinh(structure.spreads / SPREAD_KNEE),
                structure.noise_trend,
                [structure.log_variance + structure.levels.mean()],
            ]
        )

    def structure(self, position: Array) -> Structure:
        centres, levels, widths, spreads, trend = (position[block] for block in self._blocks)
        sharpness = SHARPNESS_KNEE * np.sinh(widths)
        return Structure(
            centres=centres.reshape(self._experts, -1) / self._stretch(sharpness),
            levels=levels,
            sharpness=sharpness,
            spreads=SPREAD_KNEE * np.sinh(spreads),
            noise_trend=trend,
            log_variance=float(position[-1] - levels.sum() / self._experts),
        )

    def log_jacobian(self, structure: Structure) -> float:
        """Of `structure` as a function of the position."""
        return float(
            np.log(np.hypot(SHARPNESS_KNEE, structure.sharpness)).sum()
            + np.log(np.hypot(SPREAD_KNEE, structure.spreads)).sum()
            - self._experts * np.log(self._stretch(structure.sharpness)).sum()
        )

    def force(self, structure: Structure, gradient: Structure) -> Array:
        """The gradient in the position of a log density plus `log_jacobian`."""
        sharpness, spreads = structure.sharpness, structure.spreads
        by_log_stretch = -(gradient.centres * structure.centres).sum(axis=0) - self._experts
        cubes = self._information * sharpness**3
        by_sharpness = gradient.sharpness + (
            self._problem.by_width(by_log_stretch) * 2 * cubes / (1 + cubes * sharpness)
        )
        width_slopes = np.hypot(SHARPNESS_KNEE, sharpness)
        spread_slopes = np.hypot(SPREAD_KNEE, spreads)
        return np.concatenate(
            [
                (gradient.centres / self._stretch(sharpness)).ravel(),
                gradient.levels - gradient.log_variance / self._experts,
                by_sharpness * width_slopes + sharpness / width_slopes,
                gradient.spreads * spread_slopes + spreads / spread_slopes,
                gradient.noise_trend,
                [gradient.log_variance],
            ]
        )

    def _stretch(self, sharpness: Array) -> Array:
        return np.sqrt(1 + self._information * self._problem.precisions(sharpness) ** 2)
