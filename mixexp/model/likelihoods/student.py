"""Student-t noise. It is a scale mixture of normals: given the tail weights, it is normal."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit, logsumexp, stdtrit

from ...protocol import Array, Draws, Rows
from ..metropolis import Metropolis
from ..noise import log_size_factor, student_log_density, trend_variables
from ..parameters import State, Unknowns, Working
from ..predictor import Predictor
from .base import Fit, Likelihood

MIN_DEGREES = 2.0  # the noise always has a variance
TRIES = 2


@dataclass(frozen=True)
class StudentT(Likelihood):
    noisy = True
    recorded = ("degrees", "size_share")  # the share is of the noise that shrinks with population
    latent = ("tail_weights",)  # each row's precision multiplier

    def start(self, fit: Fit) -> Unknowns:
        return {"degrees": 10.0, "size_share": 0.5, **self.carried_over(fit)}

    def carried_over(self, fit: Fit) -> Unknowns:
        return {"tail_weights": np.ones(len(fit.target))}

    def working(self, fit: Fit, rng: np.random.Generator) -> Working:
        offsets = self.log_variance_offsets(fit.sizes, fit.state)
        return Working(fit.target, fit.state["tail_weights"] * np.exp(-offsets))

    def conditional(self, fit: Fit) -> Callable[[Array], Array]:
        noise = self._log_variances(fit, fit.state)
        return lambda predictor: self.log_densities(fit.target - predictor, noise, fit.state)

    def update(self, fit: Fit, metropolis: Metropolis, age: int | None) -> State:
        """Moves the noise's shape with the tail weights integrated out, then redraws those."""
        rng, state, errors = metropolis.rng, fit.state, fit.target - fit.predictor

        def score(moved: State) -> float:
            excess = moved["degrees"] - MIN_DEGREES
            return (
                float(self.log_densities(errors, self._log_variances(fit, moved), moved).sum())
                + fit.prior.log_noise(moved.structure.log_variance)
                + (math.log(excess) - fit.prior.priors.degrees_rate * excess)
            )

        steps = {"tails": _step_degrees}
        if np.any(fit.sizes != 1):
            steps["weights"] = _step_size_share
        log_density = score(state)
        for move, step in TRIES * list(steps.items()):
            moved, log_ratio = step(state, min(1.0, 25 / math.sqrt(len(errors))) * rng.normal())
            moved_density = score(moved)
            if metropolis.accepts(move, moved_density - log_density + log_ratio):
                state, log_density = moved, moved_density

        standardised = errors**2 * np.exp(-self._log_variances(fit, state))
        gammas = rng.standard_gamma((state["degrees"] + 1) / 2, len(errors))
        return state.updated({"tail_weights": 2 * gammas / (state["degrees"] + standardised)})

    def draws(self, predictors: Sequence[Predictor]) -> Draws:
        return (SwitchDraws if predictors[0].spec.switching else BlendDraws)(predictors[0])

    def traces(self, recorded: Mapping[str, Array]) -> dict[str, Array]:
        scale = np.exp(0.5 * recorded["log_variance"])
        return {"noise_scale": scale, "tail_weight": 1 / recorded["degrees"]}

    def log_variance_offsets(self, sizes: Array, state: State) -> Array | float:
        return log_size_factor(state["size_share"], sizes) if np.any(sizes != 1) else 0.0

    def log_densities(self, errors: Array, log_variances: Array, state: State) -> Array:
        return student_log_density(errors * errors, log_variances, state["degrees"])

    def scores(self, weights: Array, errors: Array, log_variances: Array, state: State) -> Array:
        degrees = state["degrees"]
        return weights * errors * (degrees + 1) / (degrees * np.exp(log_variances) + errors**2)

    def _log_variances(self, fit: Fit, state: State) -> Array:
        return fit.log_variances(state.structure) + self.log_variance_offsets(fit.sizes, state)


def _step_degrees(state: State, step: float) -> tuple[State, float]:
    degrees = MIN_DEGREES + (state["degrees"] - MIN_DEGREES) * math.exp(step)
    # Heavier tails fit the same errors with a smaller scale. The shear follows that ridge.
    log_variance = state.structure.log_variance + 1.5 * (1 / state["degrees"] - 1 / degrees)
    structure = replace(state.structure, log_variance=log_variance)
    return replace(state, structure=structure).updated({"degrees": degrees}), step


def _step_size_share(state: State, step: float) -> tuple[State, float]:
    old, new = state["size_share"], float(expit(logit(state["size_share"]) + 2 * step))
    return state.updated({"size_share": new}), float(np.log(new * (1 - new) / (old * (1 - old))))


class BlendDraws:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor, self.shape = predictor, predictor.shape
        self.mean, self.gradient, self.shares = predictor.mean, predictor.gradient, predictor.shares
        self._trend = predictor.recorded["noise_trend"].astype(float)
        self._log_variance, self._degrees, self._size_share = (
            predictor.recorded[name].astype(float)[..., None]
            for name in ("log_variance", "degrees", "size_share")
        )

    def log_density(self, rows: Rows, target: Array) -> Array:
        errors = target - self.mean(rows)
        return student_log_density(errors**2, self._log_variances(rows), self._degrees)

    def observations(self, rows: Rows, probabilities: Array) -> Array:
        standard = stdtrit(self._degrees, probabilities[..., None])
        return self.mean(rows) + standard * np.exp(0.5 * self._log_variances(rows))

    def _log_variances(self, rows: Rows) -> Array:
        return self._shared_log_variances(rows) + self._predictor.levels(rows)

    def _shared_log_variances(self, rows: Rows) -> Array:
        common = log_size_factor(self._size_share, rows.sizes) + self._log_variance
        return common + self._trend @ trend_variables(rows)


class SwitchDraws(BlendDraws):
    """One expert alone makes each observation. The mean is still the blend's."""

    def log_density(self, rows: Rows, target: Array) -> Array:
        shared = self._shared_log_variances(rows).reshape(-1, 1, len(rows))
        degrees, result = self._degrees.reshape(-1, 1, 1), np.empty((len(shared), len(rows)))
        for draws, shares, means, own in self._predictor.by_expert(rows):
            each = student_log_density((target - means) ** 2, shared[draws] + own, degrees[draws])
            result[draws] = logsumexp(each + np.log(shares), axis=1)
        return result.reshape(*self.shape, len(rows))

    def observations(self, rows: Rows, probabilities: Array) -> Array:
        shared = self._shared_log_variances(rows).reshape(-1, 1, len(rows))
        standard = (
            stdtrit(self._degrees[..., 0], probabilities)
            .reshape(len(probabilities), -1)
            .T[..., None]
        )
        # With the probabilities, these form an even lattice over experts and quantiles.
        picks = (
            (probabilities * probabilities.size * np.sqrt(2) % 1).reshape(len(probabilities), -1).T
        )
        result = np.empty((len(shared), len(probabilities), len(rows)))
        for draws, shares, means, own in self._predictor.by_expert(rows):
            passed = shares[:, None, :-1].cumsum(axis=2) < picks[draws, :, None, None]
            centres, scales = (
                np.take_along_axis(values, passed.sum(axis=2), axis=1)
                for values in (means, np.exp(0.5 * (shared[draws] + own)))
            )
            result[draws] = centres + scales * standard[draws]
        return np.moveaxis(result.reshape(*self.shape, *result.shape[1:]), 2, 0)
