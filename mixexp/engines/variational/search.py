"""Metropolis-Hastings over the shapes of trees, by growing and pruning."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .trees import LEAF, Tree, growths, leaves, prunings, shapes

MOVES = {"grow": growths, "prune": prunings}
Score = Callable[[list[Tree]], list[float]]  # the bound of each shape


@dataclass(frozen=True)
class TreePrior:
    """Half-normal in the number of leaves, and even over the shapes with that number."""

    scale: float
    most: int

    def allows(self, shape: Tree) -> bool:
        return leaves(shape) <= self.most and shape in shapes(leaves(shape))

    def log_mass(self, shape: Tree) -> float:
        count = leaves(shape)
        return -0.5 * (count / self.scale) ** 2 - math.log(len(shapes(count)))


@dataclass(frozen=True)
class Walk:
    visits: list[list[Tree]]  # by chain and sweep, after warm-up
    acceptance: dict[str, float]


def walk(
    score: Score, prior: TreePrior, seed: int, chains: int, sweeps: int, heat: float = 1.0
) -> Walk:
    """Warms up for half as long as it samples, cooling from the temperature `heat` to 1.

    Each chain then starts from the best tree that it has itself been to.
    """
    streams = [np.random.default_rng([seed, 2, number]) for number in range(chains)]
    temperatures = np.linspace(heat, 1, sweeps // 2).tolist()
    warm_up = _advance(score, prior, streams, [LEAF] * chains, temperatures)
    starts = [
        max(dict.fromkeys(visits), key=lambda shape: score([shape])[0] + prior.log_mass(shape))
        for visits in warm_up.visits
    ]
    return _advance(score, prior, streams, starts, [1.0] * sweeps)


def _advance(
    score: Score,
    prior: TreePrior,
    streams: list[np.random.Generator],
    states: list[Tree],
    temperatures: list[float],
) -> Walk:
    """The chains keep in step, so that the trees which they propose are fitted side by side."""
    visits: list[list[Tree]] = [[] for _ in states]
    proposed, accepted = Counter[str](), Counter[str]()
    for temperature in temperatures:
        proposals = [_propose(shape, prior, rng) for shape, rng in zip(states, streams)]
        bounds = score(states + [other for _, other, _ in proposals])
        for chain, (move, other, log_ratio) in enumerate(proposals):
            gain = (bounds[len(states) + chain] - bounds[chain]) / temperature
            taken = -streams[chain].exponential() < gain + log_ratio
            proposed[move] += 1
            accepted[move] += taken
            visits[chain].append(other if taken else states[chain])
        states = [visited[-1] for visited in visits]
    return Walk(visits, {move: accepted[move] / max(1, proposed[move]) for move in MOVES})


def _propose(shape: Tree, prior: TreePrior, rng: np.random.Generator) -> tuple[str, Tree, float]:
    """The move, its result, and the log ratio of the priors and the proposal's chances."""
    move, back = ("grow", "prune") if rng.random() < 0.5 else ("prune", "grow")
    options = MOVES[move](shape)
    other = options[int(rng.random() * len(options))] if options else None
    if other is None or not prior.allows(other):
        return move, shape, -math.inf
    returns = MOVES[back](other)
    # Several leaves can give the same shape, so each way's chance counts them all.
    odds = (returns.count(shape) / len(returns)) / (options.count(other) / len(options))
    return move, other, math.log(odds) + prior.log_mass(other) - prior.log_mass(shape)
