"""Draws of one tree's parameters, wider than its variational posterior.

That posterior acts as if each row's leaf were known, and the sigmoid bound is more sharply curved
than the sigmoid. So the draws keep its means, and take their covariance from the curvature of the
mixture's own log likelihood there (Louis's identity).
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, log_expit, softmax

from ...protocol import Array, row_blocks
from .draws import log_shares
from .problem import Problem
from .trees import turns
from .updates import Check, Posterior, errors

LEAST_KEPT = 0.05  # of the curvature with the leaves known, in any direction


def draw_parameters(
    problem: Problem, posterior: Posterior, count: int, rng: np.random.Generator, check: Check
) -> dict[str, Array]:
    """`gates`, `coefficients` and a Gaussian leaf's `log_variances`, each (draw, node, ...)."""
    means = _means(posterior)
    known, lost = curvatures(problem, posterior, check)
    whiten = np.linalg.inv(np.linalg.cholesky(known + _prior_precision(problem, posterior)))
    losses, directions = np.linalg.eigh(whiten @ lost @ whiten.T)
    # The means are near a peak but not on it, so a direction can seem flat when it is not.
    root = directions / np.sqrt(np.maximum(1 - losses, LEAST_KEPT)) @ directions.T @ whiten
    offsets = rng.standard_normal((count, len(root))) @ root
    parts = np.split(offsets, np.cumsum([mean.size for mean in means.values()])[:-1], axis=1)
    return {
        name: mean + part.reshape(count, *mean.shape)
        for (name, mean), part in zip(means.items(), parts)
    }


def curvatures(problem: Problem, posterior: Posterior, check: Check) -> tuple[Array, Array]:
    """The log likelihood's curvature if the leaves were known, and the part lost as they are not.

    The parameters are the gates' and then the leaves', node by node, and then the log variances.
    """
    size = sum(mean.size for mean in _means(posterior).values())
    known, lost = np.zeros((2, size, size))
    for block in row_blocks(len(problem), size, limit=500_000):
        check()
        _add_curvatures(problem[block], posterior, known, lost)
    return known, lost


def _add_curvatures(problem: Problem, posterior: Posterior, known: Array, lost: Array) -> None:
    way, means = turns(posterior.tree), _means(posterior)
    regressors, variables = problem.regressors.values, problem.variables.values
    logits, residuals = means["gates"] @ variables, errors(problem, posterior)
    if problem.binary:
        linear = means["coefficients"] @ regressors
        densities = log_expit((2 * problem.target - 1) * linear)
        slopes, bends = residuals, expit(linear) * expit(-linear)
    else:
        bends = np.exp(-means["log_variances"])[:, None] * problem.weights
        slopes = bends * residuals
        squares = slopes * residuals
        densities = 0.5 * (np.log(bends) - squares)
    chances, rights = softmax(log_shares(way, logits) + densities, axis=0), expit(logits)

    gate_slots = np.arange(means["gates"].size).reshape(means["gates"].shape)
    leaf_slots = gate_slots.size + np.arange(len(way) * len(regressors)).reshape(len(way), -1)
    gate_bends = (np.abs(way.T) @ chances) * rights * (1 - rights)
    grams = [*problem.variables.grams(gate_bends), *problem.regressors.grams(chances * bends)]
    for own, gram in zip([*gate_slots, *leaf_slots], grams):
        known[np.ix_(own, own)] += gram

    average = np.zeros((len(known), len(problem)))
    for leaf, chance in enumerate(chances):
        passed = np.flatnonzero(way[leaf])
        slots = [*gate_slots[passed], leaf_slots[leaf]]
        scores = [((way[leaf, gate] > 0) - rights[gate]) * variables for gate in passed]
        scores.append(slopes[leaf] * regressors)
        if not problem.binary:
            slot = len(known) - len(way) + leaf
            # Expected values, which the observed ones are close to and which cannot be indefinite.
            known[slot, slot] += chance.sum() / 2
            slots.append(np.array([slot]))
            scores.append((squares[leaf, None] - 1) / 2)
        own, score = np.concatenate(slots), np.vstack(scores)
        average[own] += chance * score
        lost[np.ix_(own, own)] += (chance * score) @ score.T
    lost -= average @ average.T


def _means(posterior: Posterior) -> dict[str, Array]:
    means = {"gates": posterior.gates.normal.means, "coefficients": posterior.leaves.normal.means}
    if posterior.noise is not None:
        means["log_variances"] = -posterior.noise.log_mean
    return means


def _prior_precision(problem: Problem, posterior: Posterior) -> Array:
    """At the hyperparameters' means, with the leaves' centre integrated out."""
    count = len(posterior.leaves.normal.means)
    gates = np.tile(posterior.gates.precisions.mean[problem.gate_prior.owners], count - 1)
    own = posterior.leaves.precisions.mean
    common = own**2 / (count * own + problem.leaf_prior.centre_sd**-2)
    leaves = np.diag(np.tile(own, count)) - np.kron(np.ones((count, count)), np.diag(common))
    noise = np.full(0 if problem.binary else count, problem.priors.noise_shape)
    return block_diag(np.diag(gates), leaves, np.diag(noise))
