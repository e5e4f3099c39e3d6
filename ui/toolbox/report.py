"""whatif:report"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterString,
)

from ... import mixexp
from ...mixexp import ScenarioEffect, Validation
from ...mixexp.errors import InputError
from ...mixexp.runtime.control import Control
from ..layers.files import OR_ANY_FILE
from ..layers.result import columns_of
from ..layers.write import ResultTable
from ..scenarios.plan import Book
from ..scenarios.store import read_book, read_validations
from ..scenarios.study import Study
from ..translation import tr
from .algorithm import Values
from .applying import ApplyingAlgorithm
from .parameters import field
from .validate import VALIDATION_FILTER
from .writing import OPTIONAL


class Report(ApplyingAlgorithm):
    ID = "report"
    TITLE = tr("Write a report")
    HELP = tr(
        "Writes one HTML file, which needs no other file and no network, with the maps, the main "
        "associations, convergence, and the data and settings used.\n"
        "It includes the scenarios that the project holds for the layer, each compared with the "
        "first, and the model's validation if one was run in this project or is given as a file."
    )

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_layer_and_model()
        for parameter in (
            QgsProcessingParameterString("TITLE", tr("Title"), optional=True),
            QgsProcessingParameterString("CREDIT", tr("Source of the data"), optional=True),
            QgsProcessingParameterBoolean("SCENARIOS", tr("Include the layer's scenarios"), True),
        ):
            self.addParameter(parameter)
        self.add_class(tr("Class, for a model of classes (by default all)"))
        self.add_advanced(field("NAMES", tr("Names of the areas"), optional=True))
        self.add_advanced(
            QgsProcessingParameterFile(
                "VALIDATION",
                tr("Validation file"),
                optional=True,
                fileFilter=VALIDATION_FILTER + OR_ANY_FILE,
            )
        )
        report = QgsProcessingParameterFileDestination(
            "OUTPUT", tr("Report"), "HTML (*.html)", **OPTIONAL
        )
        # As a plain file, because QGIS 3.44's batch mode raises an error on any HTML output.
        self.addParameter(report, createOutput=False)
        self.addOutput(QgsProcessingOutputFile("OUTPUT", tr("Report")))

    def prepareAlgorithm(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        super().prepareAlgorithm(parameters, context, feedback)
        project = context.project()
        self._book: Book | None = None
        try:
            self._validations = read_validations(project) if project else []
            if project and self.parameterAsBool(parameters, "SCENARIOS", context):
                self._book = read_book(project, self.source.layer_id)
            if self._book is not None:  # its scenarios must be read as the panel reads them
                self.source.answers = self.source.answers.over(self._book.answers)
            return True
        except InputError as error:
            message = str(error)
        raise QgsProcessingException(message)

    def narrowed(
        self, model: mixexp.Model, label: str, feedback: QgsProcessingFeedback
    ) -> mixexp.Model:
        return model.of_class(label) if label else model

    def apply(
        self,
        study: Study,
        parameters: Values,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        control: Control,
    ) -> Values:
        model, step = study.model, control.part(0.1, 1)
        names = self.parameterAsString(parameters, "NAMES", context) or None
        if names is None:
            names = ResultTable(self.source, study.features, {}, columns_of(model)).naming_field()
        validation = next((found for found in self._validations if found.matches(model)), None)
        if file := self.parameterAsFile(parameters, "VALIDATION", context):
            validation = Validation.from_json(Path(file).read_text("utf-8", errors="replace"))
        elif self._validations and validation is None:
            feedback.pushWarning(
                tr("No validation in this project has this fit's data and settings.")
            )
        path = str(self.files["OUTPUT"])
        model.report(
            path,
            study.table([names]),
            title=self.parameterAsString(parameters, "TITLE", context) or None,
            scenarios=list(self._effects(study, feedback)),
            validation=validation,
            names=names,
            credit=self.parameterAsString(parameters, "CREDIT", context),
            shapes=self.source.shapes(study.features, model.crs),
            progress=step.progress,
            cancelled=step.cancelled,
        )
        return {"OUTPUT": path}

    def _effects(self, study: Study, feedback: QgsProcessingFeedback) -> Iterator[ScenarioEffect]:
        book = self._book or Book()
        for plan in book.plans:
            try:
                yield study.what_if(plan, book.counting.suited_to(study.model))
            except mixexp.Stop as stop:
                # A report without it would pass for the whole story.
                raise InputError(
                    tr(
                        "The scenario “{name}” waits for an answer in the Scenarios panel. "
                        "{problem} Answer there, or write the report without scenarios."
                    ).format(name=plan.name, problem=stop.problem)
                ) from None
            except InputError as error:
                feedback.pushWarning(
                    tr("The scenario “{name}” is left out. {error}").format(
                        name=plan.name, error=error
                    )
                )
