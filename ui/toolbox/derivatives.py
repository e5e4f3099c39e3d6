"""whatif:derivatives"""

from __future__ import annotations

from qgis.core import QgsProcessingOutputNumber, QgsProcessingOutputString

from ..jobs.applying import map_derivatives, overall_ratios
from ..options import Values
from ..scenarios.study import Study
from ..translation import tr
from .applying import ApplyingAlgorithm
from .parameters import Run


class MapDerivatives(ApplyingAlgorithm):
    ID = "derivatives"
    TITLE = tr("Map derivatives and regimes")
    HELP = tr(
        "Maps how the target goes with each input, area by area, while the other inputs stay the "
        "same. For an input x the result has d_x (the median, per unit of x), lo_x and hi_x (a 90% "
        "interval) and p_x (the probability that it is positive). Areas where the direction is not "
        "clear are dotted. Where inputs add up to 100 or to 1, the others of them give way.\n"
        "Counts and proportions also have ratio_x, the rate or odds ratio for a rise of step_x, "
        "and a positive target has percent_x. The log gives one overall figure for each input.\n"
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
        self.addOutput(QgsProcessingOutputString("RATIOS", tr("Overall ratios")))

    def apply(self, study: Study, run: Run) -> Values:
        result = map_derivatives(study)
        run.feedback.pushInfo(result.regimes.sentence)
        ratios = "\n".join(overall_ratios(study, run.feedback.pushWarning))
        if ratios:
            run.feedback.pushInfo(tr("Over all the areas:") + f"\n{ratios}")
        destination = self.write_result(result, self.model_file)
        return {"OUTPUT": destination, "REGIMES": int(result.regimes.count), "RATIOS": ratios}
