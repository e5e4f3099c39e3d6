"""The likelihood of a structure, with the experts' coefficients integrated out.

Given each row's precision the model is linear, with design columns share × term. Two things keep
that cheap. Rotating the shares into their sum and K - 1 contrasts makes the hierarchical prior
diagonal, so the common mean needs no columns of its own. And the Gram matrix is one product of
share pairs with the precomputed term pairs, so the design is never built.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert

from ..model.noise import log_size_factor
from ..model.parameters import Structure
from ..protocol import Array
from .linear import Gaussian
from .problem import Problem
from .state import State, shares_of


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
        self, problem: Problem, structure: Structure, response: Array, base_precisions: Array
    ) -> None:
        self.problem, self.structure, self.response = problem, structure, response
        self.layout = layout = _layout(structure.experts, len(problem.terms))
        self.shares = shares_of(problem, structure)
        log_variances = structure.levels @ self.shares + structure.log_variance
        self.precisions = base_precisions * np.exp(-log_variances)
        self.rotated = layout.rotation @ self.shares
        self.weighted = self.rotated * self.precisions

        scales = np.empty((structure.experts, len(problem.terms)))
        scales[0] = np.sqrt(1 + structure.spreads**2 / structure.experts)
        scales[1:] = structure.spreads
        pairs = self.weighted[layout.first]
        pairs *= self.rotated[layout.second]
        gram = (pairs @ problem.term_products.T).ravel()[layout.packed_of]
        moments = (self.weighted * response) @ problem.terms.T
        self.posterior = Gaussian(gram, moments.ravel(), scales.ravel())
        misfit = (self.precisions * response) @ response + log_variances.sum()
        self.log_evidence = self.posterior.log_gain - 0.5 * float(misfit)

    def coefficients(self, rotated: Array) -> Array:
        """Each expert's coefficients, from those of the rotated design."""
        return self.layout.rotation.T @ rotated.reshape(self.structure.experts, -1)

    def gradient(self) -> Structure:
        """The gradient of `log_evidence`."""
        problem, structure, layout = self.problem, self.structure, self.layout
        shape = structure.experts, len(problem.terms)
        mean, covariance, by_scale = self.posterior.moments()

        outputs = mean.reshape(shape) @ problem.terms
        errors = self.response - np.einsum("kn,kn->n", outputs, self.rotated)
        packed = np.bincount(layout.packed_of.ravel(), covariance.ravel())
        packed = packed.reshape(len(layout.first), -1) * layout.once
        # The posterior covariance of each rotated expert's output with the fitted value.
        doubt = np.einsum(
            "kln,ln->kn", (packed @ problem.term_products)[layout.pair_of], self.rotated
        )
        leverages = np.einsum("kn,kn->n", doubt, self.rotated)

        # Shares move both the design and each row's noise.
        by_log_variance = 0.5 * (self.precisions * (errors * errors + leverages) - 1)
        by_share = layout.rotation.T @ ((outputs * errors - doubt) * self.precisions)
        by_share += structure.levels[:, None] * by_log_variance
        by_logit = self.shares * (by_share - np.einsum("kn,kn->n", by_share, self.shares))
        by_pull = by_logit @ problem.gate_variables.T
        offsets = by_logit.sum(axis=1, keepdims=True) * structure.centres
        by_precision = (structure.centres * (by_pull - 0.5 * offsets)).sum(axis=0)

        by_scale = by_scale.reshape(shape)
        common = structure.spreads / (structure.experts * self.posterior.scales[: shape[1]])
        return Structure(
            centres=problem.precisions(structure.sharpness) * (by_pull - offsets),
            levels=self.shares @ by_log_variance,
            sharpness=2 * structure.sharpness * problem.by_width(by_precision),
            spreads=by_scale[0] * common + by_scale[1:].sum(axis=0),
            log_variance=float(by_log_variance.sum()),
        )


class Evidence:
    """Scores structures while the field and the noise's tails stay as they are in `state`."""

    def __init__(self, problem: Problem, state: State) -> None:
        self.problem = problem
        self.response = problem.target - state.field @ problem.functions
        self.base_precisions = base_precisions(problem, state)

    def regression(self, structure: Structure) -> Regression:
        return Regression(self.problem, structure, self.response, self.base_precisions)

    def log_value(self, structure: Structure) -> float:
        return self.regression(structure).log_evidence


def base_precisions(problem: Problem, state: State) -> Array:
    """The part of each row's precision that does not depend on the structure."""
    if not problem.weighted:
        return state.tail_weights
    return state.tail_weights * np.exp(-log_size_factor(state.size_share, problem.sizes))
