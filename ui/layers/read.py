"""A layer's features as the engine's table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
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
from .link import layer_file, link_of


class Source:
    """What a worker thread may know of a layer. Make it on the main thread.

    `features` stands in for the layer's own, for Processing's selections and filters.
    """

    def __init__(
        self, layer: QgsVectorLayer, features: Callable[[], Iterable[QgsFeature]] | None = None
    ) -> None:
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

    def table(
        self, features: Sequence[QgsFeature], columns: Iterable[str], crs: str | None = None
    ) -> mixexp.Table:
        """Those of `columns` that the layer has, with centroids in `crs` or else the layer's."""
        indices = {name: self.fields.indexOf(self.field_for(name)) for name in columns}
        values = {
            name: [_plain(feature.attribute(index)) for feature in features]
            for name, index in indices.items()
            if index >= 0
        }
        wanted = QgsCoordinateReferenceSystem(crs) if crs else self.crs
        return mixexp.Table(
            values,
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
        return np.array([_centroid(f.geometry(), transform) for f in features]).reshape(-1, 2)


def _centroid(geometry: QgsGeometry, transform: QgsCoordinateTransform) -> tuple[float, float]:
    try:
        geometry.transform(transform)
    except QgsCsException:
        return np.nan, np.nan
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
