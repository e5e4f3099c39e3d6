"""A working response that is normal about the predictor, and the noise's own unknowns.

For a measured target it rests on the target's mean and variance, and not on the noise's density:
with so many rows, the least error in that density's shape would put the mean outside its interval.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from ...model.likelihoods.anchored import Anchored
from ...model.likelihoods.base import Fit, Likelihood
from ...model.likelihoods.distributions import FARTHEST
from ...model.likelihoods.link import Linked
from ...model.likelihoods.positive import Positive
from ...model.likelihoods.student import MIN_DEGREES, StudentT
from ...model.metropolis import Metropolis
from ...model.noise import skewed_errors
from ...model.parameters import State, Working
from ...protocol import Array, is_censored

LOCAL_REACH = 4.0  # standard deviations: the most that one row pulls on its surroundings
LEVELS = (np.arange(1000) + 0.5) / 1000
LEAST_INFORMATION = 0.02  # of a bound or an extra zero, over that of an exact row
MOST_PRECISE = 1e3  # over the median row
STEP = 1e-3  # in the predictor, for slopes
LONGEST_STEP = 4.0  # in the log or logit
LEVEL_STEPS = 20
MOST_RELATIVE_SD = 30.0
FIRST_UPDATES, UPDATES = 24, 4  # in a round


def working(likelihood: Likelihood, fit: Fit) -> Working:
    """One Newton step from the present predictor."""
    if isinstance(likelihood, StudentT):
        return _of_measurements(likelihood, fit)
    scores, curvatures = _slopes(likelihood, fit, fit.predictor)
    return Working(fit.predictor + scores / curvatures, curvatures)


def first_working(likelihood: Likelihood, fit: Fit) -> Working:
    """From what each row alone suggests, since a flat start can be many steps away."""
    if isinstance(likelihood, Anchored):
        rough = (likelihood.rough_linear(fit) - likelihood.centres[0]) / likelihood.spread
        fit = fit._replace(predictors=[rough])
    return working(likelihood, fit)


def tempered(likelihood: Likelihood, step: Working, about: Array) -> Working:
    """With the same slope at `about`. A rare case's own parabola would promise far more than the
    likelihood can give, and the experts would chase it."""
    if not isinstance(likelihood, Linked):
        return step
    scores = step.precisions * (step.response - about)
    precisions = np.maximum(step.precisions, abs(scores) * likelihood.spread / LONGEST_STEP)
    return Working(about + scores / precisions, precisions)


def level_shift(likelihood: Likelihood, fit: Fit, rng: np.random.Generator) -> float:
    """Redraws the intercept on the true likelihood, so that each draw has about the rows' sum."""
    if not isinstance(likelihood, Linked):
        return 0.0
    shift, most = 0.0, LONGEST_STEP / likelihood.spread
    for _ in range(LEVEL_STEPS):
        score, curvature = (each.sum() for each in _slopes(likelihood, fit, fit.predictor + shift))
        step = float(np.clip(score / curvature, -most, most))
        shift += step
        if abs(step) < 0.02 * most:
            break
    return shift + float(np.clip(rng.normal(0, curvature**-0.5), -most, most))


def _slopes(likelihood: Likelihood, fit: Fit, predictor: Array) -> tuple[Array, Array]:
    """Each row's score and curvature."""
    if isinstance(likelihood, Positive) and not is_censored(fit.bounds).any():
        return _of_amounts(likelihood, fit, predictor)
    by_row = likelihood.conditional(fit)
    below, at, above = (by_row(predictor + k * STEP) for k in (-1, 0, 1))
    curvatures = (2 * at - below - above) / STEP**2
    if isinstance(likelihood, Anchored):
        expected = likelihood.information(fit, likelihood.linear(predictor)) * likelihood.spread**2
        curvatures = np.maximum(curvatures, LEAST_INFORMATION * expected)
    return (above - below) / (2 * STEP), np.maximum(curvatures, 1e-6)


def _of_amounts(likelihood: Positive, fit: Fit, predictor: Array) -> tuple[Array, Array]:
    linear = np.clip(likelihood.linear(predictor), -FARTHEST, FARTHEST)
    sds = np.sqrt(likelihood.amounts(linear, fit, fit.state.unknowns).relative_variances()[1])
    sds = np.clip(sds, 1e-6, MOST_RELATIVE_SD)
    pulls = _limited((fit.target * np.exp(-linear) - 1) / sds, 1.0)[0]
    return likelihood.spread * pulls / sds, (likelihood.spread / sds) ** 2


def _limited(errors: Array, sd: float) -> tuple[Array, float]:
    """How hard each row pulls, and the mean square of that."""
    local = np.clip(errors, -LOCAL_REACH * sd, LOCAL_REACH * sd)
    # What that cuts from a long tail still belongs to the mean, and all rows share it. Only a row
    # that would move the mean of all by a good part of its standard error is cut for good.
    far = sd * max(LOCAL_REACH, 0.2 * math.sqrt(len(errors)))
    return local + np.mean(np.clip(errors, -far, far) - local), float(np.mean(local**2))


def refitted(likelihood: Likelihood, fit: Fit, age: int, rng: np.random.Generator) -> State:
    """With the likelihood's own unknowns suited to the present predictor."""
    if isinstance(likelihood, StudentT):
        return _with_noise(likelihood, fit, rng)
    state, updates = fit.state, FIRST_UPDATES if age < 2 else UPDATES
    for _ in range(updates * isinstance(likelihood, Anchored)):
        moved = likelihood.update(fit, Metropolis(rng), None)
        slid = moved.coefficients[0, 0] - fit.state.coefficients[0, 0]  # with any extra zeros
        fit = fit._replace(state=moved, predictors=[fit.predictor + slid])
    return state.updated(fit.state.unknowns)


def _scales(noise: StudentT, fit: Fit) -> Array:
    by_size = noise.log_variance_offsets(fit, fit.state)
    return np.exp(0.5 * (fit.log_variances(fit.state.structure) + by_size))


def _quantiles(state: State) -> Array:
    """Of the noise, in its own scales."""
    return np.sort(skewed_errors(LEVELS, np.array(state["degrees"]), np.array(state["skew"])))


def _hidden(fit: Fit, scales: Array, quantiles: Array) -> tuple[Array, Array, Array]:
    """The censored rows, the ends of their standard errors, and those ends among the quantiles."""
    hidden = np.flatnonzero(is_censored(fit.bounds))
    ends = (fit.bounds.reshape(-1, 2)[hidden].T - fit.predictor[hidden]) / scales[hidden]
    return hidden, ends, np.searchsorted(quantiles, ends)


def _of_measurements(noise: StudentT, fit: Fit) -> Working:
    scales, quantiles = _scales(noise, fit), _quantiles(fit.state)
    errors, information = (fit.target - fit.predictor) / scales, np.ones(len(scales))
    hidden, ends, (first, last) = _hidden(fit, scales, quantiles)
    sums = np.cumsum(np.pad([quantiles, quantiles**2], ((0, 0), (1, 0))), axis=1)
    means, squares = (sums[:, last] - sums[:, first]) / np.maximum(last - first, 1)
    errors[hidden], unseen = np.clip(means, *ends), np.sum(squares - means**2) / len(errors)
    information[hidden] = np.maximum(1 - (squares - means**2) / quantiles.var(), LEAST_INFORMATION)

    pulls, variance = _limited(errors, 1.25 * np.abs(errors).mean() + 1e-6)
    precisions = information / ((variance + unseen + 1e-12) * scales**2)
    precisions = np.minimum(precisions, MOST_PRECISE * np.median(precisions))
    return Working(fit.predictor + scales * pulls / information, precisions)


def _with_noise(noise: StudentT, fit: Fit, rng: np.random.Generator) -> State:
    """The most probable size and shape. A censored row is drawn from the present ones."""
    scales, quantiles, state = _scales(noise, fit), _quantiles(fit.state), fit.state
    errors = fit.target - fit.predictor
    hidden, ends, (first, last) = _hidden(fit, scales, quantiles)
    picks = np.minimum(rng.integers(first, np.maximum(last, first + 1)), len(LEVELS) - 1)
    errors[hidden] = np.clip(quantiles[picks], *ends) * scales[hidden]
    by_row, prior = fit.log_variances(replace(state.structure, log_variance=0.0)), fit.prior

    def at(point: Array) -> State:
        size, tails, skew, share = point.tolist()
        shape = {"degrees": MIN_DEGREES + math.exp(tails), "skew": skew, "size_share": expit(share)}
        structure = replace(state.structure, log_variance=size)
        return replace(state, structure=structure).updated(shape)

    def loss(point: Array) -> float:
        moved, (size, tails, _, share) = at(point), point
        variances = by_row + size + noise.log_variance_offsets(fit, moved)
        log_prior = 2 * tails - prior.priors.degrees_rate * math.exp(tails) - share**2 / 6
        log_prior += prior.log_noise(size)
        return -(noise.log_densities(errors, variances, moved).sum() + log_prior) / len(errors)

    # The density is level in the skew at zero, so a search must start to one side.
    lean = math.copysign(max(0.15, abs(state["skew"])), np.mean(errors > 0) < 0.5 or -1)
    tails = math.log(state["degrees"] - MIN_DEGREES)
    start = [state.structure.log_variance, tails, lean, logit(state["size_share"])]
    skews = (-1.5, 1.5) if prior.skew and not noise.piled else (0, 0)
    limits = [(-30, 10), (tails, tails) if noise.piled else (-3, 6), skews, (-8, 8)]
    found = minimize(loss, np.clip(start, *np.transpose(limits)), bounds=limits, tol=1e-6)
    return at(found.x)
