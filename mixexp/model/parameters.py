"""The model's unknowns. docs/methods.md gives the equations."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..protocol import Array


@dataclass(frozen=True)
class Structure:
    """What the sampler moves with the experts' coefficients integrated out.

    Only the squares of `sharpness` and `spreads` matter. They keep a sign so that a trajectory can
    pass through zero, where a variable is switched off, without meeting a boundary.

    A counted target has no noise to learn: `levels` and `noise_trend` are empty, and
    `log_variance` stays 0.
    """

    centres: Array  # (expert, gate variable)
    levels: Array  # (expert,): each expert's log noise variance, less log_variance
    # (expert, term): coefficients less their common mean, over `spreads`. They are here only while
    # a switch's structure moves. A blend integrates them out, and has no columns.
    departures: Array
    sharpness: Array  # (width,): the square root of each gate precision
    spreads: Array  # (term,): the sd of the experts' coefficients about their common mean
    noise_trend: Array  # (input column and coordinate,): slopes of the log noise variance
    log_variance: float

    @property
    def experts(self) -> int:
        return len(self.centres)

    @property
    def unit_sizes(self) -> list[int]:
        return [self.centres.shape[1], int(len(self.levels) > 0), self.departures.shape[1]]

    @property
    def units(self) -> Array:
        """One row for each expert: its centre, level and departures."""
        return np.hstack([self.centres, self.levels.reshape(self.experts, -1), self.departures])

    def with_units(self, units: Array) -> Structure:
        centres, levels, departures = np.hsplit(units, np.cumsum(self.unit_sizes[:2]))
        return replace(self, centres=centres, levels=levels.ravel(), departures=departures)

    def __add__(self, other: Structure) -> Structure:
        """Gradients are structures too, and add up."""
        return Structure(*(a + b for a, b in zip(vars(self).values(), vars(other).values())))


@dataclass(frozen=True)
class Parameters:
    """Of one blend: gated experts plus a spatial field."""

    structure: Structure
    coefficients: Array  # (expert, term): the intercept first
    field: Array  # (function,)
    amplitude: float  # the sd of the field
    decay: float  # of the field's spectrum
