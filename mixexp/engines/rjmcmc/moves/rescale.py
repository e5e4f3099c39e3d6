"""Rescale the parts of a blend together with their priors' scales, on the true likelihood.

Few cases say little about how extreme a logit is, but a working response says much. The linear
model therefore changes a fit's boldness only slowly, and this does it at once.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ....model.prior_density import normal_log_density
from ....protocol import Array
from ..metropolis import Referee
from ..problem import Problem
from ..state import State
from .parts import Parts

# Which rescale together, of the experts' average, their departures from it, and the field.
DIRECTIONS = np.array([[1, 1, 1], [0, 1, 0], [0, 0, 1]])
TRIES = 12


def rescale(
    problem: Problem, state: State, log_likelihood: Callable[[Array], float], referee: Referee
) -> State:
    """`log_likelihood` is of each row's value of the blend."""
    rng, prior, structure = referee.rng, problem.prior, state.structure
    parts = average, departures, _ = Parts.of(state)
    values = parts.values(problem, problem.shares(structure))
    # The departures' and the field's own Jacobians cancel against their priors.
    dimensions = np.array([len(average), len(average), 1])

    def score(logs: Array) -> float:
        factors = np.exp(logs)
        spreads = factors[1] * structure.spreads
        scales = prior.average_scales(spreads, structure.experts)
        return (
            log_likelihood(factors @ values)
            + normal_log_density(factors[0] * average, scales)
            + prior.log_spreads(spreads)
            + prior.log_field_shape(factors[2] * state.amplitude, state.decay)
            + float(dimensions @ logs)
        )

    logs = np.zeros(3)
    log_density = score(logs)
    for _ in range(TRIES):
        reach = math.exp(-0.5 * rng.random() * math.log(len(problem)))
        moved = logs + rng.normal(0, reach) * DIRECTIONS[rng.integers(len(DIRECTIONS))]
        moved_density = score(moved)
        if referee.accepts("rescale", moved_density - log_density):
            logs, log_density = moved, moved_density

    of_average, of_departures, of_field = np.exp(logs).tolist()
    return replace(
        state,
        structure=replace(structure, spreads=of_departures * structure.spreads),
        coefficients=of_average * average + of_departures * departures,
        field=of_field * state.field,
        amplitude=of_field * state.amplitude,
    )
