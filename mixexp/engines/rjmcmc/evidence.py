"""The likelihood of a structure, with the experts' coefficients integrated out.

Given each row's precision the model is linear, with design columns share × term. Two things keep
that cheap. Rotating the shares into their sum and K - 1 contrasts makes the hierarchical prior
diagonal, so the common mean needs no columns of its own. And the Gram matrix is one product of
share pairs with the precomputed term pairs, so the design is never built.
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert

from ...model.parameters import Parameters, Structure
from ...protocol import Array
from .linear import Gaussian
from .problem import Design, Problem
from .state import State, log_variances_of

# Single precision is good to about one part in this, which the Gram matrix must not exceed.
SINGLE_RANGE = 1e6


class Working(NamedTuple):
    """What a family's target looks like to the linear model, for the time being."""

    response: Array  # (row,)
    precisions: Array  # (row,): the part of each that does not depend on the structure
    shares: Array | None = None  # (expert, row): a switch's allocations, in place of the gates

    def without_field(self, problem: Problem, state: Parameters) -> Working:
        return self._replace(response=self.response - state.field @ problem.functions)


class _Layout(NamedTuple):
    rotation: Array  # (expert, expert): first the sum of the shares, then orthonormal contrasts
    first: Array  # (pair of experts,)
    second: Array
    pair_of: Array  # (expert, expert)
    packed_of: Array  # each Gram entry's place among (pair of experts, pair of terms)
    once: Array  # (pair of experts, 1): ½ for a pair that the Gram matrix holds twice


def _pair_numbers(count: int) -> Array:
    first, second = np.triu_indices(count)
    numbers = np.empty((count, count), dtype=np.intp)
    numbers[first, second] = numbers[second, first] = np.arange(len(first))
    return numbers


@lru_cache(maxsize=32)
def _layout(experts: int, terms: int) -> _Layout:
    first, second = np.triu_indices(experts)
    pair_of, term_pairs = _pair_numbers(experts), _pair_numbers(terms)
    packed_of = pair_of[:, None, :, None] * (term_pairs.max() + 1) + term_pairs[None, :, None, :]
    return _Layout(
        rotation=np.vstack([np.ones(experts), helmert(experts)]),
        first=first,
        second=second,
        pair_of=pair_of,
        packed_of=packed_of.reshape(experts * terms, experts * terms),
        once=np.where(first == second, 1.0, 0.5)[:, None],
    )


class Regression:
    """The linear model that one structure makes of a response."""

    def __init__(
        self, problem: Problem, structure: Structure, design: Design, working: Working
    ) -> None:
        """Works over rows in the precision of `design`, which the row arrays must share."""
        self.problem, self.structure = problem, structure
        response, base_precisions, allocations = working
        self.design, self.response = design, response
        self.layout = layout = _layout(structure.experts, len(design.terms))
        self.rotation = layout.rotation.astype(response.dtype)
        self.shares = problem.shares(structure, design) if allocations is None else allocations
        log_variances = log_variances_of(structure, self.shares, design.trend_variables)
        self.precisions = base_precisions * np.exp(-log_variances)
        self.rotated = self.rotation @ self.shares
        self.weighted = self.rotated * self.precisions

        scales = np.empty((structure.experts, len(problem.terms)))
        scales[0] = problem.prior.average_scales(structure.spreads, structure.experts)
        scales[1:] = structure.spreads
        packed = np.zeros((len(layout.first), len(design.term_products)))
        for block in self._blocks():
            pairs = self.weighted[layout.first, block]
            pairs *= self.rotated[layout.second, block]
            packed += pairs @ design.term_products[:, block].T
        self.gram = packed.ravel()[layout.packed_of]
        self.moments = ((self.weighted * response) @ design.terms.T).ravel()
        self.posterior = Gaussian(self.gram, self.moments, scales.ravel())
        misfit = (self.precisions * response) @ response + log_variances.sum()
        self.log_evidence = self.posterior.log_gain - 0.5 * float(misfit)

    def _blocks(self) -> list[slice]:
        """Runs of rows whose share pairs stay in the processor's cache."""
        size = 120_000 // len(self.layout.first)
        return [slice(start, start + size) for start in range(0, len(self.response), size)]

    def coefficients(self, rotated: Array) -> Array:
        """Each expert's coefficients, from those of the rotated design."""
        return self.layout.rotation.T @ rotated.reshape(self.structure.experts, -1)

    def gradient(self) -> Structure:
        """The gradient of `log_evidence`."""
        problem, structure = self.problem, self.structure
        design, kind = self.design, self.response.dtype
        shape = structure.experts, len(design.terms)
        mean, covariance, by_scale = self.posterior.moments()

        by_rotated = mean.reshape(shape).astype(kind) @ design.terms
        errors = self.response - np.einsum("kn,kn->n", by_rotated, self.rotated)
        doubt = self._doubt(covariance)
        leverages = np.einsum("kn,kn->n", doubt, self.rotated)

        # Shares move both the design and each row's noise.
        by_log_variance = 0.5 * (self.precisions * (errors * errors + leverages) - 1)
        by_rotated *= errors
        by_rotated -= doubt
        by_rotated *= self.precisions
        by_logit = self.rotation.T @ by_rotated
        if problem.noisy:
            by_logit += structure.levels.astype(kind)[:, None] * by_log_variance
        by_logit -= np.einsum("kn,kn->n", by_logit, self.shares)
        by_logit *= self.shares
        by_centre, by_sharpness = problem.gate_gradient(structure, by_logit, design)

        by_scale = by_scale.reshape(shape)
        common = structure.spreads / (structure.experts * self.posterior.scales[: shape[1]])
        return Structure(
            centres=by_centre,
            levels=self.shares @ by_log_variance if problem.noisy else structure.levels,
            departures=structure.departures,
            sharpness=by_sharpness,
            spreads=by_scale[0] * common + by_scale[1:].sum(axis=0),
            noise_trend=design.trend_variables @ by_log_variance,
            log_variance=float(by_log_variance.sum()),
        )

    def _doubt(self, covariance: Array) -> Array:
        """The covariance of each rotated expert's output with the fitted value."""
        layout = self.layout
        packed = np.bincount(layout.packed_of.ravel(), covariance.ravel())
        packed = (packed.reshape(len(layout.first), -1) * layout.once).astype(self.response.dtype)
        doubt = np.empty_like(self.rotated)
        for block in self._blocks():
            covariances = (packed @ self.design.term_products[:, block])[layout.pair_of]
            np.einsum("kln,ln->kn", covariances, self.rotated[:, block], out=doubt[:, block])
        return doubt


class Evidence:
    """Scores structures while the field stays as it is in `state`."""

    def __init__(self, problem: Problem, state: Parameters, working: Working) -> None:
        self.problem = problem
        self._double = response, precisions, _ = working.without_field(problem, state)
        self._single = Working(response.astype(np.float32), precisions.astype(np.float32))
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
