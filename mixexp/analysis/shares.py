"""How the other shares of a whole give way when one of them moves."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..data.schema import Schema
from ..data.wholes import ROUNDING, STRAYS
from ..protocol import Array

NOTHING = 1e-9  # of the whole: what arithmetic may leave of a zero
LOPSIDED = 0.05  # of all that the shares move: a net gain or loss that rounding would not leave


def partners(schema: Schema, name: str) -> tuple[list[str], float]:
    """The other shares of an input's whole, and its total. For a lone input, no names."""
    for whole in schema.wholes:
        if name in whole.names:
            return [other for other in whole.names if other != name], whole.total
    return [], np.inf


def proportions(others: Array, least: float = 0) -> Array:
    """Each one's part in an offset, (row, share): by its size, or equal if none exceeds `least`."""
    sizes = np.where(others <= least, 0.0, others)
    sizes[sizes.sum(axis=1) == 0] = 1
    return np.asarray(sizes / sizes.sum(axis=1, keepdims=True))


def rebalanced(
    before: Array, after: Array, named: Sequence[int], others: Sequence[int], total: float
) -> tuple[Array, Array]:
    """`after`, (row, input), with the others giving way; and whether each row's move was limited.

    No share is taken below 0 or above `total`. One that is already there goes no further.
    """
    old, wanted, rest = before[:, named], after[:, named], after[:, others]
    new = np.clip(wanted, np.minimum(old, 0), np.maximum(old, total))
    # Where a named share has less to give than was asked, the others do not make that up.
    asked = np.maximum((wanted - old).sum(axis=1), 0)
    room = np.fmin(asked, np.maximum(rest, 0).sum(axis=1)) if others else asked
    gains, losses = np.maximum(new - old, 0), np.maximum(old - new, 0)
    sought, allowed = gains.sum(axis=1), room + losses.sum(axis=1)
    short = allowed < sought * (1 - NOTHING)
    granted = (allowed[short] / sought[short])[:, None]
    new[short] = np.where(gains[short] > 0, old[short] + gains[short] * granted, new[short])

    result = after.copy()
    result[:, named] = new = np.where(np.isnan(old), wanted, new)
    if others:
        shifted = rest - (new - old).sum(axis=1, keepdims=True) * proportions(rest)
        result[:, others] = np.clip(shifted, np.minimum(rest, 0), np.maximum(rest, total))
    return result, (abs(new - wanted) > NOTHING * abs(wanted - old)).any(axis=1)


def broken(before: Array, after: Array, total: float | None) -> Array:
    """The rows, of (row, share), whose sum has changed, unless rounding could explain it."""
    old, new = before.sum(axis=1), after.sum(axis=1)
    moves = np.nan_to_num(abs(after - before).sum(axis=1))
    # A sum that was a little off may come nearer to the total.
    ends = np.sort([old, old if total is None else np.full(len(old), total)], axis=0)
    gaps = np.nan_to_num(new - np.clip(new, *ends))
    far = np.sum(abs(gaps) > ROUNDING * abs(ends[1])) > STRAYS * np.count_nonzero(moves)
    lopsided = abs(gaps.sum()) > LOPSIDED * moves.sum()
    return np.asarray((abs(gaps) > NOTHING * abs(ends[1])) & (far or lopsided))
