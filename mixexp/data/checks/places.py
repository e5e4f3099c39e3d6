"""Places that are not where the rows are."""

from __future__ import annotations

import numpy as np

from ...protocol import Array
from ..findings import Findings, fixing, keeping
from ..scaling import Projection, is_constant
from ..schema import Schema
from ..table import Table, listed
from ..world import is_web_mercator

FAR = 20  # times the distance from the middle within which nine places in ten lie
FAR_FOR_ORIGIN = 2
WORLDS_APART = 2e7  # metres


def at_origin(coordinates: Array) -> Array:
    """Where a failed geocoding puts a row. A change of CRS may have moved it by a hair."""
    return np.asarray((np.abs(coordinates) < 1e-7).all(axis=1))


def remove_origin(coordinates: Array, rows: Array, table: Table, findings: Findings) -> None:
    note = f"The place is 0, 0 in {table.rows(rows)}, which is read as having no place."
    if rows.any() and findings.certain("null_island", note):
        coordinates[rows] = np.nan


def remove_stray_origin(
    schema: Schema, coordinates: Array, table: Table, findings: Findings
) -> None:
    origin = at_origin(coordinates)
    others = np.isfinite(coordinates).all(axis=1) & ~origin
    if not origin.any() or not others.any() or is_constant(coordinates[others]):
        return
    distances = _distances(schema, coordinates, others)
    open_sea = (schema.geographic or is_web_mercator(schema.crs)) and origin.sum() > 1
    if open_sea or distances[origin][0] > FAR_FOR_ORIGIN * np.quantile(distances[others], 0.9):
        remove_origin(coordinates, origin, table, findings)


def remove_far_places(
    schema: Schema, coordinates: Array, rows: Array, table: Table, findings: Findings
) -> None:
    if not rows.any() or is_constant(coordinates[rows]) or _is_split(schema, coordinates[rows]):
        return
    # Each place counts once, so that a heap of failed geocodes cannot pass for the map.
    distinct = np.flatnonzero(rows)[np.unique(coordinates[rows], axis=0, return_index=True)[1]]
    usual_rows = distinct
    if (whole := coordinates[distinct].all(axis=1)).mean() > 0.5:  # nor can those that lost an axis
        usual_rows = distinct[whole]
    distances = _distances(schema, coordinates, usual_rows)
    ordered = np.sort(distances[distinct])
    usual = int(0.9 * len(usual_rows))
    if usual < 9:
        return
    gaps = ordered[usual:] > np.maximum(FAR * ordered[usual - 1], 5 * ordered[usual - 1 : -1])
    far = rows & (distances >= ordered[usual:][gaps].min(initial=np.inf))
    named = f" in {listed([field.name for field in schema.coords])}" * bool(schema.coords)
    if far.any() and findings.unclear(
        "far_places",
        f"The place{named} is far from all the others in {table.rows(far)}, which would blur "
        "the map of the rest. The coordinates may be wrong, swapped or in another CRS.",
        fixing("Leave those rows out", "far_places"),
        keeping("They are really there", "far_places"),
    ):
        coordinates[far] = np.nan


def note_system(schema: Schema, coordinates: Array, findings: Findings) -> None:
    if schema.crs is None and not schema.geographic:
        findings.remark(
            "The coordinates have no CRS, so they are taken as planar. "
            "If they are longitude and latitude, set the CRS."
        )
    if _is_split(schema, coordinates):
        findings.remark(
            "The rows lie at opposite edges of this CRS's map. If they are neighbours across "
            "the date line, reproject the layer to longitude and latitude."
        )


def _is_split(schema: Schema, coordinates: Array) -> bool:
    x = np.sort(coordinates[:, 0])
    planar = schema.crs and not schema.geographic and not is_web_mercator(schema.crs)
    return bool(planar and x[0] < 0 < x[-1] and np.diff(x).max() > WORLDS_APART)


def _distances(schema: Schema, coordinates: Array, usual: Array) -> Array:
    """From the middle of the `usual` rows."""
    projection = Projection.of(coordinates[usual], schema.geographic, is_web_mercator(schema.crs))
    places = projection.places(coordinates)
    return np.asarray(np.hypot(*(places - np.median(places[usual], axis=0)).T))
