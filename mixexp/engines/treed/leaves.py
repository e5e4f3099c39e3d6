"""The regression in one leaf, with its parameters integrated out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, Union

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dposv, dpotrf
from scipy.optimize import minimize_scalar

from ...model.likelihoods.counts import LEAST_DISPERSION, Counts
from ...model.noise import log_size_factor
from ...protocol import Array, Rows

DEGREES = 3.0  # of the prior on a leaf's noise variance
BELOW = 0.4  # its scale, as a share of the pilot's variance, as in Chipman and others (2002)
LEAST_VARIANCE = 1e-10
MOST_STEPS, LONGEST_STEP, SETTLED = 50, 3.0, 1e-3  # of Fisher scoring


class Posterior(NamedTuple):
    evidence: float  # the log marginal likelihood
    centre: Array
    root: Array  # lower, of the coefficients' precision; for a measured target, at a variance of 1
    squares: float = math.nan  # of a measured target's errors, with the prior's
    degrees: float = math.nan

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Array, Array]:
        """Coefficients (draw, regressor), and noise variances, which are 1 for cases."""
        measured = math.isfinite(self.squares)
        variances = (
            self.squares / rng.chisquare(self.degrees, count) if measured else np.ones(count)
        )
        normal = rng.standard_normal((len(self.centre), count)) * np.sqrt(variances)
        return self.centre + solve_triangular(self.root, normal, trans=1, lower=True).T, variances


def regressors(rows: Rows) -> Array:
    return np.column_stack([np.ones(len(rows)), rows.inputs])


class Gaussian:
    """With the conjugate prior, in which coefficients have the sd `scale` at a typical variance."""

    dispersion = 0.0

    def __init__(
        self, rows: Rows, target: Array, scale: float, variance: float = 1, size_share: float = 0
    ) -> None:
        self._given, self.size_share = (rows, target, scale), size_share
        roots = np.exp(-0.5 * log_size_factor(size_share, rows.sizes))
        self._table = np.column_stack([regressors(rows), target]) * roots[:, None]
        precisions = np.full(self._table.shape[1] - 1, variance / scale**2)
        self._prior = np.diag([*precisions, DEGREES * BELOW * variance])
        self._constant = 0.5 * (np.log(precisions).sum() + DEGREES * np.log(self._prior[-1, -1]))
        self._constant -= math.lgamma(DEGREES / 2)
        self.rough = self

    def evidence(self, rows: Array) -> float:
        """But for a factor for each row, which all trees share."""
        logs, degrees = np.log(self._root(rows).diagonal()).tolist(), DEGREES + len(rows)
        return float(
            self._constant + math.lgamma(degrees / 2) - sum(logs[:-1]) - degrees * logs[-1]
        )

    def posterior(self, rows: Array) -> Posterior:
        root = self._root(rows)
        centre = solve_triangular(root[:-1, :-1], root[-1, :-1], trans=1, lower=True)
        noise = root[-1, -1] ** 2, DEGREES + len(rows)
        return Posterior(self.evidence(rows), centre, root[:-1, :-1], *noise)

    def level(self, rows: Array) -> float:
        return float(self._given[1][rows].mean())

    def scores(self, rows: Array, bins: Array, sides: Array) -> Array:
        """Much as `evidence`, for the two sides of several splits. `sides` is (split, bin)."""
        counts = np.bincount(bins, minlength=sides.shape[1])
        table = self._table.take(rows[np.argsort(bins.astype(np.int16), kind="stable")], axis=0)
        ends = counts.cumsum().tolist()
        parts = (table[start:end] for start, end in zip([0, *ends], ends))
        both = np.vstack([sides, 1 - sides])
        grams = both @ np.array([part.T @ part for part in parts]).reshape(len(counts), -1)
        roots = np.linalg.cholesky(grams.reshape(-1, *self._prior.shape) + self._prior)
        logs, degrees = np.log(roots.diagonal(axis1=1, axis2=2)), DEGREES + both @ counts
        stirling = (degrees - 1) / 2 * np.log(degrees / 2)
        each = stirling - logs[:, :-1].sum(axis=1) - degrees * logs[:, -1]
        return np.asarray(each[: len(sides)] + each[len(sides) :])

    def tuned(self, parts: Sequence[Array]) -> Gaussian:
        """With the noise that a pilot tree, of leaves with these rows, leaves."""
        (rows, target, scale), factors = self._given, np.ones(len(self._table))
        errors, design = target.copy(), regressors(rows)
        for part in parts:
            found = self.posterior(part)
            errors[part] -= design[part] @ found.centre
            factors[part] = found.squares / found.degrees

        def variance(share: float, of: Array) -> float:
            return (
                float(np.mean(of**2 * np.exp(-log_size_factor(share, rows.sizes)))) + LEAST_VARIANCE
            )

        def deviance(share: float) -> float:
            standard = variance(share, errors / np.sqrt(factors))
            return float(np.log(standard) + log_size_factor(share, rows.sizes).mean())

        share = float(min(np.linspace(0, 1, 11), key=deviance)) if np.ptp(rows.sizes) else 0.0
        return Gaussian(rows, target, scale, variance(share, errors), share)

    def _root(self, rows: Array) -> Array:
        table = self._table.take(rows, axis=0)
        return np.asarray(dpotrf(table.T @ table + self._prior, lower=True)[0])


class Cases:
    """By Laplace's approximation, with the expected information."""

    size_share = 0.0

    def __init__(
        self, rows: Rows, target: Array, scale: float, link: Counts, dispersion: float = 0
    ) -> None:
        self._given, self.dispersion = (rows, target, scale, link), dispersion
        self._design, self._cases = regressors(rows) * link.spread, link.distribution
        self._centre, self._prior = link.centres[0], np.eye(self._design.shape[1]) / scale**2
        self._start, every = np.zeros(len(self._prior)), np.arange(len(rows))
        self._start = self.posterior(every).centre
        # Proposals go by the single regression's working response.
        linear = self._centre + self._design @ self._start
        gradient, weights = self._derivatives(target, rows.sizes, linear)
        response = (linear - self._centre + gradient / weights) / link.spread
        working = Rows(rows.inputs, rows.places, weights * link.spread**2)
        self.rough = Gaussian(working, response, scale, 1, 1)

    def evidence(self, rows: Array) -> float:
        return self.posterior(rows).evidence

    def posterior(self, rows: Array) -> Posterior:
        design, cases, sizes = self._design[rows], self._given[1][rows], self._given[0].sizes[rows]
        centre, prior = self._start, self._prior
        linear = self._centre + design @ centre
        for _ in range(MOST_STEPS):
            gradient, weights = self._derivatives(cases, sizes, linear)
            gradient = gradient @ design - prior @ centre
            root, step, _ = dposv(design.T * weights @ design + prior, gradient, lower=True)
            moves = design @ step
            share = min(1, LONGEST_STEP / (abs(moves).max() or 1))
            centre, linear = centre + share * step, linear + share * moves
            if step @ gradient < SETTLED:
                break
        fit = self._cases.log_mass(cases, sizes, linear, self.dispersion).sum()
        volume = np.log(root.diagonal() / np.sqrt(prior.diagonal())).sum()
        return Posterior(float(fit - volume - 0.5 * centre @ prior @ centre), centre, root)

    def level(self, rows: Array) -> float:
        return float(self._given[1][rows].sum() / self._given[0].sizes[rows].sum())

    def tuned(self, parts: Sequence[Array]) -> Cases:
        """With the overdispersion that a pilot tree leaves."""
        rows, target, _, link = self._given
        if not link.overdispersed:
            return self
        linear = np.empty(len(rows))
        for part in parts:
            linear[part] = self._centre + self._design[part] @ self.posterior(part).centre

        def deviance(log: float) -> float:
            return -float(self._cases.log_mass(target, rows.sizes, linear, math.exp(log)).sum())

        best = minimize_scalar(deviance, bounds=(math.log(LEAST_DISPERSION), 3), method="bounded")
        return Cases(*self._given, math.exp(best.x))

    def _derivatives(self, cases: Array, sizes: Array, linear: Array) -> tuple[Array, Array]:
        """Each row's score and information, for its linear predictor."""
        variances = sizes * self._cases.slope(linear) + 1e-9
        inflation = 1 + self.dispersion * variances
        return (cases - sizes * self._cases.mean(linear)) / inflation, variances / inflation


Leaves = Union[Gaussian, Cases]
