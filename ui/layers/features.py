"""Features of a result layer: finding, naming and grouping them."""

from __future__ import annotations

from qgis.core import (
    QgsDateTimeRange,
    QgsExpression,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsRectangle,
    QgsVectorLayer,
    QgsVectorLayerUtils,
)

from ..translation import tr
from .times import at_time_shown
from .values import new_field


def feature_near(
    layer: QgsVectorLayer, box: QgsRectangle, frame: QgsDateTimeRange | None = None
) -> QgsFeature | None:
    """Of the features that touch `box`, the nearest to its centre; on a tie, the last drawn."""
    request = QgsFeatureRequest(box).setFlags(QgsFeatureRequest.Flag.ExactIntersect)
    centre = QgsGeometry.fromPointXY(box.center())
    found = reversed(at_time_shown(layer, list(layer.getFeatures(request)), frame))
    return min(found, key=lambda feature: feature.geometry().distance(centre), default=None)


def title_of(layer: QgsVectorLayer, feature: QgsFeature) -> str:
    """The feature's display name, as in QGIS's Identify tool."""
    name = QgsVectorLayerUtils.getFeatureDisplayString(layer, feature)
    field = layer.displayField()
    if name and field and layer.fields().field(field).isNumeric():
        return f"{field} {name}"
    return name or tr("Feature {number}").format(number=feature.id())


def grouping_fields(layer: QgsVectorLayer) -> list[str]:
    """Those that hold names or codes, and do not identify the features."""
    keys = {*layer.primaryKeyAttributes(), layer.fields().indexOf(layer.displayField())}
    fields = [field for index, field in enumerate(layer.fields()) if index not in keys]
    return [field.name() for field in fields if field.type() != new_field("", "f").type()]


def group_of(layer: QgsVectorLayer, feature: QgsFeature, field: str) -> list[QgsFeature]:
    test = QgsExpression.createFieldEqualityExpression(field, feature[field])
    return list(layer.getFeatures(QgsFeatureRequest(QgsExpression(test))))
