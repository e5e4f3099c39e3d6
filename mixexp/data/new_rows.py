"""Read the rows that a fitted model is asked about, in the way that the fit read its own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..errors import InputError
from ..protocol import Array
from . import cells, doubts
from .fields import CategoryField
from .frames import field_names, one_row, read_columns, with_geometry
from .schema import Schema, Values
from .table import Table, listed


def read_table(schema: Schema, data: Any) -> tuple[Table, Values, list[str]]:
    """The raw columns, their values, and the doubts about them."""
    table = _table(schema, data)
    values = schema.read(table)
    schema.require_degrees(values.coordinates)
    return table, values, [*_doubts(schema, table, values), *doubts.about_text(schema, table)]


def read_row(schema: Schema, data: Any, row: int) -> Values:
    """One row, which has to be predictable."""
    table = _table(schema, one_row(data, _wanted(schema, data), row))
    values = schema.read(table)
    schema.require_degrees(values.coordinates)
    faults = schema.faults(table, values, 0)
    if faults:
        raise InputError(f"There is no prediction for {table.label(0)}: {'; '.join(faults)}.")
    return values


def read_observed(schema: Schema, data: Any) -> Array:
    available = field_names(data)
    names = [f.name for f in (schema.target, schema.exposure) if f and f.name in available]
    # Without the target, any one field tells how many rows there are.
    table = read_columns(data, names or available[:1])
    nothing = np.empty((len(table), 0))
    return schema.observed(Values(nothing, nothing, *schema.read_outcome(table)))


def _wanted(schema: Schema, data: Any) -> list[str]:
    available = field_names(data)
    optional = [field.name for field in (schema.target, schema.size, *schema.coords) if field]
    return [field.name for field in schema.used_inputs] + [n for n in optional if n in available]


def _table(schema: Schema, data: Any) -> Table:
    table = read_columns(data, _wanted(schema, data))
    if not schema.spatial or schema.has_coords(list(table.columns)):
        return table
    table = with_geometry(table, data, schema.crs)
    if table.coordinates is None:
        fields = f" or the fields {listed([f.name for f in schema.coords])}" * bool(schema.coords)
        raise InputError(f"The model is spatial, so give it data with a geometry{fields}.")
    if table.geographic and not schema.geographic and schema.crs is not None:
        raise InputError("The coordinates are in degrees. Transform them to the model's CRS.")
    return table


def _doubts(schema: Schema, table: Table, values: Values) -> Iterator[str]:
    from_geometry = schema.spatial and not schema.has_coords(list(table.columns))
    if from_geometry and (table.crs is None) != (schema.crs is None):
        lacking = "data" if table.crs is None else "model"
        yield f"The {lacking} has no CRS, so the data and the model are taken to share one."
    for field, column in zip(schema.inputs, values.inputs.T):
        if isinstance(field, CategoryField):
            unread = (table.column(field.name)[row] for row in np.flatnonzero(np.isnan(column)))
            new = sorted(set(filter(None, map(cells.name, unread))) - set(schema.missing))
            if new:
                yield (
                    f"The fit did not see {listed(new)} in “{field.name}”, "
                    "so those rows have no prediction."
                )
