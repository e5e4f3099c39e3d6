"""Read a GeoDataFrame, a DataFrame or a dict of columns into a Table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from ..errors import InputError
from ..protocol import Array
from .table import Categories, Column, Table, require_fields


def field_names(data: Any) -> list[str]:
    if not isinstance(data, Mapping) and not isinstance(data, Table) and not _is_frame(data):
        raise InputError(
            "The data must be a GeoDataFrame, a DataFrame or a dict of columns, "
            f"not a {type(data).__name__}."
        )
    names = [str(name) for name in (data if isinstance(data, Mapping) else data.columns)]
    if isinstance(data, Table):
        return names
    # A header such as "a, b" leaves spaces in the names, which nobody sees or types.
    return names + [name.strip() for name in names if name.strip() not in names]


def read_columns(data: Any, names: Sequence[str]) -> Table:
    """The named fields as a Table. A frame's geometry is left to `with_geometry`."""
    available = field_names(data)
    require_fields(names, available)
    if isinstance(data, Table):
        return data
    for name in names:
        if available.count(name) > 1:
            raise InputError(f"Several fields are called “{name}”. Rename all but one.")
    keys = {**{str(key).strip(): key for key in data}, **{str(key): key for key in data}}
    labels = [f"row {label}" for label in data.index] if _is_frame(data) else None
    return Table({name: _column(name, data[keys[name]]) for name in names}, labels=labels)


def one_row(data: Any, names: Sequence[str], row: int) -> Any:
    """The data cut down to one row, without reading the others where that costs anything."""
    whole = data if _is_frame(data) else read_columns(data, names)
    if not isinstance(row, Integral) or not 0 <= row < len(whole):
        raise InputError(f"There is no row {row!r}: the data has {len(whole)}, counted from 0.")
    index = slice(int(row), int(row) + 1)
    if not isinstance(whole, Table):
        return whole.iloc[index]
    return replace(
        whole,
        columns={name: whole.column(name)[index] for name in names},
        coordinates=None if whole.coordinates is None else whole.coordinates[index],
        labels=[whole.label(row)],
    )


def geometry_in(data: Any, crs: str | None) -> Any:
    """A GeoDataFrame's geometry, moved into `crs` if both systems are known; otherwise None."""
    if not _is_frame(data) or not hasattr(type(data), "geometry") or not hasattr(data, "geometry"):
        return None
    geometry = data.geometry
    return geometry if geometry.crs is None or crs is None else geometry.to_crs(_parsed(crs))


def with_geometry(table: Table, data: Any, crs: str | None = None) -> Table:
    """Add a GeoDataFrame's centroids, in `crs` if both systems are known."""
    geometry = geometry_in(data, crs)
    if geometry is None:
        return table
    system = geometry.crs or crs
    if system is not None:
        table = with_crs(table, system)
    table = replace(table, coordinates=_centroids(np.array(geometry.array), table.geographic))
    return table if geometry.crs is not None else replace(table, crs=None)


def with_crs(table: Table, crs: Any) -> Table:
    """Declare the system that the table's coordinates are in."""
    system = _parsed(crs)
    authority = system.to_authority(min_confidence=100)
    text = ":".join(authority) if authority else system.to_wkt()
    return replace(table, crs=text, geographic=system.is_geographic)


def _parsed(crs: Any) -> Any:
    import pyproj

    try:
        return pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError as error:
        raise InputError(f"The CRS {crs!r} is not known. Give a code like 'EPSG:27700'.") from error


def _is_frame(data: Any) -> bool:
    return hasattr(type(data), "iloc") and hasattr(type(data), "columns")


def _column(name: str, values: Any) -> Column:
    if hasattr(values, "isna"):  # from pandas, whose NULLs are of many kinds
        if values.dtype.kind in "iuf":
            return values.to_numpy(dtype=float, na_value=np.nan)
        raw = [None if absent else value for value, absent in zip(values, values.isna())]
        return Categories(raw) if values.dtype.name == "category" else raw
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    if isinstance(values, (list, tuple, range)):
        return values
    if np.ndim(values) != 1:
        raise InputError(f"The field “{name}” must be a list or array with one value for each row.")
    return np.asarray(values)


def _centroids(shapes: Array, geographic: bool) -> Array:
    import shapely

    west, south, east, north = shapely.bounds(shapes).T
    present = np.isfinite([west, south, east, north]).all(axis=0)
    shapes[~present] = None
    if geographic:
        # A shape cut by the date line would otherwise have its centre on the far side of the world.
        cut = present & (west < -90) & (east > 90)
        shapes[cut] = shapely.transform(
            shapes[cut], lambda xy: np.column_stack([xy[:, 0] % 360, xy[:, 1]])
        )
    # A bow tie's two halves cancel, which can put its centroid anywhere.
    invalid = present & ~shapely.is_valid(shapes)
    shapes[invalid] = shapely.make_valid(shapes[invalid])
    return np.asarray(shapely.bounds(shapely.centroid(shapes))[:, :2])
