"""Skewed Student-t noise. Given each row's rung and tail weight, it is normal."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit, softmax

from ...protocol import Array, Draws, Rows, is_censored
from ...spec.settings import Settings
from ..measurement import truncated_t
from ..metropolis import Metropolis
from ..noise import (
    CHANCES,
    RUNGS,
    Sized,
    effective_sizes,
    ladder,
    log_size_factor,
    rung_log_densities,
    skewed_log_density,
    typical_error,
)
from ..parameters import State, Unknowns, Working
from ..predictor import Predictor
from ..prior_density import normal_log_density
from .base import Fit, Likelihood
from .student_draws import BlendDraws, SwitchDraws

MIN_DEGREES = 2.0  # the noise always has a variance
# With this share of rows at one value, a t would fit that value and take the rest for outliers.
PILE, NEARLY_NORMAL = 0.25, 200.0
SKEW_TRIES = 4
FRESH = 0.15  # the share of rungs that are drawn afresh in a sweep, and not mirrored
RIDGE = 1e-8  # lets collinear regressors be solved for


@dataclass(frozen=True)
class StudentT(Likelihood):
    typical_error: float = 0.0  # of those published
    piled: bool = False  # if so the noise is held symmetric and light-tailed

    prefix, stored_as = "noise", ("typical_error", "piled")
    noisy = True
    # The share is of the noise that shrinks with population.
    recorded = ("degrees", "size_share", "skew")
    # Each row's precision multiplier, which t made it, and how far it lies from its stand-in.
    latent = ("tail_weights", "rungs", "shifts")
    added = ("skew", "rungs", "shifts", "typical_error", "piled")

    @classmethod
    def chosen(cls, rows: Rows, target: Array, settings: Settings, classes: int) -> Likelihood:
        commonest = np.unique(target[~rows.censored], return_counts=True)[1].max(initial=0)
        # Over time, heavy tails would discount the very areas that changed most.
        return cls(
            typical_error(rows.errors), rows.in_time or bool(commonest >= PILE * len(target))
        )

    def start(self, fit: Fit) -> Unknowns:
        shape = {"degrees": NEARLY_NORMAL if self.piled else 10.0, "size_share": 0.5, "skew": 0.0}
        return {**shape, **self.carried_over(fit._replace(state=fit.state.updated(shape)))}

    def carried_over(self, fit: Fit) -> Unknowns:
        chances = self._rung_chances(fit, fit.state, fit.target - fit.predictor)
        rungs = RUNGS[chances.argmax(axis=0)]
        return {"tail_weights": np.ones(len(rungs)), "rungs": rungs, "shifts": 0.0}

    def working(self, fit: Fit, rng: np.random.Generator) -> Working:
        state, by_size = fit.state, self.log_variance_offsets(fit, fit.state)
        centres, scales = _own_rungs(state)
        precisions = state["tail_weights"] * np.exp(-by_size) / scales**2
        offsets = centres * np.exp(0.5 * by_size) if state["skew"] else None
        return Working(self.completed(fit.target, state), precisions, offsets=offsets)

    def conditional(self, fit: Fit) -> Callable[[Array], Array]:
        target, noise = self.completed(fit.target, fit.state), self._log_variances(fit, fit.state)
        return lambda predictor: self.log_densities(target - predictor, noise, fit.state)

    def update(self, fit: Fit, metropolis: Metropolis, age: int | None) -> State:
        """Moves the shape with the rungs and tail weights summed out, then redraws those."""
        rng, state = metropolis.rng, fit.state
        errors = self.completed(fit.target, state) - fit.predictor

        def score(moved: State) -> float:
            excess = moved["degrees"] - MIN_DEGREES
            return (
                float(self.log_densities(errors, self._log_variances(fit, moved), moved).sum())
                + fit.prior.log_noise(moved.structure.log_variance)
                + (math.log(excess) - fit.prior.priors.degrees_rate * excess)
            )

        steps = {} if self.piled else {"tails": _step_degrees}
        if np.any(fit.sizes != 1) or self.typical_error:
            steps["weights"] = _step_size_share
        log_density = score(state)
        for move, step in steps.items():
            moved, log_ratio = step(state, min(1.0, 25 / math.sqrt(len(errors))) * rng.normal())
            moved_density = score(moved)
            if metropolis.accepts(move, moved_density - log_density + log_ratio):
                state, log_density = moved, moved_density

        if fit.prior.skew and not self.piled:
            ranks = _mirrored(self._rung_chances(fit, fit.state, errors), state["rungs"], rng)
            state, errors = self._move_skew(fit, state, errors, metropolis)
            passed = self._rung_chances(fit, state, errors)[:-1].cumsum(axis=0)
            state = state.updated({"rungs": RUNGS[(passed < ranks).sum(axis=0)]})

        noise = self._log_variances(fit, state)
        centres, scales = _own_rungs(state)
        errors = errors - centres * np.exp(0.5 * noise)
        if len(hidden := np.flatnonzero(is_censored(fit.bounds))):
            peaks = (self.completed(fit.target, state) - errors)[hidden]
            widths, levels = (scales * np.exp(0.5 * noise))[hidden], rng.random(len(hidden))
            values = truncated_t(fit.bounds[hidden], peaks, widths, state["degrees"], levels)
            shifts = np.zeros(len(errors))
            errors[hidden], shifts[hidden] = values - peaks, values - fit.target[hidden]
            state = state.updated({"shifts": shifts})
        standardised = (errors / scales) ** 2 * np.exp(-noise)
        gammas = rng.standard_gamma((state["degrees"] + 1) / 2, len(errors))
        return state.updated({"tail_weights": 2 * gammas / (state["degrees"] + standardised)})

    def draws(self, predictors: Sequence[Predictor]) -> Draws:
        return (SwitchDraws if predictors[0].spec.switching else BlendDraws)(
            predictors[0], self.typical_error
        )

    def traces(self, recorded: Mapping[str, Array]) -> dict[str, Array]:
        scale = np.exp(0.5 * recorded["log_variance"])
        shape = {"noise_scale": scale, "tail_weight": 1 / recorded["degrees"]}
        return {**shape, "skew": recorded["skew"]} if recorded["skew"].any() else shape

    def completed(self, target: Array, state: State) -> Array:
        """With the chain's present value of each censored row."""
        return target + state["shifts"]

    def log_variance_offsets(self, rows: Sized, state: State) -> Array | float:
        sizes = effective_sizes(rows, self.typical_error)
        return log_size_factor(state["size_share"], sizes) if np.any(sizes != 1) else 0.0

    def log_densities(self, errors: Array, log_variances: Array, state: State) -> Array:
        return skewed_log_density(errors, log_variances, state["degrees"], state["skew"])

    def scores(self, weights: Array, errors: Array, log_variances: Array, state: State) -> Array:
        """For a switch, whose noise has no skew."""
        degrees = state["degrees"]
        return weights * errors * (degrees + 1) / (degrees * np.exp(log_variances) + errors**2)

    def _log_variances(self, fit: Fit, state: State) -> Array:
        return fit.log_variances(state.structure) + self.log_variance_offsets(fit, state)

    def _rung_chances(self, fit: Fit, state: State, errors: Array) -> Array:
        """(rung, row)"""
        standard = errors * np.exp(-0.5 * self._log_variances(fit, state))
        return softmax(rung_log_densities(standard, state["degrees"], state["skew"]), axis=0)

    def _move_skew(
        self, fit: Fit, state: State, errors: Array, metropolis: Metropolis
    ) -> tuple[State, Array]:
        """Moves the skew and the noise's size. Also gives the new errors.

        The data pin down the noise's steep side better than its mean, so the experts' common
        coefficients slide along with each step, by enough to keep that side where it was.
        """
        rng, prior, structure = metropolis.rng, fit.prior, state.structure
        noise = self._log_variances(fit, state) - structure.log_variance
        # The coefficients whose line comes nearest to each row's scale. No step changes them.
        weighted = fit.regressors * np.exp(-0.5 * noise)
        gram = weighted @ weighted.T
        slide = np.linalg.solve(gram + np.diag(1 + RIDGE * gram.diagonal()), weighted.sum(axis=1))
        line, average = slide @ fit.regressors, state.coefficients.mean(axis=0)
        scales = prior.average_scales(structure.spreads, structure.experts)

        def score(skew: float, log_variance: float, slid: float) -> float:
            moved = errors - slid * line, noise + log_variance
            return (
                float(skewed_log_density(*moved, state["degrees"], skew).sum())
                + normal_log_density(average + slid * slide, scales)
                + prior.log_noise(log_variance)
                + _log_skew_prior(skew, prior.skew)
            )

        point = np.array([state["skew"], structure.log_variance, 0.0])
        log_density = score(*point)
        # The skew is vague near zero, where the density changes only with its square.
        steps = np.array(
            [min(2 * len(errors) ** -0.25, 2 * prior.skew), 4 / math.sqrt(len(errors))]
        )
        for _ in range(SKEW_TRIES):
            moved = point + np.append(rng.normal(0, steps * np.exp(rng.uniform([-3, -2], 0))), 0)
            moved[2] += rng.uniform(0.5, 1) * (_steep_side(*point[:2]) - _steep_side(*moved[:2]))
            moved_density = score(*moved)
            if metropolis.accepts("skew", moved_density - log_density):
                point, log_density = moved, moved_density

        skew, log_variance, slid = point.tolist()
        structure = replace(structure, log_variance=log_variance)
        state = State(structure, state.coefficients + slid * slide, state.unknowns)
        return state.updated({"skew": skew}), errors - slid * line


def _own_rungs(state: State) -> tuple[Array, Array]:
    """The centre and scale of each row's t."""
    centres, scales = ladder(state["skew"])
    places = state["rungs"] - RUNGS[0]
    return centres[places], scales[places]


def _mirrored(chances: Array, rungs: Array, rng: np.random.Generator) -> Array:
    """Uniform ranks for the next rungs: mostly those of the present ones, turned upside down.

    A rung pulls the fit towards where it was when the rung was drawn. Opposite pulls cancel.
    """
    own = RUNGS[:, None] == rungs
    within, fresh, toss = rng.random((3, len(rungs)))
    ranks = (chances * ((RUNGS[:, None] < rungs) + own * within)).sum(axis=0)
    return np.where(toss < FRESH, fresh, 1 - ranks)


def _log_skew_prior(skew: float, sd: float) -> float:
    return -0.5 * (skew / sd) ** 2


def _steep_side(skew: float, log_variance: float) -> float:
    """The rungs' centres, averaged by their precisions."""
    centres, scales = ladder(skew)
    weights = CHANCES / scales**2
    return math.exp(0.5 * log_variance) * float(weights @ centres / weights.sum())


def _step_degrees(state: State, step: float) -> tuple[State, float]:
    degrees = MIN_DEGREES + (state["degrees"] - MIN_DEGREES) * math.exp(step)
    # Heavier tails fit the same errors with a smaller scale. The shear follows that ridge.
    log_variance = state.structure.log_variance + 1.5 * (1 / state["degrees"] - 1 / degrees)
    structure = replace(state.structure, log_variance=log_variance)
    return replace(state, structure=structure).updated({"degrees": degrees}), step


def _step_size_share(state: State, step: float) -> tuple[State, float]:
    old, new = state["size_share"], float(expit(logit(state["size_share"]) + 2 * step))
    return state.updated({"size_share": new}), float(np.log(new * (1 - new) / (old * (1 - old))))
