"""What the fit has seen, and whether a change takes an area away from it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..data.fields import NumberField
from ..data.schema import Values
from ..data.training import Training
from ..protocol import Array, row_blocks
from .limits import ROUNDING, find_wholes, possible_range

FLAGS = ("outside_range", "unseen_mix", "impossible")
USUAL = 0.95  # the share of training rows whose nearest neighbour counts as near
ALWAYS_NEAR = 0.25  # standard deviations
LEAST_VARIANCE = 0.01  # so that rounding in an exact sum is not magnified into distance
CALIBRATION_ROWS = 1000
ARITHMETIC = 1e-9  # of a field's range


def spaced(count: int, most: int) -> Array:
    """At most `most` positions, evenly spread."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


class Support:
    def __init__(self, training: Training) -> None:
        self._training = training
        schema, values = training.encoding.schema, training.values
        self._numbers = {
            field.name: index
            for index, field in enumerate(schema.inputs)
            if isinstance(field, NumberField) and field.name not in schema.dropped
        }
        columns = {name: values.inputs[:, index] for name, index in self._numbers.items()}
        self.wholes = find_wholes(columns)
        totals = {name: total for whole, total in self.wholes.items() for name in whole}
        self._seen = {name: (column.min(), column.max()) for name, column in columns.items()}
        self._possible = {n: possible_range(n, c, totals.get(n)) for n, c in columns.items()}
        self.target_limits = (0.0, schema.ceiling)
        if schema.family == "continuous":
            self.target_limits = possible_range(schema.target.name, values.target)

    def flags(
        self, before: Values, after: Values, means: Array, check: Callable[[], None]
    ) -> dict[str, Array]:
        """For predictable rows. `means` is the expected target before and after: (2, row)."""
        outside = np.zeros(len(before), bool)
        old_excess, new_excess = _excess(means, self.target_limits)
        impossible = (new_excess > 0) & (old_excess == 0)
        pair = np.stack([before.inputs, after.inputs])
        for name, index in self._numbers.items():
            slack = ARITHMETIC * np.ptp(self._seen[name])
            old_excess, new_excess = _excess(pair[..., index], self._seen[name])
            outside |= new_excess > old_excess + slack
            old_excess, new_excess = _excess(pair[..., index], self._possible[name])
            impossible |= (new_excess > slack) & (old_excess <= slack)
        for whole, total in self.wholes.items():
            sums = pair[..., [self._numbers[name] for name in whole]].sum(axis=-1) / total
            # Rounding excuses a sum that was a little off, but not a change that shifts it.
            impossible |= (abs(sums[0] - 1) <= ROUNDING) & (
                abs(sums[1] - 1) > np.maximum(abs(sums[0] - 1), ROUNDING / 4) + ARITHMETIC
            )
        return dict(zip(FLAGS, (outside, self._unseen(before, after, check), impossible)))

    def _unseen(self, before: Values, after: Values, check: Callable[[], None]) -> Array:
        whitening, tree, near = self._neighbours
        old, new = (self._training.encoding.rows(v).inputs @ whitening for v in (before, after))
        unseen = np.zeros(len(new), bool)
        for block in row_blocks(len(new), tree.n, limit=20_000_000):
            check()
            distances = tree.query(new[block])[0]
            far = np.flatnonzero(distances > near)
            unseen[block][far] = distances[far] > tree.query(old[block][far])[0]
        return unseen

    @cached_property
    def _neighbours(self) -> tuple[Array, KDTree, float]:
        inputs = self._training.rows.inputs
        variances, axes = np.linalg.eigh(inputs.T @ inputs / len(inputs))
        whitening = axes / np.sqrt(np.maximum(variances, LEAST_VARIANCE))
        points = inputs @ whitening
        tree = KDTree(points)
        gaps = tree.query(points[spaced(len(points), CALIBRATION_ROWS)], k=2)[0][:, 1]
        return whitening, tree, max(ALWAYS_NEAR, float(np.quantile(gaps, USUAL)))


def _excess(values: Array, limits: tuple[float, float]) -> Array:
    return np.abs(values - np.clip(values, *limits))
