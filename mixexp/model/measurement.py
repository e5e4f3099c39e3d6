"""What a measured target, exact or censored, says under a mixture of t's."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtri, softmax, stdtr, stdtrit

from ..protocol import Array, Rows
from .noise import effective_sizes, student_log_density

TINY = 1e-300
# Multiples of these, less their whole parts, fill a cube evenly.
PART, WITHIN, LUCK, SHARE = np.sqrt([2, 3, 5, 7])


class Parts(NamedTuple):
    """The t's of a mixture. Each array is (draw, part, row), or can be broadcast to that."""

    log_chances: Array
    centres: Array
    log_variances: Array
    degrees: Array

    def log_density(self, rows: Rows, target: Array) -> Array:
        """(draw, row)"""
        return logsumexp(self._log_joint(rows, target), axis=1)

    def given(self, rows: Rows, target: Array, draws: Array) -> tuple[Parts, Array]:
        """The part that made each row, and the row's exact target: (draw, 1, row)."""
        passed = softmax(self._log_joint(rows, target), axis=1)[:, :-1].cumsum(axis=1)
        picks = (passed < _levels(draws, PART)).sum(axis=1, keepdims=True)
        part = Parts(*(np.take_along_axis(a, picks, 1) for a in np.broadcast_arrays(*self)))
        exact, vague = np.tile(target, (len(draws), 1, 1)), inexact(rows, target)
        _, centres, log_variances, degrees = (each[..., vague] for each in part)
        scales, ends = np.exp(0.5 * log_variances), _ends(rows[vague])
        exact[..., vague] = truncated_t(ends, centres, scales, degrees, _levels(draws, WITHIN))
        return part, exact

    def _log_joint(self, rows: Rows, target: Array) -> Array:
        each = student_log_density((target - self.centres) ** 2, self.log_variances, self.degrees)
        if (vague := inexact(rows, target)).any():
            _, centres, log_variances, degrees = (a[..., vague] for a in np.broadcast_arrays(*self))
            scales = np.exp(0.5 * log_variances)
            _, least, most = _tail(_ends(rows[vague]), centres, scales, degrees)
            each[..., vague] = np.log(np.maximum(most - least, TINY))
        return each + self.log_chances


def inexact(rows: Rows, target: Array) -> Array:
    return np.asarray(rows.censored | np.isnan(target))


def truncated_t(
    bounds: Array, centres: Array, scales: Array, degrees: Array | float, levels: Array
) -> Array:
    """Values of a t within bounds, from uniform `levels`."""
    side, least, most = _tail(bounds, centres, scales, degrees)
    standard = stdtrit(degrees, np.maximum(least + levels * (most - least), TINY))
    return np.clip(centres + side * scales * np.where(most > TINY, standard, 0), *bounds.T)


def own_values(
    part: Parts,
    exact: Array,
    rows: Rows,
    size_share: Array,
    draws: Array,
    typical_error: float = 0.0,
) -> Array:
    """The target less the luck of one observation, as in Fay and Herriot's model: (draw, row).

    Luck is the published error, or else the part of the noise that shrinks with population.
    `size_share` is NaN where nothing shows how large that part is, and any share is then as likely.
    """
    errors, degrees = exact - part.centres, part.degrees
    variances = np.exp(part.log_variances)
    share = np.where(np.isnan(size_share), _levels(draws, SHARE), size_share)
    sizes = effective_sizes(rows, typical_error)
    own, chance = 1 - share, share / sizes  # in a typical row's variances
    if typical_error:
        usual = variances * degrees / (degrees - 2) / (own + chance)
        published = typical_error**2 / usual
        # Errors that differ show the share. Errors that are alike show only what they leave over.
        own, chance = np.maximum(own, 1 - published), published / sizes
        variances = usual * (own + chance) * (degrees - 2) / degrees
    luck = chance / (own + chance)
    # A large error suggests that the row's noise is large in both of its parts.
    variances = (degrees * variances + errors**2) / (degrees - 1)
    doubt = np.sqrt(luck * (1 - luck) * variances) * ndtri(_levels(draws, LUCK))
    return np.asarray(exact - luck * errors + doubt)[:, 0]


def _levels(draws: Array, step: float) -> Array:
    return np.asarray((draws[:, None, None] + 1) * step % 1)


def _ends(rows: Rows) -> Array:
    """(row, 2). A row with no target may lie anywhere."""
    anywhere = np.tile([-np.inf, np.inf], (len(rows), 1))
    return np.where(np.isnan(rows.bounds), anywhere, rows.bounds) if rows.bounds.size else anywhere


def _tail(
    bounds: Array, centres: Array, scales: Array, degrees: Array | float
) -> tuple[Array, Array, Array]:
    """The t's distribution function at both bounds, mirrored (-1) to where it keeps its digits."""
    side = np.where(bounds[:, 0] > centres, -1, 1)
    first, second = (stdtr(degrees, side * (end - centres) / scales) for end in bounds.T)
    return side, np.minimum(first, second), np.maximum(first, second)
