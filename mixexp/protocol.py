"""What passes between the data, an engine and the analysis.

Inputs, places and a continuous target are standardised, and a positive one is divided by its mean.
Other targets are numbers of cases, or classes numbered from 0, and their mean is a probability or a
rate per unit of exposure.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# A user's basis functions: from `Rows.inputs` to (row, function), both standardised.
Basis = Callable[[Array], Array]
STEP = 1e-5  # for their derivatives
LEAST_IN_SHARED = 5  # rows, in any group of which a shared model says something


ABSENT: Any = None  # the default of an optional array of a ByRow
Self = TypeVar("Self", bound="ByRow")


@dataclass(frozen=True)
class ByRow:
    """Arrays whose first axis is the row. An optional one that is absent has no columns."""

    inputs: Array

    def __post_init__(self) -> None:
        for each in fields(self):
            if getattr(self, each.name) is None:
                object.__setattr__(self, each.name, np.empty((len(self), 0)))

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self: Self, index: slice | Array) -> Self:
        return type(self)(*(getattr(self, each.name)[index] for each in fields(self)))


@dataclass(frozen=True)
class Rows(ByRow):
    """Complete rows, as an engine sees them."""

    inputs: Array  # (row, column): mean 0 and sd 1 over the training rows
    places: Array  # (row, 2), centred, with root mean square 1 over both axes; (row, 0) if none
    # (row,): the trials or exposure of a counted target. For a measured one, population or
    # precision over that of the median training row. 1 where there is no such field.
    sizes: Array
    # (row, 2): the least and the most that a censored target can be, on its scale. An open end is
    # infinite, and both are NaN for an exact target. A censored row's target is only a stand-in.
    bounds: Array = ABSENT
    # (row, grouping): the number of its district. New districts are NaN, which counts as one, or
    # are told apart by negative numbers.
    groups: Array = ABSENT
    errors: Array = ABSENT  # (row, 1): the target's published standard error, or NaN
    # Where the same areas are there at several times, the last two groupings are the area and the
    # time. A time that was not fitted is the nearest's number plus s / (1 + s), where s is how many
    # typical steps away it is. These are (row, column): the area's inputs over all times, and what
    # those would be at this time had it changed as all areas did. The latter is NaN for an input
    # that never changes.
    usual: Array = ABSENT
    origins: Array = ABSENT

    @property
    def in_time(self) -> bool:
        return bool(self.usual.shape[1])

    @property
    def areas(self) -> Array | None:
        return self.groups[:, -2] if self.in_time else None

    @property
    def levels(self) -> Array:
        """What tells one kind of area from another."""
        return self.usual if self.in_time else self.inputs

    @property
    def sites(self) -> Array:
        """The places, with any times set so far apart that a neighbour is of the same one."""
        return np.hstack([self.places, 1000 * self.groups[:, -1:]]) if self.in_time else self.places

    @property
    def changes(self) -> Array:
        """What slopes multiply."""
        return np.nan_to_num(self.inputs - self.origins) if self.in_time else self.inputs

    @property
    def censored(self) -> Array:
        return is_censored(self.bounds)

    def ends(self, target: Array) -> Array:
        """The least and the most that each target can be: (2, row)."""
        exact = np.array([target, target], float)
        return np.where(self.censored, self.bounds.T, exact) if self.bounds.size else exact


class Draws(Protocol):
    """Posterior draws of a regression. Results grow with the rows, so pass those in blocks."""

    @property
    def shape(self) -> tuple[int, int]:
        """The number of chains, and of draws in each."""

    def mean(self, rows: Rows) -> Array:
        """The mean of the target: (chain, draw, row)."""

    def gradient(self, rows: Rows) -> Array:
        """The mean's derivative in each input column: (chain, draw, row, column)."""

    def log_density(self, rows: Rows, target: Array) -> Array:
        """Of one target value per row, or of its lying within its bounds: (chain, draw, row)."""

    def observations(self, rows: Rows, probabilities: Array) -> Array:
        """New observations on the mean's scale: (repeat, chain, draw, row).

        `probabilities` (repeat, chain, draw) are spread evenly over (0, 1), to give quantiles
        where those are cheap. A row's values never depend on the other rows.
        """

    def shares(self, rows: Rows) -> Array:
        """Each expert's share: (chain, draw, row, expert). Labels mean nothing across draws."""


class OwnDraws(Draws, Protocol):
    """Of a model that tells what is an area's own from the luck of one observation."""

    def own(self, rows: Rows, target: Array) -> Array:
        """Each area's underlying mean, given its target or its bounds: (chain, draw, row).

        A row's values are the same at every call, and never depend on the other rows.
        """


class ClassDraws(Draws, Protocol):
    """Of a target with classes. `mean` and `gradient` have one more axis, the class, at the end."""

    def of_class(self, number: int) -> Draws:
        """The draws of a 0/1 target: whether a row is in that class."""


def is_censored(bounds: Array) -> Array:
    """(row,), from bounds as in Rows."""
    return np.asarray((~np.isnan(bounds)).any(axis=1))


def areas_in(districts: Array, areas: Array | None, count: int = 0) -> Array:
    """How many each district has. Without `areas`, every row is one."""
    if areas is not None:
        districts = np.unique([districts, areas], axis=1)[0]
    return np.bincount(districts.astype(int), minlength=count)


def row_blocks(count: int, values_per_row: int, limit: int = 2_000_000) -> list[slice]:
    """Slices over `count` rows, each of which yields at most about `limit` values."""
    edges = np.arange(0, count, max(1, limit // max(1, values_per_row)))
    return [slice(int(a), int(b)) for a, b in zip(edges, [*edges[1:], count])]
