"""What the algorithms that put a layer to a saved model share."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFile,
    QgsProcessingParameterString,
)

from ... import mixexp
from ...mixexp.control import Control
from ...mixexp.data.table import listed
from ..layers.files import MODEL_FILTER, OR_ANY_FILE
from ..layers.link import class_labels, follow, view_of
from ..layers.staging import Staging
from ..scenarios.study import Study
from .algorithm import Values
from .writing import OPTIONAL, WritingAlgorithm, with_temporary

MODEL_HELP = "\nLeave the model empty if the layer is the result of a fit: it knows its own."


class ApplyingAlgorithm(WritingAlgorithm):
    model_file: Path

    def apply(
        self,
        study: Study,
        parameters: Values,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        control: Control,
    ) -> Values:
        raise NotImplementedError

    def shortHelpString(self) -> str:
        return self.HELP + MODEL_HELP

    def add_layer_and_model(self) -> None:
        self.add_input_layer()
        label = "Model (by default the result layer's own)"
        self.addParameter(
            QgsProcessingParameterFile(
                "MODEL", label, optional=True, fileFilter=MODEL_FILTER + OR_ANY_FILE
            )
        )

    def add_class(self, default: str = "the last") -> None:
        label = f"Class, for a model of classes (by default {default})"
        self.addParameter(QgsProcessingParameterString("CLASS", label, optional=True))

    def narrowed(
        self, model: mixexp.Model, label: str, feedback: QgsProcessingFeedback
    ) -> mixexp.Model:
        """The model that `apply` works with, given the class that was asked for."""
        view = view_of(model, label)
        if model.classes and not label:
            others = listed(class_labels(model)[:-1], 20)
            feedback.pushInfo(f"This is about the {view.quantity}. Set the class for {others}.")
        return view

    def add_layer_output(self, name: str, label: str) -> None:
        self.addParameter(QgsProcessingParameterFeatureSink(name, label, **OPTIONAL))

    def work(
        self,
        parameters: Values,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        control: Control,
    ) -> Values:
        outputs = [definition.name() for definition in self.destinationParameterDefinitions()]
        parameters = with_temporary(parameters, *outputs)
        model = self._load(self.parameterAsFile(parameters, "MODEL", context))
        files = [self.layer_file(parameters, name, context) for name in outputs]
        for file in filter(None, files):
            if file == self.model_file:
                raise mixexp.InputError(f"{file} holds the model. Save to another file.")
            if files.count(file) > 1:
                raise mixexp.InputError(f"{file} is named twice. Give each output its own file.")
            self.check_destination(file, feedback)
        if self.parameterDefinition("CLASS"):
            label = self.parameterAsString(parameters, "CLASS", context)
            model = self.narrowed(model, label, feedback)
        study = Study(self.source, model, control)
        for doubt in study.doubts():
            feedback.pushWarning(doubt)
        if model.diagnostics.caveat:
            feedback.pushWarning(model.diagnostics.verdict)
        with Staging() as self.staging:
            return self.apply(study, parameters, context, feedback, control)

    def _load(self, chosen: str) -> mixexp.Model:
        source = self.source
        if chosen:
            self.model_file = Path(chosen).resolve()
            return mixexp.load(chosen)
        if source.link is None:
            raise mixexp.InputError(f"“{source.name}” is not a result layer. Choose a model file.")
        model, self.model_file = follow(source.link, source.file, source.name)
        return model
