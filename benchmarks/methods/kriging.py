"""Kriging with a linear trend."""

from dataclasses import replace

import numpy as np

from ..layers import Array, Layer
from . import gaussian_process
from .estimates import Prediction, with_intercept


def predict(train: Layer, test: Layer) -> Prediction:
    return gaussian_process.predict(train, test, varying=False)


def means_from_logs(train: Layer, test: Layer) -> Array:
    """Kriging of the logs, turned back into the means of lognormals."""
    logs = replace(train, target=np.log(train.target), family="continuous")
    new = test.standardised(logs)
    found = gaussian_process.fit(logs, varying=False).predict(
        gp_coords_pred=new.places, X_pred=with_intercept(new), predict_var=True
    )
    centre, spread = logs.target.mean(), logs.target.std()
    return np.exp(centre + spread * found["mu"] + spread**2 * found["var"] / 2)
