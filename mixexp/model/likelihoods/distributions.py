"""The distributions of numbers of cases.

`linear` is the log of a rate or the logit of a probability. `dispersion` is about the variance of
an area's own departure from it, and is 0 for a plain Poisson or binomial.
"""

from __future__ import annotations

from typing import Union

import numpy as np
from scipy.special import betaln, expit, gammaln

from ...protocol import Array

Dispersion = Union[float, Array]

FARTHEST = 100.0  # bounds `linear` where a far extrapolation would overflow


class Rates:
    """Poisson counts, or negative binomial ones."""

    def mean(self, linear: Array) -> Array:
        return np.exp(np.minimum(linear, FARTHEST))

    def slope(self, linear: Array) -> Array:
        return self.mean(linear) * (linear < FARTHEST)

    def rarer(self, cases: Array, sizes: Array) -> Array:
        return cases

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
        return rng.poisson(np.minimum(expected, 1e18))


class Proportions:
    """Binomial cases, or beta-binomial ones."""

    def mean(self, linear: Array) -> Array:
        return expit(linear)

    def slope(self, linear: Array) -> Array:
        return expit(linear) * expit(-linear)

    def rarer(self, cases: Array, sizes: Array) -> Array:
        """The count of the rarer outcome, which sets how much a row can tell."""
        return np.minimum(cases, sizes - cases)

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
        if not np.any(dispersion):
            return rng.binomial(round(size), expit(linear))
        return rng.binomial(round(size), rng.beta(*self._beta_shapes(linear, dispersion)))

    def _beta_shapes(self, linear: Array, dispersion: Dispersion) -> tuple[Array, Array]:
        """These keep the logit's variance the same for rare outcomes as for common ones."""
        odds = np.exp(np.clip(linear, -FARTHEST, FARTHEST))
        return (1 + odds) / dispersion, (1 + 1 / odds) / dispersion


Distribution = Union[Rates, Proportions]
