"""An effect for each district of one grouping: independent normals with a sampled sd."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count as counting
from itertools import takewhile
from typing import Any

import numpy as np
from scipy.special import ndtri

from ...protocol import LEAST_IN_SHARED, Array, Rows, areas_in
from ...spec.priors import Priors
from ...spec.settings import Settings
from ..parameters import Unknowns
from .base import Hyperparameters, LinearTerm

DISTRICT, AREA, TIME = range(3)


@dataclass(frozen=True)
class Districts(LinearTerm):
    """Its design is each row's district, which stands for a matrix of one 1 in each row."""

    grouping: int  # its column of `Rows.groups`
    count: int
    role: int = DISTRICT

    name = "districts"
    stored_as = ("grouping", "count", "role")
    added = ("role",)

    @property
    def prefix(self) -> str:  # type: ignore[override]
        return f"districts{self.grouping}"

    @property
    def recorded(self) -> tuple[str, ...]:  # type: ignore[override]
        return f"district{self.grouping}", f"district_sd{self.grouping}"

    @property
    def steps(self) -> tuple[float, ...]:  # type: ignore[override]
        return (min(0.5, 2.5 / math.sqrt(self.count)),)

    @classmethod
    def chosen(cls, rows: Rows, settings: Settings) -> list[Districts]:
        last = [AREA, TIME] * rows.in_time
        roles = [DISTRICT] * (rows.groups.shape[1] - len(last)) + last
        return [cls(n, int(column.max()) + 1, roles[n]) for n, column in enumerate(rows.groups.T)]

    @classmethod
    def restored(cls, under: Callable[[str], Mapping[str, Any]]) -> list[Districts]:
        stored = (under(f"districts{number}") for number in counting())
        return [cls.from_stored(own) for own in takewhile(bool, stored)]

    def anywhere(self) -> Districts | None:
        return self if self.role == TIME else None

    def start(self, priors: Priors) -> Unknowns:
        return dict(zip(self.recorded, [np.zeros(self.count), priors.amplitude / 2]))

    def design(self, rows: Rows) -> Array:
        """(row,): outside `range(count)` for a district that the fit did not see."""
        if not rows.groups.size:
            return np.full(len(rows), -1)
        codes = np.nan_to_num(rows.groups[:, self.grouping], nan=-1)
        return codes if self.role == TIME and (codes % 1).any() else codes.astype(np.int64)

    def value(self, design: Array, unknowns: Unknowns) -> Array:
        if design.dtype.kind == "f":  # each step from a fitted time may move all areas as one did
            steps = np.diff(unknowns[self.recorded[0]], axis=-1)
            drift = _from_prior(np.sqrt(np.mean(steps**2, axis=-1)), np.zeros(1, int))
            return np.asarray(
                self.value(design.astype(int), unknowns) + drift * (1 / (1 - design % 1) - 1)
            )
        new = (design < 0) | (design >= self.count)
        values = unknowns[self.recorded[0]][..., np.where(new, 0, design)]
        if new.any():
            districts, members = np.unique(design[new], return_inverse=True)
            values[..., new] = _from_prior(unknowns[self.recorded[1]], districts)[:, members]
        return np.asarray(values)

    def sums(self, design: Array, values: Array) -> Array:
        """Over each district's rows: (..., district), from (..., row)."""
        if values.ndim > 1:
            return np.array([self.sums(design, each) for each in values]).reshape(-1, self.count)
        return np.bincount(design, values, self.count)

    def scales(self, hyperparameters: Hyperparameters) -> Array:
        return np.full(self.count, hyperparameters[0])

    def log_prior(self, priors: Priors, hyperparameters: Hyperparameters) -> float:
        return -0.5 * (hyperparameters[0] / priors.amplitude) ** 2

    def withheld(self, rows: Rows, recorded: Mapping[str, Array]) -> dict[str, Array]:
        """The effect of a district of few areas tells of their targets."""
        key, sizes = self.recorded[0], areas_in(self.design(rows), rows.areas, self.count)
        return {key: np.where(sizes < LEAST_IN_SHARED, np.float32(0), recorded[key])}


def _from_prior(sds: Array, districts: Array) -> Array:
    """(draw, district). Each district has the normal's even quantiles, in an order of its own.

    The orders depend on the draws, so that no two groupings or classes have the same.
    """
    quantiles = ndtri((np.arange(len(sds)) + 0.5) / len(sds))
    own = int(np.float32(sds[0]).view(np.uint32))
    streams = (np.random.default_rng([own, district % 2**64]) for district in districts.tolist())
    return sds[:, None] * np.column_stack([rng.permutation(quantiles) for rng in streams])
