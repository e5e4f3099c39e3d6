"""Pareto-smoothed importance sampling for leaving out one row (Vehtari, Gelman and Gabry, 2017)."""

from __future__ import annotations

import numpy as np
from scipy.special import logsumexp, softmax

from ..protocol import Array

PRIOR_DRAWS, PRIOR_SHAPE = 10, 0.5  # that the estimate of the shape is drawn towards


def leave_one_out(log_densities: Array) -> tuple[Array, Array]:
    """From (row, draw): each row's log predictive density without it, and its Pareto k."""
    densities = -np.sort(-log_densities, axis=1)
    weights = densities[:, -1:] - densities  # their logs, which rise to 0
    count = densities.shape[1]
    tail = int(np.ceil(min(count / 5, 3 * np.sqrt(count))))
    floor = np.exp(np.maximum(weights[:, -tail - 1 : -tail], np.log(np.finfo(float).tiny)))
    with np.errstate(all="ignore"):
        shapes, scales = _pareto(np.exp(weights[:, -tail:]) - floor)
        levels = np.log1p(-(np.arange(tail) + 0.5) / tail)
        smoothed = np.log(scales * np.expm1(-shapes * levels) / shapes + floor)
    fitted = np.isfinite(smoothed).all(axis=1) & (tail > 4)
    weights[fitted, -tail:] = np.minimum(smoothed[fitted], 0)
    scores = logsumexp(weights + densities, axis=1) - logsumexp(weights, axis=1)
    # Weights that are all alike have no tail to fit, and need none.
    return scores, np.where(fitted, shapes[:, 0], np.where(weights[:, 0] > -1e-6, 0, np.inf))


def _pareto(excesses: Array) -> tuple[Array, Array]:
    """The shape and scale (row, 1) of rising rows, as Zhang and Stephens (2009) estimate them."""
    count = excesses.shape[1]
    points = 30 + int(np.sqrt(count))
    steps = 1 - np.sqrt(points / (np.arange(points) + 0.5))
    rates = 1 / excesses[:, -1:] + steps / (3 * excesses[:, [int(count / 4 + 0.5) - 1]])
    shapes = np.column_stack([np.log1p(-rate[:, None] * excesses).mean(axis=1) for rate in rates.T])
    chances = softmax(count * (np.log(-rates / shapes) - shapes - 1), axis=1)
    rate = np.sum(chances * rates, axis=1, keepdims=True)
    shape = np.log1p(-rate * excesses).mean(axis=1, keepdims=True)
    return (count * shape + PRIOR_DRAWS * PRIOR_SHAPE) / (count + PRIOR_DRAWS), -shape / rate
