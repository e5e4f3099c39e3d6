"""What the algorithms that put a layer to a saved model share."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingParameterString

from ... import mixexp
from ...mixexp import Control
from ...mixexp.readers import listed
from ..layers.files import MODEL_FILTER
from ..layers.link import follow, view_of
from ..options import Values
from ..scenarios.study import Study
from ..translation import tr
from .parameters import Run, input_file
from .writing import WritingAlgorithm

MODEL_HELP = tr("Leave the model empty if the layer is the result of a fit: it knows its own.")
CLASS_LABEL = tr("Class, for a model of classes (by default the last)")


class ApplyingAlgorithm(WritingAlgorithm):
    model_file: Path

    def apply(self, study: Study, run: Run) -> Values:
        raise NotImplementedError

    def shortHelpString(self) -> str:
        return f"{self.HELP}\n{MODEL_HELP}"

    def add_layer_and_model(self) -> None:
        self.add_input_layer()
        label = tr("Model (by default the result layer's own)")
        self.addParameter(input_file("MODEL", label, MODEL_FILTER, optional=True))

    def add_class(self, label: str = CLASS_LABEL) -> None:
        self.addParameter(QgsProcessingParameterString("CLASS", label, optional=True))

    def add_time(self) -> None:
        label = tr("Time, for a model of several (by default the latest)")
        self.add_advanced(QgsProcessingParameterString("TIME", label, optional=True))

    def for_class(self, model: mixexp.Model, label: str, run: Run) -> mixexp.Model:
        """The model that `apply` works with, given the class that was asked for."""
        view = view_of(model, label)
        if model.classes and not label:
            others = listed(model.class_names[:-1], 20)
            message = tr("This is about the {quantity}. Set the class for {others}.")
            run.feedback.pushInfo(message.format(quantity=view.quantity, others=others))
        return view

    def work(self, run: Run, control: Control) -> Values:
        model, feedback = self._load(run.file("MODEL")), run.feedback
        self.resolve_outputs(run)
        if self.parameterDefinition("CLASS"):
            model = self.for_class(model, run.text("CLASS"), run)
        study = Study(self.source, model, control)
        for note in self.source.notes:
            feedback.pushInfo(note)
        for warning in study.warnings():
            feedback.pushWarning(warning)
        if model.diagnostics.caveat or model.diagnostics.misfits:
            feedback.pushWarning(model.diagnostics.verdict)
        with self.writing():
            return self.apply(study, run)

    def _load(self, chosen: str) -> mixexp.Model:
        source = self.source
        if chosen:
            source.forget_answers()
            self.model_file = Path(chosen).resolve()
            return mixexp.load(chosen)
        if source.link is None:
            raise mixexp.InputError(
                tr("“{name}” is not a result layer. Choose a model file.").format(name=source.name)
            )
        model, self.model_file = follow(source.link, source.file, source.name)
        return model
