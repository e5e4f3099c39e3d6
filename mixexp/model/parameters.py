"""The model's unknowns. docs/methods.md gives the equations."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..protocol import Array
from .stored import Stored

Unknowns = Mapping[str, Any]  # by their keys in a model file


@dataclass(frozen=True)
class Structure(Stored):
    """What the sampler moves with the experts' coefficients integrated out.

    Only the squares of `sharpness` and `spreads` matter. They keep a sign so that a trajectory can
    pass through zero, where a variable is switched off, without meeting a boundary.

    Unless the likelihood is `noisy`, `levels` and `noise_trend` are empty and `log_variance` is 0.
    """

    centres: Array  # (expert, gate variable)
    levels: Array  # (expert,): each expert's log noise variance, less log_variance
    # (expert, regressor): coefficients less their common mean, over `spreads`. They are here only
    # while a switch's structure moves. A blend integrates them out, and has no columns.
    departures: Array
    sharpness: Array  # (width,): the square root of each gate precision
    spreads: Array  # (regressor,): the sd of the experts' coefficients about their common mean
    noise_trend: Array  # (input column and coordinate,): slopes of the log noise variance
    log_variance: float

    stored_as = (
        "centres",
        "levels",
        "departures",
        "sharpness",
        "spreads",
        "noise_trend",
        "log_variance",
    )

    @property
    def experts(self) -> int:
        return len(self.centres)

    @property
    def unit_sizes(self) -> list[int]:
        return [self.centres.shape[1], int(len(self.levels) > 0), self.departures.shape[1]]

    @property
    def units(self) -> Array:
        """One row for each expert: its centre, level and departures."""
        parts = self.centres, self.levels.reshape(self.experts, -1), self.departures
        return np.concatenate(parts, axis=1)

    def with_units(self, units: Array) -> Structure:
        first, second, _ = self.unit_sizes
        levels, departures = units[:, first : first + second].ravel(), units[:, first + second :]
        return replace(self, centres=units[:, :first], levels=levels, departures=departures)

    def log_variances(self, shares: Array, trend_variables: Array) -> Array:
        """Its part in each row's noise, in the precision of `shares`."""
        if not len(self.levels):
            return np.zeros(shares.shape[1], shares.dtype)
        log_variances = self.levels.astype(shares.dtype) @ shares
        log_variances += self.noise_trend.astype(shares.dtype) @ trend_variables
        log_variances += self.log_variance
        return log_variances


@dataclass(frozen=True)
class State:
    """Where a chain stands for one predictor."""

    structure: Structure
    coefficients: Array  # (expert, regressor): the intercept first
    unknowns: Unknowns  # of the other terms, and of the likelihood

    def __getitem__(self, key: str) -> Any:
        return self.unknowns[key]

    def updated(self, unknowns: Unknowns) -> State:
        return State(self.structure, self.coefficients, {**self.unknowns, **unknowns})

    def to_stored(self) -> dict[str, Any]:
        return {**self.structure.to_stored(), "coefficients": self.coefficients, **self.unknowns}


class Working(NamedTuple):
    """A working response: the target as if it were normal about the predictor."""

    response: Array  # (row,)
    precisions: Array  # (row,): the part of each that does not depend on the structure
    shares: Array | None = None  # (expert, row): a switch's allocations, in place of the gates
    # (row,): how far the response's mean is from the predictor, in units of the structure's part
    # of the noise's sd. Only a `noisy` likelihood may have them.
    offsets: Array | None = None

    def shifts(self, log_variances: Array) -> Array:
        """The offsets in the response's own units."""
        if self.offsets is None:
            return np.zeros(len(self.response), self.response.dtype)
        return self.offsets * np.exp(0.5 * log_variances)
