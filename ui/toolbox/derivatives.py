"""whatif:derivatives"""

from __future__ import annotations

from qgis.core import QgsProcessingContext, QgsProcessingFeedback, QgsProcessingOutputNumber

from ...mixexp.runtime.control import Control
from ..layers.findings import Derivatives
from ..scenarios.study import Study
from ..translation import tr
from .algorithm import Values
from .applying import ApplyingAlgorithm


class MapDerivatives(ApplyingAlgorithm):
    ID = "derivatives"
    TITLE = tr("Map derivatives and regimes")
    HELP = tr(
        "Maps how the target goes with each input, area by area, while the other inputs stay the "
        "same. For an input x the result has d_x (the median, per unit of x), lo_x and hi_x (a 90% "
        "interval) and p_x (the probability that it is positive). Areas where the direction is not "
        "clear are faded. Where inputs add up to 100 or to 1, the others of them give way.\n"
        "It also has each area's regime and its certainty. A regime is a group of areas where the "
        "inputs go with the target in their own way.\n"
        "For a model of classes, the derivatives are of one class's probability.\n"
        "Right-click the result and choose Styles to switch between the inputs and the regimes."
    )

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_layer_and_model()
        self.add_class()
        self.add_layer_output("OUTPUT", tr("Derivatives"))
        self.addOutput(QgsProcessingOutputNumber("REGIMES", tr("Number of regimes")))

    def apply(
        self,
        study: Study,
        parameters: Values,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        control: Control,
    ) -> Values:
        model, table, stop = study.model, study.table(), control.cancelled
        summary = model.derivatives(table, progress=control.part(0, 0.8).progress, cancelled=stop)
        regimes = model.regimes(table, progress=control.part(0.8, 0.95).progress, cancelled=stop)
        feedback.pushInfo(regimes.sentence)
        result = Derivatives(study, summary, regimes)
        destination = self.write_result(result, self.model_file)
        return {"OUTPUT": destination, "REGIMES": int(regimes.count)}
