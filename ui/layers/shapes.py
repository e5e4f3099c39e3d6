"""Geometries as the engine takes them: places, overlaps, and polygons as lists of rings."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from osgeo import ogr
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsLineString,
    QgsSpatialIndex,
    QgsWkbTypes,
)

from ...mixexp.readers import is_cut
from .values import Array

POLYGON = QgsWkbTypes.GeometryType.PolygonGeometry


def degrees() -> QgsCoordinateReferenceSystem:
    """That of the engine's features."""
    return QgsCoordinateReferenceSystem("EPSG:4326")


def moved(geometry: QgsGeometry, transform: QgsCoordinateTransform) -> QgsGeometry:
    try:
        geometry.transform(transform)
    except QgsCsException:
        return QgsGeometry()
    return geometry


def transformed(transform: QgsCoordinateTransform, places: Array) -> Array:
    """(row, 2), all at once. NaN where that fails."""
    line = QgsLineString(*places.T.tolist())
    try:
        line.transform(QgsCoordinateTransform(transform))  # a copy, for this thread
    except QgsCsException:
        if len(places) == 1:
            return places * np.nan
        return np.vstack([transformed(transform, half) for half in np.array_split(places, 2)])
    known = transform.isValid()
    return np.frombuffer(bytes(line.asWkb()), offset=9).reshape(-1, 2) * (1 if known else np.nan)


def to_geojson(geometry: QgsGeometry) -> Any:
    geometry.convertToStraightSegment()
    return None if geometry.isEmpty() else json.loads(geometry.asJson())


def from_geojson(shape: Any) -> QgsGeometry:
    wkt = shape and ogr.CreateGeometryFromJson(json.dumps(shape)).ExportToWkt()
    return QgsGeometry.fromWkt(wkt or "")


def polygons(geometry: QgsGeometry) -> list[list[list[tuple[float, float]]]]:
    if geometry.type() != POLYGON:
        return []
    geometry.convertToStraightSegment()
    geometry.convertToMultiType()
    parts = geometry.asMultiPolygon()
    return [[[(point.x(), point.y()) for point in ring] for ring in part] for part in parts]


def repaired(geometry: QgsGeometry, turn: float | None) -> QgsGeometry:
    """`turn` is how far x runs once round the world, if it does."""
    if turn is not None and geometry.boundingBox().width() > turn / 2:
        points = list(geometry.vertices())
        if is_cut(np.array([point.x() for point in points]), turn):
            for number, point in enumerate(points):
                geometry.moveVertex(point.x() % turn, point.y(), number)
    # A bow tie's two halves cancel, which can put its centroid anywhere.
    if geometry.type() == POLYGON and not geometry.isGeosValid():
        return geometry.makeValid()
    return geometry


def place(geometry: QgsGeometry) -> tuple[float, float]:
    """The centroid, or that of an area's largest part if the whole's falls off the area."""
    centre = geometry.centroid()
    if centre.isEmpty():
        return np.nan, np.nan
    parted = geometry.constGet().partCount() > 1 and geometry.area() > 0
    if parted:
        parts = [p for part in geometry.asGeometryCollection() for p in part.asGeometryCollection()]
        if not any(part.intersects(centre) for part in parts):
            centre = max(parts, key=QgsGeometry.area).centroid()
    point = centre.asPoint()
    return point.x(), point.y()


class Polygons:
    """A `table.Polygons`."""

    _last: tuple[bytes, Array] | None = None

    def __init__(self, shapes: Sequence[QgsGeometry]) -> None:
        self._shapes = shapes

    def areas(self) -> Array:
        return np.nan_to_num([shape.area() for shape in self._shapes]).clip(0)  # -1 for no shape

    def covering(self, rows: Array) -> Array:
        points = {row: self._shapes[row].pointOnSurface() for row in rows.tolist()}
        points = {row: point for row, point in points.items() if not point.isEmpty()}
        index, pairs = QgsSpatialIndex(), []
        for row, point in points.items():
            index.addFeature(row, point.boundingBox())
        for row in points:
            shape = self._shapes[row]
            near = [other for other in index.intersects(shape.boundingBox()) if other != row]
            if near:
                engine = QgsGeometry.createGeometryEngine(shape.constGet())
                engine.prepareGeometry()
                pairs += [(row, n) for n in sorted(near) if engine.contains(points[n].constGet())]
        return np.array(pairs, int).reshape(-1, 2).T

    def bordering(self) -> Array:
        """The last is remembered, since the panel reads the same shapes again at each edit."""
        digest = hashlib.sha256()
        for shape in self._shapes:
            digest.update(bytes(shape.asWkb()) or b"none")
        last = Polygons._last
        if last is None or last[0] != digest.digest():
            last = Polygons._last = digest.digest(), self._bordering()
        return last[1]

    def _bordering(self) -> Array:
        index, pairs = QgsSpatialIndex(), []
        for row, shape in enumerate(self._shapes):
            if shape.isEmpty():
                continue
            for other in index.intersects(shape.boundingBox()):
                common = shape.intersection(self._shapes[other])
                if not common.isEmpty() and common.constGet().nCoordinates() > 1:
                    pairs += [(row, other), (other, row)]
            index.addFeature(row, shape.boundingBox())
        return np.array(pairs, int).reshape(-1, 2).T


def crs_text(crs: QgsCoordinateReferenceSystem) -> str | None:
    if crs.authid().startswith("EPSG:"):
        return crs.authid()
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED) or None
