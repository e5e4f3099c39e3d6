"""Log masses from a peer's predicted means. Every peer is allowed overdispersion, as we are."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.stats import betabinom, nbinom

from ..layers import Array, Layer


def of_cases(train: Layer, fitted: Array, test: Layer, predicted: Array) -> Array:
    """From rates or probabilities. The dispersion is the likeliest for the `fitted` ones."""
    best = minimize_scalar(
        lambda log_shape: -_log_masses(train, fitted, np.exp(log_shape)).sum(),
        bounds=(-3, 15),
        method="bounded",
    )
    return _log_masses(test, predicted, np.exp(best.x))


def of_classes(train: Layer, test: Layer, chances: Array) -> Array:
    """From (row, class), with one row's worth of doubt added so that no chance is zero."""
    rows, own = len(train.target), chances[np.arange(len(chances)), test.target.astype(int)]
    return np.log((rows * own + 1 / chances.shape[1]) / (rows + 1))


def _log_masses(layer: Layer, means: Array, shape: float) -> Array:
    sizes = np.asarray(layer.exposure)
    if layer.family == "count":
        return nbinom.logpmf(layer.target, shape, shape / (shape + sizes * means))
    return betabinom.logpmf(layer.target, sizes, shape * means, shape * (1 - means))
