"""The places and overlaps of a GeoDataFrame's shapes."""

from __future__ import annotations

import numpy as np

from ..protocol import Array
from . import world


def repaired(shapes: Array, turn: float | None) -> Array:
    """`turn` is how far x runs once round the world, if it does."""
    import shapely

    west, south, east, north = shapely.bounds(shapes).T
    present = np.isfinite([west, south, east, north]).all(axis=0)
    shapes[~present] = None
    if turn is not None:
        # A shape cut by the date line would otherwise have its centre on the far side of the world.
        for row in np.flatnonzero(present & (east - west > turn / 2)):
            if world.is_cut(shapely.get_coordinates(shapes[row])[:, 0], turn):
                shapes[row] = shapely.transform(
                    shapes[row], lambda xy: np.column_stack([xy[:, 0] % turn, xy[:, 1]])
                )
    # A bow tie's two halves cancel, which can put its centroid anywhere.
    invalid = present & ~shapely.is_valid(shapes)
    shapes[invalid] = shapely.make_valid(shapes[invalid])
    return shapes


def places(shapes: Array) -> Array:
    """The centroid, or that of an area's largest part if the whole's falls off the area."""
    import shapely

    centres = shapely.centroid(shapes)
    parted = np.flatnonzero((shapely.get_num_geometries(shapes) > 1) & (shapely.area(shapes) > 0))
    for row in parted[~shapely.intersects(shapes[parted], centres[parted])]:
        parts = shapely.get_parts(shapely.get_parts(shapes[row]))
        centres[row] = parts[shapely.area(parts).argmax()].centroid
    return np.asarray(shapely.bounds(centres)[:, :2])


class Polygons:
    """A `table.Polygons`."""

    def __init__(self, shapes: Array) -> None:
        self._shapes = shapes

    def areas(self) -> Array:
        import shapely

        return np.nan_to_num(shapely.area(self._shapes))

    def covering(self, rows: Array) -> Array:
        import shapely

        shapes = self._shapes[rows]
        pairs = shapely.STRtree(shapely.point_on_surface(shapes)).query(shapes, "contains")
        return np.asarray(rows[pairs[:, pairs[0] != pairs[1]]])

    def bordering(self) -> Array:
        import shapely

        pairs = shapely.STRtree(self._shapes).query(self._shapes, "intersects")
        pairs = pairs[:, pairs[0] < pairs[1]]
        pairs = pairs[:, shapely.get_type_id(shapely.intersection(*self._shapes[pairs])) != 0]
        return np.hstack([pairs, pairs[::-1]])
