"""The shapes and points of a report's maps, on a plane."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..data.alignment import row_order
from ..data.encoding import Encoding
from ..data.frames import geometry_in
from ..data.schema import Values
from ..errors import InputError
from ..plots.maps import Basemap
from ..protocol import Array


def basemap(encoding: Encoding, data: Any, values: Values, shapes: Any) -> Basemap:
    if shapes is None:
        geometry = geometry_in(data, encoding.schema.crs)
        shapes = [None] * len(values) if geometry is None else list(map(_polygons, geometry))
    if len(shapes) != len(values):
        raise InputError(
            f"There are {len(shapes):,} shapes for {len(values):,} rows. "
            "Give one for each row, or None for a row that has none."
        )
    order, shapes = row_order(shapes, data, len(values), "The Series of shapes"), list(shapes)
    projection = encoding.projection

    def planar(ring: Any) -> Array:
        vertices = np.asarray(ring, float)
        if vertices.size and vertices.shape[1:] != (2,):
            raise InputError("Give each shape as a list of polygons, each a list of (x, y) rings.")
        return projection.places(vertices.reshape(-1, 2)) if projection else vertices

    points = planar(values.coordinates) if projection else np.full((len(values), 2), np.nan)
    polygons: Iterable[Any] = ([] if shapes[row] is None else shapes[row] for row in order)
    return Basemap([[list(map(planar, rings)) for rings in shape] for shape in polygons], points)


def _polygons(shape: Any) -> list[list[Array]]:
    """Of a shapely geometry. Points and lines have none."""
    if hasattr(shape, "geoms"):
        return [polygon for part in shape.geoms for polygon in _polygons(part)]
    if not hasattr(shape, "exterior") or shape.is_empty:
        return []
    return [[np.asarray(ring.coords)[:, :2] for ring in (shape.exterior, *shape.interiors)]]
