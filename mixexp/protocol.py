"""What passes between the data, an engine and the analysis. Everything here is standardised."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Rows:
    """Complete rows, as an engine sees them."""

    inputs: Array  # (row, column): mean 0 and sd 1 over the training rows
    places: Array  # (row, 2), centred, with root mean square 1 over both axes; (row, 0) if none
    sizes: Array  # (row,): population over the median training population; 1 without weights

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

    def quantiles(self, rows: Rows, levels: Array) -> Array:
        """A new observation's quantiles at levels (repeat, chain, draw), with rows last."""

    def shares(self, rows: Rows) -> Array:
        """Each expert's share: (chain, draw, row, expert). Labels mean nothing across draws."""


def row_blocks(count: int, values_per_row: int, limit: int = 2_000_000) -> list[slice]:
    """Slices over `count` rows, each of which yields at most about `limit` values."""
    edges = np.arange(0, count, max(1, limit // max(1, values_per_row)))
    return [slice(int(a), int(b)) for a, b in zip(edges, [*edges[1:], count])]
