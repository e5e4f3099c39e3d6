"""The scratch layer on which the dock maps its current scenario."""

from __future__ import annotations

from qgis.core import (
    QgsFeature,
    QgsMemoryProviderUtils,
    QgsNullSymbolRenderer,
    QgsProject,
    QgsVectorLayer,
)

from ..layers.result import Changes
from ..translation import tr

PROPERTY = "spatial_whatif/scenario_of"


def mapped_layer(project: QgsProject) -> QgsVectorLayer | None:
    """The result layer whose scenario is on the map."""
    scratch = _scratch(project)
    return None if scratch is None else project.mapLayer(scratch.customProperty(PROPERTY))


def show(project: QgsProject, changes: Changes, features: list[QgsFeature]) -> None:
    source, fields, layer = changes.source, changes.table.fields, _scratch(project)
    if layer is not None and (
        layer.customProperty(PROPERTY) != source.layer_id
        or layer.fields().names() != fields.names()
    ):
        project.removeMapLayer(layer)
        layer = None
    if layer is None:
        layer = QgsMemoryProviderUtils.createMemoryLayer("", fields, source.wkb_type, source.crs)
        layer.setCustomProperty(PROPERTY, source.layer_id)
        layer.setCustomProperty("skipMemoryLayersCheck", 1)  # it is worked out again on opening
        layer.setReadOnly(True)
    layer.dataProvider().truncate()
    layer.dataProvider().addFeatures(features)
    layer.updateExtents()
    layer.setName(changes.name)
    changes.style(layer)
    if project.mapLayer(layer.id()) is None:
        project.addMapLayer(layer, False)
        # QGIS folds away a legend this long, and the colours mean nothing without it.
        project.layerTreeRoot().insertLayer(0, layer).setExpanded(True)
    layer.triggerRepaint()


def blank(project: QgsProject) -> None:
    """An earlier scenario's map must not be taken for the present one's."""
    layer = _scratch(project)
    if layer is not None:
        layer.dataProvider().truncate()
        layer.setName(tr("No scenario"))
        layer.setRenderer(QgsNullSymbolRenderer())
        layer.triggerRepaint()


def _scratch(project: QgsProject) -> QgsVectorLayer | None:
    layers = project.mapLayers().values()
    return next((layer for layer in layers if layer.customProperty(PROPERTY)), None)
