"""Read the rows that a fitted model is asked about, in the way that the fit read its own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..protocol import Array
from . import cells
from .answers import Answers
from .checks.text import about_text
from .checks.values import odd_values
from .fields import CategoryField, NumberField
from .findings import Findings
from .frames import field_names, one_row, read_columns, with_geometry
from .names import describe_stand_ins, stand_ins
from .recognition import recognise_numbers, words
from .schema import Schema, Values
from .table import Table, listed


@dataclass(frozen=True)
class Reading:
    table: Table
    values: Values
    far: Array  # (row,): whether an input or the place is far from anything fitted


@dataclass(frozen=True)
class Counting:
    """How the rows enter a total."""

    weights: Array  # (row,): NaN for a row that cannot be counted, and 0 for a copy
    copies: Array  # (row,): the same area as another chosen row, which is counted in its place
    reasons: dict[int, str]  # for each weight of NaN


class Reader:
    """For one question. What it finds on the way gathers in `findings`."""

    def __init__(self, schema: Schema, answers: Answers) -> None:
        self.schema, self.findings = schema, Findings(answers.over(schema.answers))

    def read(self, data: Any) -> Reading:
        schema = self.schema
        table = _table(schema, data)
        values = schema.read(table)
        schema.require_degrees(values.coordinates, table.label)
        renamed = describe_stand_ins(_stand_ins(schema, data))
        for note in [renamed, *_doubts(schema, table, values), *about_text(schema, table)]:
            self.findings.note(note)
        return Reading(table, values, np.zeros(len(values), bool))

    def row(self, data: Any, row: int) -> Reading:
        """One row, which has to be predictable."""
        schema, others = self.schema, _stand_ins(self.schema, data)
        held = [others.get(name, name) for name in _wanted(schema, data)]
        reading = self.read(one_row(data, held, row))
        faults = schema.faults(reading.table, reading.values, 0)
        if faults:
            label = reading.table.label(0)
            raise InputError(f"There is no prediction for {label}: {'; '.join(faults)}.")
        return reading

    def observed(self, data: Any) -> Array:
        schema, available = self.schema, _available(self.schema, data)
        names = [f.name for f in (schema.target, schema.exposure) if f and f.name in available]
        # Without the target, any one field tells how many rows there are.
        table = read_fields(schema, data, names or available[:1])
        nothing = np.empty((len(table), 0))
        return schema.observed(Values(nothing, nothing, *schema.read_outcome(table)))

    def numbers(self, data: Any, name: str, role: str) -> Array:
        """A numeric field, read as the fit read it if it did."""
        numbers, notes = read_numbers(self.schema, data, name, role)
        for note in notes:
            self.findings.note(note)
        return numbers

    def levels(self, data: Any, name: str, like: CategoryField) -> Array:
        """A field's values as positions among the levels of an input."""
        return like.read(read_fields(self.schema, data, [name]).column(name), self.schema.missing)

    def count(self, data: Any, reading: Reading, weights: str | None, chosen: Array) -> Counting:
        """Without weights, each area counts as 1."""
        sizes = np.ones(len(chosen)) if weights is None else self.numbers(data, weights, "weight")
        reasons = {
            row: f"“{weights}” {'is negative' if sizes[row] < 0 else 'has no value'}"
            for row in np.flatnonzero(~(sizes >= 0)).tolist()
        }
        return Counting(np.where(sizes >= 0, sizes, np.nan), np.zeros(len(chosen), bool), reasons)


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


def read_numbers(schema: Schema, data: Any, name: str, role: str) -> tuple[Array, list[str]]:
    """A numeric field, read as the fit read it if it did, and the doubts about that reading."""
    table = read_fields(schema, data, [name])
    column = table.column(name)
    for known in (schema.size, schema.target, *schema.inputs):
        if isinstance(known, NumberField) and known.name == name:
            return known.read(column, schema.missing), []
    numbers = (f for f in (schema.target, *schema.inputs) if isinstance(f, NumberField))
    like = next(numbers, NumberField(name, ".", False))
    field = recognise_numbers(replace(like, name=name), role, column, schema.missing)
    alone = replace(schema, target=field, inputs=(), weights=None, exposure=None, coords=())
    return field.read(column, schema.missing), list(about_text(alone, table))
