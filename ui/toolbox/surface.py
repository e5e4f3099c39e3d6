"""whatif:surface"""

from __future__ import annotations

import re
from dataclasses import asdict, astuple
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterMatrix,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterString,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)

from ... import mixexp
from ...mixexp import Control, InputError
from ...mixexp.files.writing import Unwritable
from ...mixexp.readers import OfFeatures, Sampled, listed
from ..jobs.surfacing import Surfacing
from ..layers.files import MODEL_FILTER, safe_name
from ..layers.grid import Grid, gdal_errors
from ..layers.link import layer_file, link_of, link_text, model_path, view_of
from ..layers.rasters import located, sampled_from
from ..layers.shapes import moved
from ..layers.style import Legend
from ..layers.surface import CLASS, KEY, Cells, style_surface
from ..layers.values import Array
from ..options import Values
from ..outputs.reads import read_at
from ..outputs.styles import own_sidecars, store_beside
from ..scenarios.plan import EXPRESSION, PLANNED, Plan
from ..translation import tr
from ..wording import flag_of
from .applying import CLASS_LABEL
from .mapped import HEADERS, RASTERS, TypedChanges, several_layers
from .parameters import Run, given_answers, input_file, number
from .stored import stored_book
from .writing import OPTIONAL, WritingAlgorithm

SIDE = 500  # cells along the longer one, where no raster sets their size
FIGURES = {
    "CELLS": tr("Cells with a result"),
    "HECTARES": tr("Their area in hectares"),
    **{
        f"{when}{end}": label.format(what=what)
        for when, what in {
            "ABOVE": tr("Hectares whose mean is above the threshold"),
            "ABOVE_AFTER": tr("Hectares above it after the changes"),
        }.items()
        for end, label in {
            "": "{what}",
            "_LO": tr("{what}: lower end of the 90% interval"),
            "_HI": tr("{what}: upper end of the 90% interval"),
        }.items()
    },
}


class MapSurface(WritingAlgorithm):
    ID = "surface"
    TITLE = tr("Predict a surface")
    HELP = tr(
        "Predicts onto a grid, and writes a GeoTIFF whose first bands are the mean, its standard "
        "deviation and its 90% interval. A threshold adds the chance of exceeding it, and the "
        "hectares above it.\n"
        "Give a raster for each input, and name those inputs in the same order, parted by "
        "semicolons. An input that the model makes from features or from a raster needs none. The "
        "grid is the first raster's, unless you set an extent or a cell size, and may have up to "
        "25 million cells.\n"
        "With changes or a scenario, the surface is of the change. Click a cell with Explain an "
        "Area for its boxplots."
    )

    _made: tuple[str, dict[str, Array]] | None = None  # its title, and a sample of its bands

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        def text(name: str, label: str) -> QgsProcessingParameterString:
            return QgsProcessingParameterString(name, label, optional=True)

        polygons, mask = [QgsProcessing.SourceType.TypeVectorPolygon], tr("Change only within")
        for parameter in (
            input_file("MODEL", tr("Model"), MODEL_FILTER),
            several_layers("RASTERS", tr("Rasters"), RASTERS),
            text("FIELDS", tr("The input that each holds (by default, by their names)")),
            number("THRESHOLD", tr("Threshold")),
            QgsProcessingParameterExtent("EXTENT", tr("Extent"), optional=True),
            number("CELL_SIZE", tr("Cell size, in the units of the grid's CRS")),
            text("SCENARIO", tr("Scenario: its name in the panel, or its file")),
            QgsProcessingParameterMatrix(
                "CHANGES", tr("Or changes"), 1, False, HEADERS, None, True
            ),
            QgsProcessingParameterFeatureSource("MASK", mask, polygons, None, True),
        ):
            self.addParameter(parameter)
        self.add_advanced(text("CLASS", CLASS_LABEL))
        self.add_answers()
        self.addParameter(
            QgsProcessingParameterRasterDestination("OUTPUT", tr("Surface"), **OPTIONAL)
        )
        self.addOutput(QgsProcessingOutputString("SENTENCE", tr("The result in words")))
        for name, label in FIGURES.items():
            self.addOutput(QgsProcessingOutputNumber(name, label))

    def prepare_run(self, layer: QgsVectorLayer | None, run: Run) -> None:
        super().prepare_run(layer, run)
        self._file = Path(run.file("MODEL")).resolve()
        self._typed, self._mask = TypedChanges(run), None
        self._book = stored_book(run.text("SCENARIO"), self._layers_of_model(run), run)
        label = run.text("CLASS") or self._book.counting.label
        self._model, self._label = view_of(mixexp.load(self._file), label), label
        layers = run.layers("RASTERS")
        self._rasters = self._named(layers, run)
        self._reads += [read_at(tr("a raster"), "gdal", r.raster) for r in self._rasters.values()]
        self._grid = self._grid_for(run)
        if run.parameters.get("MASK") not in (None, ""):
            mask, self._mask = self.open_source("MASK", run)
            self.also_reads([mask], run)

    def work(self, run: Run, control: Control) -> Values:
        answers, model = given_answers(run), self._model
        self.lists = asdict(answers)
        self.resolve_outputs(run)
        output = self.files["OUTPUT"]
        if output.file.suffix.lower() not in (".tif", ".tiff"):
            raise InputError(tr("A surface is a GeoTIFF. Give it a name that ends in .tif."))
        scenario = self._scenario(control)
        cells = Cells(model, self._grid.crs, run.context.transformContext(), answers)
        job = Surfacing(cells, self._grid, self._rasters, control)
        unsound = model.diagnostics.caveat or model.diagnostics.misfits
        for note in (*job.notes, *[model.diagnostics.verdict] * bool(unsound)):
            run.feedback.pushWarning(note)
        surface = model.surface(job.cells, threshold=run.number("THRESHOLD"), scenario=scenario)
        results = {name: str(n) for n, name in enumerate(surface.bands, 1)}
        inputs = {name: str(n) for n, name in enumerate(self._rasters, len(results) + 1)}
        link = link_text(output.file, self._file, inputs, results, answers)
        with self.writing():
            with self.writer.file(output) as staged:
                job.write(
                    surface, staged, self._inside(control), {KEY: link, CLASS: self._label or ""}
                )
            companions = [Path(f"{output.file}{end}") for end in (".aux.xml", ".ovr")]
            self.writer.remove(output, [*companions, *own_sidecars(output.file)])
        title = tr("{name}: change in {quantity}") if scenario else tr("Surface of {quantity}")
        self._made = (
            title.format(name=scenario and scenario.name, quantity=model.quantity),
            job.sample,
        )
        run.feedback.pushInfo(surface.sentence)
        above = [
            astuple(surface.above[key])[:3] for key in ("before", "after") if key in surface.above
        ]
        figures = [job.count, surface.hectares, *(end for total in above for end in total)]
        return {"OUTPUT": str(output), "SENTENCE": surface.sentence, **dict(zip(FIGURES, figures))}

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        if self._made is None:
            return {}
        (title, sample), file, flag = self._made, self.files["OUTPUT"].file, flag_of(self._model)
        layers, asked = [QgsRasterLayer(str(file))], self._asked["OUTPUT"]
        if asked.destinationProject is not None:
            name = asked.destinationName or (f"[{flag}] {title}" if flag else title)
            raster = QgsProcessingUtils.LayerHint.Raster
            details = QgsProcessingContext.LayerDetails(
                name, asked.destinationProject, "OUTPUT", raster
            )
            details.forceName = True
            context.addLayerToLoadOnCompletion(str(file), details)
            layers.append(QgsProcessingUtils.mapLayerFromString(str(file), context))
        sign = -1 if self._book.counting.lower_is_better is False else 1
        for layer in layers:
            layer.reload()
            style_surface(layer, sample, Legend(flag, self._model.base), sign)
        try:
            remark = store_beside(layers[0], file)
        except Unwritable as error:
            remark = str(error)
        if remark:
            feedback.pushWarning(remark)
        return {}

    def _layers_of_model(self, run: Run) -> list[str]:
        project = run.context.project()
        links = (
            (link_of(each), each) for each in (project.mapLayers().values() if project else ())
        )
        paths = ((model_path(link, layer_file(each)), each) for link, each in links if link)
        return [each.id() for path, each in paths if path.resolve() == self._file]

    def _named(self, layers: list[QgsRasterLayer], run: Run) -> dict[str, Sampled]:
        """Each input that needs a raster, or is given one."""
        model, given = self._model, run.parameters.get("FIELDS")
        if not isinstance(given, (list, tuple)):
            text = run.text("FIELDS")
            given = [text] if text in model.inputs else re.split(";" if ";" in text else ",", text)
        names = list(filter(None, map(str.strip, given))) or [
            _guess(each, model) for each in layers
        ]
        if (
            len(set(names)) != len(layers)
            or len(names) != len(layers)
            or set(names) - {*model.inputs, *model.needs}
        ):
            text = tr("Set FIELDS to one input for each raster, in order. The inputs are {names}.")
            raise InputError(text.format(names=listed(model.inputs, 20)))
        found = {name: sampled_from(name, layer) for name, layer in zip(names, layers)}
        lacking = []
        for name in (name for name in model.used_inputs if name not in found):
            if isinstance(recipe := model.recipes.get(name), Sampled):
                found[name] = located(recipe, self._file)
            elif not isinstance(recipe, OfFeatures):
                lacking.append(name)
        if lacking:
            text = tr("A surface needs a raster for {names}. Add those, or fit without them.")
            raise InputError(text.format(names=listed(lacking, 20)))
        return found

    def _grid_for(self, run: Run) -> Grid:
        crs, box, sizes = QgsCoordinateReferenceSystem(self._model.crs or ""), QgsRectangle(), None
        if first := next(iter(self._rasters.values()), None):
            layer, crs = QgsRasterLayer(first.raster), QgsCoordinateReferenceSystem(first.crs)
            box, sizes = (
                layer.extent(),
                (layer.rasterUnitsPerPixelX(), layer.rasterUnitsPerPixelY()),
            )
        elif self._model.bounds:
            box = QgsRectangle(*self._model.bounds)
            box.scale(1.05)
        if run.parameters.get("EXTENT") not in (None, ""):
            box = self.parameterAsExtent(run.parameters, "EXTENT", run.context, crs)
        if box.isEmpty() or not crs.isValid():
            raise InputError(tr("Give an extent for the grid, and a model or a raster with a CRS."))
        if (size := run.number("CELL_SIZE")) is not None or sizes is None:
            sizes = (max(box.width(), box.height()) / SIDE if size is None else size,) * 2
        return Grid.over(box, *sizes, crs)

    def _scenario(self, control: Control) -> mixexp.Scenario | None:
        drawn = list(self._typed.drawings(self._model, control))
        plan = Plan(tr("Scenario"), self._typed.rows, drawn=drawn)
        if plan.stated and self._book.plans:
            raise InputError(tr("Give either changes or a stored scenario."))
        plan = next(iter(self._book.plans), plan)
        if any(row[1] in (EXPRESSION, PLANNED) for row in plan.changes):
            raise InputError(tr("A grid has no areas' fields, so it takes no expression or plan."))
        used = {cell for row in plan.changes for cell in row[::2]} - set(self._rasters)
        if lacking := [name for name in self._model.needs if name in used]:
            text = tr("The changes use {names}, so give a raster for that too.")
            raise InputError(text.format(names=listed(lacking)))
        if plan.changes and (plan.expression or plan.picks) and self._mask is None:
            text = tr(
                "“{name}” changes only some areas. Give those as MASK, to change within them."
            )
            raise InputError(text.format(name=plan.name))
        return plan.scenario(self._model) if plan.stated or self._book.plans else None

    def _inside(self, control: Control) -> Array | None:
        if (mask := self._mask) is None:
            return None
        transform = QgsCoordinateTransform(mask.crs, self._grid.crs, mask.transforms)
        with gdal_errors():
            found = self._grid.inside([moved(f.geometry(), transform) for f in mask.read(control)])
        if not found.any():
            raise InputError(tr("“{name}” covers no cell of the grid.").format(name=mask.name))
        return found


def _guess(layer: QgsRasterLayer, model: mixexp.Model) -> str:
    """The input that a raster's name ends with."""
    own = f"_{safe_name(layer.name())}".casefold()
    fitting = [name for name in model.inputs if own.endswith(f"_{safe_name(name)}".casefold())]
    return max(fitting, key=len, default="")
