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
    expert_ratio: float = 5 / 6  # the odds of one more expert
    max_experts: int = 30
    input_precision: float = 1.0  # gate precisions are Gamma(½) with these scales
    place_precision: float = 8.0
    spread: float = 0.2  # half-Cauchy scale
    level: float = 0.7  # sd
    noise_shape: float = 0.5  # Gamma on the noise precision (equation 10)
    noise_rate: float = 0.001
    degrees_rate: float = 0.1  # Gamma(2) on the degrees of freedom above MIN_DEGREES
    amplitude: float = 0.5  # half-normal scale
    decay_mean: float = 0.5
    decay_sd: float = 0.3

    def sharpness_scales(self, columns: int, widths: int) -> Array:
        """A precision is Gamma(½, scale) when its signed root is normal with variance scale / 2."""
        scales = np.where(np.arange(widths) < columns, self.input_precision, self.place_precision)
        return np.sqrt(scales / 2)

    def unit_scales(self, gate_variables: int) -> Array:
        """The sd of an expert's centre and level, laid out as in `Structure.units`."""
        return np.append(np.ones(gate_variables), self.level)

    def log_structure(self, structure: Structure) -> float:
        """Normalised in each expert's parameters, as comparing numbers of experts requires."""
        if not 1 <= structure.experts <= self.max_experts:
            return -math.inf
        sharpness, spreads = structure.sharpness, structure.spreads
        return (
            structure.experts * math.log(self.expert_ratio)
            + normal_log_density(structure.centres, 1.0)
            + normal_log_density(structure.levels, self.level)
            + normal_log_density(sharpness, self.sharpness_scales(len(spreads) - 1, len(sharpness)))
            - float(np.log1p((spreads / self.spread) ** 2).sum())
            + self.log_noise(structure.log_variance)
        )

    def structure_gradient(self, structure: Structure) -> Structure:
        sharpness, spreads = structure.sharpness, structure.spreads
        return Structure(
            centres=-structure.centres,
            levels=-structure.levels / self.level**2,
            sharpness=-sharpness / self.sharpness_scales(len(spreads) - 1, len(sharpness)) ** 2,
            spreads=-2 * spreads / (self.spread**2 + spreads**2),
            log_variance=self.noise_rate * math.exp(-structure.log_variance) - self.noise_shape,
        )

    def log_noise(self, log_variance: float) -> float:
        return -self.noise_shape * log_variance - self.noise_rate * math.exp(-log_variance)

    def log_degrees(self, degrees: float) -> float:
        excess = degrees - MIN_DEGREES
        return math.log(excess) - self.degrees_rate * excess

    def log_field_shape(self, log_amplitude: float, decay: float) -> float:
        amplitude = math.exp(log_amplitude) / self.amplitude
        return log_amplitude - 0.5 * (
            amplitude**2 + ((decay - self.decay_mean) / self.decay_sd) ** 2
        )


def normal_log_density(values: Array, scales: float | Array) -> float:
    """The joint log density of independent centred normals."""
    return float(-(0.5 * (values / scales) ** 2 + np.log(math.sqrt(2 * math.pi) * scales)).sum())
