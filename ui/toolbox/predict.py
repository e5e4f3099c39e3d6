"""whatif:predict"""

from __future__ import annotations

from ..jobs.applying import predict
from ..options import Values
from ..scenarios.study import Study
from ..translation import tr
from .applying import ApplyingAlgorithm
from .parameters import Run, number


class Predict(ApplyingAlgorithm):
    ID = "predict"
    TITLE = tr("Predict for another layer")
    HELP = tr(
        "Applies a saved model to a layer that has its inputs, in any CRS. The target is not "
        "needed.\n"
        "The result is a copy of the layer with the predictions for areas like each one; for an "
        "area's own value, run “Estimate each area's own value”. With a threshold it "
        "also has the probability of exceeding it: p_mean_above for the mean, and p_obs_above for "
        "a new observation. The threshold is on the scale of pred_mean, so it is a probability or "
        "a rate where the model has an exposure. A model of classes takes none."
    )

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_layer_and_model()
        self.addParameter(
            number("THRESHOLD", tr("Threshold: map the chance of exceeding this value"))
        )
        self.add_layer_output("OUTPUT", tr("Predictions"))

    def apply(self, study: Study, run: Run) -> Values:
        result = predict(study, run.number("THRESHOLD"))
        return {"OUTPUT": self.write_result(result, self.model_file)}
