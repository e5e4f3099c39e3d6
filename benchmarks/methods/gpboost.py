"""GPBoost's trees with a nearest-neighbour process, held at the parameters that kriging finds."""

from typing import Any

import gpboost

from ..layers import Layer
from .estimates import Prediction, normal_prediction, with_intercept

ROUNDS = 300
TREES = {"max_depth": 6, "learning_rate": 0.01, "min_data_in_leaf": 20, "verbose": -1}


def _process(scaled: Layer) -> Any:
    return gpboost.GPModel(
        gp_coords=scaled.places, cov_function="exponential", gp_approx="vecchia", num_neighbors=20
    )


def predict(train: Layer, test: Layer) -> Prediction:
    scaled, new = train.standardised(train), test.standardised(train)
    kriging, held = _process(scaled), _process(scaled)
    kriging.fit(y=scaled.target, X=with_intercept(scaled))
    found = kriging.get_cov_pars(std_err=False, format_pandas=False)
    held.set_optim_params({"init_cov_pars": found.ravel()})
    data = gpboost.Dataset(scaled.inputs, scaled.target)
    trees = gpboost.train(TREES, data, ROUNDS, gp_model=held, train_gp_model_cov_pars=False)

    def trend(layer: Layer) -> Any:
        return trees.predict(layer.inputs, ignore_gp_model=True)

    rest = _process(scaled)
    rest.fit(y=scaled.target - trend(scaled))
    found = rest.predict(gp_coords_pred=new.places, predict_var=True)
    return normal_prediction(train, test, trend(new) + found["mu"], found["var"])
