"""Each row's predicted mean, with 90% intervals for that mean and for a new observation."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..data.reader import Reading
from ..data.scaling import Scale
from ..data.schema import Values
from ..protocol import Array
from ..runtime.control import Control
from .posterior import UNWATCHED, Posterior

FIELDS = ("pred_mean", "pred_sd", "pred_lo", "pred_hi", "obs_lo", "obs_hi")
EXCEEDANCE = ("p_mean_above", "p_obs_above")
FAR = "far_from_fit"
INTERVAL = (0.05, 0.95)
CLEAR = 0.95  # the probability of one sign from which a direction counts as clear
OBSERVATIONS = 4000  # at least this many stand for each row's predictive distribution
BINS, BLUR = 128, 2.0  # the blur is a standard deviation, in bins
TAIL = 0.01  # of the probability at each end, too little to be a mode, sets no scale
LEAST_EXCESS = 0.05  # sampling noise on a flat top can reach 0.02


def predict(
    posterior: Posterior, values: Values, threshold: float | None, control: Control, *, modes: bool
) -> dict[str, Array]:
    draws, scale, schema = posterior.draws, posterior.encoding.target, posterior.encoding.schema
    levels, shape = stratified_levels(*draws.shape), (len(values), *posterior.class_axis)
    result, above = (np.full((len(names), *shape), np.nan) for names in (FIELDS, EXCEEDANCE))
    peaks = np.full(len(values), np.nan)
    # An interval for cases should end at numbers that can occur.
    method: Any = "hazen" if schema.kind.measured else "inverted_cdf"
    for positions, rows in posterior.blocks(values, len(levels), control, "Predicting"):
        means = posterior.by_row(posterior.mean(rows))
        result[0, positions] = means.mean(axis=-1)
        # Divided out, so that no units overflow when squared.
        result[1, positions] = (means / scale.spread).std(axis=-1) * scale.spread
        result[2:4, positions] = np.quantile(means, INTERVAL, axis=-1)
        observations = posterior.by_row(draws.observations(rows, levels))
        ends = np.quantile(observations, INTERVAL, axis=-1, method=method)
        result[4:, positions] = posterior.restored(ends)
        if modes:
            peaks[positions] = count_modes(observations)
        if threshold is not None:
            both = means, posterior.restored(observations)
            above[:, positions] = [np.mean(each > threshold, axis=-1) for each in both]
    if schema.exposure:
        unexposed = ~(values.sizes > 0)
        result[4:, unexposed] = above[1, unexposed] = np.nan
    columns = dict(zip(FIELDS, result))
    if schema.exposure:
        columns["pred_cases"] = columns["pred_mean"] * values.sizes
    if threshold is not None:
        columns.update(zip(EXCEEDANCE, above))
    return {**columns, "n_modes": peaks} if modes else columns


def far_column(reading: Reading, like: Array) -> Array:
    """1 or 0 in the shape of another result, and NaN where a row cannot be predicted."""
    far = np.where(reading.values.predictable, reading.far, np.nan)
    return np.asarray((np.ones_like(like).T * far).T)


def expected(posterior: Posterior, values: Values, control: Control = UNWATCHED) -> Array:
    """pred_mean alone, which is much quicker."""
    result = np.full((len(values), *posterior.class_axis), np.nan)
    for positions, rows in posterior.blocks(values, 1, control, "Predicting"):
        result[positions] = posterior.by_row(posterior.mean(rows)).mean(axis=-1)
    return result


def r_squared(posterior: Posterior, values: Values) -> float:
    """On the mean's scale, and summed over any classes. Every row must be complete.

    A censored row adds what is expected of it, since the exact rows alone vary too little.
    """
    observed, sds = posterior.encoding.schema.observed(values), np.zeros(len(values))
    if (hidden := values.censored).any():
        observed[hidden], sds[hidden] = _within_bounds(posterior, values[hidden])
    errors, gaps = observed - expected(posterior, values), observed - observed.mean(axis=0)
    size = np.abs(gaps).max()  # divided out, so that no units overflow when squared
    left, whole, unseen = (np.sum((each / size) ** 2) for each in (errors, gaps, sds))
    return float(1 - (left + unseen) / (whole + unseen))


def _within_bounds(posterior: Posterior, values: Values) -> Array:
    """The mean and sd of the new observations that each row's bounds allow: (2, row)."""
    encoding, levels = posterior.encoding, stratified_levels(*posterior.draws.shape, 200)
    ends = values.bounds / (values.sizes[:, None] if encoding.schema.exposure else 1)
    result = np.empty((2, len(values)))
    for positions, rows in posterior.blocks(values, len(levels)):
        new = by_row(posterior.restored(posterior.draws.observations(rows, levels)))
        for row, each in zip(positions, new):
            held = np.clip(each, *ends[row])
            scale = Scale.of(held[held == each] if np.any(held == each) else held)
            result[:, row] = scale.centre, scale.spread
    return result


def by_row(draws: Array) -> Array:
    """From (..., row) to (row, draw)."""
    return np.ascontiguousarray(draws.reshape(-1, draws.shape[-1]).T)


def stratified_levels(chains: int, length: int, least: int = OBSERVATIONS) -> Array:
    """(repeat, chain, draw): evenly spaced overall, and for each draw.

    Steps of the golden ratio deal them out, so that neighbouring draws, which are alike, get
    levels that are far apart.
    """
    count = chains * length
    repeats = -(-least // count)
    dealt = np.argsort(np.argsort(np.arange(count) * (np.sqrt(5) - 1) / 2 % 1))
    levels = (np.arange(repeats)[:, None] + (dealt + 0.5) / count) / repeats
    return np.asarray(levels.reshape(repeats, chains, length))


def likeliest(labels: list[Any], chances: Array) -> Array:
    """Each row's label, from `chances` (row, class). None where those are NaN."""
    numbers = np.where(np.isnan(chances[:, 0]), -1, chances.argmax(axis=1))
    return np.array([*labels, None], object)[numbers]


def count_modes(observations: Array) -> Array:
    """From (row, observation) to (row,).

    A level cuts the density into stretches. The count is the most stretches that any level leaves
    with LEAST_EXCESS of the probability above it, so ripples and shoulders do not count.
    """
    heights = _histograms(observations)
    inner = heights[:, 1:-1]
    rows, valleys = np.nonzero((inner < heights[:, :-2]) & (inner <= heights[:, 2:]))
    above = np.maximum(heights[rows] - inner[rows, valleys, None], 0)
    stretches = np.cumsum(above == 0, axis=1) + (BINS + 1) * np.arange(len(rows))[:, None]
    excess = np.bincount(stretches.ravel(), above.ravel(), (BINS + 1) * len(rows))
    counts = np.ones(len(heights), int)
    np.maximum.at(counts, rows, (excess.reshape(-1, BINS + 1) >= LEAST_EXCESS).sum(axis=1))
    return counts


def _histograms(observations: Array) -> Array:
    """Smoothed probabilities: (row, bin)."""
    low, high = np.quantile(observations, [TAIL, 1 - TAIL], axis=1, keepdims=True)
    places = (observations - low) / np.where(high > low, high - low, 1)
    # A tenth of the bins at each end is margin, and one more bin there takes all that lies beyond.
    bins = np.clip(1 + BINS * (0.1 + 0.8 * places), 0, BINS + 1).astype(int)
    bins += (BINS + 2) * np.arange(len(bins))[:, None]
    counts = np.bincount(bins.ravel(), minlength=(BINS + 2) * len(bins)).reshape(-1, BINS + 2)
    return gaussian_filter1d(counts[:, 1:-1] / observations.shape[1], BLUR, mode="constant")
