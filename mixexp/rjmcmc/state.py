"""Where a chain stands."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..model.gates import gate_shares
from ..model.noise import log_size_factor, student_log_density
from ..model.parameters import Parameters, Structure
from ..protocol import Array
from .problem import Problem

STARTING_EXPERTS = 8


@dataclass(frozen=True)
class State(Parameters):
    # The t is a scale mixture of normals: given these precision multipliers, the model is linear.
    tail_weights: Array  # (row,)


def starting_state(problem: Problem, rng: np.random.Generator) -> State:
    """Random gates, with experts to spare: an idle expert dies sooner than a needed one is born."""
    priors, terms = problem.priors, len(problem.terms)
    experts = min(STARTING_EXPERTS, priors.max_experts)
    structure = Structure(
        centres=rng.standard_normal((experts, len(problem.gate_variables))),
        levels=np.zeros(experts),
        sharpness=rng.normal(0, 0.7 * priors.sharpness_scales(terms - 1, problem.widths)),
        spreads=np.full(terms, priors.spread / 2),
        noise_trend=np.zeros(len(problem.gate_variables)),
        log_variance=-1.0,
    )
    return State(
        structure=structure,
        coefficients=np.zeros((experts, terms)),
        field=np.zeros(len(problem.basis)),
        amplitude=0.1,
        decay=priors.decay_mean,
        degrees=10.0,
        size_share=0.5,
        tail_weights=np.ones(len(problem)),
    )


def with_spare_experts(problem: Problem, state: State, rng: np.random.Generator) -> State:
    """More rows support more experts, and are slower to accept a birth."""
    structure, priors = state.structure, problem.priors
    wanted = min(round(4 * math.log10(len(problem)) - 3.5), priors.max_experts)
    spare = max(0, wanted - structure.experts)
    scales = priors.unit_scales(len(problem.gate_variables))
    units = np.vstack([structure.units, rng.normal(0, scales, (spare, len(scales)))])
    coefficients = np.pad(state.coefficients, ((0, spare), (0, 0)))
    return replace(state, structure=structure.with_units(units), coefficients=coefficients)


def shares_of(problem: Problem, structure: Structure) -> Array:
    """(expert, row)"""
    precisions = problem.precisions(structure.sharpness)
    return gate_shares(structure.centres, precisions, problem.gate_variables)


def errors_of(problem: Problem, state: Parameters, shares: Array) -> Array:
    blend = np.einsum("kn,kn->n", shares, state.coefficients @ problem.terms)
    return problem.target - blend - state.field @ problem.functions


def log_variances_of(problem: Problem, state: Parameters, shares: Array) -> Array:
    structure = state.structure
    log_variances = structure.levels @ shares + structure.noise_trend @ problem.gate_variables
    log_variances += structure.log_variance
    if problem.weighted:
        log_variances += log_size_factor(state.size_share, problem.sizes)
    return log_variances


def log_likelihood(problem: Problem, state: Parameters) -> float:
    shares = shares_of(problem, state.structure)
    errors, log_variances = (
        errors_of(problem, state, shares),
        log_variances_of(problem, state, shares),
    )
    return float(student_log_density(errors**2, log_variances, state.degrees).sum())
