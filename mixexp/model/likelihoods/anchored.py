"""Likelihoods whose working response is a parabola through each row's log likelihood."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from ...protocol import Array
from ..metropolis import Metropolis
from ..parameters import State, Unknowns, Working
from .base import ROUGH_SWEEPS, Fit
from .link import Linked

ROUGH_REACH = 2.0  # in rough sweeps the anchor stays this near to what each row alone suggests
MOST_CURVATURE = 1e20  # an anchor that has strayed could overflow single precision


class Anchored(Linked):
    exact = False
    latent = ("anchor",)  # (row,): where the parabola touches. It is fixed after warm-up

    @abstractmethod
    def log_densities(self, fit: Fit, linear: Array, state: State) -> Array:
        """Of each row's target, or of its lying within its bounds."""

    @abstractmethod
    def rough_linear(self, fit: Fit) -> Array:
        """What each row alone suggests."""

    @abstractmethod
    def information(self, fit: Fit, linear: Array) -> Array:
        """About the curvature to be expected of an exact row."""

    @abstractmethod
    def moved(self, fit: Fit, metropolis: Metropolis) -> State:
        """After steps in the distribution's own unknowns."""

    def carried_over(self, fit: Fit) -> Unknowns:
        rough, linear = self.rough_linear(fit), self.linear(fit.predictor)
        return {"anchor": np.clip(linear, rough - ROUGH_REACH, rough + ROUGH_REACH)}

    def working(self, fit: Fit, rng: np.random.Generator) -> Working:
        anchor = fit.state["anchor"]
        information = self.information(fit, anchor)
        step = np.minimum(0.3, information**-0.5)
        below, at, above = (
            self.log_densities(fit, anchor + k * step, fit.state) for k in (-1, 0, 1)
        )
        slope = (above - below) / (2 * step)
        # A row's curve can be straight, or even convex. Where it is also level, as it is well
        # within a bound or at an extra zero, the row must not hold the fit to the anchor.
        least = np.clip(abs(slope) / step, information / 1000, information / 10)
        curvature = np.maximum((2 * at - below - above) / step**2, least)
        peak, curvature = anchor + slope / curvature, np.minimum(curvature, MOST_CURVATURE)
        return Working((peak - self.centres[0]) / self.spread, curvature * self.spread**2)

    def conditional(self, fit: Fit) -> Callable[[Array], Array]:
        return lambda values: self.log_densities(fit, self.linear(values), fit.state)

    def update(self, fit: Fit, metropolis: Metropolis, age: int | None) -> State:
        state = self.moved(fit, metropolis)
        if age is None:
            return state
        settled, anchor = age - ROUGH_SWEEPS, state["anchor"]
        aim = self.linear(fit.predictor) if settled >= 0 else self.carried_over(fit)["anchor"]
        return state.updated({"anchor": anchor + (aim - anchor) * 2 / max(4, settled)})
