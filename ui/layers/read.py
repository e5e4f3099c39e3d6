"""A layer's features as the engine's table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsExpression,
    QgsExpressionContext,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QLocale, Qt, QTime, QVariant

from ... import mixexp
from ...mixexp.control import Control
from ...mixexp.data.table import require_fields
from .link import layer_file, link_of

GLANCE = 5000  # features


class Source:
    """What a worker thread may know of a layer. Make it on the main thread.

    `features` stands in for the layer's own, for Processing's selections and filters.
    """

    def __init__(
        self, layer: QgsVectorLayer, features: Callable[[], Iterable[QgsFeature]] | None = None
    ) -> None:
        self.layer_id: str = layer.id()
        self.name: str = layer.name()
        self.file = layer_file(layer)
        self.fields = layer.fields()
        self.wkb_type = layer.wkbType()
        self.crs = layer.crs()
        self.link = link_of(layer)
        self.display_field: str = layer.displayField()
        self.transforms = layer.transformContext()
        # A feature source outlives its layer, so removing the layer cannot disturb a fit.
        self._copy = QgsVectorLayerFeatureSource(layer)
        self._features = features
        self._context = layer.createExpressionContext()

    def read(self, control: Control) -> list[QgsFeature]:
        features = []
        found = self._features() if self._features else self._copy.getFeatures(QgsFeatureRequest())
        for feature in found:
            control.check()
            features.append(feature)
        return features

    def field_for(self, column: str) -> str:
        """A result layer may hold a column under another name, such as a Shapefile's short one."""
        if self.link is None or self.fields.indexOf(column) >= 0:
            return column
        return self.link.columns.get(column, column)

    def require(self, columns: Iterable[str]) -> None:
        require_fields(list(map(self.field_for, columns)), self.fields.names())

    def matching(self, features: Sequence[QgsFeature], text: str) -> list[bool]:
        """Whether the expression is true of each feature."""
        problem = QgsExpression(text).parserErrorString()
        expression = QgsExpression(f"CASE WHEN {text}\nTHEN 1 END")  # QGIS's own idea of true
        context = QgsExpressionContext(self._context)
        expression.prepare(context)
        found = []
        for feature in features:
            context.setFeature(feature)
            found.append(expression.evaluate(context) == 1)
            problem = problem or expression.evalErrorString()
            if problem:
                raise mixexp.InputError(f"The expression {text} does not work: {problem.strip()}")
        return found

    def shapes(self, features: Sequence[QgsFeature], crs: str | None) -> list[Any]:
        """Each feature's polygons as lists of rings, in `crs` or else the layer's."""
        wanted = QgsCoordinateReferenceSystem(crs) if crs else self.crs
        transform = QgsCoordinateTransform(self.crs, wanted, self.transforms)
        return [_polygons(_moved(feature.geometry(), transform)) for feature in features]

    def columns(self, features: Sequence[QgsFeature], names: Iterable[str]) -> dict[str, list[Any]]:
        indices = {name: self.fields.indexOf(self.field_for(name)) for name in names}
        return {
            name: [_plain(feature.attribute(index)) for feature in features]
            for name, index in indices.items()
            if index >= 0
        }

    def table(
        self, features: Sequence[QgsFeature], columns: Iterable[str], crs: str | None = None
    ) -> mixexp.Table:
        """Those of `columns` that the layer has, with centroids in `crs` or else the layer's."""
        wanted = QgsCoordinateReferenceSystem(crs) if crs else self.crs
        return mixexp.Table(
            self.columns(features, columns),
            coordinates=self._centroids(features, wanted),
            crs=crs or _crs_text(self.crs),
            geographic=wanted.isGeographic(),
            locale_decimal="," if QLocale().decimalPoint() == "," else ".",
            labels=[f"feature {feature.id()}" for feature in features],
        )

    def _centroids(
        self, features: Sequence[QgsFeature], crs: QgsCoordinateReferenceSystem
    ) -> np.ndarray[Any, Any] | None:
        if self.wkb_type == QgsWkbTypes.Type.NoGeometry:
            return None
        transform = QgsCoordinateTransform(self.crs, crs, self.transforms)
        return np.array([_centroid(_moved(f.geometry(), transform)) for f in features]).reshape(
            -1, 2
        )


def first_values(layer: QgsVectorLayer, field: str) -> list[Any]:
    """Enough of a field to tell what it holds, and few enough to read on the main thread."""
    request = QgsFeatureRequest().setFlags(QgsFeatureRequest.Flag.NoGeometry).setLimit(GLANCE)
    request.setSubsetOfAttributes([field], layer.fields())
    return [_plain(feature[field]) for feature in layer.getFeatures(request)]


def _moved(geometry: QgsGeometry, transform: QgsCoordinateTransform) -> QgsGeometry:
    try:
        geometry.transform(transform)
    except QgsCsException:
        return QgsGeometry()
    return geometry


def _polygons(geometry: QgsGeometry) -> list[list[list[tuple[float, float]]]]:
    if geometry.type() != QgsWkbTypes.GeometryType.PolygonGeometry:
        return []
    geometry.convertToStraightSegment()
    geometry.convertToMultiType()
    parts = geometry.asMultiPolygon()
    return [[[(point.x(), point.y()) for point in ring] for ring in part] for part in parts]


def _centroid(geometry: QgsGeometry) -> tuple[float, float]:
    centre = geometry.centroid()
    if centre.isEmpty():
        return np.nan, np.nan
    point = centre.asPoint()
    return point.x(), point.y()


def _crs_text(crs: QgsCoordinateReferenceSystem) -> str | None:
    if crs.authid().startswith("EPSG:"):
        return crs.authid()
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED) or None


def _plain(value: Any) -> Any:
    if isinstance(value, QVariant):  # how Qt 5 hands over NULL
        return None
    if isinstance(value, (QDate, QDateTime, QTime)):
        return value.toString(Qt.DateFormat.ISODate) or None
    return value
