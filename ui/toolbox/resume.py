"""whatif:continue"""

from __future__ import annotations

from qgis.core import QgsProcessingParameterFile

from ... import mixexp
from ...mixexp import Control
from ..jobs import fitting
from ..layers.files import MODEL_FILTER
from ..layers.result import Result
from ..options import Values
from ..translation import tr
from .parameters import Run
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
        self.add_options("max_sweeps")
        self.add_outputs()

    def sample(self, run: Run, control: Control) -> Result:
        model = mixexp.load(run.file("MODEL"))
        run.log_summary(model.data_summary)
        return fitting.resume(self.source, model, self.options(run)["max_sweeps"], control)
