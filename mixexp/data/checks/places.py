"""Doubts about where the rows are."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..encoding import Encoding
from ..findings import Remark
from ..schema import Values
from .values import rows_where

FAR = 20  # times the distance from the middle within which nine places in ten lie
FAR_FOR_ORIGIN = 2  # (0, 0) is where a failed geocoding puts a row
WORLDS_APART = 2e7  # metres


def about_places(
    encoding: Encoding, values: Values, labels: Sequence[str], *, had_places: bool
) -> Iterator[str]:
    schema, projection = encoding.schema, encoding.projection
    if projection is None:
        if had_places:
            yield Remark(
                "The rows have no locations, or all have the same one, so the model is not spatial."
            )
        return
    if schema.crs is None and not schema.geographic:
        yield Remark(
            "The coordinates have no CRS, so they are taken as planar. "
            "If they are longitude and latitude, set the CRS."
        )
    x = np.sort(values.coordinates[:, 0])
    if schema.crs and not projection.pole and x[0] < 0 < x[-1] and np.diff(x).max() > WORLDS_APART:
        yield Remark(
            "The rows lie at opposite edges of this CRS's map. If they are neighbours across the "
            "date line, reproject the layer to longitude and latitude."
        )
        return
    places = projection.places(values.coordinates)
    distances = np.hypot(*(places - np.median(places, axis=0)).T)
    usual = np.quantile(distances, 0.9)
    far = distances > usual * np.where(values.coordinates.any(axis=1), FAR, FAR_FOR_ORIGIN)
    if usual > 0 and far.any():
        yield (
            f"The place is far from all the others in {rows_where(far, labels)}, which blurs the "
            "map of the rest. Check the coordinates, or leave those rows out."
        )
