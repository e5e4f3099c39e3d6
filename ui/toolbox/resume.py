"""whatif:continue"""

from __future__ import annotations

from qgis.core import QgsProcessingContext, QgsProcessingFeedback, QgsProcessingParameterFile

from ... import mixexp
from ...mixexp.runtime.control import Control
from .. import jobs
from ..layers.files import MODEL_FILTER
from ..layers.result import Result
from ..translation import tr
from .algorithm import Values, log_summary
from .sampling import SamplingAlgorithm


class Resume(SamplingAlgorithm):
    ID = "continue"
    TITLE = tr("Continue a fit")
    HELP = tr(
        "Carries on a fit that has not converged, or turns a quick preview into a full fit.\n"
        "The model holds the rows it was fitted to. The layer is only what the new predictions are "
        "made for: choose the one that was fitted, or the earlier result."
    )
    MODEL_OUTPUT = "OUTPUT_MODEL"

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.addParameter(QgsProcessingParameterFile("MODEL", tr("Model"), fileFilter=MODEL_FILTER))
        self.add_input_layer()
        self.add_budget_and_outputs()

    def sample(
        self,
        parameters: Values,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        control: Control,
    ) -> Result:
        model = mixexp.load(self.parameterAsFile(parameters, "MODEL", context))
        log_summary(feedback, model.data_summary)
        max_sweeps = self.parameterAsInt(parameters, "MAX_SWEEPS", context)
        return jobs.resume(self.source, model, max_sweeps, control)
