"""Bayesian additive regression trees from stochtree, with the coordinates as inputs."""

from typing import Any

import numpy as np
from stochtree import BARTModel

from ..layers import Array, Layer
from .estimates import (
    Derivatives,
    Prediction,
    from_draws,
    in_own_units,
    normal_prediction,
    with_places,
)


def predict(train: Layer, test: Layer) -> Prediction:
    model = _fit(train)
    means = _mean_draws(model, with_places(test.standardised(train)))
    return normal_prediction(train, test, means, model.global_var_samples[:, None])


def derivatives(layer: Layer) -> Derivatives:
    """Trees are flat almost everywhere, so take the difference over ±0.5 standard deviations."""
    model = _fit(layer)
    features = with_places(layer.standardised(layer))
    steps = 0.5 * np.eye(features.shape[1])[: len(layer.names)]
    slopes = [_mean_draws(model, features + s) - _mean_draws(model, features - s) for s in steps]
    return from_draws(in_own_units(layer, np.stack(slopes, axis=-1)))


def _fit(layer: Layer) -> Any:
    scaled = layer.standardised(layer)
    model = BARTModel()
    model.sample(
        with_places(scaled),
        scaled.target,
        num_gfr=10,
        num_burnin=200,
        num_mcmc=250,
        general_params={"num_chains": 4, "random_seed": 1, "num_threads": 1},
    )
    return model


def _mean_draws(model: Any, features: Array) -> Array:
    return model.predict(features, terms="y_hat").T
