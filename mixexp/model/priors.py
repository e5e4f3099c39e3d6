"""Prior densities, on the standardised scale."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..protocol import Array
from .parameters import Structure

MIN_DEGREES = 2.0  # the noise always has a variance


@dataclass(frozen=True)
class Priors:
    experts: float = 5.0  # half-normal scale. A heavier tail spends time on experts with no work
    max_experts: int = 30
    input_sharpness: float = 0.45  # half-t scales of the root of each gate precision
    place_sharpness: float = 1.0
    sharpness_degrees: float = 3.0  # heavy tails: gates are soft unless the data insist
    spread: float = 0.2  # half-Cauchy scale
    level: float = 0.3  # sd
    noise_trend: float = 1.0  # sd of the trend's total contribution to a row's log variance
    noise_shape: float = 0.5  # Gamma on the noise precision (equation 10)
    noise_rate: float = 0.001
    degrees_rate: float = 0.1  # Gamma(2) on the degrees of freedom above MIN_DEGREES
    amplitude: float = 0.5  # half-normal scale
    decay_mean: float = 0.5
    decay_sd: float = 0.3

    def sharpness_scales(self, columns: int, widths: int) -> Array:
        return np.where(np.arange(widths) < columns, self.input_sharpness, self.place_sharpness)

    def unit_scales(self, gate_variables: int) -> Array:
        """The sd of an expert's centre and level, laid out as in `Structure.units`."""
        return np.append(np.ones(gate_variables), self.level)

    def log_structure(self, structure: Structure) -> float:
        """Normalised in each expert's parameters, as comparing numbers of experts requires."""
        if not 1 <= structure.experts <= self.max_experts:
            return -math.inf
        degrees, trend = self.sharpness_degrees, structure.noise_trend
        sharpness = structure.sharpness**2 / self._sharpness_knees(structure)
        return (
            -0.5 * (structure.experts / self.experts) ** 2
            + normal_log_density(structure.centres, 1.0)
            + normal_log_density(structure.levels, self.level)
            - 0.5 * (degrees + 1) * float(np.log1p(sharpness).sum())
            - float(np.log1p((structure.spreads / self.spread) ** 2).sum())
            - 0.5 * len(trend) * float(trend @ trend) / self.noise_trend**2
            + self.log_noise(structure.log_variance)
        )

    def structure_gradient(self, structure: Structure) -> Structure:
        sharpness, spreads, trend = structure.sharpness, structure.spreads, structure.noise_trend
        knees = self._sharpness_knees(structure)
        return Structure(
            centres=-structure.centres,
            levels=structure.levels * (-1 / self.level**2),
            sharpness=-(self.sharpness_degrees + 1) * sharpness / (knees + sharpness**2),
            spreads=-2 * spreads / (self.spread**2 + spreads**2),
            noise_trend=trend * (-len(trend) / self.noise_trend**2),
            log_variance=self.noise_rate * math.exp(-structure.log_variance) - self.noise_shape,
        )

    def _sharpness_knees(self, structure: Structure) -> Array:
        scales = self.sharpness_scales(len(structure.spreads) - 1, len(structure.sharpness))
        return self.sharpness_degrees * scales**2

    def log_noise(self, log_variance: float) -> float:
        return -self.noise_shape * log_variance - self.noise_rate * math.exp(-log_variance)

    def log_degrees(self, degrees: float) -> float:
        excess = degrees - MIN_DEGREES
        return math.log(excess) - self.degrees_rate * excess

    def log_field_shape(self, amplitude: float, decay: float) -> float:
        roughness = (decay - self.decay_mean) / self.decay_sd
        return -0.5 * ((amplitude / self.amplitude) ** 2 + roughness**2)


def normal_log_density(values: Array, scales: float | Array) -> float:
    """The joint log density of independent centred normals."""
    return float(-(0.5 * (values / scales) ** 2 + np.log(math.sqrt(2 * math.pi) * scales)).sum())
