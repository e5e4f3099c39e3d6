"""Which fields a model uses, and their values in the user's units."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..protocol import Array
from .fields import Field, NumberField
from .table import Table, listed

MOST_DEGREES = (360.001, 90.001)


@dataclass(frozen=True)
class Values:
    """Rows in the user's units. NaN is missing."""

    inputs: Array  # (row, input); a category is the position of its level
    coordinates: Array  # (row, 2), or (row, 0) for a model without places
    weights: Array  # (row,)
    target: Array  # (row,)

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, index: slice | Array) -> Values:
        return Values(
            self.inputs[index], self.coordinates[index], self.weights[index], self.target[index]
        )

    @property
    def predictable(self) -> Array:
        return np.asarray(np.isfinite(np.hstack([self.inputs, self.coordinates])).all(axis=1))


@dataclass(frozen=True)
class Schema:
    target: NumberField
    inputs: tuple[Field, ...]
    dropped: tuple[str, ...]  # constant inputs, which are never read again
    weights: NumberField | None
    coords: tuple[NumberField, ...]  # x and y, or empty if the places came from a geometry
    spatial: bool
    crs: str | None
    geographic: bool
    missing: tuple[str, ...]

    @property
    def used_inputs(self) -> list[Field]:
        return [field for field in self.inputs if field.name not in self.dropped]

    def position(self, name: str) -> int:
        """Of an input that a question would change."""
        if name in self.dropped:
            raise InputError(
                f"“{name}” was constant in the fit, so the model knows nothing of changing it. "
                "Choose another input."
            )
        names = [field.name for field in self.inputs]
        if name not in names:
            raise InputError(
                f"“{name}” is not an input of this model. Its inputs are {listed(names, 12)}."
            )
        return names.index(name)

    def read(self, table: Table) -> Values:
        """The target and the weights are NaN if the table lacks them."""
        inputs = np.zeros((len(table), len(self.inputs)))
        for index, field in enumerate(self.inputs):
            if field.name not in self.dropped:
                inputs[:, index] = field.read(table.column(field.name), self.missing)
        weights = self.read_optional(table, self.weights)
        weights[weights <= 0] = np.nan
        return Values(
            inputs, self.coordinates(table), weights, self.read_optional(table, self.target)
        )

    def read_optional(self, table: Table, field: NumberField | None) -> Array:
        if field is None or field.name not in table.columns:
            return np.full(len(table), np.nan)
        return field.read(table.column(field.name), self.missing)

    def coordinates(self, table: Table) -> Array:
        if not self.spatial:
            return np.empty((len(table), 0))
        if self.has_coords(list(table.columns)):
            return np.column_stack([self.read_optional(table, field) for field in self.coords])
        return np.array(table.coordinates, float)

    def has_coords(self, names: list[str]) -> bool:
        return bool(self.coords) and all(field.name in names for field in self.coords)

    def faults(self, table: Table, values: Values, row: int) -> list[str]:
        """Why a row cannot be predicted."""
        faults = [
            field.fault(table.column(field.name)[row], self.missing)
            for field, value in zip(self.inputs, values.inputs[row])
            if np.isnan(value)
        ]
        placed = np.isfinite(values.coordinates[row])
        if self.has_coords(list(table.columns)):
            lost = [field for field, known in zip(self.coords, placed) if not known]
            faults += [field.fault(table.column(field.name)[row], self.missing) for field in lost]
        elif not placed.all():
            faults.append("it has no geometry")
        return faults

    def require_degrees(self, coordinates: Array) -> None:
        """Metres labelled as degrees, or swapped axes, would give a silently wrong map."""
        placed = coordinates[np.isfinite(coordinates).all(axis=1)]
        if self.geographic and (np.abs(placed) > MOST_DEGREES).any():
            raise InputError(
                "The CRS is in degrees, but some coordinates are not a longitude and a latitude. "
                "Set the correct CRS, and check that longitude comes first."
            )
