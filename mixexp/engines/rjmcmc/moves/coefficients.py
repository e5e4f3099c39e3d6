"""Updates of the predictor's terms from a working response."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ....model.metropolis import Metropolis
from ....model.parameters import State, Working
from ....protocol import Array
from ..evidence import Regression
from ..joint import Joint, take_turns
from ..linear import Bordered, Gaussian
from ..problem import Problem, sum_of

HYPERPARAMETER_TRIES = 4
MORE_TRIES = 2  # for each term after the first


def redraw_coefficients(
    problem: Problem, state: State, working: Working, metropolis: Metropolis
) -> State:
    """Draws experts and linear terms together, since one can stand in for another's trend.

    First, with all integrated out, it moves the terms' hyperparameters and the noise's size. On a
    small layer a rough field and noise look alike, and neither could move while the other was held.
    """
    rng, prior, structure = metropolis.rng, problem.prior, state.structure
    drawn, held = take_turns(problem.linear_terms, rng)
    fixed = sum_of([*problem.gibbs_terms, *held], state)
    working = working._replace(response=working.response - fixed)
    experts = Regression(problem, structure, problem.double, working)
    if not any(len(design) for _, design in drawn):
        return replace(state, coefficients=experts.coefficients(experts.posterior.draw(rng)))

    terms, joint = [term for term, _ in drawn], Joint(experts, drawn)
    weighted_target = experts.precisions * experts.response
    moments = joint.moments(experts.response, experts.moments)
    misfit = float(weighted_target @ experts.response)
    # The shifts of skewed noise grow with its size, and come off the response.
    shifts, shift_moments = experts.shifts, joint.moments(experts.shifts)
    crossed, squared = float(weighted_target @ shifts), float(experts.precisions * shifts @ shifts)
    # A point holds each term's hyperparameters in turn, then the log variance.
    edges = np.cumsum([0, *(len(term.steps) for term in terms)])
    owned = [(term, slice(a, b)) for term, a, b in zip(terms, edges, edges[1:])]

    def given(point: Array) -> tuple[Gaussian | Bordered, float]:
        gain = math.exp(structure.log_variance - point[-1])
        scales = np.concatenate([experts.posterior.scales, *(t.scales(point[s]) for t, s in owned)])
        growth = gain**-0.5 - 1
        posterior = joint.posterior(gain, moments - growth * shift_moments, scales)
        log_prior = sum(term.log_prior(problem.priors, point[own]) for term, own in owned)
        noise = (
            gain * (misfit + growth * (growth * squared - 2 * crossed)) + len(problem) * point[-1]
        )
        return posterior, posterior.log_gain - 0.5 * noise + log_prior + prior.log_noise(point[-1])

    point = np.hstack([*(t.hyperparameters(state.unknowns) for t in terms), structure.log_variance])
    posterior, log_density = given(point)
    noise_step = 4 * problem.likelihood.noisy / math.sqrt(len(problem))
    steps = np.hstack([*(term.steps for term in terms), noise_step])
    for _ in range(HYPERPARAMETER_TRIES + MORE_TRIES * (len(terms) - 1)):
        moved = point + rng.normal(0, steps * np.exp(rng.uniform(-2.5, 0, len(steps))))
        moved[edges[:-1]] = abs(moved[edges[:-1]])  # the amplitudes
        moved_posterior, moved_density = given(moved)
        if metropolis.accepts(problem.linear_name, moved_density - log_density):
            point, posterior, log_density = moved, moved_posterior, moved_density

    rotated, *parts = np.split(posterior.draw(rng), np.cumsum(joint.sizes[:-1]))
    for (term, own), coefficients in zip(owned, parts):
        state = state.updated(dict(zip(term.recorded, [coefficients, *point[own].tolist()])))
    structure = replace(structure, log_variance=float(point[-1]))
    return replace(state, structure=structure, coefficients=experts.coefficients(rotated))


def update_gibbs_term(
    number: int, problem: Problem, state: State, working: Working, metropolis: Metropolis
) -> State:
    term, design = problem.gibbs_terms[number]
    fit = problem.fit(state, shares=working.shares)
    log_variances = fit.log_variances(state.structure)
    residuals = working.response - fit.predictor + term.value(design, state.unknowns)
    residuals -= working.shifts(log_variances)
    own = Working(residuals, working.precisions * np.exp(-log_variances))
    return state.updated(term.update(design, state.unknowns, own, problem.priors, metropolis))


def redraw_one_expert(
    problem: Problem, state: State, working: Working, metropolis: Metropolis
) -> State:
    """A Gibbs step for one expert given the others (Paaß and Kindermann, section 4)."""
    structure, expert = state.structure, metropolis.rng.integers(state.structure.experts)
    # The other experts inform the common mean, and through it this expert's prior.
    others = np.delete(state.coefficients, expert, axis=0)
    variances = structure.spreads**2
    support = len(others) + variances / problem.priors.coefficient**2
    prior_mean, prior_sd = others.sum(axis=0) / support, np.sqrt(variances + variances / support)

    shares = problem.shares(structure) if working.shares is None else working.shares
    design = shares[expert] * problem.regressors
    response = working.response - problem.predictor(state, shares)
    response += (state.coefficients[expert] - prior_mean) @ design
    log_variances = structure.log_variances(shares, problem.trend_variables)
    response -= working.shifts(log_variances)
    weighted = design * (working.precisions * np.exp(-log_variances))
    coefficients = state.coefficients.copy()
    departure = Gaussian(weighted @ design.T, weighted @ response, prior_sd)
    coefficients[expert] = prior_mean + departure.draw(metropolis.rng)
    metropolis.passes()
    return replace(state, coefficients=coefficients)
