"""Read the rows that a fitted model is asked about, in the way that the fit read its own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from ..protocol import Array
from . import cells
from .doubts.text import about_text
from .doubts.values import odd_values
from .fields import CategoryField
from .frames import field_names, one_row, read_columns, with_geometry
from .names import describe_stand_ins, stand_ins
from .recognition import words
from .schema import Schema, Values
from .table import Table, listed


def read_table(schema: Schema, data: Any) -> tuple[Table, Values, list[str]]:
    """The raw columns, their values, and the doubts about them."""
    table = _table(schema, data)
    values = schema.read(table)
    schema.require_degrees(values.coordinates, table.label)
    renamed = describe_stand_ins(_stand_ins(schema, data))
    doubts = [renamed, *_doubts(schema, table, values), *about_text(schema, table)]
    return table, values, list(filter(None, doubts))


def read_row(schema: Schema, data: Any, row: int) -> Values:
    """One row, which has to be predictable."""
    others = _stand_ins(schema, data)
    held = [others.get(name, name) for name in _wanted(schema, data)]
    table = _table(schema, one_row(data, held, row))
    values = schema.read(table)
    schema.require_degrees(values.coordinates, table.label)
    faults = schema.faults(table, values, 0)
    if faults:
        raise InputError(f"There is no prediction for {table.label(0)}: {'; '.join(faults)}.")
    return values


def read_observed(schema: Schema, data: Any) -> Array:
    available = _available(schema, data)
    names = [f.name for f in (schema.target, schema.exposure) if f and f.name in available]
    # Without the target, any one field tells how many rows there are.
    table = read_fields(schema, data, names or available[:1])
    nothing = np.empty((len(table), 0))
    return schema.observed(Values(nothing, nothing, *schema.read_outcome(table)))


def read_fields(schema: Schema, data: Any, names: Sequence[str]) -> Table:
    """As `read_columns`, finding the model's own fields under a Shapefile's names too."""
    return read_columns(data, names, _stand_ins(schema, data))


def _stand_ins(schema: Schema, data: Any) -> dict[str, str]:
    fields = filter(None, [schema.target, *schema.inputs, schema.size, *schema.coords])
    return stand_ins([field.name for field in fields], field_names(data))


def _available(schema: Schema, data: Any) -> list[str]:
    return [*field_names(data), *_stand_ins(schema, data)]


def _wanted(schema: Schema, data: Any) -> list[str]:
    available = _available(schema, data)
    optional = [field.name for field in (schema.target, schema.size, *schema.coords) if field]
    return [field.name for field in schema.used_inputs] + [n for n in optional if n in available]


def _table(schema: Schema, data: Any) -> Table:
    table = read_fields(schema, data, _wanted(schema, data))
    if not schema.spatial or schema.has_coords(list(table.columns)):
        return table
    table = with_geometry(table, data, schema.crs)
    if table.coordinates is None:
        fields = f" or the fields {listed([f.name for f in schema.coords])}" * bool(schema.coords)
        raise InputError(f"The model is spatial, so give it data with a geometry{fields}.")
    if table.geographic and not schema.geographic and schema.crs is not None:
        raise InputError("The coordinates are in degrees. Transform them to the model's CRS.")
    codes = {crs for crs in (table.crs, schema.crs) if crs and crs.startswith("EPSG:")}
    if len(codes) > 1:
        raise InputError(f"The coordinates are in {table.crs}. Transform them to {schema.crs}.")
    return table


def _doubts(schema: Schema, table: Table, values: Values) -> Iterator[str]:
    from_geometry = schema.spatial and not schema.has_coords(list(table.columns))
    if from_geometry and (table.crs is None) != (schema.crs is None):
        lacking = "data" if table.crs is None else "model"
        yield f"The {lacking} has no CRS, so the data and the model are taken to share one."
    labels = table.all_labels
    for field, column in zip(schema.inputs, values.inputs.T):
        if field.name in schema.dropped:
            continue
        raw = table.column(field.name)
        unread = {cells.name(raw[row]) for row in np.flatnonzero(np.isnan(column))}
        new = sorted(set(filter(None, unread)) - set(schema.missing))
        if isinstance(field, CategoryField):
            fault = f"The fit did not see {listed(new)} in “{field.name}”"
        else:
            yield from odd_values(field.name, column, labels)
            new = [word for word in words(new) if not cells.is_withheld(word)]
            fault = f"“{field.name}” should hold numbers but holds {listed(new)}"
        if new:
            yield f"{fault}, so those rows have no prediction."
