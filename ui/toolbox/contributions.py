"""whatif:contributions"""

from __future__ import annotations

from ..jobs.applying import split_predictions
from ..options import Values
from ..scenarios.study import Study
from ..translation import tr
from .applying import ApplyingAlgorithm
from .parameters import Run


class MapContributions(ApplyingAlgorithm):
    ID = "contributions"
    TITLE = tr("Map why areas are high or low")
    HELP = tr(
        "Splits each prediction into parts that add up to it: part_baseline, for a typical area; "
        "part_x for each input x, for its being above or below the average; and part_place.\n"
        "Right-click the result and choose Styles to switch between the parts."
    )

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_layer_and_model()
        self.add_class()
        self.add_layer_output("OUTPUT", tr("Parts"))

    def apply(self, study: Study, run: Run) -> Values:
        return {"OUTPUT": self.write_result(split_predictions(study), self.model_file)}
