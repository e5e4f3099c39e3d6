"""Where a result goes in the Layers panel."""

from __future__ import annotations

from qgis.core import QgsLayerTreeLayer, QgsMapLayer, QgsProject

from .link import link_of

SCRATCH = "spatial_whatif/scenario_of"
FRESH = "spatial_whatif_source"  # a Qt property, which is never saved


def add_above(project: QgsProject, layer: QgsMapLayer, source_id: str) -> None:
    """Just above its source and any other result, so that roads and labels stay on top of it."""
    root = project.layerTreeRoot()
    earlier = root.findLayer(layer.id())
    others = (node for node in root.findLayers() if node.layerId() != layer.id())
    below = next((node for node in others if _would_hide(node, source_id)), None)
    while below is not None and not below.parent().isVisible():
        below = below.parent()
    group = root if below is None else below.parent()
    project.addMapLayer(layer, False)
    # QGIS folds away a long legend, and the colours mean nothing without it.
    group.insertLayer(0 if below is None else group.children().index(below), layer).setExpanded(
        True
    )
    if earlier is not None:
        earlier.parent().removeChildNode(earlier)


def _would_hide(node: QgsLayerTreeLayer, source_id: str) -> bool:
    layer = node.layer()
    if layer is None:
        return False
    return layer.id() == source_id or bool(link_of(layer) or layer.customProperty(SCRATCH))
