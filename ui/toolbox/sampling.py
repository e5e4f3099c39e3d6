"""What the algorithms that end in a new model share: their outputs and their verdict."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputBoolean,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFileDestination,
    QgsProcessingUtils,
)

from ...mixexp.control import Control
from ...mixexp.errors import InputError
from ..layers.files import MODEL_FILTER, MODEL_SUFFIX, unused_paths
from ..layers.keeping import rescue
from ..layers.result import Result
from ..layers.staging import Staging
from ..translation import tr
from .algorithm import Values
from .parameters import whole_number
from .writing import OPTIONAL, WritingAlgorithm, with_temporary


class SamplingAlgorithm(WritingAlgorithm):
    MODEL_OUTPUT: ClassVar[str]

    def sample(
        self,
        parameters: Values,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        control: Control,
    ) -> Result:
        raise NotImplementedError

    def add_budget_and_outputs(self) -> None:
        self.add_advanced(whole_number("MAX_SWEEPS", tr("Most sweeps (0 for automatic)"), 0, 0))
        self.addParameter(
            QgsProcessingParameterFeatureSink("OUTPUT", tr("Predictions"), **OPTIONAL)
        )
        label = tr("Model (by default beside the predictions)")
        self.addParameter(
            QgsProcessingParameterFileDestination(
                self.MODEL_OUTPUT, label, MODEL_FILTER, **OPTIONAL
            )
        )
        self.addOutput(QgsProcessingOutputBoolean("CONVERGED", tr("Converged")))
        self.addOutput(QgsProcessingOutputString("VERDICT", tr("Verdict")))
        self.addOutput(QgsProcessingOutputNumber("R_SQUARED", tr("In-sample R²")))

    def work(
        self,
        parameters: Values,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        control: Control,
    ) -> Values:
        parameters = with_temporary(parameters, "OUTPUT", self.MODEL_OUTPUT)
        model_file = self._check_destinations(parameters, context, feedback)
        result = self.sample(parameters, context, feedback, control)
        _log(result, feedback)
        try:
            with Staging() as self.staging:
                with self.staging.file(model_file) as staged:
                    result.model.save(staged)
                destination = self.write_result(parameters, "OUTPUT", context, result, model_file)
        except OSError as error:
            raise OSError(f"{error} {rescue(result)}") from error
        return {
            "OUTPUT": destination,
            self.MODEL_OUTPUT: str(model_file),
            "CONVERGED": bool(result.model.diagnostics.converged),
            "VERDICT": result.model.diagnostics.verdict,
            "R_SQUARED": float(result.model.r_squared),
        }

    def _check_destinations(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Path:
        """Refuse what would fail or do harm after the fit, and return the model's file."""
        layer_file = self.layer_file(parameters, "OUTPUT", context)
        model_file = Path(self.parameterAsFileOutput(parameters, self.MODEL_OUTPUT, context))
        if layer_file and Path(QgsProcessingUtils.tempFolder()) in model_file.parents:
            # A layer that is kept must not depend on a model that is not.
            [model_file] = unused_paths(layer_file.parent, layer_file.stem, [MODEL_SUFFIX])
        model_file = model_file.resolve()
        if model_file == layer_file:
            raise InputError(tr("The predictions and the model need two different files."))
        for file in (layer_file, model_file):
            self.check_destination(file, feedback)
        return model_file


def _log(result: Result, feedback: QgsProcessingFeedback) -> None:
    feedback.pushInfo(result.summary)
    verdict = result.model.diagnostics.verdict
    if not result.model.diagnostics.converged:
        feedback.pushWarning(
            tr("{verdict} To continue, run “Continue a fit” (whatif:continue).").format(
                verdict=verdict
            )
        )
    else:
        feedback.pushInfo(verdict)
