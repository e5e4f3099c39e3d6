"""What the algorithms that end in a new model share: their outputs and their verdict."""

from __future__ import annotations

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputBoolean,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFileDestination,
)

from ...mixexp.errors import InputError
from ...mixexp.runtime.control import Control
from ..layers.files import MODEL_FILTER
from ..layers.keeping import rescue
from ..layers.result import Result
from ..translation import tr
from .algorithm import Values
from .parameters import whole_number
from .writing import OPTIONAL, WritingAlgorithm


class SamplingAlgorithm(WritingAlgorithm):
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
        self.settle(parameters, context, feedback)
        result = self.sample(parameters, context, feedback, control)
        _log(result, feedback)
        model = self.files[self.MODEL_OUTPUT]
        try:
            with self.writing():
                with self.writer.file(model) as staged:
                    result.model.save(staged)
                destination = self.write_result(result, model.file)
        except Exception as error:  # whatever the cause, the fit must not be lost
            raise InputError(f"{error} {rescue(result)}") from error
        return {
            "OUTPUT": destination,
            self.MODEL_OUTPUT: str(model),
            "CONVERGED": bool(result.model.diagnostics.converged),
            "VERDICT": result.model.diagnostics.verdict,
            "R_SQUARED": float(result.model.r_squared),
        }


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
