"""How far figures would move on another run, going by how much the chains disagree.

The usual sd / √ESS needs chains that have each seen the whole posterior. Leaving out one chain at
a time needs only that they are independent, so it also holds for chains that are stuck apart.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import optimize, special

from ..protocol import Array
from .prediction import INTERVAL

COVERAGE = 0.9
PARTS = 4  # that stand in for chains, where there is only one
MOST_DRAWS = 300  # of a chain, for quantiles

Statistic = Callable[[Array], Any]  # over the first axis
MEAN: Statistic = partial(np.mean, axis=0)
ENDS: Statistic = partial(np.quantile, q=INTERVAL, axis=0)


def rerun_sd(draws: Array, statistic: Statistic = MEAN) -> Array:
    """Of the difference between two runs' statistics, by the jackknife over (chain, draw, ...)."""
    parts = _parts(draws)
    each = np.array(
        [statistic(np.concatenate(parts[:n] + parts[n + 1 :])) for n in range(len(parts))]
    )
    # hypot, so that no units overflow when squared
    return np.hypot.reduce(each - each.mean(axis=0)) * np.sqrt(2 * (1 - 1 / len(parts)))


def rerun_move(draws: Array) -> float:
    """What the mean of one series (chain, draw) moves by less than, in 9 reruns of 10."""
    return float(special.stdtrit(_degrees(len(draws)), (1 + COVERAGE) / 2) * rerun_sd(draws))


def spreads(draws: Array) -> Array:
    """From (chain, draw, series), each one's `rerun_sd` of its mean and of the two ends of its
    interval, and that interval's width: (4, series)."""
    thinned = draws[:, :: (draws.shape[1] - 1) // MOST_DRAWS + 1]
    low, high = ENDS(np.concatenate(thinned))
    return np.vstack([rerun_sd(draws), rerun_sd(thinned, ENDS), high - low])


def common_move(sds: Array, chains: int) -> float:
    """What 9 in 10 of many series move by less than, given the `rerun_sd` of each."""
    moving = sds[sds > 0]
    if not moving.size:
        return 0.0
    scaled = moving / moving.max()

    def excess(move: float) -> float:
        return float(2 * special.stdtr(_degrees(chains), move / scaled).mean() - 1 - COVERAGE)

    return float(optimize.brentq(excess, 0, 7) * moving.max())


def _degrees(chains: int) -> int:
    """Of freedom. A few chains give only a rough sd, which Student's t allows for."""
    return (chains if chains > 1 else PARTS) - 1


def _parts(draws: Array) -> list[Array]:
    return list(draws) if len(draws) > 1 else np.array_split(draws[0], PARTS)
