"""Exact Pólya-Gamma(1, tilt) variables (Polson, Scott and Windle, 2013), for many tilts at once."""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from ...protocol import Array

CUT = 0.64  # the envelope is inverse Gaussian below it and exponential above
ORDERS = np.arange(4)[:, None]  # the series' next term is below rounding error
LEAST_HALF_TILT = 1e-4  # only its square matters, and NumPy's Wald variables need a finite mean


def draw_polya_gamma(tilts: Array, rng: np.random.Generator) -> Array:
    result, waiting = np.empty(len(tilts)), np.arange(len(tilts))
    while len(waiting):
        half = np.maximum(abs(tilts[waiting]) / 2, LEAST_HALF_TILT)
        rate = np.pi**2 / 8 + half**2 / 2
        low = rng.random(len(half)) < expit(np.log(4 * rate / np.pi) + rate * CUT - half)
        values = np.where(low, rng.wald(1 / half, 1), CUT + rng.exponential(1 / rate))
        decay = np.where(low, 2 / values, np.pi**2 * values / 2)
        series = (-1) ** ORDERS * (2 * ORDERS + 1) * np.exp(-ORDERS * (ORDERS + 1) * decay)
        # The inverse Gaussian is drawn whole, and what falls beyond the cut is rejected.
        kept = (low == (values < CUT)) & (rng.random(len(half)) < series.sum(axis=0))
        result[waiting[kept]] = values[kept] / 4
        waiting = waiting[~kept]
    return result
