"""Geographically weighted regression, with mgwr's default kernel and bandwidth search."""

from __future__ import annotations

from typing import Any

import numpy as np
from mgwr.gwr import GWR
from mgwr.kernels import Kernel
from mgwr.sel_bw import Sel_BW
from scipy.special import expit
from spglm.family import Binomial, Poisson
from spglm.iwls import iwls

from ..layers import Array, Layer
from . import scatter
from .estimates import (
    Derivatives,
    Prediction,
    from_standard_errors,
    normal_prediction,
    with_intercept,
)


def predict(train: Layer, test: Layer) -> Prediction:
    model = _model(train)
    fitted = model.fit()
    variance = fitted.sigma2
    new = test.standardised(train)
    found = model.predict(new.places, new.inputs, fitted.scale, fitted.resid_response)
    return normal_prediction(train, test, found.predictions.ravel(), variance)


def log_masses(train: Layer, test: Layer) -> tuple[Array, None]:
    """mgwr's binomial has no trials, so cases out of a population are fitted as a rate."""
    known, counted = train.standardised(train), train.exposure is not None
    family, cases = Poisson() if counted else Binomial(), known.target[:, None]
    offset = np.ones_like(cases) if train.exposure is None else train.exposure[:, None]
    data = known.places, cases, known.inputs
    bandwidth = Sel_BW(*data, family=family, offset=offset, n_jobs=1).search()

    def linear(layer: Layer) -> Array:
        """mgwr's own local fits, since its `predict` applies no link."""
        at, design = layer.standardised(train), with_intercept(known)
        coefficients = []
        for row in range(len(at.target)):
            kernel = Kernel(row, known.places, bandwidth, False, "bisquare", points=at.places)
            fitted = iwls(cases, design, family, offset, None, wi=kernel.kernel[:, None])
            coefficients.append(fitted[0].ravel())
        return (with_intercept(at) * coefficients).sum(axis=1)

    if counted:
        return scatter.of_cases(train, np.exp(linear(train)), test, np.exp(linear(test))), None
    return scatter.of_classes(train, test, expit(np.outer(linear(test), [-1, 1]))), None


def derivatives(layer: Layer) -> Derivatives:
    fitted = _model(layer).fit()
    return from_standard_errors(layer, fitted.params[:, 1:], fitted.bse[:, 1:])


def _model(layer: Layer) -> Any:
    scaled = layer.standardised(layer)
    data = (scaled.places, scaled.target[:, None], scaled.inputs)
    return GWR(*data, Sel_BW(*data, n_jobs=1).search(), n_jobs=1)
