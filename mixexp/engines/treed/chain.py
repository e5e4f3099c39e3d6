"""One chain: trees at several heats, which trade places, and of which the coldest is kept."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...runtime import job
from ...runtime.blas import single_threaded_blas
from .moves import MOVES, Step
from .trees import Forest, Problem, Shape, Tree

HOTTEST_ROWS = 30  # the evidence of so few lets even the root change
COOLING, MOST_HEATS = 0.5, 7
ODDS = {"grow": 2, "prune": 2, "change": 2, "nudge": 3, "swap": 1}  # grow's must be prune's
STEPS, EXCHANGES = 2, 5  # a sweep is so many exchanges, each after so many steps at every heat


class Walk(NamedTuple):
    shapes: list[Shape]  # where each heat has got to, the coldest first
    visits: list[Shape]  # one for each sweep
    tried: Counter[str]
    taken: Counter[str]


def heats_for(rows: int) -> list[float]:
    hottest = min(COOLING, HOTTEST_ROWS / rows)
    count = min(MOST_HEATS, 1 + round(math.log(hottest, COOLING)))
    return list(np.geomspace(1, hottest, count).tolist())


def _as_a_job(done: float) -> None:
    job.check()
    job.tell(done)


def walk(
    problem: Problem,
    heats: Sequence[float],
    shapes: Sequence[Shape],
    sweeps: int,
    seed: Sequence[int],
    watch: Callable[[float], None] = _as_a_job,
) -> Walk:
    forest, found = Forest(problem), Walk([], [], Counter(), Counter())
    rng, names = np.random.default_rng(seed), [n for n, odds in ODDS.items() for _ in range(odds)]
    trees = list(map(forest.known, shapes))

    def accepts(name: str, log_ratio: float, counted: bool = True) -> bool:
        taken = -rng.standard_exponential() < log_ratio
        found.tried[name] += counted
        found.taken[name] += counted and taken
        return taken

    def stepped(tree: Tree, heat: float) -> Tree:
        for _ in range(STEPS):
            step = Step(problem, tree, heat, rng)
            name = step.pick(names)
            if proposal := MOVES[name](step):
                new, ratio = forest.tree(proposal[0]), -math.inf
                if new is not None:
                    ratio = new.prior - tree.prior + heat * (new.evidence - tree.evidence)
                if accepts(name, ratio + proposal[1], heat == 1) and new is not None:
                    tree = new
        return tree

    with single_threaded_blas():
        for sweep in range(sweeps):
            for turn in range(sweep * EXCHANGES, (sweep + 1) * EXCHANGES):
                watch(sweep / sweeps)
                trees = list(map(stepped, trees, heats))
                for n in range(turn % 2, len(heats) - 1, 2):
                    gain = (heats[n] - heats[n + 1]) * (trees[n + 1].evidence - trees[n].evidence)
                    if accepts("exchange", gain):
                        trees[n : n + 2] = trees[n + 1], trees[n]
                if forest.full:
                    forest.forget()
                    trees = [forest.known(tree.shape) for tree in trees]
            found.visits.append(trees[0].shape)
    return found._replace(shapes=[tree.shape for tree in trees])
