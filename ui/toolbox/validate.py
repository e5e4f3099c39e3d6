"""whatif:validate"""

from __future__ import annotations

from dataclasses import astuple, fields
from functools import partial

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFileDestination,
)

from ...mixexp import Score, Validation
from ...mixexp.runtime.control import Control
from .. import jobs
from ..scenarios.store import write_validation
from ..translation import tr
from .algorithm import Values, log_summary
from .parameters import add_fit_choices, fit_choices, whole_number
from .writing import OPTIONAL, WritingAlgorithm

VALIDATION_FILTER = tr("Validations") + " (*.json)"


class Validate(WritingAlgorithm):
    ID = "validate"
    TITLE = tr("Validate against a straight line")
    HELP = tr(
        "Tests how well the model predicts areas that it has not seen, held out at random and in "
        "whole districts, beside ordinary least squares (OLS), or for the other families a "
        "generalised linear model (GLM). The log gives a plain verdict.\n"
        "The scores are rmse (the typical error; lower is better), log_score (higher is better), "
        "the coverage of the 90% intervals, and Moran's I of the errors with its p-value.\n"
        "Compare scores each engine and mixing that can fit the target, on the same folds.\n"
        "The result is kept with the project, and the report of a model with the same data, fields "
        "and settings includes it. Without a project, give the report the validation file."
    )
    TABLES = ("OUTPUT",)
    _validation: Validation | None = None

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_input_layer()
        add_fit_choices(self)
        label = tr("Compare blended, switching and variational experts")
        self.addParameter(QgsProcessingParameterBoolean("COMPARE", label, False))
        self.add_advanced(whole_number("FOLDS", tr("Folds"), 5, 2))
        self.add_advanced(
            whole_number("MAX_SWEEPS", tr("Sweeps of a fold (0 for automatic)"), 0, 0)
        )
        self.addParameter(QgsProcessingParameterFeatureSink("OUTPUT", tr("Scores"), **OPTIONAL))
        self.addParameter(
            QgsProcessingParameterFileDestination(
                "VALIDATION", tr("Validation file"), VALIDATION_FILTER, **OPTIONAL
            )
        )
        self.addOutput(QgsProcessingOutputString("VERDICT", tr("Verdict")))

    def work(
        self,
        parameters: Values,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        control: Control,
    ) -> Values:
        self.settle(parameters, context, feedback)
        choices = fit_choices(self, parameters, context, chains=1)
        folds = self.parameterAsInt(parameters, "FOLDS", context)
        compare = self.parameterAsBool(parameters, "COMPARE", context)
        tell = partial(log_summary, feedback)
        validation = jobs.validate(self.source, choices, folds, compare, control, tell)
        self._validation = validation
        feedback.pushInfo(validation.verdict)
        kinds = {column.name: "U" if column.type == "str" else "f" for column in fields(Score)}
        rows = map(astuple, validation.scores)
        file = self.files["VALIDATION"]
        with self.writing():
            with self.writer.file(file) as staged:
                staged.write_text(validation.to_json(), encoding="utf-8")
            scores = self.write_table("OUTPUT", kinds, rows)
        return {"OUTPUT": scores, "VALIDATION": str(file), "VERDICT": validation.verdict}

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        if self._validation is not None and context.project() is not None:
            write_validation(context.project(), self._validation)
        return super().postProcessAlgorithm(context, feedback)
