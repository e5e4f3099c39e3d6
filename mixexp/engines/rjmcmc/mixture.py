"""The likelihood of a structure under switching, summed over which expert made each row."""

from __future__ import annotations

from typing import Protocol, cast

import numpy as np

from ...model.noise import Sized
from ...model.parameters import State, Structure
from ...protocol import Array
from .problem import Problem, sum_of


class Noise(Protocol):
    """What switching asks of a likelihood, whose errors must be a scale family."""

    def completed(self, target: Array, state: State) -> Array: ...

    def log_variance_offsets(self, rows: Sized, state: State) -> Array | float: ...

    def log_densities(self, errors: Array, log_variances: Array, state: State) -> Array: ...

    def scores(self, weights: Array, errors: Array, log_variances: Array, state: State) -> Array:
        """The gradient of the weighted log densities in the means."""


class Mixture:
    """The experts' common coefficients, the other terms and the noise's shape stay as they are."""

    def __init__(self, problem: Problem, state: State, common: Array) -> None:
        self.problem, self._state, self._common = problem, state, common
        self._noise = cast(Noise, problem.likelihood)
        self._response = self._noise.completed(problem.target, state) - sum_of(problem.terms, state)
        self._offsets = self._noise.log_variance_offsets(problem, state)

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
        grad_mean = self._noise.scores(weights, errors, log_variances, self._state)
        grad_coefficient = grad_mean @ problem.regressors.T
        grad_log_variance = 0.5 * (grad_mean * errors - weights)
        grad_centre, grad_sharpness = problem.gate_gradient(
            structure, weights - shares, problem.double
        )
        return Structure(
            centres=grad_centre,
            levels=grad_log_variance.sum(axis=1),
            departures=grad_coefficient * structure.spreads,
            sharpness=grad_sharpness,
            spreads=(grad_coefficient * structure.departures).sum(axis=0),
            noise_trend=problem.trend_variables @ grad_log_variance.sum(axis=0),
            log_variance=float(grad_log_variance.sum()),
        )

    def _parts(self, structure: Structure) -> tuple[Array, Array, Array]:
        """Shares, errors and log variances: each (expert, row)."""
        problem = self.problem
        shared = structure.noise_trend @ problem.trend_variables + self._offsets
        return (
            problem.shares(structure),
            self._response - self.coefficients(structure) @ problem.regressors,
            shared + (structure.log_variance + structure.levels[:, None]),
        )

    def _weigh(self, shares: Array, errors: Array, log_variances: Array) -> tuple[Array, float]:
        log_densities = self._noise.log_densities(errors, log_variances, self._state)
        best = log_densities.max(axis=0)
        weights = shares * np.exp(np.maximum(log_densities - best, -300))
        totals = weights.sum(axis=0)
        return weights / totals, float(best.sum() + np.log(totals).sum())
