"""Update the noise's shape with the tail weights integrated out, then redraw those."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from ....model.noise import student_log_density
from ....model.prior_density import MIN_DEGREES
from ....protocol import Array
from ..metropolis import Referee
from ..problem import Problem
from ..state import NoisyState, blend_of, log_variances_of, size_log_variances

TRIES = 2


def noise_of(problem: Problem, state: NoisyState, shares: Array) -> Array:
    """The log squared scale of each row's t."""
    log_variances = log_variances_of(state.structure, shares, problem.trend_variables)
    return log_variances + size_log_variances(problem, state)


def update_noise(
    problem: Problem, state: NoisyState, shares: Array, referee: Referee
) -> NoisyState:
    rng, prior = referee.rng, problem.prior
    squared_errors = (problem.target - blend_of(problem, state, shares)) ** 2

    def score(candidate: NoisyState) -> float:
        log_variances = noise_of(problem, candidate, shares)
        return (
            float(student_log_density(squared_errors, log_variances, candidate.degrees).sum())
            + prior.log_noise(candidate.structure.log_variance)
            + prior.log_degrees(candidate.degrees)
        )

    steps = {"tails": _step_degrees}
    if problem.weighted:
        steps["weights"] = _step_size_share
    log_density = score(state)
    for move, step in TRIES * list(steps.items()):
        moved, log_ratio = step(state, min(1.0, 25 / math.sqrt(len(problem))) * rng.normal())
        moved_density = score(moved)
        if referee.accepts(move, moved_density - log_density + log_ratio):
            state, log_density = moved, moved_density

    standardised = squared_errors * np.exp(-noise_of(problem, state, shares))
    gammas = rng.standard_gamma((state.degrees + 1) / 2, len(problem))
    return replace(state, tail_weights=2 * gammas / (state.degrees + standardised))


def _step_degrees(state: NoisyState, step: float) -> tuple[NoisyState, float]:
    degrees = MIN_DEGREES + (state.degrees - MIN_DEGREES) * math.exp(step)
    # Heavier tails fit the same errors with a smaller scale. The shear follows that ridge.
    log_variance = state.structure.log_variance + 1.5 * (1 / state.degrees - 1 / degrees)
    structure = replace(state.structure, log_variance=log_variance)
    return replace(state, degrees=degrees, structure=structure), step


def _step_size_share(state: NoisyState, step: float) -> tuple[NoisyState, float]:
    old, new = state.size_share, float(expit(logit(state.size_share) + 2 * step))
    return replace(state, size_share=new), float(np.log(new * (1 - new) / (old * (1 - old))))
