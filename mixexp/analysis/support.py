"""What the fit has seen, and whether a change takes an area away from it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..data.encoding import Encoding
from ..data.extent import Range
from ..data.ranges import possible_range
from ..data.schema import Values
from ..data.training import Training
from ..data.wholes import ROUNDING
from ..protocol import Array, row_blocks

USUAL = 0.95  # the share of training rows whose nearest neighbour counts as near
ALWAYS_NEAR = 0.25  # standard deviations
LEAST_VARIANCE = 0.01  # so that rounding in an exact sum is not magnified into distance
CALIBRATION_ROWS = 1000
ARITHMETIC = 1e-9  # of a field's range
COARSEST = 0.25  # standard deviations: the most that a shared range is rounded by


def spaced(count: int, most: int) -> Array:
    """At most `most` positions, evenly spread."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


@dataclass(frozen=True, eq=False)
class Support:
    encoding: Encoding
    seen: dict[str, Range]  # of each numeric input
    possible: dict[str, Range]
    target_limits: Range
    known: Values | None  # the areas whose mixes of inputs count as seen
    near: float | None = None  # how far from those is usual, where they cannot show it themselves

    @classmethod
    def of(cls, training: Training) -> Support:
        schema, values = training.encoding.schema, training.values
        columns = schema.numbers(values)
        totals = {name: whole.total for whole in schema.wholes for name in whole.names}
        seen = {name: (column.min(), column.max()) for name, column in columns.items()}
        possible = {n: possible_range(n, c, totals.get(n)) for n, c in columns.items()}
        limits = (0.0, schema.ceiling)
        if schema.kind.measured:
            limits = possible_range(schema.target.name, values.target)
        return cls(training.encoding, seen, possible, limits, values)

    def without_rows(self) -> Support:
        """The ends of a range are rows' values, so they are rounded."""
        sds = dict(zip((e.field for e in self.encoding.effects), self.encoding.effect_steps))
        seen = {name: _rounded_inwards(ends, sds[name]) for name, ends in self.seen.items()}
        near = self._neighbours[2] if sds else ALWAYS_NEAR
        return replace(self, seen=seen, known=None, near=near)

    def among(self, values: Values) -> Support:
        """With the rows asked about in place of the fitted ones, if those are not held."""
        return replace(self, known=values[values.predictable]) if self.known is None else self

    def flags(
        self, before: Values, after: Values, means: Array, check: Callable[[], None]
    ) -> tuple[Array, Array, Array]:
        """Outside the range, an unseen mix, impossible. `means` is before and after: (2, row)."""
        old_excess, new_excess = _excess(means, self.target_limits)
        impossible = (new_excess > 0) & (old_excess == 0)
        pair = np.stack([before.inputs, after.inputs])
        position = self.encoding.schema.position
        for name, (low, high) in self.seen.items():
            both, slack = pair[..., position(name)], ARITHMETIC * (high - low)
            old_excess, new_excess = _excess(both, self.possible[name])
            impossible |= (new_excess > slack) & (old_excess <= slack)
        for whole in self.encoding.schema.wholes:
            sums = pair[..., list(map(position, whole.names))].sum(axis=-1) / whole.total
            # Rounding excuses a sum that was a little off, but not a change that shifts it.
            impossible |= (abs(sums[0] - 1) <= ROUNDING) & (
                abs(sums[1] - 1) > np.maximum(abs(sums[0] - 1), ROUNDING / 4) + ARITHMETIC
            )
        return self.beyond(before, after), self._unseen(before, after, check), impossible

    def beyond(self, before: Values, after: Values) -> Array:
        """Whether a change takes an input outside the range seen, or further outside it."""
        outside = np.zeros(len(before), bool)
        for name, (low, high) in self.seen.items():
            old, new = (self.encoding.schema.column(each, name) for each in (before, after))
            slack = ARITHMETIC * (high - low)
            outside |= (new < np.minimum(low, old) - slack) | (new > np.maximum(high, old) + slack)
        return outside

    def _unseen(self, before: Values, after: Values, check: Callable[[], None]) -> Array:
        whitening, tree, near = self._neighbours
        old, new = (self.encoding.rows(v).inputs @ whitening for v in (before, after))
        unseen = np.zeros(len(new), bool)
        for block in row_blocks(len(new), tree.n, limit=20_000_000):
            check()
            far = np.flatnonzero(tree.query(new[block], distance_upper_bound=near)[0] > near)
            unseen[block][far] = tree.query(new[block][far])[0] > tree.query(old[block][far])[0]
        return unseen

    @cached_property
    def _neighbours(self) -> tuple[Array, KDTree, float]:
        if self.known is None:
            raise ValueError("There are no rows to compare with. Call `among` first.")
        inputs = self.encoding.rows(self.known).inputs
        variances, axes = np.linalg.eigh(inputs.T @ inputs / len(inputs))
        whitening = axes / np.sqrt(np.maximum(variances, LEAST_VARIANCE))
        points = inputs @ whitening
        tree = KDTree(points)
        if self.near is not None:
            return whitening, tree, self.near
        gaps = tree.query(points[spaced(len(points), CALIBRATION_ROWS)], k=2)[0][:, 1]
        return whitening, tree, max(ALWAYS_NEAR, float(np.quantile(gaps, USUAL)))


def _rounded_inwards(ends: Range, sd: float) -> Range:
    """So that whatever is inside the result was inside the range, and no flag is missed."""
    power = math.floor(math.log10(COARSEST * sd))
    multiple = max(m for m in (1, 2, 5) if m == 1 or m * 10.0**power <= COARSEST * sd)
    step = Decimal(multiple).scaleb(power)
    low, high = (Decimal(repr(float(end))) / step for end in ends)
    return float(math.ceil(low) * step), float(math.floor(high) * step)


def _excess(values: Array, limits: Range) -> Array:
    return np.abs(values - np.clip(values, *limits))
