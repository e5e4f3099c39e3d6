"""Where a budget does most good, or the least budget that reaches a goal."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

import numpy as np

from ...analysis import allocation
from ...analysis.allocation import Market, Ranking, gain_at, least_with
from ...analysis.prediction import CLEAR, INTERVAL, expected
from ...analysis.totals import Total
from ...data.fields import CategoryField
from ...data.reader import read_mask
from ...errors import InputError
from ...protocol import Array
from ...runtime.control import Control
from ...spec.option import finite
from ...wording import plans as words
from ...wording.numbers import counted
from ..query import Query
from . import offers
from .effect import ScenarioEffect
from .meaning import Totalling
from .people import whole_of
from .scenario import Change, Scenario
from .what_if import default_weights, what_if

MOVES = "the plan"  # stands for a field
CURVE_POINTS = 13
SLACK = 1e-9


@dataclass(frozen=True)
class Terms:
    """The keywords of `Model.allocate`."""

    input: str
    budget: float | None
    goal: float | None
    cost: Any
    in_people: bool
    limit: Any
    floor: Any
    cap: Any
    whole: bool
    lower_is_better: bool
    where: Any
    weights: str | None
    per: float | None
    by: str | None
    rebalance: Any
    name: str


@dataclass(frozen=True, eq=False, repr=False)
class Allocation:
    """Made by `Model.allocate`. A gain is in the units of `effect.total`, and above 0 if good."""

    input: str
    moves: Array  # (row,)
    spend: Array  # (row,)
    p_chosen: Array  # (row,): the share of the draws whose own best plan spends there
    effect: ScenarioEffect
    over_even: Total  # the gain over an even spread of the same spending
    over_worst: Total  # and over taking the worst areas first
    distinct: bool  # whether the model can tell the areas apart
    curve: dict[str, Array]  # budget, gain, gain_lo, gain_hi
    comparison: str
    _scenario: Scenario = field(repr=False)

    def __repr__(self) -> str:
        return f"<Plan for {self.input}. {self.sentence}>"

    @property
    def spent(self) -> float:
        return float(self.spend.sum())

    @property
    def sentence(self) -> str:
        return f"{self.effect.sentence} {self.comparison}" if self.spent else self.comparison

    def scenario(self, field: str = "move") -> Scenario:
        """The plan as an ordinary scenario, for data that has `moves` in that field."""
        return replace(self._scenario, changes=[Change(self.input, "add_values", field)])


def allocate(query: Query, terms: Terms) -> Allocation:
    query.require_one_mean("allocate")
    query.require_inputs()
    schema = query.state.schema
    if (terms.budget is None) == (terms.goal is None):
        raise InputError("Give either a budget to spend or a goal to reach.")
    if terms.input not in query.state.support.seen:
        category = isinstance(schema.inputs[schema.position(terms.input)], CategoryField)
        why = "is a category" if category else "was not used in the fit"
        raise InputError(f"“{terms.input}” {why}, so a plan cannot move it. Choose another input.")
    schema.require_changing(terms.input)
    if terms.by is None and not (terms.floor is None and terms.cap is None):
        raise InputError(
            "A floor or a cap is for each group. Name the field that gives the groups."
        )
    weights = default_weights(schema, terms.weights)
    if terms.in_people:
        if schema.kind.rate and not schema.exposure:
            raise InputError(
                "This model counts cases with no population, so its budget cannot be in people. "
                "Give the cost of one unit in each area instead."
            )
        weights = weights or (schema.weights and schema.weights.name) or None
    with query.watching() as control:
        return _Planner(query, replace(terms, weights=weights)).plan(control)


class _Planner:
    def __init__(self, query: Query, terms: Terms) -> None:
        """Reads and checks all that it can, before any long work."""
        self.query, self.terms = query, terms
        state, reader, data = query.state, query.reader, query.data
        self.budget = (
            None if terms.budget is None else finite(terms.budget, "budget", positive=True)
        )
        self.goal = None if terms.goal is None else finite(terms.goal, "goal", positive=True)
        change = Change(terms.input, "add_values", MOVES)
        self.scenario = Scenario(terms.name, [change], terms.rebalance)
        reading = query.read(quietly=True)
        values, count = reading.values, len(reading.values)
        chosen = read_mask(terms.where, data, count)
        chosen &= reader.now(reading, chosen)
        reached = chosen | bool(reading.ground.weights)
        sizes = reader.count(data, reading, terms.weights, reached).weights
        totalling = Totalling(
            state.schema, state.support, reading, reader.findings, terms.weights, sizes
        )
        meaning = totalling.meaning(terms.per and finite(terms.per, "per", positive=True), None)
        if self.goal and meaning.averaged:
            raise InputError(
                "A goal is a total, so it needs a population. Choose one, or give a budget."
            )
        limits, prices = (
            offers.amounts(query, getattr(terms, n), n, count) for n in ("limit", "cost")
        )
        if terms.in_people:
            prices = (
                prices
                * sizes
                / whole_of(terms.input, state.support, reader.findings, terms.weights)
            )
        able = chosen & values.predictable & (sizes > 0)
        if (lacking := able & np.isnan(limits + prices)).any():
            text = f"{counted(int(lacking.sum()))} with no cost or limit"
            reader.findings.note(f"The plan leaves out {text}: {reading.table.rows(lacking)}.")
        if (free := able & (prices <= 0) & (abs(limits) > 0)).any():
            raise InputError(
                f"Every cost must be above zero, and is not in {reading.table.rows(free)}."
            )
        moves = offers.farthest(state.support, values, self.scenario, np.nan_to_num(limits))
        self.reaches = moves[:, state.schema.position(terms.input)]
        self.rows = rows = np.flatnonzero(able & ~lacking & (abs(self.reaches) > 0))
        if not len(rows):
            raise InputError(words.no_room(terms.input))
        self.values, self.moves = values[rows], moves[rows]
        factors = np.nan_to_num(sizes) / meaning.per * (-1 if terms.lower_is_better else 1)
        self.factors, self.everywhere = factors[rows], (reading, moves, factors)
        self.market = self._market((prices * abs(self.reaches))[rows], chosen)

    def _market(self, costs: Array, chosen: Array) -> Market:
        """With no gains yet."""
        query, terms = self.query, self.terms
        bounded = terms.by if not (terms.floor is None and terms.cap is None) else None
        members = query.reader.names(query.data, bounded) if bounded else [""] * len(chosen)
        names, codes = np.unique(np.array(members, object)[chosen], return_inverse=True)
        floors, caps = (
            offers.group_bounds(query, getattr(terms, role), role, names, codes, chosen)
            for role in ("floor", "cap")
        )
        groups = codes[np.searchsorted(np.flatnonzero(chosen), self.rows)]
        bounds = np.nan_to_num(floors), np.where(np.isnan(caps), np.inf, caps)
        market = Market(costs, np.empty(0), groups, *bounds, terms.whole)
        for name, floor, cap, room in zip(names, *bounds, market.by_group(costs)):
            if floor > min(cap, room * (1 + SLACK)):
                raise InputError(words.floor_too_high(name, floor, cap, room))
        if self.budget and market.floors.sum() > self.budget * (1 + SLACK):
            raise InputError(words.floors_over_budget(market.floors.sum(), self.budget))
        if self.budget and terms.whole and costs.min() > self.budget:
            raise InputError(words.no_whole_area(costs.min(), self.budget))
        return market

    def plan(self, control: Control) -> Allocation:
        query, terms, state = self.query, self.terms, self.query.state
        steps = 1 if terms.whole else offers.STEPS
        gains, draws = offers.curves(
            state.posterior, self.values, self.moves, self.factors, steps, control.part(0, 0.5)
        )
        if self.everywhere[0].ground.weights:
            kept = offers.kept_draws(state.posterior, gains.size)
            spilt = offers.spilt(state.posterior, *self.everywhere, kept, control.part(0.5, 0.6))
            shares = spilt[self.rows].T[..., None] * np.arange(1, steps + 1) / steps
            gains, draws = gains + shares[0], draws + shares[1:].astype(np.float32)
        control.report("Choosing the areas", 0.6)
        market = replace(self.market, gains=gains)
        ranking = Ranking(market)
        fractions, distinct = self._chosen(ranking, draws)
        spent = float(market.costs @ fractions)
        rivals = self._evenly(market, spent), _funded(Ranking(market, self._needs()), spent)
        own, *others = (gain_at(draws, each).astype(float) for each in (fractions, *rivals))
        over = [Total.of((own - other)[None], int(np.sum(fractions > 0))) for other in others]
        # The kept draws give the spread, and all the draws the mean.
        over = [
            replace(o, mean=market.gain(fractions) - market.gain(r)) for o, r in zip(over, rivals)
        ]
        control.report("Choosing the areas", 0.7)
        often = allocation.how_often(market, draws, spent, control.check)

        moves, spend, p_chosen = np.zeros((3, len(self.reaches)))
        moves[self.rows], p_chosen[self.rows] = fractions * self.reaches[self.rows], often
        spend[self.rows] = fractions * market.costs
        query.reader.given[MOVES] = moves
        where = moves != 0 if self.everywhere[0].ground.weights else terms.where
        counting = where, terms.weights, terms.per, terms.by, None, terms.lower_is_better
        effect = what_if(query.within(control.part(0.8, 1)), self.scenario, *counting)
        effect = cast(ScenarioEffect, effect)
        even = not (distinct or terms.whole) and bool(np.allclose(fractions, rivals[0]))
        outcome = words.Outcome(
            spent, self.budget, market.gain(fractions), over[0], over[1], distinct, even,
            terms.whole, terms.in_people, capped=bool(np.isfinite(market.caps).any()),
        )  # fmt: skip
        comparison = words.comparison(state.schema, terms.input, outcome, effect.measure)
        aim = words.aim(state.schema.alias(terms.input), moves)
        effect = replace(effect, chosen_by=comparison, planned_to=aim)
        plan_for = partial(self._evenly, market) if even else partial(_funded, ranking)
        curve = _curve(ranking, plan_for, draws, spent)
        return Allocation(
            terms.input, moves, spend, p_chosen, effect, over[0], over[1], distinct, curve,
            comparison, self.scenario,
        )  # fmt: skip

    def _chosen(self, ranking: Ranking, draws: Array) -> tuple[Array, bool]:
        """The best plan, or an even spread if the best is not clearly better than that."""
        market, budget, goal = ranking.market, self.budget, self.goal

        def enough(plan: Any, most: float) -> float:
            return float(least_with(lambda b: market.gain(plan(float(b))) >= goal, np.array(most)))  # type: ignore[operator]

        if budget is None:
            if goal and (most := market.gain(ranking.fractions(ranking.most))) < goal:
                raise InputError(words.out_of_reach(goal, most, ranking.most))
            budget = max(ranking.least, enough(ranking.fractions, ranking.most))
        fractions = allocation.best(ranking, budget, goal)
        if fractions is None:
            raise InputError(words.NO_WHOLE_PLAN)
        spent = float(market.costs @ fractions)
        even = self._evenly(market, spent)
        lead = gain_at(draws, fractions) - gain_at(draws, even)
        # Where every area moves as far as it can, there is nothing to tell apart.
        if np.mean(lead > 0) >= CLEAR or np.allclose(fractions, even):
            return fractions, True
        if goal:
            even = self._evenly(market, enough(lambda b: self._evenly(market, b), ranking.most))
        useful = market.gain(even) >= (goal * (1 - SLACK) if goal else 0.5 * market.gain(fractions))
        return (even if useful and not market.whole else fractions), False

    def _evenly(self, market: Market, spent: float) -> Array:
        """For whole areas it stands for a lottery, in which each has the same chance."""
        reaches = np.ones(len(self.rows)) if market.whole else abs(self.reaches[self.rows])
        return allocation.evenly(market, reaches, spent) * (spent > 0)

    def _needs(self) -> Array:
        """How badly off each area is: as observed, or else as predicted."""
        state, values = self.query.state, self.values
        levels = state.schema.observed(values)
        unknown = np.isnan(levels) | state.schema.yes_or_no
        levels[unknown] = expected(state.posterior, values[unknown])
        return levels if self.terms.lower_is_better else -levels


def _funded(ranking: Ranking, budget: float) -> Array:
    fractions = ranking.fractions(budget)
    return np.floor(fractions + SLACK) if ranking.market.whole else fractions


def _curve(
    ranking: Ranking, plan_for: Callable[[float], Array], draws: Array, spent: float
) -> dict[str, Array]:
    market = ranking.market
    budgets = np.linspace(ranking.least, max(spent, min(ranking.most, 3 * spent)), CURVE_POINTS)
    plans = list(map(plan_for, budgets))
    low, high = np.quantile([gain_at(draws, plan) for plan in plans], INTERVAL, axis=1)
    gains = np.array([market.gain(plan) for plan in plans])
    return {"budget": budgets, "gain": gains, "gain_lo": low, "gain_hi": high}
