"""How far to move each area, as a fraction of its farthest move, for the most gain.

Ranking the steps of each curve's concave envelope by gain over cost solves the linear relaxation
exactly, with floors and caps too. Only areas near the margin can then be wrong, and HiGHS settles
those on their real curves.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from ..protocol import Array

OPEN_AREAS, OPEN_WHOLE_AREAS, OPEN_IN_GROUP = 24, 200, 8
SEARCH = {"mip_rel_gap": 1e-4, "node_limit": 200}  # a time limit would not give the same plan twice
HALVINGS = 45


@dataclass(frozen=True)
class Market:
    """The areas that can take part."""

    costs: Array  # (area,): of the farthest move
    gains: Array  # (area, step): by the end of each of the equal steps of that move
    groups: Array  # (area,)
    floors: Array  # (group,): on spending
    caps: Array
    whole: bool = False  # if so there is one step, which is taken in full or not at all

    def by_group(self, values: Array) -> Array:
        return np.bincount(self.groups, values, len(self.floors))

    def gain(self, fractions: Array) -> float:
        return float(gain_at(self.gains, fractions))


def gain_at(gains: Array, fractions: Array) -> Array:
    """Summed over areas, from gains (..., area, step), taken as straight between the steps."""
    steps = gains.shape[-1]
    parts = np.maximum(1 - abs(steps * fractions[:, None] - np.arange(1, steps + 1)), 0)
    return np.asarray(gains.reshape(*gains.shape[:-2], -1) @ parts.ravel().astype(gains.dtype))


def envelope_slopes(gains: Array) -> Array:
    """The gain in each step under the least concave curve that is nowhere below the real one."""
    heights, steps = np.pad(gains, ((0, 0), (1, 0))).T, gains.shape[1]
    slopes = np.full(gains.T.shape, np.inf)
    for start in range(steps):
        chords = (heights[start + 1 :] - heights[start]) / np.arange(1, steps - start + 1)[:, None]
        np.minimum(slopes[start:], np.maximum.accumulate(chords[::-1])[::-1], out=slopes[start:])
    return slopes.T


class Ranking:
    """Every step of every area, in the order in which it is funded."""

    def __init__(self, market: Market, priorities: Array | None = None) -> None:
        """With `priorities` (area,), areas are funded in that order whatever they gain."""
        self.market, steps = market, market.gains.shape[1]
        if priorities is None:
            worth = (envelope_slopes(market.gains) / market.costs[:, None]).ravel()
        else:
            worth = np.repeat(priorities, steps)
        order = np.argsort(-worth, kind="stable")
        self._areas = order // steps
        costs, groups = market.costs[self._areas] / steps, market.groups[self._areas]
        before = _sums_before(costs, groups)
        self._bound = np.clip(market.floors[groups] - before, 0, costs)
        self._free = np.clip(market.caps[groups] - before, 0, costs) - self._bound
        if priorities is None:
            self._free *= worth[order] > 0
        self._earlier = np.cumsum(self._free) - self._free
        self.least, self.most = self._bound.sum(), self._bound.sum() + self._free.sum()

    def fractions(self, budget: float) -> Array:
        costs = self.market.costs
        return np.minimum(np.bincount(self._areas, self._spent(budget), len(costs)) / costs, 1)

    def near_margin(self, budget: float, count: int) -> Array:
        """The areas with a step nearest to the last that their group has funded."""
        market, groups = self.market, self.market.groups[self._areas]
        funded = np.bincount(groups, self._spent(budget) > 0, len(market.floors))
        distances = abs(_sums_before(np.ones(len(groups)), groups) - funded[groups] + 0.5)
        nearest = np.full(len(market.costs), np.inf)
        np.minimum.at(nearest, self._areas, distances)
        return np.argsort(nearest, kind="stable")[:count]

    def _spent(self, budget: float) -> Array:
        return np.asarray(self._bound + np.clip(budget - self.least - self._earlier, 0, self._free))


def _sums_before(values: Array, groups: Array) -> Array:
    """Of the earlier values of the same group."""
    order = np.argsort(groups, kind="stable")
    running, sums = np.cumsum(values[order]) - values[order], np.empty(len(values))
    sums[order] = running - running[np.searchsorted(groups[order], groups[order])]
    return sums


def best(ranking: Ranking, budget: float, goal: float | None = None) -> Array | None:
    """The most gain for `budget`; or with a `goal`, which that about reaches, the least spending.

    None if no choice of whole areas was found that keeps to the bounds.
    """
    market, rough = ranking.market, ranking.fractions(budget)
    count = max(OPEN_WHOLE_AREAS, OPEN_IN_GROUP * len(market.floors))
    opened = ranking.near_margin(budget, count if market.whole else OPEN_AREAS)
    fractions = np.floor(rough + 1e-9) if market.whole else rough.copy()
    fractions[opened] = 0
    spent = market.by_group(market.costs * fractions)
    own = market.costs[opened], market.gains[opened], market.groups[opened]
    rest = Market(*own, market.floors - spent, market.caps - spent, market.whole)
    found = _solved(rest, budget - spent.sum(), goal and goal - market.gain(fractions))
    if found is None:
        return None if market.whole else rough
    fractions[opened] = found
    # A search that was cut short may not have caught up with the ranking.
    if goal is None:
        worse = market.gain(fractions) < market.gain(rough)
    else:
        worse = bool(market.costs @ fractions > market.costs @ rough)
    return rough if worse and not market.whole else fractions


def _solved(market: Market, budget: float, goal: float | None) -> Array | None:
    """The variables are how much of each step is taken, and then whether it is finished."""
    areas, steps = market.gains.shape
    rises, unit = np.diff(market.gains, prepend=0), market.costs.mean()
    size = abs(rises).max() or 1.0
    gains, costs = rises.ravel() / size, np.repeat(market.costs / steps / unit, steps)
    members = sparse.csr_matrix(
        (costs, (np.repeat(market.groups, steps), np.arange(len(costs)))),
        (len(market.floors), len(costs)),
    )
    target = (costs, -np.inf, budget / unit) if goal is None else (gains, goal / size, np.inf)
    each, flags = sparse.identity(areas), areas * (steps - 1)
    constraints = [
        LinearConstraint(
            sparse.hstack([matrix, sparse.csr_matrix((matrix.shape[0], flags))]), *ends
        )
        for matrix, *ends in (
            (members, market.floors / unit, market.caps / unit),
            (sparse.csr_matrix(target[0]), *target[1:]),
        )
    ]
    for offset, ends in ((0, (0, np.inf)), (1, (-np.inf, 0))) if flags else ():
        # A step starts only when the one before it is finished.
        own = sparse.kron(each, sparse.eye(steps - 1, steps, offset))
        constraints.append(LinearConstraint(sparse.hstack([own, -sparse.identity(flags)]), *ends))
    bent = np.repeat((np.diff(rises) > 0).any(axis=1), steps - 1)
    result = milp(
        np.append(-gains if goal is None else costs, np.zeros(flags)),
        integrality=np.append(np.full(len(costs), market.whole), bent).astype(int),
        bounds=Bounds(0, 1),
        constraints=constraints,
        options=dict(SEARCH),
    )
    if result.x is None:
        return None
    fractions = result.x[: len(costs)].reshape(areas, steps).mean(axis=1).clip(0, 1)
    return np.asarray(fractions.round(0 if market.whole else 12))


def evenly(market: Market, reaches: Array, budget: float) -> Array:
    """The same move in every area, as far as its own reach and its group's bounds allow."""

    def spending(moves: Array) -> Array:
        return market.by_group(market.costs * np.minimum(moves[market.groups] / reaches, 1))

    def bounded(move: Array) -> Array:
        return np.clip(spending(np.full(len(market.floors), move)), market.floors, market.caps)

    top = reaches.max()
    shares = bounded(least_with(lambda move: bounded(move).sum() >= budget, np.array(top)))
    moves = least_with(lambda moves: spending(moves) >= shares, np.full(len(shares), top))
    return np.asarray(np.minimum(moves[market.groups] / reaches, 1) * (shares > 0)[market.groups])


def least_with(enough: Callable[[Array], Array | bool], most: Array) -> Array:
    """By bisection from zero, for each of `most`, which is the answer if it is not enough."""
    low, high = np.zeros_like(most, float), most
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        reached = enough(middle)
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    return high


def how_often(market: Market, draws: Array, budget: float, check: Callable[[], None]) -> Array:
    """The share of the draws (draw, area, step) whose own best plan spends on each area."""
    chosen = np.zeros(len(market.costs))
    for gains in draws:
        check()
        fractions = Ranking(replace(market, gains=gains)).fractions(budget)
        chosen += fractions > (0.5 if market.whole else 0)
    return chosen / len(draws)
