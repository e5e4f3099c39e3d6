"""Read a GeoDataFrame, a DataFrame or a dict of columns into a Table."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from functools import lru_cache, partial
from numbers import Integral
from typing import Any

import numpy as np

from ..errors import InputError
from ..protocol import Array
from . import cells, headers, shapes, world
from .table import Categories, Column, Table, require_fields

PANDAS_NULLS = ("NAType", "NaTType")


def field_names(data: Any) -> list[str]:
    if not isinstance(data, (Mapping, Table)) and not _is_frame(data):
        raise InputError(
            "The data must be a GeoDataFrame, a DataFrame or a dict of columns, "
            f"not a {type(data).__name__}."
        )
    data = _as_published(data)[0]
    names = [str(name) for name in (data if isinstance(data, Mapping) else data.columns)]
    if isinstance(data, Table):
        return names
    # A header such as "a, b" leaves spaces in the names, which nobody sees or types.
    exact = set(names)
    return names + [name for name in map(cells.tidy, names) if name not in exact]


def row_count(data: Any) -> int:
    """Without reading a value."""
    if isinstance(data, Mapping):
        return max((len(v) for v in data.values() if isinstance(v, Sized)), default=0)
    return len(data) if isinstance(data, Table) or _is_frame(data) else 0


def read_columns(data: Any, names: Sequence[str], others: Mapping[str, str] | None = None) -> Table:
    """The named fields as a Table. A frame's geometry is left to `with_geometry`.

    `others` gives the data's own name for any that it holds under another.
    """
    data, margins = _as_published(data)
    available = field_names(data)
    held = {name: (others or {}).get(name, name) for name in names}
    require_fields(list(held.values()), available)
    if isinstance(data, Table):
        renamed = {name: data.columns[field] for name, field in held.items()}
        rest = {n: partial(data.column, n) for n in data.columns if n not in held.values()}
        return replace(data, columns={**data.columns, **renamed}, others={**data.others, **rest})
    for name in held.values():
        if available.count(name) > 1:
            raise InputError(f"Several fields are called “{name}”. Rename all but one.")
    keys = {**{cells.tidy(str(key)): key for key in data}, **{str(key): key for key in data}}
    columns = {name: data[keys[field]] for name, field in held.items()}
    indexes = [column.index for column in columns.values() if hasattr(column, "iloc")]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise InputError("The columns have different indexes. Join them into one DataFrame.")
    return Table(
        {name: raw_column(name, column) for name, column in columns.items()},
        labels=_labels(data.index, margins) if _is_frame(data) else None,
        others={
            str(key): partial(raw_column, str(key), data[key])
            for key in data
            if str(key) not in held.values() and _is_attribute(data[key], row_count(data))
        },
    )


def one_row(data: Any, names: Sequence[str], row: int) -> Any:
    """The data cut down to one row, without reading the others where that costs anything."""
    whole = _as_published(data)[0] if _is_frame(data) else read_columns(data, names)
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
        others={},
        polygons=None,
    )


def geometry_in(data: Any, crs: str | None) -> Any:
    """A frame's geometry, moved into `crs` if both systems are known. None if it has none."""
    geometry = _geometry(data)
    if geometry is None or geometry.crs is None or crs is None:
        return geometry
    import pyproj

    try:
        return geometry.to_crs(_parsed(crs))
    except pyproj.exceptions.ProjError as error:
        raise InputError(
            f"The data's CRS, {geometry.crs.name}, cannot be transformed to the model's, "
            f"{_parsed(crs).name}. Set the data's correct CRS."
        ) from error


def with_geometry(table: Table, data: Any, crs: str | None = None) -> Table:
    """Add a GeoDataFrame's places, in `crs` if both systems are known."""
    geometry = geometry_in(data, crs)
    if geometry is None:
        return table
    system = geometry.crs or crs
    if system is not None:
        table = with_crs(table, system)
    turn = world.full_turn(table.crs, table.geographic)
    whole = shapes.repaired(np.array(geometry.array), turn)
    table = replace(table, coordinates=shapes.places(whole), polygons=shapes.Polygons(whole))
    return table if geometry.crs is not None else replace(table, crs=None)


def with_crs(table: Table, crs: Any) -> Table:
    """Declare the system that the table's coordinates are in."""
    system = _parsed(crs)
    authority = system.to_authority(min_confidence=100)
    text = ":".join(authority) if authority else system.to_wkt()
    return replace(table, crs=text, geographic=system.is_geographic)


@lru_cache(maxsize=8)
def degrees_from(crs: Any) -> Callable[[Array], Array]:
    """From (row, 2) in that system to longitudes and latitudes, or NaN if it is on no globe."""
    import pyproj

    try:
        transformer = pyproj.Transformer.from_crs(_parsed(crs), 4326, always_xy=True)
    except pyproj.exceptions.ProjError:
        return lambda xy: np.full(xy.shape, np.nan)
    return lambda xy: np.array(transformer.transform(*xy.T.tolist())).T.reshape(-1, 2)


def _parsed(crs: Any) -> Any:
    import pyproj

    try:
        return pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError as error:
        raise InputError(f"The CRS {crs!r} is not known. Give a code like 'EPSG:27700'.") from error


def _is_frame(data: Any) -> bool:
    return hasattr(type(data), "iloc") and hasattr(type(data), "columns")


def _is_attribute(values: Any, count: int) -> bool:
    if isinstance(values, (list, tuple, range)):
        return len(values) == count
    return getattr(values, "shape", None) == (count,) and values.dtype.name != "geometry"


def _geometry(data: Any) -> Any:
    if not _is_frame(data):
        return None
    if hasattr(type(data), "geometry") and hasattr(data, "geometry"):
        return data.geometry
    # Merging a layer into a table gives a plain DataFrame that still holds the shapes.
    held = [index for index, dtype in enumerate(data.dtypes) if dtype.name == "geometry"]
    if len(held) > 1:
        raise InputError("There are several geometry columns. Choose one with set_geometry.")
    if not held:
        return None
    import geopandas

    return geopandas.GeoSeries(data.iloc[:, held[0]])


def _as_published(data: Any) -> tuple[Any, dict[int, str]]:
    """A frame under the names in its real header, and what each row around the table is.

    Those rows are blanked and not dropped, so that results still line up with the caller's frame.
    """
    if not _is_frame(data) or any(dtype.name == "geometry" for dtype in data.dtypes):
        return data, {}
    names, margins = list(map(str, data.columns)), {}
    if headers.unnamed(names):
        header = headers.find_header(names, list(_rows(data.iloc[: headers.GLANCE])))
        if header is not None:
            data = data.set_axis(list(header.names), axis="columns")
            margins = dict.fromkeys(range(header.start), "above the table")
            margins[header.row] = "the header"
    tail = list(_rows(data.iloc[: -headers.GLANCE : -1]))
    notes = range(len(data) - headers.notes_below(tail), len(data))
    if any(value is not None for row in tail[: len(notes)] for value in row):
        margins.update(dict.fromkeys(notes, "a note below the table"))
    if margins:
        around = np.isin(np.arange(len(data)), list(margins))
        data = data.mask(np.broadcast_to(around[:, None], data.shape))
    return data, margins


def _rows(frame: Any) -> Iterator[list[Any]]:
    for row, absent in zip(frame.to_numpy(object), frame.isna().to_numpy()):
        yield [None if blank else value for value, blank in zip(row, absent)]


def _labels(index: Any, margins: Mapping[int, str]) -> list[str]:
    if index.is_unique:
        labels = [f"row {label}" for label in index]
    else:
        labels = [f"row {label} (position {position})" for position, label in enumerate(index)]
    for row, what in margins.items():
        labels[row] += f" ({what})"
    return labels


def raw_column(name: str, values: Any) -> Column:
    if hasattr(values, "isna"):  # from pandas, whose NULLs are of many kinds
        if values.dtype.kind in "iuf":
            numbers = values.to_numpy(dtype=float, na_value=np.nan)
            if values.dtype.kind == "f" or not (np.abs(numbers) >= cells.EXACT).any():
                return numbers
        raw = [None if absent else value for value, absent in zip(values.tolist(), values.isna())]
        return Categories(raw) if values.dtype.name == "category" else raw
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    if isinstance(values, (Categories, range)):
        return values
    if isinstance(values, (list, tuple)) or getattr(values, "dtype", None) == np.dtype(object):
        return [None if type(value).__name__ in PANDAS_NULLS else value for value in values]
    if np.ndim(values) != 1:
        raise InputError(f"The field “{name}” must be a list or array with one value for each row.")
    return np.asarray(values)
