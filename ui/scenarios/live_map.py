"""The scratch layer on which the dock maps its current scenario."""

from __future__ import annotations

import hashlib
import json

from qgis.core import (
    QgsFeature,
    QgsFeatureRenderer,
    QgsMemoryProviderUtils,
    QgsNullSymbolRenderer,
    QgsProject,
    QgsRenderContext,
    QgsVectorLayer,
)

from ..layers.result import Changes
from ..layers.tree import SCRATCH, add_above
from ..translation import tr

RESULTS, OUR_STYLE = "spatial_whatif/results", "spatial_whatif/style"


def scratch(project: QgsProject) -> QgsVectorLayer | None:
    layers = project.mapLayers().values()
    return next((layer for layer in layers if layer.customProperty(SCRATCH)), None)


def mapped_layer(project: QgsProject) -> QgsVectorLayer | None:
    """The result layer whose scenario is on the map."""
    layer = scratch(project)
    return None if layer is None else project.mapLayer(layer.customProperty(SCRATCH))


def memory_layer(changes: Changes) -> QgsVectorLayer:
    source, fields = changes.source, changes.table.fields
    return QgsMemoryProviderUtils.createMemoryLayer("", fields, source.wkb_type, source.crs)


def show(project: QgsProject, changes: Changes, features: list[QgsFeature], style: str) -> None:
    """With the map that `style` names, or else the first, unless the user has styled the layer."""
    source, fields, layer = changes.source, changes.table.fields, scratch(project)
    if layer is not None and layer.customProperty(SCRATCH) != source.layer_id:
        project.removeMapLayer(layer)
        layer = None
    if layer is None:
        layer = memory_layer(changes)
        layer.setCustomProperty(SCRATCH, source.layer_id)
        layer.setCustomProperty("skipMemoryLayersCheck", 1)  # it is worked out again on opening
        layer.setReadOnly(True)
    provider = layer.dataProvider()
    provider.truncate()
    if provider.fields().names() != fields.names():
        provider.deleteAttributes(provider.attributeIndexes())
        provider.addAttributes(fields)
        layer.updateFields()
    provider.addFeatures(features)
    layer.updateExtents()
    layer.setName(changes.name)
    layer.setCustomProperty(RESULTS, json.dumps(changes.table.results_in(layer)))
    changes.describe(layer)
    if maps := changes.maps(layer):
        _restyle(layer, maps[style if style in maps else next(iter(maps))])
    if project.mapLayer(layer.id()) is None:
        add_above(project, layer, source.layer_id)
    layer.triggerRepaint()


def blank(project: QgsProject) -> None:
    """An earlier scenario's map must not be taken for the present one's."""
    layer = scratch(project)
    if layer is not None:
        layer.dataProvider().truncate()
        layer.setName(tr("No scenario"))
        _restyle(layer, QgsNullSymbolRenderer())
        layer.triggerRepaint()


def _restyle(layer: QgsVectorLayer, renderer: QgsFeatureRenderer) -> None:
    if layer.customProperty(OUR_STYLE) in (None, _look(layer)):
        layer.setRenderer(renderer)
        layer.setCustomProperty(OUR_STYLE, _look(layer))


def _look(layer: QgsVectorLayer) -> str:
    """What a user would change of a style, in a form that lasts through saving the project."""
    if (renderer := layer.renderer()) is None:
        return ""
    parts = [
        (round(symbol.opacity(), 2), each.layerType(), each.strokeColor().name())
        for symbol in renderer.symbols(QgsRenderContext())
        for each in symbol.symbolLayers()
    ]
    return hashlib.sha256(ascii([renderer.dump(), parts]).encode()).hexdigest()[:16]
