"""Weighted averages over groups of areas, taken within each draw."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csc_matrix

from ..data.schema import Values
from ..protocol import Array
from ..runtime.control import Control
from .posterior import Posterior


def group_means(
    posterior: Posterior, values: Values, shares: csc_matrix, own: bool, control: Control
) -> Array:
    """Of the predictions, and with `own` of the areas' own values: (kind, group, draw).

    `shares` are (group, row).
    """
    outcomes, rng = posterior.encoding.schema.outcomes(values), np.random.default_rng(0)
    sums = np.zeros((1 + own, shares.shape[0], int(np.prod(posterior.draws.shape))))
    for positions, rows in posterior.blocks(values, 2, control, "Averaging the areas"):
        means = posterior.by_row(posterior.mean(rows))
        sums[0] += shares[:, positions] @ means
        if own:
            drawn = posterior.by_row(posterior.own(rows, outcomes[positions]))
            sums[1] += shares[:, positions] @ _independent(drawn, means, rng)
    return sums


def _independent(own: Array, means: Array, rng: np.random.Generator) -> Array:
    """Every row's own values are drawn with the same random numbers, which a sum would add up.

    So the part that does not follow the row's mean is shuffled among the draws, row by row.
    """
    gaps = means - means.mean(axis=1, keepdims=True)
    gaps /= np.maximum(np.hypot.reduce(gaps, axis=1, keepdims=True), np.finfo(float).tiny)
    centred = own - own.mean(axis=1, keepdims=True)
    rest = centred - gaps * np.sum(gaps * centred, axis=1, keepdims=True)
    return np.asarray(own - rest + rng.permuted(rest, axis=1))
