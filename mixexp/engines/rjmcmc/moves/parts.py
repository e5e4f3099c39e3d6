"""The parts of a predictor whose priors are normal and independent.

They are the experts' average coefficients, their departures from it, and each linear term's.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....model.parameters import State
from ....protocol import Array
from ..problem import Problem


def parts_of(problem: Problem, state: State) -> list[Array]:
    average = state.coefficients.mean(axis=0)
    linear = [state[term.recorded[0]] for term, _ in problem.linear_terms]
    return [average, state.coefficients - average, *linear]


def with_parts(problem: Problem, state: State, parts: list[Array]) -> State:
    linear = {term.recorded[0]: part for (term, _), part in zip(problem.linear_terms, parts[2:])}
    return replace(state, coefficients=parts[0] + parts[1]).updated(linear)


def parts_from_prior(problem: Problem, state: State, rng: np.random.Generator) -> list[Array]:
    spreads, experts = state.structure.spreads, state.structure.experts
    departures = spreads * rng.standard_normal(state.coefficients.shape)
    average = rng.normal(0, problem.prior.average_scales(spreads, experts))
    scales = [term.scales(term.hyperparameters(state.unknowns)) for term, _ in problem.linear_terms]
    return [average, departures - departures.mean(axis=0), *(rng.normal(0, s) for s in scales)]


def values_of(problem: Problem, parts: list[Array], shares: Array) -> Array:
    """(part, row)"""
    mixed = np.einsum("kn,kn->n", shares, parts[1] @ problem.regressors)
    linear = [
        term.value(design, {term.recorded[0]: part})
        for part, (term, design) in zip(parts[2:], problem.linear_terms)
    ]
    return np.array([parts[0] @ problem.regressors, mixed, *linear])
