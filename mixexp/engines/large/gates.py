"""Places the gates by climbing the sampler's own posterior, with the coefficients integrated out.

Each round climbs on a fresh half of the rows. The best gates for a half vary about as much as the
posterior does, so the rounds carry the gates' uncertainty into the draws.
"""

from __future__ import annotations

import math

import numpy as np

from ...model.parameters import State, Structure, Working
from ...model.specification import ModelSpec
from ...protocol import Array
from ...runtime import job
from ..rjmcmc.coordinates import Coordinates
from ..rjmcmc.evidence import Evidence
from ..rjmcmc.problem import Problem
from .layer import Layer

MOST_COEFFICIENTS = 400  # of all the experts. A step's cost grows with their square
MOST_ROWS, MOST_PRODUCTS = 12_000, 10_000_000  # in a round; the latter are of pairs of regressors
# Gates that began sharp in place would spend themselves on what the field does better.
FIRST_IN_PLACE = 0.2
STEPS, FIRST_RATE, LAST_RATE = 30, 0.1, 0.04
MEMORY, LONG_MEMORY = 0.8, 0.98  # Adam's (Kingma and Ba, 2015)
FREE = 0.3  # below this sharpness, the rows do not hold a centre more tightly than its prior does


def random_structure(layer: Layer, rng: np.random.Generator) -> Structure:
    priors, regressors, noisy = layer.priors, len(layer.regressors), layer.likelihood.noisy
    wanted = round(priors.experts * max(1, 1.25 * math.log10(len(layer) / 60)))
    experts = max(1, min(wanted, priors.max_experts, MOST_COEFFICIENTS // regressors))
    owners, sharpness = layer.gates.width_owners(layer.rows), layer.prior.sharpness_scales.copy()
    if layer.gates.columns(layer.rows):
        sharpness[np.bincount(owners) > 1] *= FIRST_IN_PLACE
    return Structure(
        centres=rng.normal(0, priors.centre, (experts, len(owners))),
        levels=np.zeros(experts * noisy),
        departures=np.zeros((experts, 0)),
        sharpness=sharpness,
        spreads=np.full(regressors, priors.spread),
        noise_trend=np.zeros(len(layer.trend_variables)),
        log_variance=0.0,
    )


def climbed(
    layer: Layer, structure: Structure, working: Working, age: int, rng: np.random.Generator
) -> Structure:
    """`working` is normal about the experts alone, and `age` counts the rounds so far."""
    most = min(len(layer) // 2, MOST_ROWS, 2 * MOST_PRODUCTS // len(layer.regressors) ** 2)
    some = np.sort(rng.permutation(len(layer))[:most])
    spec = ModelSpec(gates=layer.gates, likelihood=layer.likelihood)
    rows, regressors = layer.rows[some], layer.regressors[:, some]
    problem = Problem(rows, layer.target[some], spec, layer.priors, regressors)
    working = Working(working.response[some], working.precisions[some])
    evidence = Evidence(problem, State(structure, np.empty(0), {}), working)
    coordinates, owners = Coordinates(structure, problem), np.bincount(problem.width_owners)
    position, rate = coordinates.position(structure), max(LAST_RATE, FIRST_RATE * 0.88 ** (age - 1))
    first, second = np.zeros((2, len(position)))
    for step in range(1, STEPS + 1):
        job.check()
        gradient = coordinates.gradient(position, evidence.gradient)
        sharpness = position[coordinates.widths]
        gradient[coordinates.widths] += structure.experts * owners * volume_gradient(sharpness)
        first += (1 - MEMORY) * (gradient - first)
        second += (1 - LONG_MEMORY) * (gradient**2 - second)
        stride = first / np.sqrt(second / (1 - LONG_MEMORY**step) + 1e-12)
        # A sharp gate grows by ratios, and its centres must move in smaller steps.
        stride[coordinates.widths] *= np.hypot(1, sharpness)
        paces = np.tile(np.hypot(1, sharpness)[problem.width_owners], structure.experts)
        stride[: len(paces)] /= paces
        position = position + rate * min(1, 2 - 2 * (step - 1) / STEPS) * stride
    return coordinates.structure(position)


def volume_gradient(sharpness: Array) -> Array:
    """Of the log of the room that the posterior leaves a centre, which goes as sharpness⁻².

    A mode takes no account of that room. Without it the gates would sharpen for ever, and overfit.
    """
    return -2 * sharpness**3 / (FREE**4 + sharpness**4)
