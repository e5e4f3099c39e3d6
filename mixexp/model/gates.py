"""Radial gates (Paaß and Kindermann, equation 7), with widths shared by all experts."""

from __future__ import annotations

import numpy as np

from ..protocol import Array, Rows

# Gates see inputs squashed into ±REACH standard deviations, so no extreme area can own an expert.
REACH = 3.0


def expert_terms(rows: Rows) -> Array:
    """What the linear experts see: (term, row), a constant and then the inputs."""
    return np.ascontiguousarray(np.vstack([np.ones(len(rows)), rows.inputs.T]))


def gate_variables(rows: Rows) -> Array:
    """What the gates see: (variable, row), the squashed inputs and then the coordinates."""
    squashed = REACH * np.tanh(rows.inputs / REACH)
    return np.ascontiguousarray(np.hstack([squashed, rows.places]).T)


def squash_slopes(rows: Rows) -> Array:
    """The derivative of each squashed input in the input itself: (row, column)."""
    return 1 - np.tanh(rows.inputs / REACH) ** 2


def width_owners(rows: Rows) -> Array:
    """Which width each gate variable uses. The coordinates share one, so north is not special."""
    columns = rows.inputs.shape[1]
    return np.minimum(np.arange(columns + rows.places.shape[1]), columns)


def gate_shares(centres: Array, precisions: Array, variables: Array) -> Array:
    """Shares of each row: (..., expert, row), from centres (..., expert, variable)."""
    pulls = centres * precisions
    # The term in the variables' squares is the same for every expert, so it cancels.
    shares = pulls @ variables
    shares -= 0.5 * (pulls * centres).sum(axis=-1, keepdims=True)
    shares -= shares.max(axis=-2, keepdims=True)
    # The floor keeps products of shares out of the subnormal range, where arithmetic is slow.
    np.maximum(shares, -18 if shares.dtype == np.float32 else -140, out=shares)
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=-2, keepdims=True)
    return shares
