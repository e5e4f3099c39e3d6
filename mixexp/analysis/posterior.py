"""Draws of means, derivatives and densities, in the user's units and the user's row order."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy.special import logsumexp

from ..data.encoding import Encoding
from ..data.fields import ClassField
from ..data.schema import Values
from ..protocol import Array, Draws, OwnDraws, Rows, row_blocks
from ..runtime.control import Control
from ..spec.families import Family
from .shares import NOTHING, partners, proportions

UNWATCHED = Control()


@dataclass(frozen=True)
class Posterior:
    """Rows that cannot be predicted get NaN. With classes, every shape given ends in the class."""

    draws: Draws
    encoding: Encoding

    @property
    def class_axis(self) -> tuple[int, ...]:
        """What classes add to a shape."""
        count = len(self.encoding.schema.classes)
        return (count,) if count else ()

    @property
    def labels(self) -> list[str]:
        return [effect.label for effect in self.encoding.effects]

    def by_row(self, draws: Array) -> Array:
        """From (..., row) to (row, draw), or from (..., row, class) to (row, class, draw)."""
        kept = draws.shape[-1 - len(self.class_axis) :]
        return np.ascontiguousarray(np.moveaxis(draws.reshape(-1, *kept), 0, -1))

    def blocks(
        self, values: Values, width: int = 1, control: Control = UNWATCHED, stage: str = ""
    ) -> Iterator[tuple[Array, Rows]]:
        """The predictable rows and their positions, for `width` results per draw and row."""
        positions = np.flatnonzero(values.predictable)
        rows = self.encoding.rows(values[positions])
        # One class's probability needs those of all the others.
        target = self.encoding.schema.target
        width *= len(target.levels) if isinstance(target, ClassField) else 1
        chains, length = self.draws.shape
        for block in row_blocks(len(rows), chains * length * width):
            control.report(stage, block.start / len(rows))
            yield positions[block], rows[block]

    def mean(self, rows: Rows) -> Array:
        return self.restored(self.draws.mean(rows))

    def own(self, rows: Rows, target: Array) -> Array:
        """Each area's underlying value, given `Schema.outcomes`, which may be NaN."""
        standard = self.encoding.target.standardise(target)
        return self.restored(cast(OwnDraws, self.draws).own(rows, standard))

    def restored(self, values: Array) -> Array:
        """In the user's units, and within the target's limits."""
        return self.limited(self.encoding.target.restore(values))

    def limited(self, values: Array) -> Array:
        limits = self.encoding.schema.limits
        return values if limits == (None, None) else np.clip(values, *limits)

    def mean_draws(self, values: Values) -> Array:
        """(chain, draw, row)."""
        result = np.full((*self.draws.shape, len(values), *self.class_axis), np.nan)
        for positions, rows in self.blocks(values):
            result[:, :, positions] = self.mean(rows)
        return result

    def derivative_draws(self, values: Values) -> Array:
        """(chain, draw, row, effect)."""
        width = len(self.labels)
        result = np.full((*self.draws.shape, len(values), width, *self.class_axis), np.nan)
        for positions, rows in self.blocks(values, width):
            for index, draws in enumerate(self.effects(rows)):
                result[:, :, positions, index] = draws
        return result

    def effects(self, rows: Rows) -> Iterator[Array]:
        """Each effect in turn: (chain, draw, row)."""
        encoding = self.encoding
        gradient = np.asarray(self.draws.gradient(rows), float)
        if encoding.schema.limits != (None, None):  # a mean that is held at a limit has no slope
            free = encoding.target.restore(self.draws.mean(rows))
            gradient = gradient * (free == self.limited(free))[..., None]
        references: dict[str, Array] = {}

        def mean_at(field: str, level: str | None) -> Array:
            return self.mean(encoding.at_level(rows, field, level))

        for effect in encoding.effects:
            if effect.column is None or effect.label in encoding.schema.steady:
                yield np.full((*gradient.shape[:3], *self.class_axis), np.nan)
            elif effect.level is None:
                yield self._slope(rows, gradient, effect.field)
            else:
                # No area lies between two categories, so a slope there would mean nothing.
                if effect.field not in references:
                    references[effect.field] = mean_at(effect.field, effect.reference)
                yield mean_at(effect.field, effect.level) - references[effect.field]

    def _slope(self, rows: Rows, gradient: Array, name: str) -> Array:
        """Along the input's whole, if it has one: the data says nothing of a slope across it."""
        encoding = self.encoding
        columns = {e.field: e.column for e in encoding.effects if e.column is not None}

        def partial(column: int) -> Array:
            units = encoding.target.spread / encoding.columns[column].spread
            return gradient[:, :, :, column] * units

        slope = partial(columns[name])
        names, total = partners(encoding.schema, name)
        if others := [columns[other] for other in names]:
            sizes = np.column_stack(
                [encoding.columns[c].restore(rows.inputs[:, c]) for c in others]
            )
            for column, part in zip(others, proportions(sizes, NOTHING * total).T):
                slope -= partial(column) * (part[:, None] if self.class_axis else part)
        return slope

    def log_density(self, values: Values) -> Array:
        """Of each row's target, or of its lying within its bounds, over all draws: (row,)."""
        scale, schema = self.encoding.target, self.encoding.schema
        outcomes = schema.outcomes(values)
        observed = np.flatnonzero(np.isfinite(outcomes))
        target = scale.standardise(outcomes[observed])
        result = np.full(len(values), np.nan)
        for positions, rows in self.blocks(values[observed]):
            densities = np.asarray(self.draws.log_density(rows, target[positions]), float)
            units = np.log(scale.spread) * has_density(schema.kind, rows, target[positions])
            result[observed[positions]] = logsumexp(densities, axis=(0, 1)) - units
        return np.asarray(result - np.log(np.prod(self.draws.shape)))


def has_density(kind: Family, rows: Rows, target: Array) -> Array:
    """Whether a measured target is scored by a density, which has units, or by a probability."""
    return np.asarray(~rows.censored & ((target != 0) | (not kind.ratios)))
