"""A plan in words, and why there can be none."""

from __future__ import annotations

from dataclasses import dataclass

from ..analysis.totals import Total
from ..data.schema import Schema
from ..data.table import listed
from ..protocol import Array
from .numbers import chance, counted, rounded
from .scenarios import Measure

NO_WHOLE_PLAN = (
    "No choice of whole areas was found that keeps to the budget and to every floor and cap. "
    "Widen those, or let areas move part of the way."
)


@dataclass(frozen=True)
class Outcome:
    spent: float
    budget: float | None  # None for a goal
    gain: float
    over_even: Total
    over_worst: Total
    distinct: bool
    even: bool  # whether it is the even spread
    whole: bool
    in_people: bool
    capped: bool  # whether any group has a cap


def comparison(schema: Schema, name: str, plan: Outcome, measure: Measure) -> str:
    amount = rounded(plan.spent, 5 if plan.budget is None else 7) + " people" * plan.in_people
    if plan.gain <= 0:
        where = "that the caps leave room for " * plan.capped
        opening = f"The plan uses only the {amount} that the floors demand"
        return (
            f"{opening if plan.spent else 'The plan spends nothing'}, and gains nothing: no move "
            f"of {schema.alias(name)} that way {where}is expected to improve {schema.subject}. "
            "Check the sign of the limit, and which way is better."
        )
    parts = [f"The plan uses a budget of {amount}."]
    if plan.budget is None:
        parts = [f"It takes a budget of {amount} to expect the goal, which may well be missed."]
    elif plan.spent < 0.99 * plan.budget:
        why = "every area that would gain is then at its limit or at the end of the range seen"
        why = "the rest buys no whole area that would gain" if plan.whole else why
        parts = [
            f"Only {amount} of the budget of {rounded(plan.budget, 10)} can be put to use: "
            f"{why}{', within the caps' * plan.capped}."
        ]
    if not plan.distinct:
        outcome = "so the plan spreads it evenly" if plan.even else "so do not rely on this choice"
        return " ".join([*parts, f"The model cannot tell where it would do most good, {outcome}."])
    rivals = {
        "areas picked at random" if plan.whole else "an even spread": plan.over_even,
        "taking the worst areas first": plan.over_worst,
    }
    leads = [_lead(over, plan.gain, rival, measure) for rival, over in rivals.items()]
    return " ".join([*parts, f"It does {', and '.join(leads)}."])


def _lead(over: Total, gain: float, rival: str, measure: Measure) -> str:
    if abs(over.mean) < 0.005 * gain or over.lo <= 0 <= over.hi:
        return f"not clearly better than {rival}"
    which = f"{'better' if over.mean > 0 else 'worse'} than {rival} by"
    if not measure.unit:  # a sum of changes means little, but its share of the gain does
        return f"{which} {abs(over.mean / gain):.0%} of its gain"
    mean, *ends = measure.figures(over, signed=False)
    low, high = ends if over.mean > 0 else ends[::-1]
    return f"{which} {mean} {measure.unit} (90% interval: {low} to {high})"


def aim(name: str, moves: Array) -> str:
    """Such as "lower poverty"."""
    return f"{'lower' if moves.max() <= 0 else 'raise' if moves.min() >= 0 else 'move'} {name}"


def no_room(name: str) -> str:
    return (
        f"No chosen area can move “{name}” that way: each has a limit of zero, cannot be counted, "
        "or is at the end of the range that the model has seen."
    )


def floor_too_high(group: str, floor: float, cap: float, room: float) -> str:
    why = f"its areas can take only {rounded(room, 4)} within their limits"
    why = f"its cap is {rounded(cap, 4)}" if floor > cap else why
    return f"The floor of {rounded(floor, 4)} cannot be met in “{group}”: {why}. Lower the floor."


def floors_over_budget(floors: float, budget: float) -> str:
    return (
        f"The groups' floors add up to {rounded(floors, 4)}, which is more than the budget of "
        f"{rounded(budget, 10)}. Lower the floors, or raise the budget."
    )


def no_whole_area(cheapest: float, budget: float) -> str:
    return (
        f"The cheapest whole area costs {rounded(cheapest, 4)}, which is more than the budget of "
        f"{rounded(budget, 10)}. Raise the budget, or let areas move part of the way."
    )


def out_of_reach(goal: float, most: float, cost: float) -> str:
    return (
        f"A gain of {rounded(goal, 4)} is out of reach. Within the limits, the caps and the range "
        f"that the model has seen, the most to expect is {rounded(most, 3)}, for a budget of "
        f"{rounded(cost, 4)}."
    )


def sites(often: Array, candidates: int, idle: int) -> str:
    """`often` is how often each chosen site is the best, and `idle` of them gain nothing."""
    shares = listed(list(map(chance, often)), len(often), quoted=False)
    among = f"of {counted(candidates, 'candidate')}"
    said = f"This site is the best {among} in {shares} of the model's draws."
    if len(often) > 1:
        said = f"These sites are among the best {among} in {shares} of the model's draws."
    if idle == len(often):
        return "No site is expected to help, or to add to the others. Check which way is better."
    if idle:
        return f"{said} But {idle} would add nothing to the others, so choose fewer."
    return said + " Others may do as well, so weigh what the model cannot see." * bool(
        min(often) < 0.5
    )
