"""whatif:predict"""

from __future__ import annotations

from qgis.core import QgsProcessingContext, QgsProcessingFeedback, QgsProcessingParameterNumber

from ...mixexp.runtime.control import Control
from ..jobs import predictions
from ..layers.result import Result
from ..scenarios.study import Study
from ..translation import tr
from .algorithm import Values
from .applying import ApplyingAlgorithm


class Predict(ApplyingAlgorithm):
    ID = "predict"
    TITLE = tr("Predict for another layer")
    HELP = tr(
        "Applies a saved model to a layer that has its inputs, in any CRS. The target is not "
        "needed.\n"
        "The result is a copy of the layer with the same fields as a fit's. With a threshold it "
        "also has the probability of exceeding it: p_mean_above for the mean, and p_obs_above for "
        "a new observation. The threshold is on the scale of pred_mean, so it is a probability or "
        "a rate where the model has an exposure. A model of classes takes none."
    )

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_layer_and_model()
        real = QgsProcessingParameterNumber.Type.Double
        self.addParameter(
            QgsProcessingParameterNumber("THRESHOLD", tr("Threshold"), real, None, True)
        )
        self.add_layer_output("OUTPUT", tr("Predictions"))

    def apply(
        self,
        study: Study,
        parameters: Values,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        control: Control,
    ) -> Values:
        threshold = None
        if parameters.get("THRESHOLD") not in (None, ""):
            threshold = self.parameterAsDouble(parameters, "THRESHOLD", context)
        values = predictions(study.model, study.table(), control.part(0, 0.95), threshold)
        result = Result(self.source, study.features, study.model, values)
        return {"OUTPUT": self.write_result(result, self.model_file)}
