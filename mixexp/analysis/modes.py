"""How many peaks a predictive distribution has, from the observations that stand for it."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..protocol import Array

BINS, BLUR = 128, 2.0  # the blur is a standard deviation, in bins
TAIL = 0.01  # of the probability at each end, too little to be a mode, sets no scale
LEAST_EXCESS = 0.05  # sampling noise on a flat top can reach 0.02


def count_modes(observations: Array) -> Array:
    """From (row, observation) to (row,).

    A level cuts the density into stretches. The count is the most stretches that any level leaves
    with LEAST_EXCESS of the probability above it, so ripples and shoulders do not count.
    """
    heights = _histograms(observations)
    inner = heights[:, 1:-1]
    rows, valleys = np.nonzero((inner < heights[:, :-2]) & (inner <= heights[:, 2:]))
    above = np.maximum(heights[rows] - inner[rows, valleys, None], 0)
    stretches = np.cumsum(above == 0, axis=1) + (BINS + 1) * np.arange(len(rows))[:, None]
    excess = np.bincount(stretches.ravel(), above.ravel(), (BINS + 1) * len(rows))
    counts = np.ones(len(heights), int)
    np.maximum.at(counts, rows, (excess.reshape(-1, BINS + 1) >= LEAST_EXCESS).sum(axis=1))
    return counts


def _histograms(observations: Array) -> Array:
    """Smoothed probabilities: (row, bin)."""
    low, high = np.quantile(observations, [TAIL, 1 - TAIL], axis=1, keepdims=True)
    places = (observations - low) / np.where(high > low, high - low, 1)
    # A tenth of the bins at each end is margin, and one more bin there takes all that lies beyond.
    bins = np.clip(1 + BINS * (0.1 + 0.8 * places), 0, BINS + 1).astype(int)
    bins += (BINS + 2) * np.arange(len(bins))[:, None]
    counts = np.bincount(bins.ravel(), minlength=(BINS + 2) * len(bins)).reshape(-1, BINS + 2)
    return gaussian_filter1d(counts[:, 1:-1] / observations.shape[1], BLUR, mode="constant")
