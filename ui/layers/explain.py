"""Features of a result layer: finding them, naming them and asking the model about them."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import (
    QgsExpression,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsRectangle,
    QgsVectorLayer,
    QgsVectorLayerUtils,
)

from ... import mixexp
from ...mixexp import Area, Control
from ...mixexp.readers import NO_ANSWERS, Answers
from ..translation import tr
from .link import model_of, view_of
from .read import Source
from .values import new_field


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
    return name or tr("Feature {number}").format(number=feature.id())


def row_of(
    layer: QgsVectorLayer,
    feature: QgsFeature,
    label: str | None = None,
    answers: Answers = NO_ANSWERS,
) -> tuple[mixexp.Model, mixexp.Table]:
    model = view_of(model_of(layer), label)
    return model, Source(layer, answers=answers).table_for(model, [feature])


def explain(layer: QgsVectorLayer, feature: QgsFeature) -> Area:
    model, row = row_of(layer, feature)
    return model.explain(row)


def grouping_fields(layer: QgsVectorLayer) -> list[str]:
    """Those that hold names or codes, and do not identify the features."""
    keys = {*layer.primaryKeyAttributes(), layer.fields().indexOf(layer.displayField())}
    fields = [field for index, field in enumerate(layer.fields()) if index not in keys]
    return [field.name() for field in fields if field.type() != new_field("", "f").type()]


def group_of(layer: QgsVectorLayer, feature: QgsFeature, field: str) -> list[QgsFeature]:
    test = QgsExpression.createFieldEqualityExpression(field, feature[field])
    return list(layer.getFeatures(QgsFeatureRequest(QgsExpression(test))))


def explain_group(
    source: Source, features: Sequence[QgsFeature], model: mixexp.Model, control: Control
) -> Area:
    table = source.table_for(model, features)
    return model.explain_group(table, cancelled=control.cancelled)
