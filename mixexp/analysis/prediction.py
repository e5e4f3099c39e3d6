"""Each row's predicted mean, with 90% intervals for that mean and for a new observation."""

from __future__ import annotations

import numpy as np

from ..control import Control
from ..data.schema import Values
from ..protocol import Array
from .posterior import Posterior

FIELDS = ("pred_mean", "pred_sd", "pred_lo", "pred_hi", "obs_lo", "obs_hi")
EXCEEDANCE = ("p_mean_above", "p_obs_above")
INTERVAL = (0.05, 0.95)
OBSERVATIONS = 4000  # at least this many stand for each row's predictive distribution


def predict(
    posterior: Posterior, values: Values, threshold: float | None, control: Control
) -> dict[str, Array]:
    draws, scale = posterior.draws, posterior.encoding.target
    above = np.full((2, len(values)), np.nan)
    levels = stratified_levels(*draws.shape)
    result = np.full((len(FIELDS), len(values)), np.nan)
    for positions, rows in posterior.blocks(values, len(levels), control, "Predicting"):
        means = by_row(draws.mean(rows))
        result[0, positions] = means.mean(axis=1, dtype=float)
        result[1, positions] = means.std(axis=1, dtype=float)
        result[2:4, positions] = np.quantile(means, INTERVAL, axis=1)
        observations = by_row(draws.observations(rows, levels))
        result[4:, positions] = np.quantile(observations, INTERVAL, axis=1, method="hazen")
        if threshold is not None:
            level = scale.standardise(np.array(threshold))
            above[:, positions] = [np.mean(each > level, axis=1) for each in (means, observations)]
    columns = {
        name: column * scale.spread if name == "pred_sd" else scale.restore(column)
        for name, column in zip(FIELDS, result)
    }
    return columns if threshold is None else {**columns, **dict(zip(EXCEEDANCE, above))}


def r_squared(posterior: Posterior, values: Values) -> float:
    """Every row must be complete."""
    target = posterior.encoding.target.standardise(values.target)
    error = sum(
        np.sum((target[positions] - posterior.draws.mean(rows).mean((0, 1), dtype=float)) ** 2)
        for positions, rows in posterior.blocks(values)
    )
    return float(1 - error / (len(target) * target.var()))


def by_row(draws: Array) -> Array:
    """From (..., row) to (row, draw)."""
    return np.ascontiguousarray(draws.reshape(-1, draws.shape[-1]).T)


def stratified_levels(chains: int, length: int) -> Array:
    """(repeat, chain, draw): evenly spaced overall, and for each draw.

    Steps of the golden ratio deal them out, so that neighbouring draws, which are alike, get
    levels that are far apart.
    """
    count = chains * length
    repeats = -(-OBSERVATIONS // count)
    dealt = np.argsort(np.argsort(np.arange(count) * (np.sqrt(5) - 1) / 2 % 1))
    levels = (np.arange(repeats)[:, None] + (dealt + 0.5) / count) / repeats
    return np.asarray(levels.reshape(repeats, chains, length))
