"""A result with several times: it shows one, or those of QGIS's temporal controller."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from qgis.core import (
    QgsDateTimeRange,
    QgsExpression,
    QgsFeature,
    QgsFeatureRenderer,
    QgsFeatureRequest,
    QgsProperty,
    QgsRenderContext,
    QgsSymbolLayer,
    QgsVectorLayer,
    QgsVectorLayerTemporalContext,
    QgsVectorLayerTemporalProperties,
)

from ...mixexp import Model, Table
from ...mixexp.readers import periods
from .link import link_of
from .values import Array, plain

SHOWN, START, END = "shown", "time_start", "time_end"
quoted = QgsExpression.quotedColumnRef


def time_columns(model: Model, table: Table, time: str = "") -> dict[str, Array]:
    """A result for one `time` stays at it. Any other starts at the latest, and can be played."""
    moments, now = model.moments(table, time or None)
    columns = {SHOWN: now.astype(int)}
    if not time and (spans := periods(moments)):
        columns.update({name: np.array(ends, object) for name, ends in zip((START, END), spans)})
    return columns


def follow_controller(layer: QgsVectorLayer, fields: Mapping[str, str]) -> None:
    if START in fields:
        properties, modes = layer.temporalProperties(), QgsVectorLayerTemporalProperties
        properties.setMode(modes.ModeFeatureDateTimeStartAndEndFromExpressions)
        properties.setStartExpression(_date(fields[START]))
        properties.setEndExpression(_date(fields[END]))
        properties.setIsActive(True)


def show_one_time(renderer: QgsFeatureRenderer, fields: Mapping[str, str]) -> None:
    """In the symbols, because a filter would take the other times from every other use too."""
    if SHOWN not in fields:
        return
    test = f"{quoted(fields[SHOWN])} = 1"
    if START in fields:  # of several times within a frame, the last
        ends = _date(fields[START]), _date(fields[END])
        last = "{} < @map_end_time AND {} >= @map_end_time - make_interval(seconds:=1)"
        test = f"if(@map_end_time IS NULL, {test}, {last.format(*ends)} OR {test})"
    # A legend has no feature.
    shows = QgsProperty.fromExpression(f"{quoted(fields[SHOWN])} IS NULL OR {test}")
    for symbol in renderer.symbols(QgsRenderContext()):
        for each in symbol.symbolLayers():
            each.setDataDefinedProperty(QgsSymbolLayer.Property.PropertyLayerEnabled, shows)


def at_time_shown(
    layer: QgsVectorLayer, features: list[QgsFeature], frame: QgsDateTimeRange | None
) -> list[QgsFeature]:
    """Of features at one place, those that the map shows."""
    link = link_of(layer)
    fields = {k: f for k, f in link.results.items() if f in layer.fields().names()} if link else {}
    if frame is None or START not in fields or not layer.temporalProperties().isActive():
        return [each for each in features if SHOWN not in fields or each[fields[SHOWN]] == 1]
    context = QgsVectorLayerTemporalContext()
    context.setLayer(layer)
    request = QgsFeatureRequest(
        QgsExpression(layer.temporalProperties().createFilterString(context, frame) or "true")
    )
    within = filter(request.acceptFeature, features)
    return sorted(within, key=lambda each: plain(each[fields[START]]) or "")


def _date(field: str) -> str:
    return f"to_datetime(nullif({quoted(field)}, ''))"
