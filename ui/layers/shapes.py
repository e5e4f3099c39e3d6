"""Geometries as the engine takes them: centroids, and polygons as lists of rings."""

from __future__ import annotations

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsWkbTypes,
)

from ...mixexp.data.world import is_cut

POLYGON = QgsWkbTypes.GeometryType.PolygonGeometry


def moved(geometry: QgsGeometry, transform: QgsCoordinateTransform) -> QgsGeometry:
    try:
        geometry.transform(transform)
    except QgsCsException:
        return QgsGeometry()
    return geometry


def polygons(geometry: QgsGeometry) -> list[list[list[tuple[float, float]]]]:
    if geometry.type() != POLYGON:
        return []
    geometry.convertToStraightSegment()
    geometry.convertToMultiType()
    parts = geometry.asMultiPolygon()
    return [[[(point.x(), point.y()) for point in ring] for ring in part] for part in parts]


def centroid(geometry: QgsGeometry, turn: float | None) -> tuple[float, float]:
    """`turn` is how far x runs once round the world, if it does."""
    if turn is not None and geometry.boundingBox().width() > turn / 2:
        points = list(geometry.vertices())
        if is_cut(np.array([point.x() for point in points]), turn):
            for number, point in enumerate(points):
                geometry.moveVertex(point.x() % turn, point.y(), number)
    # A bow tie's two halves cancel, which can put its centroid anywhere.
    if geometry.type() == POLYGON and not geometry.isGeosValid():
        geometry = geometry.makeValid()
    centre = geometry.centroid()
    if centre.isEmpty():
        return np.nan, np.nan
    point = centre.asPoint()
    return point.x(), point.y()


def crs_text(crs: QgsCoordinateReferenceSystem) -> str | None:
    if crs.authid().startswith("EPSG:"):
        return crs.authid()
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED) or None
