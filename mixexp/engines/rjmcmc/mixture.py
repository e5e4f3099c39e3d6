"""The likelihood of a structure under switching, summed over which expert made each row."""

from __future__ import annotations

import numpy as np

from ...model.noise import student_log_density
from ...model.parameters import Structure
from ...protocol import Array
from .problem import Problem
from .state import NoisyState, size_log_variances


class Mixture:
    """The experts' common coefficients, the field and the noise's shape stay as they are."""

    def __init__(self, problem: Problem, state: NoisyState, common: Array) -> None:
        self.problem, self._degrees, self._common = problem, state.degrees, common
        self._response = problem.target - state.field @ problem.functions
        self._sizes = size_log_variances(problem, state)

    def coefficients(self, structure: Structure) -> Array:
        return self._common + structure.spreads * structure.departures

    def log_value(self, structure: Structure) -> float:
        return self._weigh(*self._parts(structure))[1]

    def responsibilities(self, structure: Structure) -> Array:
        """The probability that each expert made each row: (expert, row)."""
        return self._weigh(*self._parts(structure))[0]

    def gradient(self, structure: Structure) -> Structure:
        problem = self.problem
        shares, errors, log_variances = self._parts(structure)
        weights = self._weigh(shares, errors, log_variances)[0]
        by_mean = weights * errors * (self._degrees + 1)
        by_mean /= self._degrees * np.exp(log_variances) + errors * errors
        by_coefficient = by_mean @ problem.terms.T
        by_log_variance = 0.5 * (by_mean * errors - weights)
        by_centre, by_sharpness = problem.gate_gradient(structure, weights - shares, problem.double)
        return Structure(
            centres=by_centre,
            levels=by_log_variance.sum(axis=1),
            departures=by_coefficient * structure.spreads,
            sharpness=by_sharpness,
            spreads=(by_coefficient * structure.departures).sum(axis=0),
            noise_trend=problem.trend_variables @ by_log_variance.sum(axis=0),
            log_variance=float(by_log_variance.sum()),
        )

    def _parts(self, structure: Structure) -> tuple[Array, Array, Array]:
        """Shares, errors and log variances: each (expert, row)."""
        problem = self.problem
        shared = structure.noise_trend @ problem.trend_variables + self._sizes
        return (
            problem.shares(structure),
            self._response - self.coefficients(structure) @ problem.terms,
            shared + (structure.log_variance + structure.levels[:, None]),
        )

    def _weigh(self, shares: Array, errors: Array, log_variances: Array) -> tuple[Array, float]:
        log_densities = student_log_density(errors * errors, log_variances, self._degrees)
        best = log_densities.max(axis=0)
        weights = shares * np.exp(np.maximum(log_densities - best, -300))
        totals = weights.sum(axis=0)
        return weights / totals, float(best.sum() + np.log(totals).sum())
