"""Update how much more than Poisson or binomial the cases scatter."""

from __future__ import annotations

import math
from collections.abc import Callable

from ..metropolis import Referee
from ..problem import Problem

TRIES = 4


def update_dispersion(
    problem: Problem, dispersion: float, log_likelihood: Callable[[float], float], referee: Referee
) -> float:
    def score(root: float) -> float:
        """In the log of the root, where the steps are symmetric."""
        return log_likelihood(root**2) + problem.prior.log_dispersion_root(root) + math.log(root)

    rng, root = referee.rng, math.sqrt(dispersion)
    log_density = score(root)
    for _ in range(TRIES):
        # The data may pin it down, or only bound it from above.
        moved = root * math.exp(rng.normal(0, 2 * len(problem) ** (-0.5 * rng.random())))
        moved_density = score(moved)
        if referee.accepts("dispersion", moved_density - log_density):
            root, log_density = moved, moved_density
    return root**2
