"""Processing's parameters for inputs from the map, and for layers of proposals."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from qgis.core import (
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterString,
    QgsProcessingUtils,
    QgsVectorLayer,
)

from ... import mixexp
from ...mixexp import Control, InputError
from ...mixexp.readers import NEAR
from ..layers import mapped
from ..layers.drawing import Drawing
from ..layers.files import safe_name
from ..layers.read import Source
from ..translation import tr
from .parameters import Run, field, number, whole_number

HEADERS = [tr("Input"), tr("Operation"), tr("Value")]
INCOMPLETE = tr("Give each change an input, an operation and a value, such as: poverty, add, -2.")
VECTORS, RASTERS = (
    QgsProcessing.SourceType.TypeVectorAnyGeometry,
    QgsProcessing.SourceType.TypeRaster,
)


def several_layers(name: str, label: str, kind: object) -> QgsProcessingParameterDefinition:
    return QgsProcessingParameterMultipleLayers(name, label, kind, optional=True)


def definitions() -> list[QgsProcessingParameterDefinition]:
    return [
        several_layers("DISTANCE_TO", tr("Also an input: the distance to each of these"), VECTORS),
        several_layers("WITHIN", tr("Also an input: how many of these are nearby"), VECTORS),
        number("WITHIN_KM", tr("Nearby is within so many kilometres"), 1),
        QgsProcessingParameterString("WITHIN_FIELD", tr("Their field to add up"), optional=True),
        field(
            "NEIGHBOURS",
            tr("Also an input: the neighbours' average of each of these"),
            optional=True,
            allowMultiple=True,
        ),
        whole_number("NEIGHBOUR_COUNT", tr("Nearest neighbours (0 for a shared border)"), NEAR, 0),
        several_layers("RASTERS", tr("Also an input: the value of each of these rasters"), RASTERS),
    ]


def makers(run: Run, taken: Sequence[str]) -> tuple[dict[str, mapped.Maker], list[QgsMapLayer]]:
    """By name, with the layers that they read. `taken` are the names that they cannot have."""
    made: dict[str, mapped.Maker] = {}
    far, near, rasters = map(run.layers, ("DISTANCE_TO", "WITHIN", "RASTERS"))
    km, summed = run.number("WITHIN_KM") or 0, run.text("WITHIN_FIELD") or None

    def add(name: str, ask: Callable[..., mapped.Maker], *terms: object) -> None:
        name = mapped.unused_name(name, [*taken, *made])
        made[name] = ask(name, *terms)

    for layer in far:
        add(mapped.distance_name(layer), mapped.of_features, layer)
    for layer in near:
        add(mapped.within_name(layer, km, summed), mapped.of_features, layer, km, summed)
    for layer in rasters:
        add(safe_name(layer.name()), mapped.of_raster, layer)
    for name in run.fields("NEIGHBOURS"):
        count = run.integer("NEIGHBOUR_COUNT") or None
        add(mapped.neighbours_name(name), mapped.of_neighbours, name, count)
    return made, [*far, *near, *rasters]


class TypedChanges:
    """The table `CHANGES`. Make it on the main thread, where it finds the layers that it names."""

    def __init__(self, run: Run) -> None:
        matrix = run.algorithm.parameterAsMatrix(run.parameters, "CHANGES", run.context)
        cells = [str(cell).strip() for cell in matrix]
        cells = [] if not run.parameters.get("CHANGES") or not any(cells) else cells
        if len(cells) % len(HEADERS):
            raise InputError(INCOMPLETE)
        rows = list(zip(cells[::3], map(str.lower, cells[1::3]), cells[2::3]))
        self.rows = [row for row in rows if row[1] not in mixexp.OF_FEATURES]
        named = [row for row in rows if row[1] in mixexp.OF_FEATURES]
        self.layers = [_layer(text, run) for _, _, text in named]
        self._sources = [(*row[:2], Source(each)) for row, each in zip(named, self.layers)]

    def drawings(self, model: mixexp.Model, control: Control) -> Iterator[Drawing]:
        for name, operation, source in self._sources:
            found = mapped.features_of(source, source.read(control), mapped.summed(model))
            if not found.drawn.any():
                raise InputError(tr("“{name}” has no features.").format(name=source.name))
            key = "added" if operation == "add_features" else "removed"
            yield Drawing(name, **{key: found.to_geojson()})


def _layer(text: str, run: Run) -> QgsVectorLayer:
    layer = QgsProcessingUtils.mapLayerFromString(text, run.context)
    if not isinstance(layer, QgsVectorLayer):
        message = tr("“{text}” is no layer of features. Give its name in the project, or its file.")
        raise InputError(message.format(text=text))
    return layer
