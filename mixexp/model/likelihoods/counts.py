"""Numbers of cases, with overdispersion, extra zeros and bounds. docs/likelihoods.md has more."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import expit, logit, softmax

from ...protocol import Array, Draws, Rows, is_censored, row_blocks
from ...spec.settings import Settings
from ..metropolis import Metropolis
from ..parameters import State, Unknowns
from ..predictor import Predictor
from ..prior_density import normal_log_density
from .anchored import Anchored
from .base import Fit, Likelihood
from .distributions import Dispersion, Distribution, Rates
from .link import LEAST_SPREAD, MOST_SPREAD, Linked
from .ranges import MOST_POINTS

FEW_CASES = 5  # in the median row. With more, steps taken from the prior are all too long
LEAST_DISPERSION = 1e-8  # less is lost in the rounding of the mass function
# Small counts cannot tell extra zeros from overdispersion, and the prior then decides.
ZEROS_PRIOR = 0.1
MOST_ZEROS = 1 - 1e-6  # more would be recorded as 1
TRIES = 4


@dataclass(frozen=True)
class Counts(Anchored):
    """The predictor is that of the areas which are not extra zeros."""

    zeros_prior: float = 0.0  # the chance that there are any. Their share is then uniform

    distribution: ClassVar[Distribution] = Rates()
    stored_as = (*Linked.stored_as, "zeros_prior")
    recorded = ("dispersion", "extra_zeros")
    added = ("zeros_prior", "extra_zeros")

    @classmethod
    def chosen(cls, rows: Rows, target: Array, settings: Settings, classes: int) -> Likelihood:
        possible = settings.overdispersion and _may_be_zero(target, rows.bounds).any()
        chosen = cls.about(rows, target, settings.overdispersion)
        return replace(chosen, zeros_prior=ZEROS_PRIOR) if possible else chosen

    @classmethod
    def about(cls, rows: Rows, target: Array, overdispersed: bool) -> Counts:
        rough = cls.distribution.rough_linear(target, rows.sizes)
        # Few cases in a row hide how much rows differ, so they are not taken to mean little.
        rarer = cls.distribution.rarer(target, rows.sizes)
        spread = np.sqrt(rough.var() + 1 / (rarer.mean() + 0.1))
        spread = float(np.clip(spread, LEAST_SPREAD, MOST_SPREAD))
        return cls(rough.mean(keepdims=True), spread, 0, False, overdispersed)

    def start(self, fit: Fit) -> Unknowns:
        # With none at first, the gates would set about fencing off the zeros.
        zeros = 0.5 * np.mean(_may_be_zero(fit.target, fit.bounds)) if self.zeros_prior else 0
        return {
            "dispersion": 0.25 * self.spread**2 * self.overdispersed,
            "extra_zeros": float(zeros),
            "anchor": self.rough_linear(fit),
        }

    def log_densities(self, fit: Fit, linear: Array, state: State) -> Array:
        masses = _log_masses(self.distribution, fit.target, fit, linear, state["dispersion"])
        return _with_zeros(masses, _may_be_zero(fit.target, fit.bounds), state["extra_zeros"])

    def rough_linear(self, fit: Fit) -> Array:
        return self.distribution.rough_linear(fit.target, fit.sizes)

    def information(self, fit: Fit, linear: Array) -> Array:
        expected = fit.sizes * self.distribution.slope(linear) + 1e-9
        return expected / (1 + fit.state["dispersion"] * expected)

    def sparse(self, fit: Fit) -> bool:
        return bool(np.median(self.distribution.rarer(fit.target, fit.sizes)) < FEW_CASES)

    def moved(self, fit: Fit, metropolis: Metropolis) -> State:
        state = fit.state
        if self.overdispersed:
            state = state.updated({"dispersion": self._moved_dispersion(fit, metropolis)})
        return self._move_zeros(fit, state, metropolis) if self.zeros_prior else state

    def draws(self, predictors: Sequence[Predictor]) -> Draws:
        return CountDraws(predictors[0], self, self.distribution)

    def traces(self, recorded: Mapping[str, Array]) -> dict[str, Array]:
        return {name: recorded[name] for name in self.recorded if recorded[name].all()}

    def _moved_dispersion(self, fit: Fit, metropolis: Metropolis) -> float:
        linear, mean = self.linear(fit.predictor), fit.prior.priors.dispersion

        def score(root: float) -> float:
            moved = fit.state.updated({"dispersion": root**2})
            return float(self.log_densities(fit, linear, moved).sum()) + _log_prior(root, mean)

        rng, root = metropolis.rng, math.sqrt(fit.state["dispersion"])
        log_density = score(root)
        for _ in range(TRIES):
            # The data may pin it down, or only bound it from above.
            moved = root * math.exp(rng.normal(0, 2 * len(linear) ** (-0.5 * rng.random())))
            moved_density = score(moved)
            if metropolis.accepts("dispersion", moved_density - log_density):
                root, log_density = moved, moved_density
        return root**2

    def _move_zeros(self, fit: Fit, state: State, metropolis: Metropolis) -> State:
        """Large counts pin down the other areas' rate, and small ones the mean of all.

        So in half of the steps the experts' intercepts slide along, to keep that mean.
        """
        rng, structure, linear = metropolis.rng, state.structure, self.linear(fit.predictor)
        scale = fit.prior.average_scales(structure.spreads, structure.experts)[:1]
        intercept = state.coefficients[:, :1].mean(axis=0)

        def score(share: float, slid: float) -> float:
            moved = linear + self.spread * slid, state.updated({"extra_zeros": share})
            return (
                float(self.log_densities(fit, *moved).sum())
                + normal_log_density(intercept + slid, scale)
                + math.log(self.zeros_prior if share else 1 - self.zeros_prior)
            )

        share, slid = state["extra_zeros"], 0.0
        log_density = score(share, slid)
        for _ in range(TRIES):
            moved, log_ratio = _step_zeros(share, len(linear), rng)
            if moved == share or moved > MOST_ZEROS:
                continue
            slide = (rng.random() < 0.5) * math.log((1 - share) / (1 - moved)) / self.spread
            moved_density = score(moved, slid + slide)
            if metropolis.accepts("zeros", moved_density - log_density + log_ratio):
                share, slid, log_density = moved, slid + slide, moved_density
        coefficients = state.coefficients.copy()
        coefficients[:, 0] += slid
        return replace(state, coefficients=coefficients).updated({"extra_zeros": share})


def _log_prior(root: float, mean: float) -> float:
    """Of the log of the dispersion's root, in which the steps are symmetric."""
    return math.log(root) - root / mean if root**2 >= LEAST_DISPERSION else -math.inf


def _step_zeros(share: float, rows: int, rng: np.random.Generator) -> tuple[float, float]:
    """A jump between none and some, or a step among the latter. Also the log proposal ratio."""
    if rng.random() < 0.5:
        if share:
            return 0.0, -math.log(2 * math.sqrt(share))
        root = 1 - rng.random()
        return root**2, math.log(2 * root)
    if not share:
        return 0.0, 0.0
    moved = float(expit(logit(share) + rng.normal(0, 3 * rows ** (-0.5 * rng.random()))))
    return moved, float(np.log(moved * (1 - moved) / (share * (1 - share))))


def _may_be_zero(target: Array, bounds: Array) -> Array:
    if not bounds.size:
        return np.asarray(target == 0)
    return np.where(np.isnan(bounds[:, 0]), target == 0, bounds[:, 0] <= 0)


def _log_masses(
    cases: Distribution, target: Array, rows: Rows | Fit, linear: Array, dispersion: Dispersion
) -> Array:
    """Without extra zeros. Rows run along the last axis."""
    masses = cases.log_mass(target, rows.sizes, linear, dispersion)
    if rows.bounds.size:
        censored = np.flatnonzero(is_censored(rows.bounds))
        for block in row_blocks(len(censored), MOST_POINTS * linear[..., 0].size, limit=500_000):
            at = censored[block]
            low, high = rows.bounds[at].T
            masses[..., at] = cases.log_mass_between(
                low, high, rows.sizes[at], linear[..., at], dispersion
            )
    return masses


def _with_zeros(log_masses: Array, may_be_zero: Array, share: float | Array) -> Array:
    if not np.any(share):
        return log_masses
    result = log_masses + np.log1p(-share)
    with np.errstate(divide="ignore"):
        result[..., may_be_zero] = np.logaddexp(result[..., may_be_zero], np.log(share))
    return result


class CountDraws:
    """Implements `protocol.OwnDraws`. Whatever is simulated, each row starts the same stream."""

    def __init__(self, predictor: Predictor, link: Linked, cases: Distribution) -> None:
        self._predictor, self._link, self._distribution = predictor, link, cases
        self._dispersion, self._zeros = (
            predictor.recorded.get(name, np.zeros(predictor.shape)).astype(float)
            for name in Counts.recorded
        )
        self.shape, self.shares = predictor.shape, predictor.shares

    def mean(self, rows: Rows) -> Array:
        return (1 - self._zeros[..., None]) * self._distribution.mean(self._linear(rows))

    def gradient(self, rows: Rows) -> Array:
        slopes = self._link.spread * self._distribution.slope(self._linear(rows))
        slopes *= 1 - self._zeros[..., None]
        return slopes[..., None] * self._predictor.gradient(rows)

    def log_density(self, rows: Rows, target: Array) -> Array:
        dispersion = self._dispersion[..., None]
        masses = _log_masses(self._distribution, target, rows, self._linear(rows), dispersion)
        return _with_zeros(masses, _may_be_zero(target, rows.bounds), self._zeros[..., None])

    def observations(self, rows: Rows, probabilities: Array) -> Array:
        """Simulated, since these quantiles are slow."""
        linear, result = self._linear(rows), np.full((len(rows), *probabilities.shape), np.nan)
        counted = probabilities >= self._zeros
        for row in np.flatnonzero(rows.sizes > 0):
            size, rng = rows.sizes[row], np.random.default_rng(0)
            repeated = np.broadcast_to(linear[..., row], probabilities.shape)
            result[row] = self._distribution.simulate(size, repeated, self._dispersion, rng)
            result[row] *= counted
        return np.moveaxis(result, 0, -1)

    def own(self, rows: Rows, target: Array) -> Array:
        """It is 0 in the draws that take the area for an extra zero."""
        if not self._dispersion.any():
            return self.mean(rows)
        linear = self._linear(rows)
        for row in range(len(rows)):
            linear[..., row] = self._own(rows[row : row + 1], target[row], linear[..., row])
        return linear

    def _own(self, row: Rows, target: float, linear: Array) -> Array:
        distribution, dispersion, zeros = self._distribution, self._dispersion, self._zeros
        rng, cases, size = np.random.default_rng(0), np.full(self.shape, target), row.sizes[0]
        pick, toss = rng.random((2, *self.shape))
        if not size > 0 or (np.isnan(target) and not row.censored[0]):
            return distribution.own(0 * pick, 0, linear, dispersion, rng) * (toss >= zeros)
        if row.censored[0]:
            low, high = row.bounds[0]
            counts, terms = distribution.terms_between(low, high, size, linear, dispersion)
            chosen = (softmax(terms, axis=0).cumsum(axis=0)[:-1] < pick).sum(axis=0)
            cases = np.take_along_axis(counts, chosen[None], axis=0)[0]
        own = distribution.own(cases, size, linear, dispersion, rng)
        if zeros.any() and _may_be_zero(np.array([target]), row.bounds)[0]:
            masses = _log_masses(
                distribution, np.zeros(1), row, linear[..., None], dispersion[..., None]
            )
            own *= toss >= expit(logit(zeros) - masses[..., 0])
        return own

    def _linear(self, rows: Rows) -> Array:
        return self._link.linear(self._predictor.mean(rows))
