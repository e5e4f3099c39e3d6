"""Where a chain stands."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ...model.noise import log_size_factor
from ...model.parameters import Parameters, Structure
from ...model.prior_density import DECAY_MEAN
from ...protocol import Array
from .problem import Problem

STARTING_EXPERTS = 8

State = TypeVar("State", bound=Parameters)


@dataclass(frozen=True)
class NoisyState(Parameters):
    degrees: float  # of the noise's t
    size_share: float  # how much of the noise shrinks with population
    # The t is a scale mixture of normals: given these precision multipliers, the model is linear.
    tail_weights: Array  # (row,)


@dataclass(frozen=True)
class CountedState(Parameters):
    dispersion: float
    # Warm-up learns these two, and they then stay fixed.
    anchor: Array  # (row,): the log or logit about which the likelihood is expanded
    tethers: Array  # (stage,): how tightly a proposal is held to the present fit


def starting_blend(problem: Problem, rng: np.random.Generator) -> Parameters:
    """Random gates, with experts to spare: an idle expert dies sooner than a needed one is born."""
    priors, terms = problem.priors, len(problem.terms)
    experts = min(STARTING_EXPERTS, priors.max_experts)
    structure = Structure(
        centres=rng.normal(0, priors.centre, (experts, len(problem.gate_variables))),
        levels=np.zeros(experts * problem.noisy),
        departures=np.zeros((experts, 0)),
        sharpness=rng.normal(0, 0.7 * problem.prior.sharpness_scales),
        spreads=np.full(terms, priors.spread / 2),
        noise_trend=np.zeros(len(problem.trend_variables)),
        log_variance=-1.0 if problem.noisy else 0.0,
    )
    field, amplitude = np.zeros(len(problem.basis)), priors.amplitude / 5
    return Parameters(structure, np.zeros((experts, terms)), field, amplitude, DECAY_MEAN)


def with_spare_experts(problem: Problem, state: State, rng: np.random.Generator) -> State:
    """More rows support more experts, and are slower to accept a birth."""
    structure = state.structure
    wanted = min(round(4 * math.log10(len(problem)) - 3.5), problem.priors.max_experts)
    spare = max(0, wanted - structure.experts)
    scales = problem.prior.unit_scales(structure)
    units = np.vstack([structure.units, rng.normal(0, scales, (spare, len(scales)))])
    coefficients = np.pad(state.coefficients, ((0, spare), (0, 0)), "mean")
    return replace(state, structure=structure.with_units(units), coefficients=coefficients)


def blend_of(problem: Problem, state: Parameters, shares: Array | None = None) -> Array:
    """Each row's fitted value."""
    shares = problem.shares(state.structure) if shares is None else shares
    experts = np.einsum("kn,kn->n", shares, state.coefficients @ problem.terms)
    return experts + state.field @ problem.functions


def log_variances_of(structure: Structure, shares: Array, trend_variables: Array) -> Array:
    """The structure's part in each row's noise, in the precision of `shares`."""
    if not len(structure.levels):
        return np.zeros_like(shares[0])
    log_variances = structure.levels.astype(shares.dtype) @ shares
    log_variances += structure.noise_trend.astype(shares.dtype) @ trend_variables
    log_variances += structure.log_variance
    return log_variances


def size_log_variances(problem: Problem, state: NoisyState) -> Array | float:
    """Population's part in each row's noise."""
    return log_size_factor(state.size_share, problem.sizes) if problem.weighted else 0.0
