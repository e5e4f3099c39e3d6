"""Exact draws of the experts' coefficients and the field, and a step in the field's shape."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..evidence import Regression, base_precisions
from ..linear import Gaussian
from ..metropolis import Referee
from ..problem import Problem
from ..state import State, errors_of, log_variances_of, shares_of

SHAPE_TRIES = 2


def redraw_coefficients(problem: Problem, state: State, referee: Referee) -> State:
    """Draws experts and field together, since either can stand in for the other's spatial trend."""
    rng = referee.rng
    precisions = base_precisions(problem, state)
    experts = Regression(problem, state.structure, problem.double, problem.target, precisions)
    if not len(problem.basis):
        return replace(state, coefficients=experts.coefficients(experts.posterior.draw(rng)))

    # The field's statistics with the experts integrated out: a Schur complement.
    design = (experts.weighted[:, None] * problem.terms).reshape(-1, len(problem))
    overlap = experts.posterior.whiten(design @ problem.functions.T)
    scaled = problem.functions * np.sqrt(experts.precisions)
    gram = scaled @ scaled.T - overlap.T @ overlap
    moments = problem.functions @ (experts.precisions * problem.target)
    moments -= experts.posterior.whitened @ overlap

    def given(shape: tuple[float, float]) -> tuple[Gaussian, float]:
        field = Gaussian(gram, moments, problem.basis.scales(*shape))
        return field, field.log_gain + problem.priors.log_field_shape(*shape)

    shape = state.log_amplitude, state.decay
    field, log_density = given(shape)
    for _ in range(SHAPE_TRIES):
        step = math.exp(rng.uniform(-1.5, 0.5))
        moved = shape[0] + rng.normal(0, 0.6 * step), shape[1] + rng.normal(0, 0.25 * step)
        moved_field, moved_density = given(moved)
        if referee.accepts("field", moved_density - log_density):
            shape, field, log_density = moved, moved_field, moved_density

    weights = field.draw(rng)
    coefficients = experts.coefficients(experts.posterior.draw(rng, overlap @ weights))
    return replace(
        state, coefficients=coefficients, field=weights, log_amplitude=shape[0], decay=shape[1]
    )


def redraw_one_expert(problem: Problem, state: State, referee: Referee) -> State:
    """A Gibbs step for one expert given the others (Paaß and Kindermann, section 4)."""
    structure, expert = state.structure, referee.rng.integers(state.structure.experts)
    # The other experts inform the common mean, and through it this expert's prior.
    others = np.delete(state.coefficients, expert, axis=0)
    variances = structure.spreads**2
    prior_mean = others.sum(axis=0) / (len(others) + variances)
    prior_sd = np.sqrt(variances + variances / (len(others) + variances))

    shares = shares_of(problem, structure)
    design = shares[expert] * problem.terms
    response = (
        errors_of(problem, state, shares) + (state.coefficients[expert] - prior_mean) @ design
    )
    weighted = design * (state.tail_weights * np.exp(-log_variances_of(problem, state, shares)))
    coefficients = state.coefficients.copy()
    departure = Gaussian(weighted @ design.T, weighted @ response, prior_sd)
    coefficients[expert] = prior_mean + departure.draw(referee.rng)
    referee.accepts("coefficients", math.inf)
    return replace(state, coefficients=coefficients)
