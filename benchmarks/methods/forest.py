"""scikit-learn's random forest, with the coordinates as inputs."""

from __future__ import annotations

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from ..layers import Array, Layer
from . import scatter
from .estimates import Prediction, normal_prediction, with_places


def predict(train: Layer, test: Layer) -> Prediction:
    scaled = train.standardised(train)
    # A third of the inputs at each split is the classic choice for regression.
    forest = RandomForestRegressor(300, max_features=1 / 3, oob_score=True, random_state=0)
    forest.fit(with_places(scaled), scaled.target)
    # Out of bag, since a forest's in-sample residuals are far too small.
    variance = np.mean((scaled.target - forest.oob_prediction_) ** 2)
    mean = forest.predict(with_places(test.standardised(train)))
    return normal_prediction(train, test, mean, variance)


def log_masses(train: Layer, test: Layer) -> tuple[Array, None]:
    known, new = (with_places(layer.standardised(train)) for layer in (train, test))
    if train.exposure is None:
        classifier = RandomForestClassifier(500, random_state=0).fit(known, train.target)
        return scatter.of_classes(train, test, classifier.predict_proba(new)), None
    forest = RandomForestRegressor(300, max_features=1 / 3, oob_score=True, random_state=0)
    forest.fit(known, train.target / train.exposure)
    return scatter.of_cases(train, forest.oob_prediction_, test, forest.predict(new)), None
