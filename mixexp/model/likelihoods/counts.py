"""Numbers of cases, whose working response is a parabola through each row's log mass."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

import numpy as np

from ...protocol import Array, Draws, Rows
from ...spec.settings import Settings
from ..metropolis import Metropolis
from ..parameters import State, Unknowns, Working
from ..predictor import Predictor
from .base import ROUGH_SWEEPS, Fit, Likelihood
from .distributions import Distribution, Rates
from .link import LEAST_SPREAD, MOST_SPREAD, Linked

ROUGH_REACH = 2.0  # in rough sweeps the anchor stays this near to what each row alone suggests
FEW_CASES = 5  # in the median row. With more, steps taken from the prior are all too long
LEAST_DISPERSION = 1e-8  # less is lost in the rounding of the mass function
TRIES = 4


class Counts(Linked):
    distribution: ClassVar[Distribution] = Rates()
    exact = False
    recorded = ("dispersion",)
    latent = ("anchor",)  # (row,): where the parabola touches. It is fixed after warm-up

    @classmethod
    def chosen(cls, rows: Rows, target: Array, settings: Settings, classes: int) -> Likelihood:
        rough = cls.distribution.rough_linear(target, rows.sizes)
        # Few cases in a row hide how much rows differ, so they are not taken to mean little.
        rarer = cls.distribution.rarer(target, rows.sizes)
        spread = np.sqrt(rough.var() + 1 / (rarer.mean() + 0.1))
        spread = float(np.clip(spread, LEAST_SPREAD, MOST_SPREAD))
        return cls(rough.mean(keepdims=True), spread, 0, False, settings.overdispersion)

    def start(self, fit: Fit) -> Unknowns:
        anchor = self.distribution.rough_linear(fit.target, fit.sizes)
        return {"dispersion": 0.25 * self.spread**2 * self.overdispersed, "anchor": anchor}

    def carried_over(self, fit: Fit) -> Unknowns:
        rough = self.distribution.rough_linear(fit.target, fit.sizes)
        linear = self.linear(fit.predictor)
        return {"anchor": np.clip(linear, rough - ROUGH_REACH, rough + ROUGH_REACH)}

    def working(self, fit: Fit, rng: np.random.Generator) -> Working:
        anchor, dispersion = fit.state["anchor"], fit.state["dispersion"]
        expected = fit.sizes * self.distribution.slope(anchor) + 1e-9
        information = expected / (1 + dispersion * expected)
        step = np.minimum(0.3, information**-0.5)
        below, at, above = (self._log_mass(fit, anchor + k * step, dispersion) for k in (-1, 0, 1))
        # A beta-binomial's log mass can be flat, or even convex.
        curvature = np.maximum((2 * at - below - above) / step**2, information / 10)
        peak = anchor + (above - below) / (2 * step * curvature)
        return Working((peak - self.centres[0]) / self.spread, curvature * self.spread**2)

    def conditional(self, fit: Fit) -> Callable[[Array], Array]:
        return lambda values: self._log_mass(fit, self.linear(values), fit.state["dispersion"])

    def sparse(self, fit: Fit) -> bool:
        return bool(np.median(self.distribution.rarer(fit.target, fit.sizes)) < FEW_CASES)

    def update(self, fit: Fit, metropolis: Metropolis, age: int | None) -> State:
        state = fit.state
        if self.overdispersed:
            state = state.updated({"dispersion": self._moved_dispersion(fit, metropolis)})
        if age is None:
            return state
        settled, anchor = age - ROUGH_SWEEPS, state["anchor"]
        aim = self.linear(fit.predictor) if settled >= 0 else self.carried_over(fit)["anchor"]
        return state.updated({"anchor": anchor + (aim - anchor) * 2 / max(4, settled)})

    def draws(self, predictors: Sequence[Predictor]) -> Draws:
        return CountDraws(predictors[0], self, self.distribution)

    def traces(self, recorded: Mapping[str, Array]) -> dict[str, Array]:
        return {"dispersion": recorded["dispersion"]} if self.overdispersed else {}

    def _moved_dispersion(self, fit: Fit, metropolis: Metropolis) -> float:
        linear, mean = self.linear(fit.predictor), fit.prior.priors.dispersion

        def score(root: float) -> float:
            return float(self._log_mass(fit, linear, root**2).sum()) + _log_prior(root, mean)

        rng, root = metropolis.rng, math.sqrt(fit.state["dispersion"])
        log_density = score(root)
        for _ in range(TRIES):
            # The data may pin it down, or only bound it from above.
            moved = root * math.exp(rng.normal(0, 2 * len(linear) ** (-0.5 * rng.random())))
            moved_density = score(moved)
            if metropolis.accepts("dispersion", moved_density - log_density):
                root, log_density = moved, moved_density
        return root**2

    def _log_mass(self, fit: Fit, linear: Array, dispersion: float) -> Array:
        return self.distribution.log_mass(fit.target, fit.sizes, linear, dispersion)


def _log_prior(root: float, mean: float) -> float:
    """Of the log of the dispersion's root, in which the steps are symmetric."""
    return math.log(root) - root / mean if root**2 >= LEAST_DISPERSION else -math.inf


class CountDraws:
    def __init__(self, predictor: Predictor, link: Linked, cases: Distribution) -> None:
        self._predictor, self._link, self._distribution = predictor, link, cases
        self._dispersion = predictor.recorded.get("dispersion", np.zeros(predictor.shape)).astype(
            float
        )
        self.shape, self.shares = predictor.shape, predictor.shares

    def mean(self, rows: Rows) -> Array:
        return self._distribution.mean(self._linear(rows))

    def gradient(self, rows: Rows) -> Array:
        slopes = self._link.spread * self._distribution.slope(self._linear(rows))
        return slopes[..., None] * self._predictor.gradient(rows)

    def log_density(self, rows: Rows, target: Array) -> Array:
        dispersion = self._dispersion[..., None]
        return self._distribution.log_mass(target, rows.sizes, self._linear(rows), dispersion)

    def observations(self, rows: Rows, probabilities: Array) -> Array:
        """Simulated, since these quantiles are slow. Each row starts the same random stream."""
        linear, result = self._linear(rows), np.full((len(rows), *probabilities.shape), np.nan)
        for row in np.flatnonzero(rows.sizes > 0):
            size, rng = rows.sizes[row], np.random.default_rng(0)
            repeated = np.broadcast_to(linear[..., row], probabilities.shape)
            result[row] = self._distribution.simulate(size, repeated, self._dispersion, rng) / size
        return np.moveaxis(result, 0, -1)

    def _linear(self, rows: Rows) -> Array:
        return self._link.linear(self._predictor.mean(rows))
