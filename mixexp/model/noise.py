"""Skewed Student-t noise, and how population weights or published errors scale it.

The noise is a mixture of t's on the rungs of a ladder. From one rung to the next, the distance
from a common foot grows by a factor that the skew sets, as in a lognormal, and the scale grows with
it. Their mean is zero, and with no skew all are one t.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Protocol

import numpy as np
from scipy.special import gammaln, softmax, stdtrit

from ..protocol import Array, Rows
from .terms.gates import Gates

RUNGS = np.arange(-3, 4)
SPACING = 0.9  # of the rungs, as values of a standard normal
CHANCES = softmax(-0.5 * (SPACING * RUNGS) ** 2)
HEIGHT = 2.0  # of the middle t above the foot, in its own scales. More would slow the chains
# The part of a t's variance that is the same on every rung. Without it the noise has a hard edge,
# which experts fitted to few rows would trace through the lowest of them.
FLOOR = 0.4
MOST_PRECISE = 1e3  # a published error counts for at most so many typical ones


class Sized(Protocol):
    @property
    def sizes(self) -> Array: ...

    @property
    def errors(self) -> Array: ...


def trend_variables(rows: Rows) -> Array:
    """What the noise's trend sees, whatever the gates do: (variable, row).

    Over time it sees nothing, or the quietest kind of area would set the slopes for all.
    """
    return Gates().variables(rows)[: 0 if rows.in_time else None]


def typical_error(errors: Array) -> float:
    """0 without any. Rounded, since a median can be one row's own, which must not be shared."""
    return float(f"{np.median(errors[errors > 0]):.2g}") if np.any(errors > 0) else 0.0


def effective_sizes(rows: Sized, typical: float) -> Array:
    """Each row's precision over a typical row's: by its published error, or else by its size."""
    if not (typical and rows.errors.size):
        return rows.sizes
    ratios = np.clip((rows.errors[:, 0] / typical) ** 2, 1 / MOST_PRECISE, MOST_PRECISE)
    return np.where(np.isnan(ratios), rows.sizes, 1 / ratios)


def log_size_factor(size_share: float | Array, sizes: Array) -> Array:
    """Each row's log variance multiplier. Only `size_share` of the noise shrinks with size."""
    return np.log(1 - size_share + size_share / sizes)


def student_log_density(
    squared_errors: Array, log_variances: Array, degrees: float | Array
) -> Array:
    """The t density, whose squared scale is exp(log_variances)."""
    tail = np.log1p(squared_errors * np.exp(-log_variances) / degrees)
    return _log_student_peak(degrees) - 0.5 * log_variances - 0.5 * (degrees + 1) * tail


def _log_student_peak(degrees: float | Array) -> Array:
    return gammaln((degrees + 1) / 2) - gammaln(degrees / 2) - 0.5 * np.log(np.pi * degrees)


def rung_shapes(skew: float | Array, rungs: Array) -> tuple[Array, Array]:
    """The centre and scale of the t on each of `rungs`, for noise whose own scale is 1."""
    # Without this, more skew would also mean more noise.
    middle = 1 / np.hypot(1, HEIGHT * skew)
    average = np.exp(np.multiply.outer(skew, SPACING * RUNGS)) @ CHANCES
    ratios = np.exp(skew * SPACING * rungs)
    scales = middle * np.sqrt(FLOOR + (1 - FLOOR) * ratios**2)
    return np.sign(skew) * HEIGHT * middle * (ratios - average), scales


@lru_cache(maxsize=16)
def ladder(skew: float) -> tuple[Array, Array]:
    """`rung_shapes` of every rung. A sweep asks again and again for the same few."""
    return rung_shapes(skew, RUNGS)


def rung_log_densities(standard: Array, degrees: float | Array, skew: float | Array) -> Array:
    """The joint density of a rung and an error, which is in the noise's scales: (rung, ...)."""
    shape = -1, *standard.ndim * [1]
    if isinstance(skew, float):
        centres, scales = (each.reshape(shape) for each in ladder(skew))
    else:
        centres, scales = rung_shapes(skew, RUNGS.reshape(shape))
    each = (standard - centres) / (scales * np.sqrt(degrees))
    np.log1p(np.square(each, out=each), out=each)
    each *= -0.5 * (degrees + 1)
    each += _log_student_peak(degrees) + np.log(CHANCES.reshape(shape) / scales)
    return each


def skewed_log_density(
    errors: Array, log_variances: Array, degrees: float | Array, skew: float | Array
) -> Array:
    if not np.count_nonzero(skew):
        return student_log_density(errors * errors, log_variances, degrees)
    each = rung_log_densities(errors * np.exp(-0.5 * log_variances), degrees, skew)
    best = each.max(axis=0)
    each -= best
    return best + np.log(np.exp(each, out=each).sum(axis=0)) - 0.5 * log_variances


def skewed_errors(probabilities: Array, degrees: Array, skew: Array) -> Array:
    """Errors in the noise's scales. Evenly spread probabilities stay so within each rung."""
    if not np.any(skew):
        return stdtrit(degrees, probabilities)
    starts = np.cumsum(CHANCES) - CHANCES
    chosen = np.searchsorted(starts, probabilities, side="right") - 1
    centres, scales = rung_shapes(skew, RUNGS[chosen])
    return centres + scales * stdtrit(degrees, (probabilities - starts[chosen]) / CHANCES[chosen])
