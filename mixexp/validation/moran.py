"""Moran's I over nearest neighbours, with Cliff and Ord's moments under randomisation."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_matrix
from scipy.spatial import KDTree
from scipy.special import ndtr

from ..protocol import Array

NEIGHBOURS = 8


def neighbour_weights(places: Array) -> csr_matrix:
    """Sparse, and each row sums to 1."""
    count = len(places)
    each = min(NEIGHBOURS, count // 2)
    nearest = KDTree(places).query(places, k=each + 1)[1]
    # Among rows at one place, a row need not come first in its own list, or be in it at all.
    order = np.argsort(nearest == np.arange(count)[:, None], axis=1, kind="stable")
    others = np.take_along_axis(nearest, order[:, :each], axis=1).ravel()
    rows = np.repeat(np.arange(count), each)
    return csr_matrix((np.full(len(rows), 1 / each), (rows, others)), shape=(count, count))


def morans_i(values: Array, weights: csr_matrix) -> tuple[float, float]:
    """The statistic and its two-sided p-value."""
    n, z = len(values), values - values.mean()
    squares, s0 = z @ z, weights.sum()
    if squares == 0:
        return np.nan, np.nan
    both = weights + weights.T
    s1, s2 = both.multiply(both).sum() / 2, np.sum(np.asarray(both.sum(axis=1)) ** 2)
    kurtosis = n * np.sum(z**4) / squares**2
    statistic, expected = n / s0 * (z @ (weights @ z)) / squares, -1 / (n - 1)
    second_moment = (
        n * ((n**2 - 3 * n + 3) * s1 - n * s2 + 3 * s0**2)
        - kurtosis * ((n**2 - n) * s1 - 2 * n * s2 + 6 * s0**2)
    ) / ((n - 1) * (n - 2) * (n - 3) * s0**2)
    score = (statistic - expected) / np.sqrt(second_moment - expected**2)
    return float(statistic), float(2 * ndtr(-abs(score)))
