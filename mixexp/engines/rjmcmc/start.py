"""Where a chain starts."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...model.parameters import State, Structure
from .problem import Problem
from .sweeps.corrected import starting_tethers

STARTING_EXPERTS = 8


def starting_state(problem: Problem, rng: np.random.Generator) -> State:
    """Random gates, with experts to spare: an idle expert dies sooner than a needed one is born."""
    priors, regressors = problem.priors, len(problem.regressors)
    experts, noisy = min(STARTING_EXPERTS, priors.max_experts), problem.likelihood.noisy
    structure = Structure(
        centres=rng.normal(0, priors.centre, (experts, len(problem.gate_variables))),
        levels=np.zeros(experts * noisy),
        departures=np.zeros((experts, 0)),
        sharpness=rng.normal(0, 0.7 * problem.prior.sharpness_scales),
        spreads=np.full(regressors, priors.spread / 2),
        noise_trend=np.zeros(len(problem.trend_variables)),
        log_variance=-1.0 if noisy else 0.0,
    )
    shape = experts, regressors
    # In a switch, experts that begin alike are slow to part.
    coefficients = rng.normal(0, regressors**-0.5, shape) if problem.switching else np.zeros(shape)
    state = State(structure, coefficients, starting_tethers(problem))
    for term, _ in problem.terms:
        state = state.updated(term.start(priors))
    return state.updated(problem.likelihood.start(problem.fit(state)))


def with_spare_experts(problem: Problem, state: State, rng: np.random.Generator) -> State:
    """More rows support more experts, and are slower to accept a birth."""
    structure = state.structure
    wanted = min(round(4 * math.log10(len(problem)) - 3.5), problem.priors.max_experts)
    spare = max(0, wanted - structure.experts)
    scales = problem.prior.unit_scales(structure)
    units = np.vstack([structure.units, rng.normal(0, scales, (spare, len(scales)))])
    coefficients = np.pad(state.coefficients, ((0, spare), (0, 0)), "mean")
    return replace(state, structure=structure.with_units(units), coefficients=coefficients)
