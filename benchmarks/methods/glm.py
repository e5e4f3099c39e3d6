"""statsmodels' Poisson, binomial and multinomial regressions."""

from __future__ import annotations

import numpy as np
import statsmodels.api as sm

from ..layers import Array, Layer
from . import scatter
from .estimates import with_intercept


def log_masses(train: Layer, test: Layer) -> tuple[Array, None]:
    known, new = (with_intercept(layer.standardised(train)) for layer in (train, test))
    if train.exposure is None:
        chances = sm.MNLogit(train.target, known).fit(disp=False).predict(new)
        return scatter.of_classes(train, test, chances), None
    if train.family == "count":
        model = sm.GLM(train.target, known, sm.families.Poisson(), exposure=train.exposure)
    else:
        both = np.column_stack([train.target, train.exposure - train.target])
        model = sm.GLM(both, known, sm.families.Binomial())
    fitted = model.fit()
    return scatter.of_cases(train, fitted.predict(known), test, fitted.predict(new)), None
