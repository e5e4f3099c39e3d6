"""Each row's predicted mean, with 90% intervals for that mean and for a new observation."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..data.schema import Values
from ..protocol import Array
from .posterior import Posterior

FIELDS = ("pred_mean", "pred_sd", "pred_lo", "pred_hi", "obs_lo", "obs_hi")
INTERVAL = (0.05, 0.95)
OBSERVATIONS = 4000  # at least this many stand for each row's predictive distribution


def predict(
    posterior: Posterior, values: Values, check: Callable[[], None] = lambda: None
) -> dict[str, Array]:
    draws = posterior.draws
    levels = _stratified_levels(*draws.shape)
    result = np.full((len(FIELDS), len(values)), np.nan)
    for positions, rows in posterior.blocks(values, len(levels), check):
        means = _by_row(draws.mean(rows))
        result[0, positions] = means.mean(axis=1, dtype=float)
        result[1, positions] = means.std(axis=1, dtype=float)
        result[2:4, positions] = np.quantile(means, INTERVAL, axis=1)
        observations = _by_row(draws.quantiles(rows, levels))
        result[4:, positions] = np.quantile(observations, INTERVAL, axis=1, method="hazen")
    scale = posterior.encoding.target
    return {
        name: column * scale.spread if name == "pred_sd" else scale.restore(column)
        for name, column in zip(FIELDS, result)
    }


def r_squared(posterior: Posterior, values: Values) -> float:
    """Every row must be complete."""
    target = posterior.encoding.target.standardise(values.target)
    error = sum(
        np.sum((target[positions] - posterior.draws.mean(rows).mean((0, 1), dtype=float)) ** 2)
        for positions, rows in posterior.blocks(values)
    )
    return float(1 - error / (len(target) * target.var()))


def _by_row(draws: Array) -> Array:
    return np.ascontiguousarray(draws.reshape(-1, draws.shape[-1]).T)


def _stratified_levels(chains: int, length: int) -> Array:
    """(repeat, chain, draw): evenly spaced overall, and for each draw.

    Steps of the golden ratio deal them out, so that neighbouring draws, which are alike, get
    levels that are far apart.
    """
    count = chains * length
    repeats = -(-OBSERVATIONS // count)
    dealt = np.argsort(np.argsort(np.arange(count) * (np.sqrt(5) - 1) / 2 % 1))
    levels = (np.arange(repeats)[:, None] + (dealt + 0.5) / count) / repeats
    return np.asarray(levels.reshape(repeats, chains, length))
