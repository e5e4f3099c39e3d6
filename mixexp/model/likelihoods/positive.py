"""An amount whose log mean is the predictor. docs/likelihoods.md gives the equations."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, zeta

from ...protocol import Array, Draws, Rows, is_censored, row_blocks
from ...spec.settings import Settings
from ..metropolis import Metropolis
from ..noise import typical_error
from ..parameters import State, Unknowns
from ..predictor import Predictor
from .amounts import Amounts
from .anchored import Anchored
from .base import Fit, Likelihood
from .distributions import FARTHEST
from .link import Linked

# The mean and sd of each normal prior. The noise's level has the prior of a continuous target's.
NORMAL = {
    "lower_shape": (2.0, 2.0),  # the logs of a typical row's shapes
    "upper_shape": (2.5, 2.0),
    "noise_slope": (0.0, 1.0),  # of the log variance in the predictor
    "luck": (0.0, 1.7),  # the logit of the share of the noise that shrinks with population
    "zero_level": (0.5, 2.0),
    "zero_slope": (0.0, 2.0),  # a logit: above 1, a lower mean would raise the other values
    "zero_size": (0.5, 0.5),
}
UNSEEN_ZERO = math.log(1e-6)  # the chance of a zero where the fit had none
LEAST_SPREAD, MOST_SPREAD = 0.001, 5.0
FAR = 10.0  # bounds the log of a row's variance over the typical row's
TRIES = 2


@dataclass(frozen=True)
class Positive(Anchored):
    zeros: bool = False  # whether the fit had any
    typical_error: float = 0.0  # the median published error over its target; 0 without them

    stored_as = (*Linked.stored_as, "zeros", "typical_error")
    recorded = ("noise_level", *NORMAL)

    @classmethod
    def chosen(cls, rows: Rows, target: Array, settings: Settings, classes: int) -> Likelihood:
        some = target > 0
        logs, share = np.log(target[some]), some.mean()
        spread = float(np.clip(np.sqrt(logs.var() + 1 - share), LEAST_SPREAD, MOST_SPREAD))
        typical = typical_error(rows.errors[some] / target[some, None])
        zeros = bool(np.any(rows.ends(target)[1] <= 0))
        return cls(np.log([share]) + logs.mean(), spread, 0, False, True, zeros, typical)

    def amounts(self, linear: Array, rows: Rows | Fit, unknowns: Mapping[str, Any]) -> Amounts:
        """A row that is more precise has larger shapes, as an average of more values would."""
        linear = np.clip(linear, -FARTHEST, FARTHEST)
        lower, upper = np.exp(unknowns["lower_shape"]), np.exp(unknowns["upper_shape"])
        typical = self._typical_variance(unknowns)
        power = np.sqrt(typical / (zeta(2, lower) + zeta(2, upper)))
        precision = typical / sum(self.variances(linear, rows, unknowns))
        precision = np.clip(precision, math.exp(-FAR), math.exp(FAR))
        log_zero = UNSEEN_ZERO
        if self.zeros:
            rate = unknowns["zero_level"] + unknowns["zero_size"] * np.log(rows.sizes)
            rate = rate + expit(unknowns["zero_slope"]) * (linear - self.centres[0])
            log_zero = -np.exp(np.clip(rate, -FARTHEST, 6))
        shapes = lower * precision, upper * precision + 2 * power
        return Amounts(*np.broadcast_arrays(linear, log_zero, *shapes, power))

    def variances(
        self, linear: Array, rows: Rows | Fit, unknowns: Mapping[str, Any]
    ) -> tuple[Array, Array]:
        """About those of the log: an area's own part, and the luck of one observation."""
        predictor, share = (linear - self.centres[0]) / self.spread, expit(unknowns["luck"])
        level = unknowns["noise_level"] + unknowns["noise_slope"] * 3 * np.tanh(predictor / 3)
        whole = self.spread**2 * np.exp(level)
        if not self.typical_error:
            return whole * (1 - share), whole * share / rows.sizes
        published = rows.errors[:, 0] * np.exp(-linear) if rows.errors.size else np.nan
        published = np.where(np.isnan(published), self.typical_error, published)
        return whole * (1 - share + share / rows.sizes), np.log1p(published**2)

    def start(self, fit: Fit) -> Unknowns:
        unknowns = {name: mean for name, (mean, _) in NORMAL.items()}
        zeros = (np.sum(fit.target <= 0) + 0.5) / (len(fit.target) + 1)
        unknowns["zero_level"] = math.log(-math.log(zeros))
        return {**unknowns, "noise_level": -1.0, "anchor": self.rough_linear(fit)}

    def log_densities(self, fit: Fit, linear: Array, state: State) -> Array:
        return _log_densities(self.amounts(linear, fit, state.unknowns), fit.target, fit.bounds)

    def rough_linear(self, fit: Fit) -> Array:
        some = fit.target > 0
        return np.where(some, np.log(np.where(some, fit.target, 1)), self.centres[0] - self.spread)

    def information(self, fit: Fit, linear: Array) -> Array:
        _, log_zero, lower, upper, power = self.amounts(linear, fit, fit.state.unknowns)
        of_amounts = lower * upper / (lower + upper + 1) / power**2
        return np.where(fit.target > 0, of_amounts, np.minimum(-log_zero, 1)) + 1e-9

    def moved(self, fit: Fit, metropolis: Metropolis) -> State:
        rng, state, linear = metropolis.rng, fit.state, self.linear(fit.predictor)
        moves = dict.fromkeys(["noise_level", "noise_slope"], "noise")
        moves |= dict.fromkeys(["lower_shape", "upper_shape"], "tails")
        weighted = bool(np.any(fit.sizes != 1))
        moves |= dict.fromkeys(["luck"] * weighted, "weights")
        if self.zeros:
            moves |= dict.fromkeys(["zero_level", "zero_slope", *["zero_size"] * weighted], "zeros")
        # The data say nothing of the rest.
        state = state.updated({k: rng.normal(*NORMAL[k]) for k in NORMAL if k not in moves})

        def score(moved: State) -> float:
            log_prior = fit.prior.log_noise(moved["noise_level"]) + _log_prior(moved)
            return float(self.log_densities(fit, linear, moved).sum()) + log_prior

        log_density = score(state)
        for name, move in TRIES * list(moves.items()):
            # The data may pin it down, or leave it to the prior.
            sd = NORMAL[name][1] if name in NORMAL else 1.0
            step = rng.normal(0, 2 * sd * len(linear) ** (-0.5 * rng.random()))
            moved = state.updated({name: state[name] + step})
            moved_density = score(moved)
            if metropolis.accepts(move, moved_density - log_density):
                state, log_density = moved, moved_density
        return state

    def draws(self, predictors: Sequence[Predictor]) -> Draws:
        return PositiveDraws(predictors[0], self)

    def traces(self, recorded: Mapping[str, Array]) -> dict[str, Array]:
        return {"noise_scale": np.sqrt(self._typical_variance(recorded))}

    def _typical_variance(self, unknowns: Mapping[str, Any]) -> Array:
        return self.spread**2 * np.exp(unknowns["noise_level"]) + math.log1p(self.typical_error**2)


def _log_prior(state: State) -> float:
    return -0.5 * float(sum(((state[k] - mean) / sd) ** 2 for k, (mean, sd) in NORMAL.items()))


def _log_densities(amounts: Amounts, target: Array, bounds: Array) -> Array:
    densities = amounts.log_density(target)
    if len(hidden := np.flatnonzero(is_censored(bounds))):
        densities[..., hidden] = amounts.at(hidden).log_mass_between(*bounds[hidden].T)
    return densities


class PositiveDraws:
    """Implements `protocol.OwnDraws`. Whatever is simulated, each row starts the same stream."""

    def __init__(self, predictor: Predictor, link: Positive) -> None:
        self._predictor, self._link = predictor, link
        self._unknowns = {k: predictor.recorded[k].astype(float)[..., None] for k in link.recorded}
        self.shape, self.shares = predictor.shape, predictor.shares

    def mean(self, rows: Rows) -> Array:
        return np.exp(self._linear(rows))

    def gradient(self, rows: Rows) -> Array:
        linear = self._linear(rows)
        slopes = self._link.spread * np.exp(linear) * (abs(linear) < FARTHEST)
        return slopes[..., None] * self._predictor.gradient(rows)

    def log_density(self, rows: Rows, target: Array) -> Array:
        result = self._linear(rows)
        for at in row_blocks(len(rows), result[..., :1].size, limit=200_000):
            amounts = self._link.amounts(result[..., at], rows[at], self._unknowns)
            result[..., at] = _log_densities(amounts, target[at], rows.bounds[at])
        return result

    def observations(self, rows: Rows, probabilities: Array) -> Array:
        """Simulated, since these quantiles are slow."""
        linear, result = self._linear(rows), np.empty((*probabilities.shape, len(rows)))
        for at in row_blocks(len(rows), probabilities.size, limit=200_000):
            amounts = self._link.amounts(linear[..., at], rows[at], self._unknowns)
            result[..., at] = amounts.simulate(probabilities, np.random.default_rng(0))
        return result

    def own(self, rows: Rows, target: Array) -> Array:
        result = self._linear(rows)
        for row in range(len(rows)):
            at = slice(row, row + 1)
            result[..., at] = self._own(rows[at], target[row], result[..., at])
        return result

    def _own(self, row: Rows, target: Any, linear: Array) -> Array:
        """A gamma variable about the best straight-line estimate, whatever the noise's shape."""
        link, rng, mean = self._link, np.random.default_rng(0), np.exp(linear)
        amounts = link.amounts(linear, row, self._unknowns)
        own, luck = link.variances(linear, row, self._unknowns)
        some, whole = amounts.relative_variances()
        variance = some * own / (own + luck)
        if row.censored[0]:
            low, high = row.bounds[0]
            target = amounts.within(low, high, rng.random((2, *linear.shape)))
        if not np.isnan(target).any():
            # A published error is the same whatever the area's own value. Other luck grows with it.
            published = link.typical_error > 0
            trust = variance / (variance + np.expm1(luck) if published else whole)
            ratio = np.maximum(1 - trust + trust * target / mean, 1e-12)
            mean, variance = mean * ratio, variance * (1 - trust) / ratio ** (1 + published)
        variance = np.maximum(variance, 1e-20)
        return mean * variance * rng.standard_gamma(1 / variance)

    def _linear(self, rows: Rows) -> Array:
        return np.clip(self._link.linear(self._predictor.mean(rows)), -FARTHEST, FARTHEST)
