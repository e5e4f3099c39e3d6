"""The likelihood of a structure, with the experts' coefficients integrated out.

Given each row's precision the model is linear, with columns share × regressor. Two things keep
that cheap. Rotating the shares into their sum and K - 1 contrasts makes the hierarchical prior
diagonal, so the common mean needs no columns of its own. And the Gram matrix is one product of
share pairs with precomputed regressor pairs, so the design is never built.
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import helmert

from ...model.parameters import State, Structure, Working
from ...protocol import Array
from .linear import Gaussian
from .problem import Design, Problem, sum_of

# Single precision is good to about one part in this, which the Gram matrix must not exceed.
SINGLE_RANGE = 1e6


class _Layout(NamedTuple):
    rotation: Array  # (expert, expert): first the sum of the shares, then orthonormal contrasts
    single_rotation: Array
    first: Array  # (pair of experts,)
    second: Array
    pair_of: Array  # (expert, expert)
    packed_of: Array  # each Gram entry's place among (pair of experts, pair of regressors)
    once: Array  # (pair of experts, 1): ½ for a pair that the Gram matrix holds twice


def _pair_numbers(count: int) -> Array:
    first, second = np.triu_indices(count)
    numbers = np.empty((count, count), dtype=np.intp)
    numbers[first, second] = numbers[second, first] = np.arange(len(first))
    return numbers


@lru_cache(maxsize=32)
def _layout(experts: int, regressors: int) -> _Layout:
    first, second = np.triu_indices(experts)
    pair_of, regressor_pairs = _pair_numbers(experts), _pair_numbers(regressors)
    packed_of = (
        pair_of[:, None, :, None] * (regressor_pairs.max() + 1) + regressor_pairs[None, :, None, :]
    )
    rotation = np.vstack([np.ones(experts), helmert(experts)])
    return _Layout(
        rotation=rotation,
        single_rotation=rotation.astype(np.float32),
        first=first,
        second=second,
        pair_of=pair_of,
        packed_of=packed_of.reshape(experts * regressors, experts * regressors),
        once=np.where(first == second, 1.0, 0.5)[:, None],
    )


class Regression:
    """The linear model that one structure makes of a response."""

    def __init__(
        self, problem: Problem, structure: Structure, design: Design, working: Working
    ) -> None:
        """Works over rows in the precision of `design`, which the row arrays must share."""
        self.problem, self.structure = problem, structure
        response, base_precisions, allocations, _ = working
        self.design = design
        self.layout = layout = _layout(structure.experts, len(design.regressors))
        self.rotation = layout.single_rotation if response.itemsize == 4 else layout.rotation
        self.shares = problem.shares(structure, design) if allocations is None else allocations
        log_variances = structure.log_variances(self.shares, design.trend_variables)
        self.shifts = working.shifts(log_variances)
        self.response = response = response - self.shifts
        self.precisions = base_precisions * np.exp(-log_variances)
        self.rotated = self.rotation @ self.shares
        self.weighted = self.rotated * self.precisions

        scales = np.empty((structure.experts, len(problem.regressors)))
        scales[0] = problem.prior.average_scales(structure.spreads, structure.experts)
        scales[1:] = structure.spreads
        # Runs of rows whose share pairs stay in the processor's cache.
        size = 120_000 // len(layout.first)
        self._blocks = [slice(start, start + size) for start in range(0, len(response), size)]
        packed: Any = None
        for block in self._blocks:
            pairs = self.weighted[:, block].take(layout.first, 0)
            pairs *= self.rotated[:, block].take(layout.second, 0)
            part = (pairs @ design.regressor_products[block]).astype(float, copy=False)
            packed = part if packed is None else packed + part
        self.gram = packed.take(layout.packed_of)
        self.moments = ((self.weighted * response) @ design.regressors.T).ravel()
        self.posterior = Gaussian(self.gram, self.moments, scales.ravel())
        self._log_variances = log_variances

    @property
    def log_evidence(self) -> float:
        misfit = (self.precisions * self.response) @ self.response + self._log_variances.sum()
        return self.posterior.log_gain - 0.5 * float(misfit)

    def coefficients(self, rotated: Array) -> Array:
        """Each expert's coefficients, from those of the rotated design."""
        return self.layout.rotation.T @ rotated.reshape(self.structure.experts, -1)

    def gradient(self) -> Structure:
        """The gradient of `log_evidence`."""
        problem, structure = self.problem, self.structure
        design, kind = self.design, self.response.dtype
        shape = structure.experts, len(design.regressors)
        mean, covariance, grad_scale = self.posterior.moments()

        outputs = mean.reshape(shape).astype(kind) @ design.regressors
        errors = self.response - np.add.reduce(outputs * self.rotated)
        crossed = self._cross_covariances(covariance)

        # Shares move both the design and each row's noise, and the noise moves the row's shift.
        grad_rotated = np.multiply(outputs, errors, out=outputs)
        grad_rotated -= crossed
        grad_rotated *= self.precisions
        grad_logit = self.rotation.T @ grad_rotated
        grad_levels, grad_trend, grad_variance = structure.levels, structure.noise_trend, 0.0
        if problem.likelihood.noisy:
            leverages = np.add.reduce(np.multiply(crossed, self.rotated, out=crossed))
            by_row = 0.5 * (self.precisions * (errors * (errors + self.shifts) + leverages) - 1)
            grad_logit += structure.levels.astype(kind)[:, None] * by_row
            grad_levels, grad_trend = self.shares @ by_row, design.trend_variables @ by_row
            grad_variance = float(np.add.reduce(by_row))
        grad_logit *= self.shares
        grad_logit -= np.add.reduce(grad_logit) * self.shares
        grad_centre, grad_sharpness = problem.gate_gradient(structure, grad_logit, design)

        grad_scale = grad_scale.reshape(shape)
        grad_scale[0] *= structure.spreads / (shape[0] * self.posterior.scales[: shape[1]])
        return Structure(
            centres=grad_centre,
            levels=grad_levels,
            departures=structure.departures,
            sharpness=grad_sharpness,
            spreads=np.add.reduce(grad_scale),
            noise_trend=grad_trend,
            log_variance=grad_variance,
        )

    def _cross_covariances(self, covariance: Array) -> Array:
        """The covariance of each rotated expert's output with the fitted value."""
        layout = self.layout
        packed = np.bincount(layout.packed_of.ravel(), covariance.ravel())
        packed = (packed.reshape(len(layout.first), -1) * layout.once).astype(self.response.dtype)
        crossed = np.empty_like(self.rotated)
        for block in self._blocks:
            covariances = (packed @ self.design.regressor_products[block].T).take(layout.pair_of, 0)
            np.einsum("kln,ln->kn", covariances, self.rotated[:, block], out=crossed[:, block])
        return crossed


class Evidence:
    """Scores structures while the other terms stay as they are in `state`."""

    def __init__(self, problem: Problem, state: State, working: Working) -> None:
        self.problem = problem
        response, precisions = working.response - sum_of(problem.terms, state), working.precisions
        self._double = Working(response, precisions, offsets=working.offsets)
        self._single = Working._make(a if a is None else a.astype(np.float32) for a in self._double)
        self._information = float(precisions.sum())

    def log_value(self, structure: Structure) -> float:
        return Regression(self.problem, structure, self.problem.double, self._double).log_evidence

    def gradient(self, structure: Structure) -> Structure:
        """In single precision where that serves: its rounding can only lower an acceptance rate."""
        problem = self.problem
        variance = problem.priors.coefficient**2 + structure.spreads @ structure.spreads
        if self._information * variance < SINGLE_RANGE * math.exp(structure.log_variance):
            return Regression(problem, structure, problem.single, self._single).gradient()
        return Regression(problem, structure, problem.double, self._double).gradient()

    def completed(self, state: State, structure: Structure, rng: np.random.Generator) -> State:
        """The state at a new structure, with the coefficients that were integrated out redrawn."""
        fit = Regression(self.problem, structure, self.problem.double, self._double)
        coefficients = fit.coefficients(fit.posterior.draw(rng))
        return replace(state, structure=structure, coefficients=coefficients)
