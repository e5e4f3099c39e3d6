"""Radial and logistic gates (Paaß and Kindermann, equation 7), with widths shared by all."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...protocol import Array, Rows

# Gates see inputs squashed into ±REACH standard deviations, so no extreme area can own an expert.
REACH = 3.0


def squash(inputs: Array) -> Array:
    return REACH * np.tanh(inputs / REACH)


@dataclass(frozen=True)
class Gates:
    kind: str = "radial"
    on: str = "both"

    @property
    def radial(self) -> bool:
        return self.kind == "radial"

    def columns(self, rows: Rows) -> int:
        """How many input columns the gates see."""
        return 0 if self.on == "location" else rows.inputs.shape[1]

    def variables(self, rows: Rows) -> Array:
        """(variable, row): squashed inputs, coordinates, and a logistic gate's constant."""
        squashed = squash(rows.levels[:, : self.columns(rows)])
        constant = np.ones((len(rows), int(not self.radial)))
        return np.ascontiguousarray(np.hstack([squashed, self._places(rows), constant]).T)

    def squash_slopes(self, rows: Rows) -> Array:
        """The derivative of each squashed input in the input itself: (row, column)."""
        return (1 - np.tanh(rows.inputs / REACH) ** 2) * (not rows.in_time)

    def width_owners(self, rows: Rows) -> Array:
        """Which width each variable uses. The coordinates share one, so north is not special."""
        sharing = [1] * self.columns(rows) + [self._places(rows).shape[1], int(not self.radial)]
        sharing = [count for count in sharing if count]
        return np.repeat(np.arange(len(sharing)), sharing)

    def _places(self, rows: Rows) -> Array:
        return rows.places[:, :0] if self.on == "inputs" else rows.places


def gate_shares(centres: Array, precisions: Array, variables: Array, radial: bool) -> Array:
    """Shares of each row: (..., expert, row), from centres (..., expert, variable)."""
    slopes = centres * precisions
    shares = slopes.astype(variables.dtype, copy=False) @ variables
    if radial:
        # The term in the variables' squares is the same for every expert, so it cancels.
        offsets = 0.5 * np.add.reduce(slopes * centres, -1, keepdims=True)
        shares -= offsets.astype(variables.dtype, copy=False)
    shares -= np.maximum.reduce(shares, -2, keepdims=True)
    # The floor keeps products of shares out of the subnormal range, where arithmetic is slow.
    np.maximum(shares, -18 if shares.itemsize == 4 else -140, out=shares)
    np.exp(shares, out=shares)
    shares /= np.add.reduce(shares, -2, keepdims=True)
    return shares
