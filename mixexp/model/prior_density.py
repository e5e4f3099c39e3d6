"""The log densities of the experts' and gates' priors, and their gradients."""

from __future__ import annotations

import math

import numpy as np

from ..protocol import Array
from ..spec.priors import Priors
from .parameters import Structure

SHARPNESS_DEGREES = 3.0  # heavy tails: gates are soft unless the data insist
SWITCH_LEVELS = 3.0  # experts that compete are told apart by their noise too


class PriorDensity:
    def __init__(self, priors: Priors, widths: int, columns: int, switching: bool) -> None:
        """`columns` is how many of the gates' widths belong to inputs."""
        self.priors = priors
        self.level = priors.level * (SWITCH_LEVELS if switching else 1)
        # Experts that compete are already a mixture, and make any skew between them.
        self.skew = 0.0 if switching else priors.skew
        of_inputs = np.arange(widths) < columns
        self.sharpness_scales = np.where(of_inputs, priors.input_sharpness, priors.place_sharpness)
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

    def structure_gradient(self, structure: Structure) -> Structure:
        priors = self.priors
        sharpness, spreads, trend = structure.sharpness, structure.spreads, structure.noise_trend
        return Structure(
            centres=structure.centres * (-1 / priors.centre**2),
            levels=structure.levels * (-1 / self.level**2),
            departures=-structure.departures,
            sharpness=-(SHARPNESS_DEGREES + 1) * sharpness / (self._knees + sharpness**2),
            spreads=-2 * spreads / (priors.spread**2 + spreads**2),
            noise_trend=trend * (-len(trend) / priors.noise_trend**2),
            log_variance=priors.noise_rate * math.exp(-structure.log_variance) - priors.noise_shape,
        )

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
    return float(-(0.5 * (values / scales) ** 2 + np.log(math.sqrt(2 * math.pi) * scales)).sum())
