"""whatif:estimate"""

from __future__ import annotations

from ..jobs.applying import estimate
from ..options import Values
from ..scenarios.study import Study
from ..translation import tr
from .applying import ApplyingAlgorithm
from .parameters import Run


class Estimate(ApplyingAlgorithm):
    ID = "estimate"
    TITLE = tr("Estimate each area's own value")
    HELP = tr(
        "Estimates each area's underlying risk, rate or amount from what was observed there, "
        "allowing for chance. The layer needs the target and any exposure, as well as the inputs.\n"
        "est_mean is this area's own value, with a 90% interval from est_lo to est_hi. pred_mean "
        "is the value for areas like it.\n"
        "excess compares the area with what its inputs lead one to expect anywhere on the map: a "
        "ratio for counts and positive targets, and otherwise a difference. p_excess is the "
        "probability that the area is the higher.\n"
        "The result of a fit already has these fields and their styles. Classes have none."
    )

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_layer_and_model()
        self.add_layer_output("OUTPUT", tr("Estimates"))

    def apply(self, study: Study, run: Run) -> Values:
        return {"OUTPUT": self.write_result(estimate(study), self.model_file)}
