"""Fits one shape of tree: several starts race on a sample of the rows, and the best goes on."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ...protocol import Array
from ...runtime.blas import single_threaded_blas
from .problem import Problem
from .trees import LEAF, Tree, depths, grown, growths, leaves, turns
from .updates import Allocation, Check, Fit, Posterior, allocate, climb, errors, update

RACE_ROWS = 2000
HEAT_UPDATES, FINAL_UPDATES, MOST_UPDATES = 8, 30, 300
FIRST_XI = 2.0
SMALL = 4  # leaves. Such shapes are few and cheap, and all others descend from them
STARTS, SMALL_STARTS = 4, 16  # of each kind


@dataclass(frozen=True)
class Grower:
    """All that a fit depends on besides its shape and its parent."""

    problem: Problem
    sample: Problem
    seed: int
    patience: int  # multiplies MOST_UPDATES

    @classmethod
    def of(cls, problem: Problem, seed: int, patience: int = 1) -> Grower:
        return cls(problem, problem.at_most(RACE_ROWS, seed), seed, patience)

    def fit(self, shape: Tree, parent: Posterior | None, check: Check = lambda: None) -> Fit:
        """`parent` has one leaf fewer, and is None only for a single leaf."""
        with single_threaded_blas():
            if parent is None:
                start = _start(self.sample, LEAF, np.ones((1, len(self.sample))))
            else:
                start = self._race(shape, parent, check)
            return climb(self.problem, start, self.patience * MOST_UPDATES, check)

    def _race(self, shape: Tree, parent: Posterior, check: Check) -> Posterior:
        sample, rng = self.sample, np.random.default_rng([self.seed, 1, *depths(shape)])

        def best(starts: Iterable[Posterior], updates: int, count: int) -> list[Posterior]:
            fits = [climb(sample, start, updates, check) for start in starts]
            fits.sort(key=lambda fit: (fit.score, fit.bound), reverse=True)
            return [fit.posterior for fit in fits[:count]]

        count = SMALL_STARTS if leaves(shape) <= SMALL else STARTS
        # Random starts would lose an early comparison with the parent's, so each kind has a heat.
        finalists = [
            finalist
            for starts in (split_starts, random_starts)
            for finalist in best(
                itertools.islice(starts(sample, shape, parent, rng), count),
                HEAT_UPDATES,
                count // 4,
            )
        ]
        return best(finalists, FINAL_UPDATES, 1)[0]


def split_starts(
    problem: Problem, shape: Tree, parent: Posterior, rng: np.random.Generator
) -> Iterator[Posterior]:
    """The parent with a leaf cut in two: by region, between parallel lines or crossing ones."""
    allocation, residuals = allocate(problem, parent)[0], errors(problem, parent)
    choices = [leaf for leaf, result in enumerate(growths(parent.tree)) if result == shape]
    for turn, leaf in ((turn, leaf) for turn in itertools.count() for leaf in choices):
        chances, residual = allocation.chances[leaf], residuals[leaf]
        if turn == 0:
            side = _most_telling(problem, chances, residual)
        elif turn == 1:
            side = residual
        else:
            side = _random_plane(problem, parent, chances, rng) * (residual if turn % 2 else 1)
        tree = grown(parent.tree, leaf)
        gate = np.flatnonzero(turns(tree)[leaf])[-1]
        gate_xi = np.insert(allocation.gate_xi, gate, FIRST_XI, axis=0)
        yield _start(problem, tree, _divided(allocation.chances, leaf, side), gate_xi)


def random_starts(
    problem: Problem, shape: Tree, parent: Posterior, rng: np.random.Generator
) -> Iterator[Posterior]:
    """Every gate drawn anew, since the best tree need not keep its parent's first split."""
    while True:
        chances = np.ones((leaves(shape), len(problem)))
        for way in turns(shape).T:
            side = _random_plane(problem, parent, chances[np.flatnonzero(way)[0]], rng)
            chances[way != 0] *= (way[way != 0, None] > 0) == (side > 0)
        yield _start(problem, shape, chances)


def _start(problem: Problem, tree: Tree, chances: Array, gate_xi: Array | None = None) -> Posterior:
    xi = np.full(chances.shape, FIRST_XI)
    allocation = Allocation(chances, xi[1:] if gate_xi is None else gate_xi, xi)
    return update(problem, tree, allocation, update(problem, tree, allocation))


def _centred(problem: Problem, chances: Array) -> Array:
    """The gates' variables, without the constant, about their means in a leaf."""
    variables = problem.variables.values[:-1]
    return variables - (variables @ chances / max(chances.sum(), 1e-9))[:, None]


def _random_plane(
    problem: Problem, parent: Posterior, chances: Array, rng: np.random.Generator
) -> Array:
    """Each row's side of a plane through the leaf. It leans on what the parent's gates use."""
    scales = parent.gates.precisions.mean[problem.gate_prior.owners[:-1]] ** -0.5
    return (scales * rng.standard_t(3, len(scales))) @ _centred(problem, chances)


def _most_telling(problem: Problem, chances: Array, residuals: Array) -> Array:
    """The variable on whose two sides the residuals would pull the leaf furthest apart."""
    centred = _centred(problem, chances)
    shifts = (np.sign(centred) * chances * residuals) @ problem.regressors.values.T
    return centred[np.argmax((shifts**2).sum(axis=1))]


def _divided(chances: Array, leaf: int, side: Array) -> Array:
    halves = chances[leaf] * [side <= 0, side > 0]
    return np.vstack([chances[:leaf], halves, chances[leaf + 1 :]])
