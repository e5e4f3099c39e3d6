"""One feature of a result layer: finding it, naming it and asking the model about it."""

from __future__ import annotations

from qgis.core import (
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsRectangle,
    QgsVectorLayer,
    QgsVectorLayerUtils,
)

from ...mixexp.analysis.area import Area
from .link import model_of
from .read import Source
from .result import columns_of


def feature_near(layer: QgsVectorLayer, box: QgsRectangle) -> QgsFeature | None:
    """Of the features that touch `box`, the nearest to its centre; on a tie, the last drawn."""
    request = QgsFeatureRequest(box).setFlags(QgsFeatureRequest.Flag.ExactIntersect)
    centre = QgsGeometry.fromPointXY(box.center())
    found = reversed(list(layer.getFeatures(request)))
    return min(found, key=lambda feature: feature.geometry().distance(centre), default=None)


def title_of(layer: QgsVectorLayer, feature: QgsFeature) -> str:
    """The feature's display name, as in QGIS's Identify tool."""
    name = QgsVectorLayerUtils.getFeatureDisplayString(layer, feature)
    field = layer.displayField()
    if name and field and layer.fields().field(field).isNumeric():
        return f"{field} {name}"
    return name or f"Feature {feature.id()}"


def explain(layer: QgsVectorLayer, feature: QgsFeature) -> Area:
    model = model_of(layer)
    return model.explain(Source(layer).table([feature], columns_of(model), model.crs))
