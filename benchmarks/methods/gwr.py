"""Geographically weighted regression, with mgwr's default kernel and bandwidth search."""

from typing import Any

from mgwr.gwr import GWR
from mgwr.sel_bw import Sel_BW

from ..layers import Layer
from .estimates import Derivatives, Prediction, from_standard_errors, normal_prediction


def predict(train: Layer, test: Layer) -> Prediction:
    model = _model(train)
    fitted = model.fit()
    variance = fitted.sigma2
    new = test.standardised(train)
    found = model.predict(new.places, new.inputs, fitted.scale, fitted.resid_response)
    return normal_prediction(train, test, found.predictions.ravel(), variance)


def derivatives(layer: Layer) -> Derivatives:
    fitted = _model(layer).fit()
    return from_standard_errors(layer, fitted.params[:, 1:], fitted.bse[:, 1:])


def _model(layer: Layer) -> Any:
    scaled = layer.standardised(layer)
    data = (scaled.places, scaled.target[:, None], scaled.inputs)
    return GWR(*data, Sel_BW(*data, n_jobs=1).search(), n_jobs=1)
