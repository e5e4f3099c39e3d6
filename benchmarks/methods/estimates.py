"""What a method hands back, in the layer's own units."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm

from ..layers import Array, Layer


@dataclass(frozen=True)
class Prediction:
    mean: Array
    log_density: Array
    converged: bool | None = None  # None where the method gives no verdict


@dataclass(frozen=True)
class Derivatives:
    estimate: Array  # (row, input)
    interval: Array | None = None  # (2, row, input), 90%
    converged: bool | None = None

    def rmse(self, truth: Array) -> float:
        return float(np.sqrt(np.mean((self.estimate - truth) ** 2)))

    def coverage(self, truth: Array) -> float | None:
        if self.interval is None:
            return None
        return float(np.mean((self.interval[0] <= truth) & (truth <= self.interval[1])))


def normal_prediction(
    train: Layer, test: Layer, mean: Array, variance: Array | float
) -> Prediction:
    """From standard units. A `mean` of shape (draw, row) gives a mixture over the draws."""
    means = train.target.mean() + train.target.std() * np.atleast_2d(mean)
    densities = norm.logpdf(test.target, means, train.target.std() * np.sqrt(variance))
    return Prediction(means.mean(axis=0), logsumexp(densities, axis=0) - np.log(len(means)))


def in_own_units(layer: Layer, slopes: Array) -> Array:
    return slopes * layer.target.std() / layer.inputs.std(axis=0)


def from_standard_errors(layer: Layer, slopes: Array, errors: Array) -> Derivatives:
    reach = norm.ppf(0.95) * errors
    interval = np.stack([slopes - reach, slopes + reach])
    return Derivatives(in_own_units(layer, slopes), in_own_units(layer, interval))


def from_draws(draws: Array, converged: bool | None = None) -> Derivatives:
    return Derivatives(draws.mean(axis=0), np.quantile(draws, [0.05, 0.95], axis=0), converged)


def with_intercept(layer: Layer) -> Array:
    return np.column_stack([np.ones(len(layer.inputs)), layer.inputs])


def with_places(layer: Layer) -> Array:
    return np.column_stack([layer.inputs, layer.places])
