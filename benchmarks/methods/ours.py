"""mixexp, through its public API and with its default settings."""

from __future__ import annotations

import os
import warnings
from typing import Any

import numpy as np

import mixexp

from ..layers import Array, Layer
from ..options import SWEEPS_VARIABLE
from .estimates import Derivatives, Prediction, from_draws


def fit(layer: Layer, population: Array | None = None, **options: Any) -> mixexp.Model:
    data = layer.columns()
    if population is not None:
        data["population"] = population
    if sweeps := os.environ.get(SWEEPS_VARIABLE):
        options.setdefault("max_sweeps", int(sweeps))
    with warnings.catch_warnings():
        # The tables report convergence, and every layer here is known to be planar.
        warnings.simplefilter("ignore", UserWarning)
        return mixexp.fit(
            data,
            "target",
            list(layer.names),
            coords=("east", "north"),
            weights=None if population is None else "population",
            family=layer.family,
            exposure=None if layer.exposure is None else "exposure",
            **options,
        )


def predict(train: Layer, test: Layer, **options: Any) -> Prediction:
    model = fit(train, **options)
    data = test.columns()
    mean = model.predict(data)["pred_mean"]
    return Prediction(mean, model.log_density(data), model.diagnostics.converged)


def log_masses(train: Layer, test: Layer, **options: Any) -> tuple[Array, bool | None]:
    model = fit(train, **options)
    return model.log_density(test.columns()), model.diagnostics.converged


def derivatives(layer: Layer) -> Derivatives:
    return derivatives_of(fit(layer), layer)


def derivatives_of(model: mixexp.Model, layer: Layer) -> Derivatives:
    draws = np.concatenate(model.derivative_draws(layer.columns()))
    return from_draws(draws, model.diagnostics.converged)
