"""What the algorithms that end in a new model share: their outputs and their verdict."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputBoolean,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingUtils,
)

from ...mixexp.control import Control
from ...mixexp.errors import InputError
from ..layers.files import MODEL_FILTER, MODEL_SUFFIX, prepare_folder, unused_paths
from ..layers.link import source_file
from ..layers.result import Result
from .algorithm import Algorithm, Values


def whole_number(name: str, label: str, default: int, least: int) -> QgsProcessingParameterNumber:
    integer = QgsProcessingParameterNumber.Type.Integer
    return QgsProcessingParameterNumber(name, label, integer, default, minValue=least)


class SamplingAlgorithm(Algorithm):
    MODEL_OUTPUT: ClassVar[str]
    _written: tuple[Result, str, Path] | None = None

    def sample(self, parameters: Values, context: QgsProcessingContext, control: Control) -> Result:
        raise NotImplementedError

    def add_budget_and_outputs(self) -> None:
        self.add_advanced(whole_number("MAX_SWEEPS", "Most sweeps (0 for automatic)", 0, 0))
        # Optional, because older QGIS ignores the default of a destination.
        optional = {"defaultValue": QgsProcessing.TEMPORARY_OUTPUT, "optional": True}
        self.addParameter(QgsProcessingParameterFeatureSink("OUTPUT", "Predictions", **optional))
        label = "Model (by default beside the predictions)"
        self.addParameter(
            QgsProcessingParameterFileDestination(
                self.MODEL_OUTPUT, label, MODEL_FILTER, **optional
            )
        )
        self.addOutput(QgsProcessingOutputBoolean("CONVERGED", "Converged"))
        self.addOutput(QgsProcessingOutputString("VERDICT", "Verdict"))
        self.addOutput(QgsProcessingOutputNumber("R_SQUARED", "In-sample R²"))

    def work(
        self,
        parameters: Values,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        control: Control,
    ) -> Values:
        unset = [name for name in ("OUTPUT", self.MODEL_OUTPUT) if not parameters.get(name)]
        parameters = {**parameters, **dict.fromkeys(unset, QgsProcessing.TEMPORARY_OUTPUT)}
        model_file = self._check_destinations(parameters, context, feedback)
        result = self.sample(parameters, context, control)
        result.model.save(model_file)
        source = self.source
        sink, destination = self.parameterAsSink(
            parameters, "OUTPUT", context, result.table.fields, source.wkb_type, source.crs
        )
        if sink is None:
            raise QgsProcessingException(self.invalidSinkError(parameters, "OUTPUT"))
        result.table.write(sink)
        self._written = result, destination, model_file
        _log(result, feedback)
        return {
            "OUTPUT": destination,
            self.MODEL_OUTPUT: str(model_file),
            "CONVERGED": bool(result.model.diagnostics.converged),
            "VERDICT": result.model.diagnostics.verdict,
            "R_SQUARED": float(result.model.r_squared),
        }

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        if self._written is not None:
            result, destination, model_file = self._written
            file = source_file("ogr", destination)
            if file is not None and file.is_file():
                result.dress_file(destination, model_file)
            # The context keeps this layer, and it is the one that Processing adds to the project.
            layer = QgsProcessingUtils.mapLayerFromString(destination, context)
            if layer is not None:
                result.dress(layer, model_file)
            if context.willLoadLayerOnCompletion(destination):
                details = context.layerToLoadOnCompletionDetails(destination)
                details.name, details.forceName = result.name, True
        return {}

    def _check_destinations(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Path:
        """Refuse what would fail or do harm after the fit, and return the model's file."""
        layer_file = self._layer_file(parameters, context)
        model_file = Path(self.parameterAsFileOutput(parameters, self.MODEL_OUTPUT, context))
        if layer_file and Path(QgsProcessingUtils.tempFolder()) in model_file.parents:
            # A layer that is kept must not depend on a model that is not.
            [model_file] = unused_paths(layer_file.parent, layer_file.stem, [MODEL_SUFFIX])
        model_file = model_file.resolve()
        if model_file == layer_file:
            raise InputError("The predictions and the model need two different files.")
        for file in filter(None, (layer_file, model_file)):
            if file == self.source.file:
                raise InputError(f"{file} holds the input layer. Save the results to another file.")
            prepare_folder(file.parent)
            if file.exists():
                feedback.pushWarning(f"{file} exists and will be written over when the fit ends.")
        return model_file

    def _layer_file(self, parameters: Values, context: QgsProcessingContext) -> Path | None:
        # A throwaway context, because naming an output also queues it to be loaded.
        scratch = QgsProcessingContext()
        scratch.copyThreadSafeSettings(context)
        destination = self.parameterAsOutputLayer(parameters, "OUTPUT", scratch)
        provider, colon, uri = destination.partition(":")
        if provider == "ogr":
            return source_file("ogr", QgsDataSourceUri(uri).database() or uri)
        if colon and len(provider) > 1 and provider.isalpha():  # not a Windows drive
            return None
        file = source_file("ogr", destination)
        temporary = Path(QgsProcessingUtils.tempFolder()).resolve()
        return None if file is None or temporary in file.parents else file


def _log(result: Result, feedback: QgsProcessingFeedback) -> None:
    for note in result.notes:
        feedback.pushWarning(note)
    feedback.pushInfo(result.summary)
    verdict = result.model.diagnostics.verdict
    if result.flag:
        feedback.pushWarning(f"{verdict} To continue, run “Continue a fit” (whatif:continue).")
    else:
        feedback.pushInfo(verdict)
