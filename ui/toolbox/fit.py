"""whatif:fit"""

from __future__ import annotations

from ...mixexp import Control
from ..jobs import fitting
from ..layers.result import Result
from ..options import Values, advice
from ..translation import tr
from .parameters import Run
from .sampling import SamplingAlgorithm


class Fit(SamplingAlgorithm):
    ID = "fit"
    TITLE = tr("Fit a model")
    HELP = tr(
        "Learns how a target goes with the inputs, letting the relation differ from place to place "
        "and between kinds of area. It stops by itself, and the log says whether the result has "
        "converged.\n"
        "Choose the family that suits the target. For cases out of a total, or counts with a "
        "population or expected counts, give that field as the exposure: the mean is then a "
        "probability, a rate or a relative risk, and pred_cases is the number of cases.\n"
        "The predictions are a copy of the layer with pred_mean, pred_sd, pred_lo and pred_hi (the "
        "mean and its 90% interval), obs_lo and obs_hi (90% for a new observation) and residual. "
        "Those are for areas like each one. est_mean, est_lo and est_hi are the area's own value, "
        "and excess and p_excess compare that with what its inputs lead one to expect. "
        "Classes have pred_class (the likeliest), pred_prob (its probability) and a p_ field for "
        "each class. Switching and tree fits add n_modes, the number of peaks, and treed ones the "
        "rule that applies. Rows with missing values are left out and listed in the log.\n"
        "Click the result with “Explain an area” to see that area's boxplots."
    )
    MODEL_OUTPUT = "MODEL"

    def shortHelpString(self) -> str:
        return f"{self.HELP}\n{advice()}"

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_input_layer()
        self.add_options()
        self.add_map_inputs()
        self.add_outputs()

    def sample(self, run: Run, control: Control) -> Result:
        return fitting.fit(self.source, self.options(run), control, run.log_summary)
