"""The map tool that adds, drags and removes a scenario's features. It edits no layer."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from qgis.core import (
    QgsCoordinateTransform,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsSpatialIndex,
)
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsRubberBand
from qgis.PyQt.QtCore import QPoint, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeyEvent

from ...mixexp.readers import Features
from ..layers.drawing import ADDED, KEPT, REMOVED, Drawing
from ..layers.shapes import degrees, from_geojson, moved, to_geojson

POINT, LINE, AREA = range(3)  # their dimensions
NUDGE = 4  # pixels, within which a press and a release are a click
SNAP = 9  # pixels


class Marks:
    """Shapes in degrees, shown over the map."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        self._canvas = canvas
        self._bands: list[QgsRubberBand] = []

    def show(self, shapes: Iterable[tuple[QgsGeometry, str]] = ()) -> None:
        while self._bands:
            self._canvas.scene().removeItem(self._bands.pop())
        groups: dict[tuple[Any, str], list[QgsGeometry]] = {}
        for shape, colour in shapes:
            for part in shape.asGeometryCollection():
                groups.setdefault((part.type(), colour), []).append(part)
        for (kind, colour), parts in groups.items():
            band, fill = QgsRubberBand(self._canvas, kind), QColor(colour)
            fill.setAlpha(60 if parts[0].constGet().dimension() == AREA else 255)
            band.setStrokeColor(QColor(colour))
            band.setFillColor(fill)
            band.setSecondaryStrokeColor(QColor("white"))
            band.setWidth(1 if colour == KEPT else 3)
            band.setIconSize(8 if colour == KEPT else 13)
            if colour == REMOVED:
                band.setIcon(QgsRubberBand.IconType.ICON_X)
            band.addGeometry(QgsGeometry.collectGeometry(parts), degrees())
            self._bands.append(band)


class DrawTool(QgsMapTool):
    edited = pyqtSignal(object)  # the Drawing

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.drawing, self.shape = Drawing(""), POINT
        self.amounts: dict[str, float] = {}  # of the next feature
        self._existing, self._unfinished = Marks(canvas), Marks(canvas)
        self._corners: list[QgsPointXY] = []
        self._pressed: tuple[QPoint, QgsPointXY] | None = None
        self._held: tuple[Drawing, Any] | None = None  # all else, and the feature that is dragged

    def start(self, drawing: Drawing, existing: Features) -> None:
        """`existing` are the model's own."""
        self.drawing, self._features, self._own = drawing, existing, existing.to_geojson()
        self._shapes = [from_geojson(each["geometry"]) for each in self._own]
        self._index = QgsSpatialIndex()
        for number, shape in enumerate(self._shapes):
            if not shape.isEmpty():
                self._index.addFeature(number, shape.boundingBox())
        self.canvas().setMapTool(self)
        self._existing.show((shape, KEPT) for shape in self._shapes)

    def deactivate(self) -> None:
        self._existing.show()
        self._sketch([])
        super().deactivate()

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._held = (event.pixelPoint(), event.mapPoint()), None

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if self._corners:
            self._sketch(self._corners, event.mapPoint())
        elif self._pressed and (self._held or self._has_moved(event)):
            self._held = self._held or self._without(self._pressed[1])
            self._drag(event.mapPoint() - self._pressed[1])

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            self._finish() if self._corners else self._remove(event.mapPoint())
        elif self._pressed and (self._corners or not (self._held or self._has_moved(event))):
            self._sketch([*self._corners, event.snapPoint()])
            if self.shape == POINT:
                self._finish()
        elif self._pressed:
            self.canvasMoveEvent(event)
        self._pressed = self._held = None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._sketch([])

    def _has_moved(self, event: QgsMapMouseEvent) -> bool:
        start = self._pressed[0] if self._pressed else event.pixelPoint()
        return bool((event.pixelPoint() - start).manhattanLength() > NUDGE)

    def _to_degrees(self, shape: QgsGeometry, *, back: bool = False) -> QgsGeometry:
        ends = self.canvas().mapSettings().destinationCrs(), degrees()
        transform = QgsCoordinateTransform(*ends[:: -1 if back else 1], QgsProject.instance())
        return moved(shape, transform) if transform.isValid() else QgsGeometry()

    def _sketch(self, corners: list[QgsPointXY], *cursor: QgsPointXY) -> None:
        self._corners, points = corners, [*corners, *cursor]
        lines = [QgsGeometry.fromPolylineXY(points)] if len(points) > 1 else []
        self._unfinished.show((self._to_degrees(line), ADDED) for line in lines)

    def _finish(self) -> None:
        corners = self._corners
        self._sketch([])
        if len(corners) > self.shape:
            shapes = (
                QgsGeometry.fromPointXY(corners[0]),
                QgsGeometry.fromPolylineXY(corners),
                QgsGeometry.fromPolygonXY([corners]),
            )
            self._add(self.drawing, shapes[self.shape], self.amounts)

    def _add(self, drawing: Drawing, shape: QgsGeometry, amounts: dict[str, float]) -> None:
        if geometry := to_geojson(self._to_degrees(shape)):
            new = {"type": "Feature", "geometry": geometry, "properties": dict(amounts)}
            self._set(replace(drawing, added=[*drawing.added, new]))

    def _drag(self, by: Any) -> None:
        if self._held is not None:
            rest, feature = self._held
            shape = self._to_degrees(from_geojson(feature["geometry"]), back=True)
            shape.translate(by.x(), by.y())
            self._add(rest, shape, {**self.amounts, **feature["properties"]})

    def _remove(self, point: QgsPointXY) -> None:
        removed = self.drawing.removed
        if found := self._without(point):
            self._set(found[0])
        elif (number := self._nearest(point, _shapes_of(removed))) is not None:
            self._set(replace(self.drawing, removed=[*removed[:number], *removed[number + 1 :]]))

    def _without(self, point: QgsPointXY) -> tuple[Drawing, Any] | None:
        """The drawing once the feature there has gone, and that feature."""
        drawing, added = self.drawing, self.drawing.added
        if (number := self._nearest(point, _shapes_of(added))) is not None:
            return replace(drawing, added=[*added[:number], *added[number + 1 :]]), added[number]
        gone = self._features.matching(Features.from_geojson(drawing.removed)).tolist()
        near = self._index.intersects(self._around(point).boundingBox())
        number = self._nearest(point, {n: self._shapes[n] for n in near if n not in gone})
        if number is None:
            return None
        return replace(drawing, removed=[*drawing.removed, self._own[number]]), self._own[number]

    def _around(self, point: QgsPointXY) -> QgsGeometry:
        reach = SNAP * self.canvas().mapUnitsPerPixel()
        return self._to_degrees(QgsGeometry.fromPointXY(point).buffer(reach, 3))

    def _nearest(self, point: QgsPointXY, shapes: dict[int, QgsGeometry]) -> int | None:
        around, centre = self._around(point), self._to_degrees(QgsGeometry.fromPointXY(point))
        hit = [number for number, shape in shapes.items() if shape.intersects(around)]
        return min(hit, key=lambda number: shapes[number].distance(centre), default=None)

    def _set(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self.edited.emit(drawing)


def _shapes_of(features: Sequence[Any]) -> dict[int, QgsGeometry]:
    return {number: from_geojson(each["geometry"]) for number, each in enumerate(features)}
