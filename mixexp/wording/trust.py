"""What the checks of a total, and a back-test, amount to."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..analysis.hidden import Strength
from ..analysis.totals import Total
from .numbers import counted, rounded, within
from .scenarios import Measure

OWN, NO_FIELD = "This model", "No spatial field"
NEIGHBOURS, BETWEEN = "Close neighbours only", "Comparing areas"
CLOSE = 0.25  # of the total


def line(family: str) -> str:
    return "A straight line" if family == "continuous" else "A single regression"


def _figures(measure: Measure, answer: Any) -> list[str]:
    return measure.figures(Total(answer.mean, answer.lo, answer.hi, math.nan, 0))


def neighbours(measure: Measure, own: Any, near: Any, differ: bool | None) -> str:
    """Each of these takes a trust's Answers."""
    if near is None:
        return "Close neighbours cannot check it: too few pairs of them differ in these inputs."
    figure = "{} ({} to {})".format(*_figures(measure, near))
    figure = f"Going by them alone it would be {figure}, against {_figures(measure, own)[0]}"
    if differ is None:
        return f"Close neighbours differ too little to check it. {figure}."
    if not differ:
        return f"It holds between close neighbours, who share most of what we cannot see. {figure}."
    if abs(near.mean) > abs(own.mean) and near.mean * own.mean > 0:
        return f"It is stronger between close neighbours, so something local may mask it. {figure}."
    return (
        f"Take care: it is weaker between close neighbours. {figure}. Something local that the "
        "data lacks may account for the rest, or the input may be measured with error."
    )


def strength(found: Strength, titles: Sequence[str]) -> str:
    halves, erases = found.shares
    said = (
        f"A missing factor would halve it if it explained {halves:.0%} of what is left unexplained "
        f"in both the changed input and the target, and erase it at {erases:.0%}."
    )
    if found.benchmark is None:
        return said
    if math.isinf(found.times[0]) or found.times[0] > 100:
        return f"{said} No other input comes near to that."
    first, second = (f"{rounded(k)} times" if k <= 100 else "over 100 times" for k in found.times)
    verdict = "An input that we have is strong enough, so a missing one could be."
    verdict = verdict if found.times[0] <= 1 else "None of the other inputs is that strong."
    name = titles[found.benchmark]
    compared = f"That is {first} as strong as {name} to halve it, and {second} to erase it."
    return f"{said} {compared} {verdict}"


def other_models(measure: Measure, own: Any, others: Sequence[Any]) -> str:
    if not others:
        return ""
    low, high = (pick(others, key=lambda each: each.mean) for pick in (min, max))
    far = max(low, high, key=lambda each: abs(each.mean - own.mean))
    first, last = (_figures(measure, each)[0] for each in (low, high))
    span = f"it runs from {first} to {last}" if len(others) > 1 else f"it is {first}"
    said = f"Under {counted(len(others), 'other reasonable model')} {span}"
    farthest = f"The farthest is “{far.label[0].lower()}{far.label[1:]}”."
    if abs(far.mean - own.mean) <= CLOSE * abs(own.mean):
        return f"{said}, so the choice of model hardly matters."
    if low.mean * high.mean <= 0 or low.mean * own.mean <= 0:
        return f"{said}, so even its direction depends on the model. {farthest}"
    return f"{said}, so its direction holds but its size depends on the model. {farthest}"


def caveat(measure: Measure) -> list[str]:
    return [f"{measure.caveat}."] * bool(measure.caveat)


def backtest(times: Sequence[str], areas: int, ratio: float, low: float, high: float) -> str:
    *earlier, last = times
    fitted = f"{earlier[0]} alone" if len(earlier) == 1 else f"{earlier[0]} to {earlier[-1]}"
    figures = [within(value, max(high - low, 0.1)) for value in (ratio, low, high)]
    verdict = "So the model foresaw them at about the right size."
    if low < 0 < high:
        verdict = "So they cannot tell." if high > 1 else "So it did not foresee them."
    elif high < 1:
        verdict = "So it overstated them." if high > 0 else "So it had their direction wrong."
    elif low > 1:
        verdict = "So it understated them."
    alone = " That tests the model of one time, which compares areas." * (len(earlier) == 1)
    return (
        f"Fitted to {fitted}, and given how the inputs of {counted(areas)} changed by {last}: "
        f"real changes were about {figures[0]} of those predicted (90% interval: {figures[1]} to "
        f"{figures[2]}), beyond what all areas shared. {verdict}{alone}"
    )
