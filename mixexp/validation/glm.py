"""The plain models that a mixture has to beat: least squares, Poisson and logistic regression."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.special import betainc, gammaincc, log_softmax, stdtr

from ..analysis.scores import class_scores, row_scores
from ..model.likelihoods.distributions import Proportions, Rates
from ..model.noise import student_log_density
from ..protocol import Array, Rows
from ..spec.families import Family

# A prior sd of 10 on standardised inputs: it tells only under separation, or with a class unseen.
RIDGE = 0.01
MOST_STEPS, MOST_HALVINGS, SETTLED = 100, 40, 1e-9
# From predictors (row, k): the log likelihood, its slopes (row, k) and curvature (row, k, k).
Likelihood = Callable[[Array], tuple[float, Array, Array]]


def baseline_scores(
    kind: Family, classes: int, kept: Rows, known: Array, held: Rows, truth: Array
) -> Array:
    """They are fitted to the stand-ins of censored rows, as their users would do."""
    low, high = ends = held.ends(truth)
    later = np.unique(kept.groups[:, -1])[1:] if kept.in_time else ()  # each time has its level
    design, new = (
        np.column_stack([np.ones(len(x)), x.inputs, *(x.groups[:, -1] == time for time in later)])
        for x in (kept, held)
    )
    if kind.measured:
        if kind.ratios:  # a zero has a probability, so it must be set against one
            ends[0, low == 0] = -np.inf
        return least_squares(design, known, new, ends)
    if kind.labelled:
        logits = new @ logistic(design, np.eye(classes)[known.astype(int)])
        return class_scores(_log_chances(logits), truth, known)
    sizes, likelihood = held.sizes, Rates() if kind.rate else Proportions()
    if kind.rate:
        linear = new @ poisson(design, known, kept.sizes)
    else:
        linear = new @ logistic(design, np.column_stack([kept.sizes - known, known]))[:, 0]
    mean = likelihood.mean(linear)

    def at_most(cases: Array) -> Array:
        if kind.rate:
            return np.where(cases < 0, 0, gammaincc(cases + 1, sizes * mean))
        inside = betainc(sizes - cases, cases + 1, 1 - mean)
        return np.select([cases < 0, cases >= sizes], [0, 1], inside)

    below, up_to = at_most(low - 1), at_most(np.minimum(high, 1e15))
    log_mass = np.where(
        low < high, _log(up_to - below), likelihood.log_mass(truth, sizes, linear, 0.0)
    )
    return row_scores(np.clip(mean, *ends / sizes) - mean, log_mass, below, up_to)


def least_squares(design: Array, target: Array, new: Array, ends: Array) -> Array:
    """Scores of targets that lie within `ends`, under the exact predictive t."""
    inverse = np.linalg.pinv(design, rcond=1e-10)
    coefficients = inverse @ target
    degrees = max(1, len(target) - round(np.einsum("cn,nc->", inverse, design)))
    variance = max(np.sum((target - design @ coefficients) ** 2) / degrees, np.finfo(float).eps)
    leverage = np.sum(new @ (inverse @ inverse.T) * new, axis=1)
    gaps, variances = ends - new @ coefficients, variance * (1 + leverage)
    errors, (below, up_to) = np.clip(0, *gaps), stdtr(degrees, gaps / np.sqrt(variances))
    densities = student_log_density(errors**2, np.log(variances), degrees)
    scores = np.where(ends[0] < ends[1], _log(up_to - below), densities)
    return row_scores(errors, scores, below, up_to)


def _log(chances: Array) -> Array:
    return np.log(np.maximum(chances, np.finfo(float).eps))


def poisson(design: Array, cases: Array, sizes: Array) -> Array:
    """The coefficients of the log rate: (term,)."""

    def likelihood(linear: Array) -> tuple[float, Array, Array]:
        expected = sizes[:, None] * Rates().mean(linear)
        value = cases @ linear[:, 0] - expected.sum()
        return float(value), cases[:, None] - expected, expected[..., None]

    return _newton(design, np.log([(cases.sum() + 0.5) / sizes.sum()]), likelihood)[:, 0]


def logistic(design: Array, counts: Array) -> Array:
    """From `counts` (row, class), the coefficients of each later class against the first."""
    trials, totals = counts.sum(axis=1, keepdims=True), counts.sum(axis=0) + 0.5

    def likelihood(linear: Array) -> tuple[float, Array, Array]:
        log_chances = _log_chances(linear)
        chances = np.exp(log_chances[:, 1:])
        curvature = (trials * chances)[..., None] * (np.eye(chances.shape[1]) - chances[:, None])
        return float(np.sum(counts * log_chances)), counts[:, 1:] - trials * chances, curvature

    return _newton(design, np.log(totals[1:] / totals[0]), likelihood)


def _log_chances(logits: Array) -> Array:
    return log_softmax(np.insert(logits, 0, 0.0, axis=1), axis=1)


def _newton(design: Array, intercepts: Array, likelihood: Likelihood) -> Array:
    """Iteratively reweighted least squares, halving any step that overshoots: (term, k)."""
    start = np.outer(np.eye(design.shape[1])[0], intercepts)

    def height(coefficients: Array) -> float:
        return likelihood(design @ coefficients)[0] - RIDGE / 2 * np.sum(
            (coefficients - start) ** 2
        )

    now = start
    for _ in range(MOST_STEPS):
        _, slopes, curvature = likelihood(design @ now)
        gradient = design.T @ slopes - RIDGE * (now - start)
        blocks = [[design.T * w @ design for w in row] for row in curvature.transpose(1, 2, 0)]
        hessian = np.block(blocks) + RIDGE * np.eye(now.size)
        step = np.linalg.lstsq(hessian, gradient.T.ravel(), rcond=None)[0].reshape(-1, len(now)).T
        level, trials = height(now), (now + step / 2**n for n in range(MOST_HALVINGS))
        now, before = next((trial for trial in trials if height(trial) > level), now), now
        if np.abs(now - before).max() < SETTLED:
            break
    return now
