"""Ordinary least squares."""

import numpy as np

from ..layers import Array, Layer
from .estimates import Derivatives, Prediction, in_own_units, normal_prediction, with_intercept


def predict(train: Layer, test: Layer) -> Prediction:
    coefficients, variance = _fit(train)
    mean = with_intercept(test.standardised(train)) @ coefficients
    return normal_prediction(train, test, mean, variance)


def derivatives(layer: Layer) -> Derivatives:
    coefficients, _ = _fit(layer)
    return Derivatives(in_own_units(layer, np.broadcast_to(coefficients[1:], layer.inputs.shape)))


def _fit(layer: Layer) -> tuple[Array, float]:
    scaled = layer.standardised(layer)
    design = with_intercept(scaled)
    coefficients = np.linalg.lstsq(design, scaled.target, rcond=None)[0]
    variance = float(np.var(scaled.target - design @ coefficients, ddof=design.shape[1]))
    return coefficients.astype(float), variance
