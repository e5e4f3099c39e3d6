"""The complete lower bound of one tree, and the coordinate ascent that raises it.

A row's hidden variable is the leaf that made it. Gates off the way to that leaf sum out exactly,
so a gate is charged only for the rows that reach it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from ...protocol import Array
from .factors import Gamma, Nodes, Normal
from .problem import Design, Problem
from .sigmoid import curvature, even_part
from .trees import Tree, turns

WINDOW = 5  # updates over which the gain is measured
TOLERANCE = 2e-5  # per row and update: the gain below which a bound has settled
LEAST_TOLERANCE = 0.01
LEAST_ROWS = 3  # in a leaf
Check = Callable[[], None]  # may raise, to stop the work


@dataclass(frozen=True)
class Posterior:
    """The factors that all rows share."""

    tree: Tree
    gates: Nodes
    leaves: Nodes
    noise: Gamma | None  # each leaf's precision; None for logistic leaves


@dataclass(frozen=True)
class Allocation:
    """The factors of each row."""

    chances: Array  # (leaf, row): that the leaf made the row
    gate_xi: Array  # (gate, row)
    leaf_xi: Array  # (leaf, row); empty for Gaussian leaves


@dataclass(frozen=True)
class Fit:
    posterior: Posterior
    bound: float
    settled: bool
    counts: Array  # (leaf,): the rows that each leaf is expected to have made
    misfits: Array  # (leaf,): their squared errors, summed

    @property
    def score(self) -> float:
        """A tree with an idle leaf is a smaller one in disguise, and would count that twice."""
        return self.bound if self.counts.min() >= LEAST_ROWS or not self.posterior.tree else -np.inf


def allocate(problem: Problem, posterior: Posterior) -> tuple[Allocation, float]:
    """The best factors for the rows, and the bound that they give."""
    way, noise = turns(posterior.tree), posterior.noise
    logits, gate_xi = _logits(problem.variables, posterior.gates.normal)
    scores = np.abs(way) @ even_part(gate_xi) + (way / 2) @ logits
    bound = -posterior.gates.divergence(problem.gate_prior)
    bound -= posterior.leaves.divergence(problem.leaf_prior)
    normal = posterior.leaves.normal
    if noise is None:
        logits, leaf_xi = _logits(problem.regressors, normal)
        scores += even_part(leaf_xi) + (problem.target - 0.5) * logits
    else:
        leaf_xi, priors = np.empty(0), problem.priors
        squares = (problem.target - normal.means @ problem.regressors.values) ** 2
        squares += problem.regressors.variances(normal.covariances)
        scores += 0.5 * noise.log_mean[:, None] - (0.5 * noise.mean)[:, None] * (
            squares * problem.weights
        )
        bound += 0.5 * np.log(problem.weights / (2 * np.pi)).sum()
        bound -= noise.divergence(priors.noise_shape, priors.noise_rate, np.log(priors.noise_rate))
    highest = scores.max(axis=0)
    # The floor keeps later products out of the subnormal range, where arithmetic is slow.
    chances = np.exp(np.maximum(scores - highest, -100.0))
    totals = chances.sum(axis=0)
    chances /= totals
    return Allocation(chances, gate_xi, leaf_xi), float(bound + (highest + np.log(totals)).sum())


def update(
    problem: Problem, tree: Tree, allocation: Allocation, earlier: Posterior | None = None
) -> Posterior:
    """Each shared factor in turn at its best. Without `earlier`, the priors start out broad."""
    way, chances = turns(tree), allocation.chances
    if earlier is None:
        gate_precisions = np.full(len(problem.gate_prior.scales), 0.1)
        leaf_precisions = np.ones(len(problem.leaf_prior.scales))
    else:
        gate_precisions = earlier.gates.precisions.mean
        leaf_precisions = earlier.leaves.precisions.mean
    grams = problem.variables.grams((2 * np.abs(way.T) @ chances) * curvature(allocation.gate_xi))
    shifts = (way.T / 2) @ (chances @ problem.variables.values.T)
    gates = Nodes.given(grams, shifts, gate_precisions, problem.gate_prior)

    regressors, target = problem.regressors, problem.target
    if problem.binary:
        grams = regressors.grams(2 * chances * curvature(allocation.leaf_xi))
        shifts = (chances * (target - 0.5)) @ regressors.values.T
        leaves = Nodes.given(grams, shifts, leaf_precisions, problem.leaf_prior)
        return Posterior(tree, gates, leaves, None)

    weights = chances * problem.weights
    grams, shifts = regressors.grams(weights), (weights * target) @ regressors.values.T
    noise = np.full(len(way), 10.0) if earlier is None or not earlier.noise else earlier.noise.mean
    leaves = Nodes.given(
        noise[:, None, None] * grams, noise[:, None] * shifts, leaf_precisions, problem.leaf_prior
    )
    means = leaves.normal.means
    moments = leaves.normal.covariances + means[:, :, None] * means[:, None]
    squares = weights @ target**2 - 2 * (means * shifts).sum(axis=1)
    squares += (grams * moments).sum(axis=(1, 2))
    shape = problem.priors.noise_shape + chances.sum(axis=1) / 2
    rate = problem.priors.noise_rate + np.maximum(squares, 0) / 2
    return Posterior(tree, gates, leaves, Gamma(shape, rate))


def climb(problem: Problem, posterior: Posterior, limit: int, check: Check) -> Fit:
    """Updates until the bound settles, or `limit` times.

    Plain updates crawl where gates sharpen or leaves overlap, so the means are given momentum.
    A step that would lower the bound is taken again without it.
    """
    allocation, bound = allocate(problem, posterior)
    tolerance = WINDOW * max(TOLERANCE * len(problem), LEAST_TOLERANCE)
    bounds, plain, run, settled = [bound], posterior, 0, False
    while len(bounds) <= limit and not settled:
        check()
        earlier, plain = plain, update(problem, posterior.tree, allocation, posterior)
        momentum = run / (run + 3)
        posterior = replace(
            plain,
            gates=plain.gates.pushed(earlier.gates, momentum),
            leaves=plain.leaves.pushed(earlier.leaves, momentum),
        )
        allocation, bound = allocate(problem, posterior)
        run += 1
        if momentum and bound < bounds[-1]:
            posterior, run = plain, 1
            allocation, bound = allocate(problem, posterior)
        bounds.append(bound)
        settled = len(bounds) > WINDOW and bound - bounds[-1 - WINDOW] < tolerance
    misfits = (allocation.chances * errors(problem, posterior) ** 2).sum(axis=1)
    return Fit(posterior, bound, settled, allocation.chances.sum(axis=1), misfits)


def errors(problem: Problem, posterior: Posterior) -> Array:
    """The target less each leaf's prediction at its mean coefficients: (leaf, row)."""
    linear = posterior.leaves.normal.means @ problem.regressors.values
    return problem.target - (expit(linear) if problem.binary else linear)


def _logits(design: Design, normal: Normal) -> tuple[Array, Array]:
    """Each node's mean logit, and its best ξ: both (node, row)."""
    means = normal.means @ design.values
    return means, np.sqrt(means**2 + design.variances(normal.covariances))
