"""The log densities of the experts' and gates' priors, and their gradients."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..protocol import Array, Rows
from ..spec.priors import Priors
from .parameters import Structure
from .terms.gates import Gates

SHARPNESS_DEGREES = 3.0  # heavy tails: gates are soft unless the data insist
LOG_TAU = math.log(math.tau)
SWITCH_LEVELS = 3.0  # experts that compete are told apart by their noise too


class PriorDensity:
    def __init__(self, priors: Priors, gates: Gates, switching: bool, rows: Rows) -> None:
        self.priors = priors
        self.level = priors.level * (SWITCH_LEVELS if switching else 1)
        # Experts that compete are already a mixture, and make any skew between them.
        self.skew = 0.0 if switching else priors.skew
        sharers = np.bincount(gates.width_owners(rows))
        self.sharpness_scales = np.full(len(sharers), float(priors.place_sharpness))
        self.sharpness_scales[: gates.columns(rows)] = priors.input_sharpness
        # Only coordinates share a width. Few rows cannot place a border, and chains stick at each.
        softening = math.sqrt(len(rows) / max(len(rows), priors.border_rows))
        self.sharpness_scales[sharers > 1] *= softening
        self._knees = SHARPNESS_DEGREES * self.sharpness_scales**2

    def unit_scales(self, structure: Structure) -> Array:
        """The sd of each column of `structure.units`."""
        return np.repeat([self.priors.centre, self.level, 1.0], structure.unit_sizes)

    def log_structure(self, structure: Structure) -> float:
        """Normalised in each expert's parameters, as comparing numbers of experts requires."""
        priors, trend = self.priors, structure.noise_trend
        if not 1 <= structure.experts <= priors.max_experts:
            return -math.inf
        sharpness = structure.sharpness**2 / self._knees
        return (
            -0.5 * (structure.experts / priors.experts) ** 2
            + normal_log_density(structure.centres, priors.centre)
            + normal_log_density(structure.levels, self.level)
            + normal_log_density(structure.departures, 1.0)
            - 0.5 * (SHARPNESS_DEGREES + 1) * float(np.log1p(sharpness).sum())
            + self.log_spreads(structure.spreads)
            - 0.5 * len(trend) * float(trend @ trend) / priors.noise_trend**2
            + self.log_noise(structure.log_variance)
        )

    def student_forms(self, like: Structure) -> tuple[Structure, Structure]:
        """The a and b for which each value x has the gradient -x / (a + b x²), as in a t.

        A normal's b is 0. The log variance has `noise_gradient` instead.
        """
        priors, trends, tail = self.priors, len(like.noise_trend), 1 / (SHARPNESS_DEGREES + 1)
        forms = [
            (priors.centre**2, 0),
            (self.level**2, 0),
            (1, 0),
            (self._knees * tail, tail),
            (priors.spread**2 / 2, 1 / 2),
            (priors.noise_trend**2 / max(1, trends), 0),
            (math.inf, 0),
        ]
        shapes = [np.shape(values) for values in vars(like).values()]
        cores: list[Any] = [np.full(shape, a) for shape, (a, _) in zip(shapes, forms)]
        tails: list[Any] = [np.full(shape, b) for shape, (_, b) in zip(shapes, forms)]
        return Structure(*cores), Structure(*tails)

    def noise_gradient(self, log_variance: float) -> float:
        return self.priors.noise_rate * math.exp(-log_variance) - self.priors.noise_shape

    def average_scales(self, spreads: Array, experts: int) -> Array:
        """The sd of the experts' average coefficients."""
        return np.sqrt(self.priors.coefficient**2 + spreads**2 / experts)

    def log_spreads(self, spreads: Array) -> float:
        return -float(np.log1p((spreads / self.priors.spread) ** 2).sum())

    def log_noise(self, log_variance: float) -> float:
        priors = self.priors
        return -priors.noise_shape * log_variance - priors.noise_rate * math.exp(-log_variance)


def normal_log_density(values: Array, scales: float | Array) -> float:
    """The joint log density of independent centred normals."""
    standard = (values / scales).ravel()
    if isinstance(scales, float):
        log_scales = len(standard) * math.log(scales)
    else:
        log_scales = np.log(scales).sum() * len(standard) / np.size(scales)
    return -float(0.5 * (standard @ standard + len(standard) * LOG_TAU) + log_scales)
