"""The features that a scenario adds to one of a model's layers, and those that it removes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    QgsAnnotationLayer,
    QgsAnnotationLineItem,
    QgsAnnotationMarkerItem,
    QgsAnnotationPolygonItem,
    QgsFillSymbol,
    QgsGeometry,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsProject,
)

from ... import mixexp
from ...mixexp.readers import Features
from ..translation import tr
from .shapes import degrees, from_geojson

ADDED, REMOVED, KEPT = "#00a651", "#d7191c", "#22262b"


@dataclass(frozen=True)
class Drawing:
    input: str
    added: Sequence[Any] = ()  # GeoJSON features, in longitude and latitude
    removed: Sequence[Any] = ()

    def changes(self) -> Iterator[mixexp.Change]:
        for operation, features in zip(mixexp.OF_FEATURES, (self.added, self.removed)):
            if features:
                yield mixexp.Change(self.input, operation, Features.from_geojson(features))

    def shapes(self) -> Iterator[tuple[QgsGeometry, str]]:
        """Each with its colour."""
        for features, colour in ((self.removed, REMOVED), (self.added, ADDED)):
            yield from ((from_geojson(each["geometry"]), colour) for each in features)


def printable(project: QgsProject, drawings: Sequence[Drawing]) -> QgsAnnotationLayer:
    """For a printed map. Unlike a scratch layer's features, these are saved with the project."""
    options = QgsAnnotationLayer.LayerOptions(project.transformContext())
    layer = QgsAnnotationLayer(tr("Added (green) and removed (red)"), options)
    layer.setCrs(degrees())
    for shape, colour in (each for drawing in drawings for each in drawing.shapes()):
        line = {"outline_color": colour, "outline_width": "0.8", "style": "no"}
        dot = {"color": colour, "outline_color": "white", "outline_width": "0.4", "size": "3.4"}
        for part in shape.asGeometryCollection():
            kind, symbol = (
                (QgsAnnotationMarkerItem, QgsMarkerSymbol.createSimple(dot)),
                (QgsAnnotationLineItem, QgsLineSymbol.createSimple(line)),
                (QgsAnnotationPolygonItem, QgsFillSymbol.createSimple(line)),
            )[part.constGet().dimension()]
            item = kind(part.constGet().clone())
            item.setSymbol(symbol)
            layer.addItem(item)
    return layer
