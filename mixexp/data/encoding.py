"""Values in the user's units become the standardised Rows that an engine sees."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from ..protocol import Array, Rows
from .fields import CategoryField
from .margins import Smoothing
from .scaling import Projection, Scale
from .schema import Schema, Values
from .world import is_web_mercator


@dataclass(frozen=True)
class Effect:
    """One slot of the derivatives: a number's slope, or a level's difference from the reference."""

    field: str
    column: int | None  # of Rows.inputs; None for a dropped input
    level: str | None = None
    reference: str | None = None

    @property
    def label(self) -> str:
        if self.level is None:
            return self.field
        return f"{self.field}: {self.level} vs {self.reference}"


def list_effects(schema: Schema) -> list[Effect]:
    effects, column = [], count()
    for field in schema.inputs:
        if field.name in schema.dropped:
            effects.append(Effect(field.name, None))
        elif isinstance(field, CategoryField):
            levels = field.levels
            effects += [Effect(field.name, next(column), level, levels[0]) for level in levels[1:]]
        else:
            effects.append(Effect(field.name, next(column)))
    return effects


def _expand(schema: Schema, values: Values) -> list[Array]:
    """A column for each number, and a 0/1 column for each level but the reference."""
    columns = []
    for field, column in schema.used(values):
        if isinstance(field, CategoryField):
            columns += [(column == code).astype(float) for code in range(1, len(field.levels))]
        else:
            columns.append(column)
    return columns


def _target_scale(schema: Schema, target: Array) -> Scale:
    if schema.kind.ratios:
        return Scale(0.0, Scale.of(target).centre)
    return Scale.of(target) if schema.kind.measured else Scale(0.0, 1.0)


@dataclass(frozen=True)
class Encoding:
    schema: Schema
    columns: tuple[Scale, ...]
    target: Scale  # changes nothing unless the target is measured
    typical_weight: float
    projection: Projection | None
    smoothing: Smoothing | None = None  # of the target's published errors
    shared: tuple[tuple[float, ...], ...] = ()  # (time, column): how all areas' inputs stood
    # (column, column): a root of the slopes' further covariance, where errors last or cluster.
    doubt: tuple[tuple[float, ...], ...] = ()

    @classmethod
    def of(cls, schema: Schema, training: Values) -> Encoding:
        projection = None
        if schema.spatial:
            mercator = is_web_mercator(schema.crs)
            projection = Projection.of(training.coordinates, schema.geographic, mercator)
        plain = cls(
            schema,
            tuple(Scale.of(column) for column in _expand(schema, training)),
            _target_scale(schema, training.target),
            float(np.median(training.sizes)) if schema.weights else 1.0,
            projection,
        )
        if not schema.margin:
            return plain
        target = plain.target.standardise(training.target)
        return replace(plain, smoothing=Smoothing.of(plain.rows(training), target))

    @property
    def effects(self) -> list[Effect]:
        return list_effects(self.schema)

    @property
    def titles(self) -> list[str]:
        """The effects' labels, with the fields' aliases."""
        return [replace(e, field=self.schema.alias(e.field)).label for e in self.effects]

    @property
    def effect_steps(self) -> Array:
        """Steps that make effects comparable: an input's sd, 1 for a contrast, NaN if dropped."""
        steps = np.full(len(self.effects), np.nan)
        for index, effect in enumerate(self.effects):
            if effect.column is not None:
                steps[index] = self.columns[effect.column].spread if effect.level is None else 1
        return steps

    def rows(self, values: Values) -> Rows:
        """Every row must be predictable. A missing weight is typical; a missing exposure, 0."""
        unknown = 0.0 if self.schema.exposure else 1.0
        pairs = zip(self.columns, _expand(self.schema, values))
        columns = [scale.standardise(column) for scale, column in pairs]
        # The usual formula gives an estimate of zero no error, however few were asked.
        errors = np.where(
            values.errors + np.abs(values.target)[:, None] == 0, np.nan, values.errors
        )
        rows = Rows(
            np.column_stack(columns) if columns else np.empty((len(values), 0)),
            self.projection.places(values.coordinates) if self.projection else values.coordinates,
            np.nan_to_num(values.sizes / self.typical_weight, nan=unknown),
            self.target.standardise(values.bounds),
            values.groups,
            errors / self.target.spread,
        )
        if values.usual.shape[1]:
            steady = [e.label in self.schema.steady for e in self.effects if e.column is not None]
            origins = np.where(steady, np.nan, values.usual + self.shared_at(rows))
            rows = replace(rows, usual=values.usual, origins=origins)
        if self.smoothing is None:
            return rows
        return self.smoothing.applied(rows, self.target.standardise(values.target))

    def shared_at(self, rows: Rows) -> Array:
        return np.array(self.shared)[rows.groups[:, -1].astype(int)]

    def at_level(self, rows: Rows, field: str, level: str | None) -> Rows:
        """The same rows with one category set to `level` throughout."""
        inputs = rows.inputs.copy()
        for effect in self.effects:
            if effect.field == field and effect.column is not None:
                indicator = np.array(float(effect.level == level))
                inputs[:, effect.column] = self.columns[effect.column].standardise(indicator)
        return replace(rows, inputs=inputs)
