"""Spatially varying coefficients, each a Gaussian process."""

import numpy as np

from ..layers import Layer
from . import gaussian_process
from .estimates import Derivatives, Prediction, in_own_units


def predict(train: Layer, test: Layer) -> Prediction:
    return gaussian_process.predict(train, test, varying=True)


def derivatives(layer: Layer) -> Derivatives:
    """No intervals: GPBoost gives no joint variance for a coefficient's fixed and varying parts."""
    model = gaussian_process.fit(layer, varying=True)
    fixed = np.asarray(model.get_coef(std_err=False)).ravel()
    varying = np.asarray(model.predict_training_data_random_effects())
    return Derivatives(in_own_units(layer, (fixed + varying)[:, 1:]))
