"""Which of a second layer's boundaries each row lies in."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..errors import InputError
from ..protocol import Array
from . import cells
from .frames import geometry_in
from .groups import BLANK
from .schema import Schema


def containing(boundaries: Any, data: Any, schema: Schema) -> list[str]:
    """By a point on each row's surface. The boundaries are named by their index."""
    shapes = geometry_in(data, schema.crs)
    if not hasattr(boundaries, "sindex") or shapes is None:
        raise InputError(
            "Set by to the name of a field. If the data is a GeoDataFrame, it may instead be a "
            "GeoDataFrame or GeoSeries of boundaries, whose index names them."
        )
    outlines = boundaries.geometry
    if outlines.crs is not None and shapes.crs is not None:
        outlines = outlines.to_crs(shapes.crs)
    points, outlines = shapes.make_valid().representative_point(), outlines.make_valid()
    names = [cells.name(label) or BLANK for label in outlines.index]
    inside, touching = (
        outlines.sindex.query(points, predicate=p) for p in ("within", "intersects")
    )
    return assigned(len(points), names, inside, touching)


def assigned(count: int, names: list[str], inside: Array, touching: Array) -> list[str]:
    """From pairs (2, pair) of a row and a boundary. A row on a border goes to the first name."""
    found: dict[int, str] = {}
    for row, boundary in inside.T.tolist():
        if found.setdefault(row, names[boundary]) != names[boundary]:
            raise InputError(
                f"The boundaries “{found[row]}” and “{names[boundary]}” overlap, so an area would "
                "be in both. Use boundaries of one level."
            )
    for row, boundary in sorted(touching.T.tolist(), key=lambda pair: names[pair[1]]):
        found.setdefault(row, names[boundary])
    if not np.size(touching):
        raise InputError("No area lies within the boundaries. Check their place and their CRS.")
    return [found.get(row, BLANK) for row in range(count)]
