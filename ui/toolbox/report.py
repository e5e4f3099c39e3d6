"""whatif:report"""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsProcessing,
    QgsProcessingOutputFile,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterString,
    QgsVectorLayer,
)

from ... import mixexp
from ...mixexp import Validation
from ..jobs.applying import write_report
from ..options import Values
from ..scenarios.plan import Book
from ..scenarios.store import book_in, read_book, read_checks, read_validations
from ..scenarios.study import Study
from ..translation import tr
from .applying import ApplyingAlgorithm
from .parameters import Run, field, input_file
from .validate import VALIDATION_FILTER


class Report(ApplyingAlgorithm):
    ID = "report"
    TITLE = tr("Write a report")
    HELP = tr(
        "Writes one HTML file, which needs no other file and no network, with the maps, the main "
        "associations, convergence, and the data and settings used.\n"
        "It includes the scenarios that the project holds for the layer, and those in any files "
        "from the scenario and budget algorithms, each compared with the first. It also has the "
        "model's validation, if one was run in this project or is given as a file, and any check "
        "of how far a scenario can be trusted."
    )

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_layer_and_model()
        for parameter in (
            QgsProcessingParameterString("TITLE", tr("Title"), optional=True),
            QgsProcessingParameterString("CREDIT", tr("Source of the data"), optional=True),
            QgsProcessingParameterBoolean("SCENARIOS", tr("Include the layer's scenarios"), True),
            QgsProcessingParameterMultipleLayers(
                "SCENARIO_FILES",
                tr("Files of scenarios and plans"),
                QgsProcessing.SourceType.TypeFile,
                optional=True,
            ),
        ):
            self.addParameter(parameter)
        self.add_class(tr("Class, for a model of classes (by default all)"))
        self.add_advanced(field("NAMES", tr("Names of the areas"), optional=True))
        label = tr("Work out now how far each scenario can be trusted")
        self.add_advanced(QgsProcessingParameterBoolean("TRUST", label, False))
        label = tr("Validation file")
        self.add_advanced(input_file("VALIDATION", label, VALIDATION_FILTER, optional=True))
        # As a plain file, because QGIS 3.44's batch mode raises an error on any HTML output.
        self.add_file_output("OUTPUT", tr("Report"), "HTML (*.html)", createOutput=False)
        self.addOutput(QgsProcessingOutputFile("OUTPUT", tr("Report")))

    def prepare_run(self, layer: QgsVectorLayer | None, run: Run) -> None:
        super().prepare_run(layer, run)
        project = run.context.project()
        self._validations = read_validations(project) if project else []
        self._checks = read_checks(project) if project else []
        files = self.parameterAsFileList(run.parameters, "SCENARIO_FILES", run.context)
        self._books = [book_in(Path(file)) for file in files if file]
        if project and run.flag("SCENARIOS"):
            self._books.insert(0, read_book(project, self.source.layer_id) or Book())
        for book in self._books:  # its scenarios must be read as they were when they were made
            self.source.answers = self.source.answers.over(book.answers)

    def for_class(self, model: mixexp.Model, label: str, run: Run) -> mixexp.Model:
        return model.of_class(label) if label else model

    def apply(self, study: Study, run: Run) -> Values:
        validation = next((each for each in self._validations if each.matches(study.model)), None)
        warn, path = run.feedback.pushWarning, self.files["OUTPUT"].file
        if file := run.file("VALIDATION"):
            validation = Validation.from_json(Path(file).read_text("utf-8", errors="replace"))
        elif self._validations and validation is None:
            warn(tr("No validation in this project has this fit's data and settings."))
        page: Values = {
            "title": run.text("TITLE") or None,
            "credit": run.text("CREDIT") or self.source.credit,
        }
        about = self._books, run.text("NAMES"), None if run.flag("TRUST") else self._checks
        write_report(study, path, *about, warn, validation=validation, **page)
        return {"OUTPUT": str(path)}
