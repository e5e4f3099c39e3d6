"""Rescale the parts of a predictor together with their priors' scales, on the true likelihood.

Few cases say little about how extreme a logit is, but a working response says much. The linear
model therefore changes a fit's boldness only slowly, and this does it at once.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ....model.metropolis import Metropolis
from ....model.parameters import State
from ....model.prior_density import normal_log_density
from ....protocol import Array
from ..problem import Problem
from .parts import parts_of, values_of, with_parts

TRIES = 12


def rescale(
    problem: Problem, state: State, log_likelihood: Callable[[Array], float], metropolis: Metropolis
) -> State:
    """`log_likelihood` is of the sum of the parts in each row."""
    rng, prior, structure = metropolis.rng, problem.prior, state.structure
    parts = parts_of(problem, state)
    average, values = parts[0], values_of(problem, parts, problem.shares(structure))
    terms = [(term, term.hyperparameters(state.unknowns)) for term, _ in problem.linear_terms]
    # The departures' and the linear terms' own Jacobians cancel against their priors.
    dimensions = np.array([len(average)] * 2 + [1] * len(terms))
    directions = np.eye(len(parts))
    directions[0] = 1  # the average moves only with all the rest

    def score(logs: Array) -> float:
        factors = np.exp(logs)
        spreads = factors[1] * structure.spreads
        scales = prior.average_scales(spreads, structure.experts)
        return (
            log_likelihood(factors @ values)
            + normal_log_density(factors[0] * average, scales)
            + prior.log_spreads(spreads)
            + sum(
                t.log_prior(problem.priors, [f * h[0], *h[1:]])
                for (t, h), f in zip(terms, factors[2:])
            )
            + float(dimensions @ logs)
        )

    logs = np.zeros(len(parts))
    log_density = score(logs)
    for _ in range(TRIES):
        reach = math.exp(-0.5 * rng.random() * math.log(len(problem)))
        moved = logs + rng.normal(0, reach) * directions[rng.integers(len(directions))]
        moved_density = score(moved)
        if metropolis.accepts("rescale", moved_density - log_density):
            logs, log_density = moved, moved_density

    factors = np.exp(logs).tolist()
    state = with_parts(problem, state, [factor * part for factor, part in zip(factors, parts)])
    state = replace(state, structure=replace(structure, spreads=factors[1] * structure.spreads))
    return state.updated({t.recorded[1]: f * h[0] for (t, h), f in zip(terms, factors[2:])})
