"""What passes between the data, an engine and the analysis.

Inputs, places and a continuous target are standardised. Other targets are not: they are numbers of
cases, or classes numbered from 0, and their mean is a probability or a rate per unit of exposure.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# A user's basis functions: from `Rows.inputs` to (row, function), both standardised.
Basis = Callable[[Array], Array]
STEP = 1e-5  # for their derivatives


@dataclass(frozen=True)
class Rows:
    """Complete rows, as an engine sees them."""

    inputs: Array  # (row, column): mean 0 and sd 1 over the training rows
    places: Array  # (row, 2), centred, with root mean square 1 over both axes; (row, 0) if none
    # (row,): the trials or exposure of a counted target. For a continuous one, population over
    # the median training population. 1 where there is no such field.
    sizes: Array

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, index: slice | Array) -> Rows:
        return Rows(self.inputs[index], self.places[index], self.sizes[index])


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
        """The log density of one target value per row: (chain, draw, row)."""

    def observations(self, rows: Rows, probabilities: Array) -> Array:
        """New observations on the mean's scale: (repeat, chain, draw, row).

        `probabilities` (repeat, chain, draw) are spread evenly over (0, 1), to give quantiles
        where those are cheap. A row's values never depend on the other rows.
        """

    def shares(self, rows: Rows) -> Array:
        """Each expert's share: (chain, draw, row, expert). Labels mean nothing across draws."""


class ClassDraws(Draws, Protocol):
    """Of a target with classes. `mean` and `gradient` have one more axis, the class, at the end."""

    def of_class(self, number: int) -> Draws:
        """The draws of a 0/1 target: whether a row is in that class."""


def row_blocks(count: int, values_per_row: int, limit: int = 2_000_000) -> list[slice]:
    """Slices over `count` rows, each of which yields at most about `limit` values."""
    edges = np.arange(0, count, max(1, limit // max(1, values_per_row)))
    return [slice(int(a), int(b)) for a, b in zip(edges, [*edges[1:], count])]
