"""How a prediction of each held-out row is marked, whichever method made it."""

from __future__ import annotations

import numpy as np

from ..analysis.prediction import INTERVAL
from ..protocol import Array

MARKS = ("residual", "error", "log_density", "cover")  # the first axis of the results here


def marks(residuals: Array, log_densities: Array, below: Array, up_to: Array) -> Array:
    """`below` and `up_to` are the predicted chances of less than the truth, and of no more."""
    return np.stack([residuals, np.abs(residuals), log_densities, _cover(below, up_to, *INTERVAL)])


def class_marks(log_chances: Array, truth: Array, known: Array) -> Array:
    """`log_chances` is (row, class), and `known` the classes of the rows that were fitted.

    The residual is that of the commonest class. The error is scaled so that with two classes it is
    that of a 0/1 target. The 90% set is filled from the likeliest class down.
    """
    chances, own = np.exp(log_chances), (np.arange(len(truth)), truth.astype(int))
    residuals = np.eye(chances.shape[1])[own[1]] - chances
    below, up_to = (
        np.sum(chances * ahead(chances, chances[own][:, None]), axis=1)
        for ahead in (np.greater, np.greater_equal)
    )
    return np.stack(
        [
            residuals[:, np.bincount(known.astype(int)).argmax()],
            np.sqrt(np.sum(residuals**2, axis=1) / 2),
            log_chances[own],
            _cover(below, up_to, 0, INTERVAL[1] - INTERVAL[0]),
        ]
    )


def _cover(below: Array, up_to: Array, low: float, high: float) -> Array:
    """An outcome that straddles an end counts in part, or small counts would all seem covered."""
    width = up_to - below
    inside = np.clip(up_to, low, high) - np.clip(below, low, high)
    whole = ((low <= below) & (below <= high)).astype(float)
    return np.divide(inside, width, out=whole, where=width > 0)
