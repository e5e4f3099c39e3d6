"""scikit-learn's random forest, with the coordinates as inputs."""

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from ..layers import Layer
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
