"""The distribution of an amount: zero, or else a generalised beta of the second kind.

The latter is a multiple of (G / H) ** power, where G and H are gamma variables with the shapes
`lower` and `upper`. It holds the gamma, the lognormal and tails as heavy as a Pareto's.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaincinv, expit, gammaln, logit

from ...protocol import Array

TINY = 1e-280
TRIES = 4  # at a gamma variable. All fail less than once in 100,000


class Amounts(NamedTuple):
    """The arrays have one shape, with rows along the last axis."""

    log_mean: Array  # with the zeros
    log_zero: Array  # the chance of a zero
    lower: Array
    upper: Array  # above twice the power, so that there is a variance
    power: Array

    def at(self, rows: Array | int) -> Amounts:
        return Amounts(*(each[..., rows] for each in self))

    def log_density(self, target: Array) -> Array:
        """Of a zero, its log chance."""
        logs = np.log(np.where(target > 0, target, 1))
        densities = self._log_ratio_density((logs - self._log_scale()) / self.power)
        densities += self._log_some() - np.log(self.power) - logs
        return np.where(target > 0, densities, np.where(target == 0, self.log_zero, -np.inf))

    def log_mass_between(self, low: Array, high: Array) -> Array:
        """Both are included, and either may be infinite."""
        return np.logaddexp(
            self._log_some() + self._span(low, high)[2], np.where(low > 0, -np.inf, self.log_zero)
        )

    def within(self, low: float, high: float, levels: Array) -> Array:
        """Values between bounds, from two arrays of uniform `levels`."""
        side, log_outer, log_mass = self._span(np.array(low), np.array(high))
        first, second = np.where(side > 0, [self.lower, self.upper], [self.upper, self.lower])
        chances = np.exp(log_outer) - levels[0] * np.exp(log_mass)
        ratios = side * logit(betaincinv(first, second, np.clip(chances, 0, 1 - 1e-12)))
        # Where a bound is too far out for that, the values crowd against it.
        ratios = np.where(chances > TINY, ratios, side * np.inf)
        values = np.clip(np.exp(self._log_scale() + self.power * ratios), low, high)
        odds = self.log_zero - self._log_some() - log_mass
        return values * ((low > 0) | (levels[1] >= expit(odds)))

    def simulate(self, levels: Array, rng: np.random.Generator) -> Array:
        """(..., row), for uniform `levels` (...), which decide only whether a value is zero.

        All rows use the same random numbers, so none depends on the others.
        """
        lower, upper = (_log_gamma(shape, levels.shape, rng) for shape in (self.lower, self.upper))
        logs = self._log_scale() + self.power * (lower - upper)
        return np.exp(logs) * (levels[..., None] >= np.exp(self.log_zero))

    def relative_variances(self) -> tuple[Array, Array]:
        """Over the squared mean: of the values that are not zero, and of all."""
        log_square = self._log_moment(2) - 2 * self._log_moment(1)
        log_square = np.clip(log_square, 1e-12, 50)
        return np.expm1(log_square), np.expm1(log_square - self._log_some())

    def _log_some(self) -> Array:
        return np.log(-np.expm1(self.log_zero))

    def _log_moment(self, order: int) -> Array:
        lower, upper, power = self.lower, self.upper, order * self.power
        return gammaln(lower + power) - gammaln(lower) + gammaln(upper - power) - gammaln(upper)

    def _log_scale(self) -> Array:
        return self.log_mean - self._log_some() - self._log_moment(1)

    def _log_ratio_density(self, ratios: Array) -> Array:
        """Of log(G / H)."""
        lower, upper = self.lower, self.upper
        both, size = lower + upper, abs(ratios)
        ways = gammaln(both) - gammaln(lower) - gammaln(upper)
        return ways - both * np.log1p(np.exp(-size)) - np.where(ratios < 0, lower, upper) * size

    def _span(self, low: Array, high: Array) -> tuple[Array, Array, Array]:
        """For values above zero: the tail that keeps its digits (1 for the lower), and the log
        chances of that tail up to the farther bound, and of lying between the bounds.
        """
        with np.errstate(divide="ignore"):
            ends = [np.log(np.maximum(end, 0)) for end in (low, high)]
        scale = self._log_scale()
        start, end = (np.clip((each - scale) / self.power, -1e9, 1e9) for each in ends)
        side = np.where((start > np.log(self.lower / self.upper)) | (high == np.inf), -1, 1)
        inner, outer = (
            self._log_tail(at, side) for at in np.where(side > 0, [start, end], [end, start])
        )
        return side, outer, outer + np.log(-np.expm1(np.minimum(inner - outer, -1e-15)))

    def _log_tail(self, ratios: Array, side: Array) -> Array:
        first, second = np.where(side > 0, [self.lower, self.upper], [self.upper, self.lower])
        share, rest = expit(side * ratios), expit(-side * ratios)
        chances = betainc(first, second, share)
        # A tail too far out for that is all but exponential.
        decay = np.maximum(first * rest - second * share, TINY)
        far = self._log_ratio_density(ratios) - np.log(decay)
        return np.where(chances > TINY, np.log(np.maximum(chances, TINY)), far)


def _log_gamma(shape: Array, size: tuple[int, ...], rng: np.random.Generator) -> Array:
    """By Marsaglia and Tsang (2000), for a shape larger by 1, since a small one would underflow."""
    normal, uniform = rng.standard_normal((TRIES, *size, 1)), rng.random((TRIES, *size, 1))
    middle = shape + 2 / 3

    def proposed(middle: Array, normal: Array) -> Array:
        return 3 * np.log(np.maximum(1 + normal / np.sqrt(9 * middle), TINY))

    logs = proposed(middle, normal[0])
    # Most first tries are kept whatever the shape.
    doubtful = uniform[0, ..., 0] >= 1 - 0.0331 * normal[0, ..., 0] ** 4
    middles, kept = np.broadcast_to(middle, logs.shape)[doubtful], np.zeros(1)
    for tried, toss in zip(normal[::-1, doubtful], uniform[::-1, doubtful]):
        own = proposed(middles, tried)
        kept = np.where(np.log(toss) < tried**2 / 2 + middles * (own - np.expm1(own)), own, kept)
    logs[doubtful] = kept
    return logs + np.log(middle) - rng.standard_exponential((*size, 1)) / shape
