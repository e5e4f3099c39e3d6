"""GPBoost's linear trend with a Matérn 3/2 process on the intercept, or on every coefficient."""

from typing import Any

from gpboost import GPModel

from ..layers import Layer
from .estimates import Prediction, normal_prediction, with_intercept


def fit(layer: Layer, *, varying: bool) -> Any:
    scaled = layer.standardised(layer)
    model = GPModel(
        gp_coords=scaled.places,
        gp_rand_coef_data=scaled.inputs if varying else None,
        cov_function="matern",
        cov_fct_shape=1.5,
    )
    model.fit(y=scaled.target, X=with_intercept(scaled))
    return model


def predict(train: Layer, test: Layer, *, varying: bool) -> Prediction:
    new = test.standardised(train)
    found = fit(train, varying=varying).predict(
        gp_coords_pred=new.places,
        gp_rand_coef_data_pred=new.inputs if varying else None,
        X_pred=with_intercept(new),
        predict_var=True,
    )
    return normal_prediction(train, test, found["mu"], found["var"])
