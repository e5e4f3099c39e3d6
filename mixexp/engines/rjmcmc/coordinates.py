"""The structure as one unconstrained vector, and how fast each coordinate may move.

The posterior's curvature changes a thousandfold with the gates' sharpness, so no fixed step suits
it. These coordinates and paces even that out.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...model.parameters import Structure
from ...protocol import Array
from .problem import Problem

SPREAD_KNEE = 0.05
STIFFNESS = 35.0  # on every layer tried, a centre's curvature is about 1 + this × sharpness³


class Coordinates:
    def __init__(self, like: Structure, problem: Problem) -> None:
        """For structures of the same shape as `like`."""
        self._experts, self._noisy, self._prior = like.experts, len(like.levels) > 0, problem.prior
        sizes = [np.size(values) for values in vars(like).values()]
        edges = np.cumsum([0, *sizes[:-1]]).tolist()
        self._blocks = [slice(a, b) for a, b in zip(edges, edges[1:])]
        self.widths, self._spreads = self._blocks[3:5]
        self._cores, self._tails = map(self._flat, problem.prior.student_forms(like))
        self._owners = np.tile(problem.width_owners, like.experts)
        # Coordinates of one kind share a mass, which so outlives any birth or death.
        own = np.split(np.arange(sum(like.unit_sizes)), np.cumsum(like.unit_sizes[:2]))
        shared = sum(like.unit_sizes) + np.arange(sum(sizes[3:-1]) + self._noisy)
        self.kinds = np.concatenate([*(np.tile(kinds, like.experts) for kinds in own), shared])

    def position(self, structure: Structure) -> Array:
        position = self._flat(structure)
        position[self._spreads] = np.arcsinh(structure.spreads / SPREAD_KNEE)
        if self._noisy:
            position[-1] += structure.levels.mean()
        return position

    def structure(self, position: Array) -> Structure:
        return self._split(self._values(position))

    def log_jacobian(self, position: Array) -> float:
        """Of the structure as a function of the position."""
        return float(np.log(SPREAD_KNEE * np.cosh(position[self._spreads])).sum())

    def gradient(self, position: Array, of_likelihood: Callable[[Structure], Structure]) -> Array:
        """Of the log posterior density of the position."""
        values, spreads = self._values(position), self._spreads
        total = self._flat(of_likelihood(self._split(values)))
        total -= values / (self._cores + self._tails * values * values)
        bent = position[spreads]
        total[spreads] = total[spreads] * SPREAD_KNEE * np.cosh(bent) + np.tanh(bent)
        if self._noisy:
            total[-1] += self._prior.noise_gradient(values[-1])
            total[self._blocks[1]] -= total[-1] / self._experts
        return total

    def paced(self, vector: Array, position: Array) -> Array:
        """Slows the centres' part of a vector, in place, by as much as their gates are sharp."""
        paces = (1 + STIFFNESS * np.abs(position[self.widths]) ** 3) ** -0.5
        vector[self._blocks[0]] *= paces.take(self._owners)
        return vector

    def _values(self, position: Array) -> Array:
        values = position.copy()
        values[self._spreads] = SPREAD_KNEE * np.sinh(position[self._spreads])
        if self._noisy:
            values[-1] -= np.add.reduce(position[self._blocks[1]]) / self._experts
        return values

    def _split(self, values: Array) -> Structure:
        centres, levels, departures, sharpness, spreads, trend = (values[b] for b in self._blocks)
        return Structure(
            centres.reshape(self._experts, -1),
            levels,
            departures.reshape(self._experts, -1),
            sharpness,
            spreads,
            trend,
            float(values[-1]) if self._noisy else 0.0,
        )

    def _flat(self, structure: Structure) -> Array:
        centres, levels, departures, *shared, log_variance = vars(structure).values()
        last = [log_variance] if self._noisy else []
        return np.concatenate([centres.ravel(), levels, departures.ravel(), *shared, last])
