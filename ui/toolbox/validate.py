"""whatif:validate"""

from __future__ import annotations

from dataclasses import astuple, fields

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
)

from ...mixexp import Control, Score, Validation
from ..jobs import fitting
from ..options import Values
from ..scenarios.store import write_validation
from ..translation import tr
from .parameters import Run, whole_number
from .writing import WritingAlgorithm

VALIDATION_FILTER = tr("Validations") + " (*.json)"


class Validate(WritingAlgorithm):
    ID = "validate"
    TITLE = tr("Validate a model")
    HELP = tr(
        "Tests how well the model predicts areas that it has not seen, held out at random and in "
        "whole blocks of the map, beside ordinary least squares (OLS), or for the other families a "
        "generalised linear model (GLM). With no inputs, that is a single average. "
        "The log gives a plain verdict.\n"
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
        self.add_options(but="chains")
        self.add_map_inputs()
        label = tr("Sweeps of a fold (0 for automatic)")
        self.parameterDefinition("MAX_SWEEPS").setDescription(label)
        label = tr("Compare every engine and mixing")
        self.addParameter(QgsProcessingParameterBoolean("COMPARE", label, False))
        self.add_advanced(whole_number("FOLDS", tr("Folds"), 5, 2))
        self.add_layer_output("OUTPUT", tr("Scores"))
        self.add_file_output("VALIDATION", tr("Validation file"), VALIDATION_FILTER)
        self.addOutput(QgsProcessingOutputString("VERDICT", tr("Verdict")))

    def work(self, run: Run, control: Control) -> Values:
        self.resolve_outputs(run)
        asked = self.options(run), run.integer("FOLDS"), run.flag("COMPARE")
        validation = fitting.validate(self.source, *asked, control, run.log_summary)
        self._validation = validation
        run.feedback.pushInfo(validation.verdict)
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
