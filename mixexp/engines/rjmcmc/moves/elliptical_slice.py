"""Elliptical slice sampling (Murray, Adams and MacKay, 2010), on the true likelihood.

Where cases are rare the posterior is nearly as wide as the prior, and far wider than any step that
a working response allows. This move takes its steps from the prior.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ....model.metropolis import Metropolis
from ....model.parameters import State
from ....protocol import Array
from ..problem import Problem
from .parts import parts_from_prior, parts_of, values_of, with_parts

# Which move together, of the experts' average, their departures from it, and the linear terms.
ROUNDS = 2 * ((1, 0, 0), (1, 1, 1), (1, 0, 0), (0, 1, 1))


def elliptical_slice(
    problem: Problem, state: State, log_likelihood: Callable[[Array], float], metropolis: Metropolis
) -> State:
    """`log_likelihood` is of the sum of the parts in each row."""
    rng, shares = metropolis.rng, problem.shares(state.structure)
    parts = parts_of(problem, state)
    values = values_of(problem, parts, shares)
    height = log_likelihood(values.sum(axis=0))
    for moving in np.repeat(ROUNDS, [1, 1, len(parts) - 2], axis=1):
        fresh = parts_from_prior(problem, state, rng)
        fresh_values = values_of(problem, fresh, shares)
        floor, angle = height - rng.exponential(), rng.uniform(0, 2 * math.pi)
        bracket = [angle - 2 * math.pi, angle]
        while True:
            kept, added = np.cos(moving * angle), np.sin(moving * angle)
            height = log_likelihood(kept @ values + added @ fresh_values)
            if height >= floor or abs(angle) < 1e-12:
                break
            bracket[angle > 0] = angle
            angle = rng.uniform(bracket[0], bracket[1])
        parts = [k * old + a * new for k, old, a, new in zip(kept, parts, added, fresh)]
        values = kept[:, None] * values + added[:, None] * fresh_values
    metropolis.passes()
    return with_parts(problem, state, parts)
