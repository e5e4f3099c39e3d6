"""Each district's effect by itself, on the true likelihood.

The errors of an approximate working response add up over districts, so with hundreds of them a
joint draw is kept only if it is short. Given all else they are independent, so each is judged
alone.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ....model.metropolis import Metropolis
from ....model.parameters import State, Working
from ....model.terms.districts import Districts
from ....protocol import Array
from ..problem import Problem

DEGREES = 6  # of the proposal, whose tails must be heavier than the posterior's
TRIES = 2


def redraw_each_district(
    problem: Problem,
    state: State,
    normal: Working,
    by_row: Callable[[Array], Array],
    metropolis: Metropolis,
) -> State:
    """Proposes from the approximation `normal`, which must not depend on the effects."""
    for term, members in problem.linear_terms:
        if not isinstance(term, Districts):
            continue
        effects, sd = (state[key] for key in term.recorded)
        rest = problem.predictor(state) - effects[members]
        variances = sd**2 / (1 + sd**2 * term.sums(members, normal.precisions))
        means = variances * term.sums(members, normal.precisions * (normal.response - rest))
        fresh = metropolis.rng.standard_t(DEGREES, (TRIES, term.count))
        tried = np.vstack([effects, means + np.sqrt(variances) * fresh])
        weights = np.array([term.sums(members, by_row(rest + each[members])) for each in tried])
        weights -= 0.5 * (tried / sd) ** 2 + _log_proposal((tried - means) ** 2 / variances)
        weight = weights[0]
        for moved, moved_weight in zip(tried[1:], weights[1:]):
            kept = metropolis.accepts_each("district", moved_weight - weight)
            effects, weight = np.where(kept, moved, effects), np.where(kept, moved_weight, weight)
        state = state.updated({term.recorded[0]: effects})
    return state


def _log_proposal(squares: Array) -> Array:
    return -0.5 * (DEGREES + 1) * np.log1p(squares / DEGREES)
