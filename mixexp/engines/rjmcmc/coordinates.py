"""A structure as one vector, in coordinates where the posterior is roughly round.

- Sharpness and spreads are linear near zero and logarithmic far from it (asinh).
- The data pin down the typical noise level, not its division between log_variance and levels.
"""

from __future__ import annotations

import numpy as np

from ...model.parameters import Structure
from ...protocol import Array

SHARPNESS_KNEE = 0.3
SPREAD_KNEE = 0.05


class Coordinates:
    def __init__(self, like: Structure) -> None:
        """For structures of the same shape as `like`."""
        self._experts, self._noisy = like.experts, len(like.levels) > 0
        sizes = [np.size(values) for values in vars(like).values()]
        edges = np.cumsum([0, *sizes[:-1]])
        self._blocks = [slice(a, b) for a, b in zip(edges, edges[1:])]
        # Coordinates of one kind share a mass, which so outlives any birth or death.
        own = np.split(np.arange(sum(like.unit_sizes)), np.cumsum(like.unit_sizes[:2]))
        shared = sum(like.unit_sizes) + np.arange(sum(sizes[3:-1]) + self._noisy)
        self.kinds = np.concatenate([*(np.tile(kinds, like.experts) for kinds in own), shared])

    def position(self, structure: Structure) -> Array:
        return np.concatenate(
            [
                structure.centres.ravel(),
                structure.levels,
                structure.departures.ravel(),
                np.arcsinh(structure.sharpness / SHARPNESS_KNEE),
                np.arcsinh(structure.spreads / SPREAD_KNEE),
                structure.noise_trend,
                [structure.log_variance + structure.levels.mean()] if self._noisy else [],
            ]
        )

    def structure(self, position: Array) -> Structure:
        centres, levels, departures, widths, spreads, trend = (position[b] for b in self._blocks)
        return Structure(
            centres=centres.reshape(self._experts, -1),
            levels=levels,
            departures=departures.reshape(self._experts, -1),
            sharpness=SHARPNESS_KNEE * np.sinh(widths),
            spreads=SPREAD_KNEE * np.sinh(spreads),
            noise_trend=trend,
            log_variance=float(position[-1] - levels.sum() / self._experts) if self._noisy else 0.0,
        )

    def log_jacobian(self, structure: Structure) -> float:
        """Of `structure` as a function of the position."""
        return float(
            np.log(np.hypot(SHARPNESS_KNEE, structure.sharpness)).sum()
            + np.log(np.hypot(SPREAD_KNEE, structure.spreads)).sum()
        )

    def gradient(self, structure: Structure, gradient: Structure) -> Array:
        """The gradient in the position of a log density plus `log_jacobian`."""
        sharpness, spreads = structure.sharpness, structure.spreads
        width_slopes = np.hypot(SHARPNESS_KNEE, sharpness)
        spread_slopes = np.hypot(SPREAD_KNEE, spreads)
        return np.concatenate(
            [
                gradient.centres.ravel(),
                gradient.levels - gradient.log_variance / self._experts,
                gradient.departures.ravel(),
                gradient.sharpness * width_slopes + sharpness / width_slopes,
                gradient.spreads * spread_slopes + spreads / spread_slopes,
                gradient.noise_trend,
                [gradient.log_variance] if self._noisy else [],
            ]
        )
