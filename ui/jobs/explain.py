"""Asking a result layer's model about one of its areas, or about several together."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import QgsFeature, QgsVectorLayer

from ...mixexp import Area, Control, Model, Table
from ..layers.link import model_of, view_of
from ..layers.read import Source


def explain(layer: QgsVectorLayer, feature: QgsFeature) -> Area:
    return explain_area(Source(layer), feature, view_of(model_of(layer), None))[0]


def explain_area(source: Source, feature: QgsFeature, model: Model) -> tuple[Area, Table]:
    """With its row, for the response curve and the distribution."""
    row = source.table_for(model, [feature])
    return model.explain(row), row


def explain_group(
    source: Source, features: Sequence[QgsFeature], model: Model, control: Control
) -> Area:
    return model.explain_group(source.table_for(model, features), cancelled=control.cancelled)
