"""Kriging with a linear trend."""

from ..layers import Layer
from . import gaussian_process
from .estimates import Prediction


def predict(train: Layer, test: Layer) -> Prediction:
    return gaussian_process.predict(train, test, varying=False)
