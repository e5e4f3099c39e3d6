"""How algorithms resolve their outputs, check them before the work, and write them after it."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from qgis.core import (
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterRasterDestination,
    QgsProcessingUtils,
    QgsProject,
    QgsProperty,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...mixexp import InputError
from ..layers.files import MODEL_SUFFIX, results_home, safe_name, unused_paths
from ..layers.link import link_of
from ..layers.result import Result
from ..layers.rows import Rows, fill
from ..layers.tree import FRESH
from ..options import Values
from ..outputs.destination import (
    Destination,
    FileTable,
    PlainFile,
    Table,
    is_temporary,
    require_harmless,
    table_at,
)
from ..outputs.reads import Read, model_read_by, reads_of
from ..outputs.styles import refresh, store_styles
from ..outputs.writer import writing
from ..translation import tr
from . import mapped
from .algorithm import Algorithm
from .parameters import Run

# Optional, because older QGIS ignores the default of a destination.
OPTIONAL = {"defaultValue": QgsProcessing.TEMPORARY_OUTPUT, "optional": True}


class WritingAlgorithm(Algorithm):
    """Call `resolve_outputs` before the work, and write inside `with self.writing()` after it."""

    RESULT = "OUTPUT"  # the output that is a copy of the input with results, if there is one
    TABLES: tuple[str, ...] = ()  # those that have no geometry
    MODEL_OUTPUT = ""

    def add_layer_output(self, name: str, label: str) -> None:
        self.addParameter(QgsProcessingParameterFeatureSink(name, label, **OPTIONAL))

    def add_file_output(self, name: str, label: str, kinds: str, **options: bool) -> None:
        parameter = QgsProcessingParameterFileDestination(name, label, kinds, **OPTIONAL)
        self.addParameter(parameter, **options)

    def prepare_run(self, layer: QgsVectorLayer | None, run: Run) -> None:
        project = run.context.project()
        where = run.text("WHERE") if self.parameterDefinition("WHERE") else ""
        self._reads = [] if layer is None else reads_of(layer, run.context, where)
        if project is not None and project.fileName():
            self._reads.append(Read(tr("the project"), (Path(project.fileName()).resolve(),)))
        if layer is not None and not self.MODEL_OUTPUT:
            self._reads += model_read_by(layer)
        if self.parameterDefinition("DISTANCE_TO"):
            taken = self.source.fields.names()
            self.source.makers, layers = mapped.makers(run, taken)
            self.also_reads(layers, run)
        self._home = results_home(project)
        self._written: dict[str, tuple[str, Result | None, Path]] = {}

    def add_map_inputs(self) -> None:
        for parameter in mapped.definitions():
            self.add_advanced(parameter)

    def also_reads(self, layers: Iterable[QgsMapLayer], run: Run) -> None:
        self._reads += [read for layer in layers for read in reads_of(layer, run.context, "")]

    def resolve_outputs(self, run: Run) -> None:
        """Work out where each output goes, and refuse what would fail or do harm."""
        self._context, self._asked = run.context, {}
        self.files: dict[str, PlainFile] = {}
        self._tables: dict[str, Table] = {}
        for definition in self.destinationParameterDefinitions():
            name = definition.name()
            self._asked[name] = _definition(run.parameters.get(name))
            if isinstance(definition, QgsProcessingParameterFeatureSink):
                self._resolve_table(name)
            else:
                raster = isinstance(definition, QgsProcessingParameterRasterDestination)
                read = self.parameterAsOutputLayer if raster else self.parameterAsFileOutput
                text = read(self._unloaded(name), name, run.context)
                self.files[name] = PlainFile(tr("The file"), Path(text).resolve())
        shared = [table.file for table in self._tables.values() if isinstance(table, FileTable)]
        for name, table in self._tables.items():
            if isinstance(table, FileTable) and shared.count(table.file) > 1:
                self._tables[name] = replace(table, alone=False)
        if self.MODEL_OUTPUT:
            model = self._lasting(self.files[self.MODEL_OUTPUT].file)
            self.files[self.MODEL_OUTPUT] = PlainFile(tr("The model"), model)
        destinations: list[Destination] = [*self._tables.values(), *self.files.values()]
        require_harmless(destinations, [*self._reads, *self._files_read(run)])
        for destination in destinations:
            if destination.check():
                text = tr("{place} exists and will be replaced when the work ends.")
                run.feedback.pushWarning(text.format(place=destination))

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            with writing() as self.writer:
                yield
        except BaseException:
            self._written.clear()
            raise

    def write_result(self, result: Result, model_file: Path) -> str:
        """The layer is styled and linked to its model when the algorithm ends."""
        lasting = self._lasting(model_file)
        if lasting != model_file:
            with self.writer.file(PlainFile(tr("The model"), lasting)) as staged:
                shutil.copyfile(model_file, staged)
        uri = self._write(self.RESULT, result.rows())
        self._written[self.RESULT] = uri, result, lasting
        return uri

    def write_table(
        self, name: str, kinds: Mapping[str, str], rows: Iterable[Sequence[object]]
    ) -> str:
        return self.write_rows(name, Rows.of(kinds, rows))

    def write_rows(self, name: str, rows: Rows) -> str:
        uri = self._write(name, rows)
        self._written[name] = uri, None, Path()
        return uri

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        for name, (uri, result, model_file) in self._written.items():
            table, asked, layers = self._tables.get(name), self._asked[name], []
            if table is not None:
                if result is not None and (remark := store_styles(result, table, model_file)):
                    feedback.pushWarning(remark)
                holders = filter(None, [context.project(), context.temporaryLayerStore()])
                known = [layer for holder in holders for layer in holder.mapLayers().values()]
                layers = list(filter(link_of, refresh(known, table)))
            if table is None or asked.destinationProject is not None:
                # The context keeps this layer, and it is the one that Processing adds.
                layers.append(QgsProcessingUtils.mapLayerFromString(uri, context))
            if result is not None:
                for layer in filter(None, layers):
                    result.link_and_style(layer, model_file)
                    if QgsProject.instance().mapLayer(layer.id()) is None:
                        # Processing would add it wherever the cursor is
                        layer.setProperty(FRESH, self.source.layer_id)
            if asked.destinationProject is not None:
                title = result.name if result else self.parameterDefinition(name).description()
                details = QgsProcessingContext.LayerDetails(
                    asked.destinationName or title,
                    asked.destinationProject,
                    name,
                    QgsProcessingUtils.LayerHint.Vector,
                )
                details.forceName = bool(asked.destinationName or result)
                context.addLayerToLoadOnCompletion(uri, details)
        return {}

    def _resolve_table(self, name: str) -> None:
        asked = self._asked[name]
        if asked.useRemapping():
            raise InputError(tr("Results cannot be appended to a layer. Name a table for them."))
        text = self.parameterAsOutputLayer(self._unloaded(name), name, self._context)
        if not text or text.startswith("memory:"):
            return
        spatial = name not in self.TABLES and self.source.wkb_type != QgsWkbTypes.Type.NoGeometry
        table = table_at(tr("The layer") if spatial else tr("The table"), text, spatial=spatial)
        # "System" is only the dialog's default, and on Windows cannot hold most scripts.
        encoding = asked.createOptions.get("fileEncoding") or "System"
        if isinstance(table, FileTable) and encoding.lower() != "system":
            table = replace(table, encoding=encoding)
        self._tables[name] = table

    def _unloaded(self, name: str) -> Values:
        """Processing would queue the output to be loaded, under the name as it was typed."""
        return {name: QgsProcessingOutputLayerDefinition(self._asked[name].sink)}

    def _files_read(self, run: Run) -> Iterator[Read]:
        for definition in self.parameterDefinitions():
            if isinstance(definition, QgsProcessingParameterFile) and (
                text := run.file(definition.name())
            ):
                what = tr("the model") if definition.name() == "MODEL" else tr("an input")
                yield Read(what, (Path(text).resolve(),))

    def _lasting(self, model_file: Path) -> Path:
        """A layer that is kept must not depend on a model that is not."""
        table = self._tables.get(self.RESULT)
        if table is None or not is_temporary(model_file):
            return model_file
        if not isinstance(table, FileTable):
            return unused_paths(self._home.resolve(), safe_name(str(table)), [MODEL_SUFFIX])[0]
        if is_temporary(table.file):
            return model_file
        stem = table.file.stem + f"_{safe_name(table.table)}" * (not table.alone)
        return unused_paths(table.file.parent, stem, [MODEL_SUFFIX])[0]

    def _write(self, name: str, rows: Rows) -> str:
        if name in self._tables:
            self.writer.table(self._tables[name], rows)
            return self._tables[name].uri
        layout = rows.fields, rows.wkb_type, rows.crs
        sink, layer_id = self.parameterAsSink(self._unloaded(name), name, self._context, *layout)
        fill(sink, rows.features)
        return layer_id


def _definition(value: object) -> QgsProcessingOutputLayerDefinition:
    """An output that is left blank is temporary."""
    asked = QgsProcessingOutputLayerDefinition(value or "")
    if asked.sink == QgsProperty.fromValue(""):
        asked.sink = QgsProperty.fromValue(QgsProcessing.TEMPORARY_OUTPUT)
    return asked
