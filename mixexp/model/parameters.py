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
    """

    centres: Array  # (expert, gate variable)
    levels: Array  # (expert,): each expert's log noise variance, less log_variance
    sharpness: Array  # (width,): the square root of each gate precision
    spreads: Array  # (term,): the sd of the experts' coefficients about their common mean
    noise_trend: Array  # (gate variable,): slopes of the log noise variance
    log_variance: float

    @property
    def experts(self) -> int:
        return len(self.levels)

    @property
    def units(self) -> Array:
        """One row for each expert: its centre, then its level."""
        return np.column_stack([self.centres, self.levels])

    def with_units(self, units: Array) -> Structure:
        return replace(self, centres=units[:, :-1], levels=units[:, -1])

    def __add__(self, other: Structure) -> Structure:
        """Gradients are structures too, and add up."""
        return Structure(*(a + b for a, b in zip(vars(self).values(), vars(other).values())))


@dataclass(frozen=True)
class Parameters:
    structure: Structure
    coefficients: Array  # (expert, term): the intercept, then a slope for each input column
    field: Array  # (function,)
    amplitude: float  # the sd of the field
    decay: float  # of the field's spectrum
    degrees: float  # of freedom of the noise
    size_share: float  # of the noise variance that shrinks with population
