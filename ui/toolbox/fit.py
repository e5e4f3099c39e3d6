"""whatif:fit"""

from __future__ import annotations

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterField,
    QgsProcessingParameterString,
)

from ...mixexp.control import Control
from .. import jobs
from ..jobs import DECIMAL_MARKS, Choices
from ..layers.result import Result
from .algorithm import Values
from .sampling import SamplingAlgorithm, whole_number


class Fit(SamplingAlgorithm):
    ID = "fit"
    TITLE = "Fit a model"
    HELP = (
        "Learns how a numeric target goes with the inputs, letting the relation differ from place "
        "to place and between kinds of area. It stops by itself, and the log says whether the "
        "result has converged.\n"
        "The predictions are a copy of the layer with pred_mean, pred_sd, pred_lo and pred_hi "
        "(the mean and its 90% interval), obs_lo and obs_hi (90% for a new observation) and "
        "residual. Rows with missing values are left out of the fit and listed in the log.\n"
        "Click the result with “Explain an area” to see that area's boxplots."
    )
    MODEL_OUTPUT = "MODEL"

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_input_layer()
        self.addParameter(_field("TARGET", "Target"))
        self.addParameter(_field("INPUTS", "Inputs", allowMultiple=True))
        self.addParameter(QgsProcessingParameterBoolean("PREVIEW", "Quick preview only", False))
        for parameter in (
            _field("WEIGHTS", "Population", optional=True),
            QgsProcessingParameterBoolean("SPATIAL_FIELD", "Spatial field", Choices.spatial_field),
            QgsProcessingParameterString("MISSING", "Codes for missing (-9999; -1)", optional=True),
            QgsProcessingParameterEnum("DECIMAL", "Decimal mark", [*DECIMAL_MARKS], defaultValue=0),
            whole_number("SEED", "Seed", Choices.seed, 0),
            whole_number("CHAINS", "Chains", Choices.chains, 1),
        ):
            self.add_advanced(parameter)
        self.add_budget_and_outputs()

    def sample(self, parameters: Values, context: QgsProcessingContext, control: Control) -> Result:
        marks = list(DECIMAL_MARKS.values())
        names = getattr(self, "parameterAsStrings", None) or self.parameterAsFields  # before 3.32
        choices = Choices(
            target=self.parameterAsString(parameters, "TARGET", context),
            inputs=names(parameters, "INPUTS", context),
            weights=self.parameterAsString(parameters, "WEIGHTS", context) or None,
            seed=self.parameterAsInt(parameters, "SEED", context),
            chains=self.parameterAsInt(parameters, "CHAINS", context),
            spatial_field=self.parameterAsBool(parameters, "SPATIAL_FIELD", context),
            max_sweeps=self.parameterAsInt(parameters, "MAX_SWEEPS", context),
            preview=self.parameterAsBool(parameters, "PREVIEW", context),
            missing=jobs.missing_codes(self.parameterAsString(parameters, "MISSING", context)),
            decimal=marks[self.parameterAsEnum(parameters, "DECIMAL", context)],
        )
        return jobs.fit(self.source, choices, control)


def _field(name: str, label: str, **options: bool) -> QgsProcessingParameterField:
    # Of any type, since numbers often arrive as text.
    return QgsProcessingParameterField(name, label, parentLayerParameterName="INPUT", **options)
