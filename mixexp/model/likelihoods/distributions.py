"""The distributions of numbers of cases.

`linear` is the log of a rate or the logit of a probability. `dispersion` is about the variance of
an area's own departure from it, and is 0 for a plain Poisson or binomial. Cases may be
fractional: factorials are then gamma functions, and the likeliest mean is still the average.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Union

import numpy as np
from scipy.special import betaln, expit, gammaln

from ...protocol import Array
from .ranges import summing_points

Dispersion = Union[float, Array]

FARTHEST = 100.0  # bounds `linear` where a far extrapolation would overflow


class Distribution(ABC):
    @abstractmethod
    def mean(self, linear: Array) -> Array: ...

    @abstractmethod
    def slope(self, linear: Array) -> Array: ...

    @abstractmethod
    def most(self, sizes: Array) -> Array:
        """The most cases that there can be."""

    @abstractmethod
    def rough_linear(self, cases: Array, sizes: Array) -> Array: ...

    @abstractmethod
    def log_mass(
        self, cases: Array, sizes: Array, linear: Array, dispersion: Dispersion
    ) -> Array: ...

    @abstractmethod
    def own(
        self, cases: Array, size: float, linear: Array, dispersion: Array, rng: np.random.Generator
    ) -> Array:
        """Draws of an overdispersed area's own mean. With a size of 0, those of any like it."""

    @abstractmethod
    def simulate(
        self, size: float, linear: Array, dispersion: Dispersion, rng: np.random.Generator
    ) -> Array:
        """Cases, over the size."""

    def rarer(self, cases: Array, sizes: Array) -> Array:
        """The count of the rarer outcome, which sets how much a row can tell."""
        return np.minimum(cases, self.most(sizes) - cases)

    def log_mass_between(
        self, low: Array, high: Array, sizes: Array, linear: Array, dispersion: Dispersion
    ) -> Array:
        """Of the whole numbers from `low` to `high`, both included. Either may be infinite."""
        terms = self.terms_between(low, high, sizes, linear, dispersion)[1]
        best = terms.max(axis=0)
        return np.minimum(0, best + np.log(np.exp(terms - best).sum(axis=0)))

    def terms_between(
        self, low: Array, high: Array, sizes: Array, linear: Array, dispersion: Dispersion
    ) -> tuple[Array, Array]:
        """Counts that stand for the range, and the log mass of each, along a new first axis."""
        most, expected = self.most(sizes), sizes * self.mean(linear)
        low, high = np.clip(low, 0, most), np.clip(high, 0, most)
        # Bounds that hold no whole number stand for their middle.
        whole = np.ceil(low) <= np.floor(high)
        middle = (low + high) / 2
        low, high = np.where(whole, np.ceil(low), middle), np.where(whole, np.floor(high), middle)
        high = np.minimum(high, np.ceil((np.maximum(low, expected) + 100) * (2 + 50 * dispersion)))
        cases, weights = summing_points(*np.broadcast_arrays(low, high, most, expected, dispersion))
        with np.errstate(divide="ignore"):
            return cases, self.log_mass(cases, sizes, linear, dispersion) + np.log(weights)


class Rates(Distribution):
    """Poisson counts, or negative binomial ones."""

    def mean(self, linear: Array) -> Array:
        return np.exp(np.minimum(linear, FARTHEST))

    def slope(self, linear: Array) -> Array:
        return self.mean(linear) * (linear < FARTHEST)

    def most(self, sizes: Array) -> Array:
        return np.full(np.shape(sizes), np.inf)

    def rough_linear(self, cases: Array, sizes: Array) -> Array:
        """What each row alone suggests, with about half a case added so that zero has a log."""
        return np.log((cases + 0.5) / (sizes + 0.5 * sizes.sum() / (cases.sum() + 0.5)))

    def log_mass(self, cases: Array, sizes: Array, linear: Array, dispersion: Dispersion) -> Array:
        log_expected = np.log(sizes) + np.minimum(linear, FARTHEST)
        if not np.any(dispersion):
            return cases * log_expected - np.exp(log_expected) - gammaln(cases + 1)
        shape, log_odds = 1 / dispersion, log_expected + np.log(dispersion)
        ways = -betaln(cases + 1, shape) - np.log(cases + shape)
        return ways - cases * np.logaddexp(0, -log_odds) - shape * np.logaddexp(0, log_odds)

    def simulate(
        self, size: float, linear: Array, dispersion: Dispersion, rng: np.random.Generator
    ) -> Array:
        expected = size * self.mean(linear)
        if np.any(dispersion):
            expected = expected * rng.gamma(1 / dispersion, dispersion, linear.shape)
        return rng.poisson(np.minimum(expected, 1e18)) / size

    def own(
        self, cases: Array, size: float, linear: Array, dispersion: Array, rng: np.random.Generator
    ) -> Array:
        mean = self.mean(linear)
        return mean * rng.standard_gamma(1 / dispersion + cases) / (1 / dispersion + size * mean)


class Proportions(Distribution):
    """Binomial cases, or beta-binomial ones."""

    def mean(self, linear: Array) -> Array:
        return expit(linear)

    def slope(self, linear: Array) -> Array:
        return expit(linear) * expit(-linear)

    def most(self, sizes: Array) -> Array:
        return sizes

    def rough_linear(self, cases: Array, sizes: Array) -> Array:
        """What each row alone suggests, with one trial added so that none and all have a logit."""
        overall = (cases.sum() + 0.5) / (sizes.sum() + 1)
        added = 0.5 / min(overall, 1 - overall)
        return np.log((cases + added * overall) / (sizes - cases + added * (1 - overall)))

    def log_mass(self, cases: Array, sizes: Array, linear: Array, dispersion: Dispersion) -> Array:
        others = sizes - cases
        ways = -betaln(cases + 1, others + 1) - np.log(sizes + 1)
        if not np.any(dispersion):
            return ways - cases * np.logaddexp(0, -linear) - others * np.logaddexp(0, linear)
        first, second = self._beta_shapes(linear, dispersion)
        return ways + betaln(cases + first, others + second) - betaln(first, second)

    def simulate(
        self, size: float, linear: Array, dispersion: Dispersion, rng: np.random.Generator
    ) -> Array:
        trials = max(1, round(size))
        if not np.any(dispersion):
            return rng.binomial(trials, expit(linear)) / trials
        return rng.binomial(trials, rng.beta(*self._beta_shapes(linear, dispersion))) / trials

    def own(
        self, cases: Array, size: float, linear: Array, dispersion: Array, rng: np.random.Generator
    ) -> Array:
        first, second = self._beta_shapes(linear, dispersion)
        return rng.beta(first + cases, second + np.maximum(0, size - cases))

    def _beta_shapes(self, linear: Array, dispersion: Dispersion) -> tuple[Array, Array]:
        """These keep the logit's variance the same for rare outcomes as for common ones."""
        odds = np.exp(np.clip(linear, -FARTHEST, FARTHEST))
        return (1 + odds) / dispersion, (1 + 1 / odds) / dispersion
