"""How algorithms write their layers and tables, and check beforehand that they can."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsFeature,
    QgsFields,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsWkbTypes,
)

from ...mixexp.errors import InputError
from ...mixexp.report.spreadsheet import inert
from ..layers.files import prepare_folder
from ..layers.link import source_file
from ..layers.result import Result
from ..layers.staging import Staging, blaming, require_replaceable
from ..layers.write import new_field, nulled, write_features
from ..translation import tr
from .algorithm import Algorithm, Values

# Optional, because older QGIS ignores the default of a destination.
OPTIONAL = {"defaultValue": QgsProcessing.TEMPORARY_OUTPUT, "optional": True}
Layout = tuple[QgsFields, QgsWkbTypes.Type, QgsCoordinateReferenceSystem]


def with_temporary(parameters: Values, *outputs: str) -> Values:
    unset = [name for name in outputs if _is_blank(parameters.get(name))]
    return {**parameters, **dict.fromkeys(unset, QgsProcessing.TEMPORARY_OUTPUT)}


def _is_blank(destination: object) -> bool:
    if isinstance(destination, QgsProcessingOutputLayerDefinition):  # as batch mode gives it
        return bool(destination.sink == QgsProperty.fromValue(""))
    return not destination


class WritingAlgorithm(Algorithm):
    """Write inside `with Staging() as self.staging`, so that all outputs arrive or none."""

    staging: Staging
    _written: tuple[Result, str, Path] | None = None

    def layer_file(
        self, parameters: Values, name: str, context: QgsProcessingContext
    ) -> Path | None:
        """The file that an output goes to, unless it is temporary."""
        destination = self._destination(parameters, name, context)
        provider, colon, uri = destination.partition(":")
        if provider == "ogr":
            return source_file("ogr", QgsDataSourceUri(uri).database() or uri)
        if colon and len(provider) > 1 and provider.isalpha():  # not a Windows drive
            return None
        file = source_file("ogr", destination)
        temporary = Path(QgsProcessingUtils.tempFolder()).resolve()
        return None if file is None or temporary in file.parents else file

    def check_destination(self, file: Path | None, feedback: QgsProcessingFeedback) -> None:
        """Refuse what would fail or do harm once the work is done."""
        if file is None:
            return
        if file == self.source.file:
            raise InputError(
                tr("{file} holds the input layer. Save the results to another file.").format(
                    file=file
                )
            )
        prepare_folder(file.parent)
        with blaming(file):
            require_replaceable(file)
        if file.exists():
            feedback.pushWarning(
                tr("{file} exists and will be written over when the work ends.").format(file=file)
            )

    def write_result(
        self,
        parameters: Values,
        name: str,
        context: QgsProcessingContext,
        result: Result,
        model_file: Path,
    ) -> str:
        """The layer is styled and linked to its model when the algorithm ends."""
        layout = result.table.fields, self.source.wkb_type, self.source.crs
        destination = self._write(parameters, name, context, layout, result.table.features())
        self._written = result, destination, model_file
        return destination

    def write_table(
        self,
        parameters: Values,
        name: str,
        context: QgsProcessingContext,
        kinds: Mapping[str, str],
        rows: Iterable[Sequence[object]],
    ) -> str:
        fields, features = QgsFields(), []
        for column, kind in kinds.items():
            fields.append(new_field(column, kind))
        file = self.layer_file(parameters, name, context)
        for row in rows:
            if file is not None and file.suffix.lower() == ".csv":
                row = [inert(cell) if isinstance(cell, str) else cell for cell in row]
            features.append(QgsFeature(fields))
            features[-1].setAttributes(nulled(row))
        layout = fields, QgsWkbTypes.Type.NoGeometry, QgsCoordinateReferenceSystem()
        return self._write(parameters, name, context, layout, features)

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        if self._written is not None:
            result, destination, model_file = self._written
            file = source_file("ogr", destination)
            if file and file.is_file() and (doubt := result.dress_file(destination, model_file)):
                feedback.pushWarning(doubt)
            # The context keeps this layer, and it is the one that Processing adds to the project.
            layer = QgsProcessingUtils.mapLayerFromString(destination, context)
            if layer is not None:
                result.dress(layer, model_file)
            if context.willLoadLayerOnCompletion(destination):
                details = context.layerToLoadOnCompletionDetails(destination)
                details.name, details.forceName = result.name, True
        return {}

    def _destination(self, parameters: Values, name: str, context: QgsProcessingContext) -> str:
        # A throwaway context, because naming an output also queues it to be loaded.
        scratch = QgsProcessingContext()
        scratch.copyThreadSafeSettings(context)
        return self.parameterAsOutputLayer(parameters, name, scratch)

    def _write(
        self,
        parameters: Values,
        name: str,
        context: QgsProcessingContext,
        layout: Layout,
        features: Iterable[QgsFeature],
    ) -> str:
        file = self.layer_file(parameters, name, context)
        destination = self._destination(parameters, name, context)
        asked, stand_in = parameters[name], QgsProcessingOutputLayerDefinition()
        if isinstance(asked, QgsProcessingOutputLayerDefinition):
            stand_in = QgsProcessingOutputLayerDefinition(asked)
        # A table in a database, or rows added to a layer, have no file of their own to replace.
        if file is None or destination.startswith("ogr:") or stand_in.useRemapping():
            with blaming(file or self.parameterDefinition(name).description()):
                return self._fill(parameters, name, context, layout, features, None)
        with self.staging.file(file) as staged:
            stand_in.sink, stand_in.destinationProject = QgsProperty.fromValue(str(staged)), None
            self._fill({name: stand_in}, name, context, layout, features, staged)
        return self.parameterAsOutputLayer(parameters, name, context)

    def _fill(
        self,
        parameters: Values,
        name: str,
        context: QgsProcessingContext,
        layout: Layout,
        features: Iterable[QgsFeature],
        file: Path | None,
    ) -> str:
        try:
            sink, destination = self.parameterAsSink(parameters, name, context, *layout)
        except QgsProcessingException as error:
            raise OSError(str(error)) from None
        if sink is None:
            raise OSError(self.invalidSinkError(parameters, name))
        write_features(features, sink, file)
        return destination
