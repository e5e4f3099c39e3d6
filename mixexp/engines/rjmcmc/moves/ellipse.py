"""Elliptical slice sampling (Murray, Adams and MacKay, 2010) of a blend, on the true likelihood.

Where cases are rare the posterior is nearly as wide as the prior, and far wider than any step that
a working response allows. This move takes its steps from the prior.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ....protocol import Array
from ..metropolis import Referee
from ..problem import Problem
from ..state import State
from .parts import Parts

# Which move together, of the experts' average, their departures from it, and the field.
ROUNDS = 2 * ((1, 0, 0), (1, 1, 1), (1, 0, 0), (0, 1, 1))


def slide(
    problem: Problem, state: State, log_likelihood: Callable[[Array], float], referee: Referee
) -> State:
    """`log_likelihood` is of each row's value of the blend."""
    rng, shares = referee.rng, problem.shares(state.structure)
    parts = Parts.of(state)
    values = parts.values(problem, shares)
    height = log_likelihood(values.sum(axis=0))
    for moving in np.array(ROUNDS):
        fresh = Parts.from_prior(problem, state, rng)
        fresh_values = fresh.values(problem, shares)
        floor, angle = height - rng.exponential(), rng.uniform(0, 2 * math.pi)
        bracket = [angle - 2 * math.pi, angle]
        while True:
            kept, added = np.cos(moving * angle), np.sin(moving * angle)
            height = log_likelihood(kept @ values + added @ fresh_values)
            if height >= floor or abs(angle) < 1e-12:
                break
            bracket[angle > 0] = angle
            angle = rng.uniform(bracket[0], bracket[1])
        parts = Parts(*(k * old + a * new for k, old, a, new in zip(kept, parts, added, fresh)))
        values = kept[:, None] * values + added[:, None] * fresh_values
    referee.accepts("slide", math.inf)
    return replace(state, coefficients=parts.average + parts.departures, field=parts.field)
