"""Exact draws of the experts' coefficients and the field, and a step in the field's shape."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..evidence import Regression, Working
from ..linear import Gaussian
from ..metropolis import Referee
from ..problem import Problem
from ..state import State, blend_of, log_variances_of

SHAPE_TRIES = 8


def redraw_coefficients(
    problem: Problem, state: State, working: Working, referee: Referee
) -> State:
    """Draws experts and field together, since either can stand in for the other's spatial trend.

    First, with both integrated out, it moves the field's shape and the noise's size. On a small
    layer a rough field and noise look alike, and neither could move while the other was held.
    """
    rng, prior, structure = referee.rng, problem.prior, state.structure
    experts = Regression(problem, structure, problem.double, working)
    if not len(problem.basis):
        return replace(state, coefficients=experts.coefficients(experts.posterior.draw(rng)))

    design = (experts.weighted[:, None] * problem.terms).reshape(-1, len(problem))
    overlap, scaled = design @ problem.functions.T, problem.functions * np.sqrt(experts.precisions)
    gram = np.block([[experts.gram, overlap], [overlap.T, scaled @ scaled.T]])
    weighted_target = experts.precisions * working.response
    moments = np.append(experts.moments, problem.functions @ weighted_target)
    misfit = float(weighted_target @ working.response)

    def given(amplitude: float, decay: float, log_variance: float) -> tuple[Gaussian, float]:
        gain = math.exp(structure.log_variance - log_variance)
        scales = np.append(experts.posterior.scales, problem.basis.scales(amplitude, decay))
        posterior = Gaussian(gain * gram, gain * moments, scales)
        log_prior = prior.log_field_shape(amplitude, decay) + prior.log_noise(log_variance)
        noise = gain * misfit + len(problem) * log_variance
        return posterior, posterior.log_gain - 0.5 * noise + log_prior

    shape = np.array([state.amplitude, state.decay, structure.log_variance])
    posterior, log_density = given(*shape)
    reach = np.array([0.2, 0.4, 4 * problem.noisy / math.sqrt(len(problem))])
    for _ in range(SHAPE_TRIES):
        moved = shape + rng.normal(0, reach * np.exp(rng.uniform(-2.5, 0, 3)))
        moved[0] = abs(moved[0])
        moved_posterior, moved_density = given(*moved)
        if referee.accepts("field", moved_density - log_density):
            shape, posterior, log_density = moved, moved_posterior, moved_density

    rotated, field = np.split(posterior.draw(rng), [len(experts.gram)])
    amplitude, decay, log_variance = shape.tolist()
    return replace(
        state,
        structure=replace(structure, log_variance=log_variance),
        coefficients=experts.coefficients(rotated),
        field=field,
        amplitude=amplitude,
        decay=decay,
    )


def redraw_one_expert(problem: Problem, state: State, working: Working, referee: Referee) -> State:
    """A Gibbs step for one expert given the others (Paaß and Kindermann, section 4)."""
    structure, expert = state.structure, referee.rng.integers(state.structure.experts)
    # The other experts inform the common mean, and through it this expert's prior.
    others = np.delete(state.coefficients, expert, axis=0)
    variances = structure.spreads**2
    support = len(others) + variances / problem.priors.coefficient**2
    prior_mean, prior_sd = others.sum(axis=0) / support, np.sqrt(variances + variances / support)

    shares = problem.shares(structure) if working.shares is None else working.shares
    design = shares[expert] * problem.terms
    response = working.response - blend_of(problem, state, shares)
    response += (state.coefficients[expert] - prior_mean) @ design
    log_variances = log_variances_of(structure, shares, problem.trend_variables)
    weighted = design * (working.precisions * np.exp(-log_variances))
    coefficients = state.coefficients.copy()
    departure = Gaussian(weighted @ design.T, weighted @ response, prior_sd)
    coefficients[expert] = prior_mean + departure.draw(referee.rng)
    referee.accepts("coefficients", math.inf)
    return replace(state, coefficients=coefficients)
