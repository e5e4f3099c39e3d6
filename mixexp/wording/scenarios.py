"""A scenario and its totals in words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..analysis.prediction import CLEAR, FAR
from ..analysis.totals import Meaning, Total, Totals
from ..data import cells
from ..data.schema import Schema
from ..data.table import listed
from ..engines.diagnostics import ChainDiagnostics, Diagnostics
from ..protocol import Array
from .numbers import caveats, chance, counted, per, rounded, within

VERBS = {
    **{
        "multiply": "multiplied by",
        "set": "set to",
        "copy": "taken from",
        "add_values": "moved by",
    },
    **{"at_most": "capped at", "at_least": "raised to at least"},
}
FLAG_NOTES = {
    "outside_range": "an input goes beyond the range that the model has seen",
    "unseen_mix": "the new mix of inputs is unlike any that the model has seen",
    "impossible": "the change gives an impossible value, such as a share below 0 or over the whole",
    FAR: "the inputs or the place are far from anything fitted, even before the change",
}
FLAG_WORDS = {
    "outside_range": "beyond the range seen",
    "unseen_mix": "with an unseen mix of inputs",
    "impossible": "with an impossible value",
    FAR: "far from anything fitted",
}
BETWEEN, WITHIN = "how similar areas differ", "how areas changed over time"
WITHOUT_ROWS = (
    "This shared model does not hold its fitted areas, so a new mix of inputs is compared with "
    "the areas given here instead, and the ranges seen are slightly narrowed."
)


@dataclass(frozen=True)
class Measure(Meaning):
    """With the mean and the draws that the total is made of. Only equal ones can be compared."""

    target: str = ""  # what the mean is
    fit: str = ""  # the model's fingerprint
    membership: str = field(compare=False, default="")  # which of the units: "counted in pct_ill"
    caveats: tuple[str, ...] = field(compare=False, default=())
    unsettled_chains: int = field(compare=False, default=0)  # if they have not converged
    base: int = field(compare=False, default=1)  # as `Model.base`
    basis: str = field(compare=False, default=BETWEEN)

    @classmethod
    def of(cls, meaning: Meaning, schema: Schema, fit: str, found: Diagnostics) -> Measure:
        which = (
            f"where {schema.event}"
            if schema.yes_or_no
            else f"counted in {schema.alias(schema.target.name)}"
        )
        return cls(
            **vars(meaning),
            target=schema.quantity,
            fit=fit,
            base=schema.base,
            basis=WITHIN if schema.time else BETWEEN,
            membership=which,
            caveats=(found.caveat,) * bool(found.caveat),
            unsettled_chains=len(found.traces["experts"])
            if found.outlook and isinstance(found, ChainDiagnostics)
            else 0,
        )

    @property
    def caveat(self) -> str:
        return caveats(*self.caveats)

    @property
    def formula(self) -> str:
        return f"{self.weights} × {self.target}" + f" ÷ {self.per:,.10g}" * (self.per != 1)

    @property
    def label(self) -> str:
        """What a figure that is shown is."""
        if self.unit:
            return f"{self.unit} {self.membership}"
        if self.averaged:
            return f"average change in {self.target}"
        return f"change in the sum of {self.formula}"

    def rerun(self, shown: Total) -> str:
        """A total's own Monte Carlo error, where the fit has not converged."""
        if not (self.unsettled_chains and shown.monte_carlo_error > 0):
            return ""
        move = rounded(shown.monte_carlo_error)
        size = f"{move} or more" if self.unsettled_chains == 1 else f"up to {move}"
        return f"another run could move the estimate by {size}"

    def amount(self, shown: Total) -> str:
        """Such as "about 120 fewer people counted in pct_ill (90% interval: 80 to 150 fewer)"."""
        mean, low, high = self.figures(shown, signed=False)
        down, up = ("fewer", "more") if self.unit else ("lower", "higher")
        if shown.hi <= 0:
            interval = f"{high} to {low} {down}"
        else:
            interval = f"{low} {down} to {high} {up}" if shown.lo < 0 else f"{low} to {high} {up}"
        interval = "; ".join(filter(None, [interval, self.rerun(shown)]))
        size = f"about {mean} {down if shown.mean < 0 else up}"
        if self.unit:
            return f"{size} {self.label} (90% interval: {interval})"
        if self.averaged:
            return f"{self.target} to be {size} on average (90% interval: {interval})"
        return f"the sum of {self.formula} to be {size} (90% interval: {interval})"

    def figures(
        self, shown: Total, width: float | None = None, *, signed: bool = True
    ) -> list[str]:
        """The mean and the ends of its interval, rounded to suit its `width`."""
        width = shown.hi - shown.lo if width is None else width
        if self.unit and width >= 2:
            width = max(width, 30)  # whole people
        values = shown.mean, shown.lo, shown.hi
        return [within(v if signed else abs(v), width / 3, signed=signed) for v in values]


def phrase(name: str, operation: str, value: Any) -> str:
    if operation.endswith("_features"):
        count = int(value.drawn.sum())
        new = operation == "add_features"
        return f"{count:,} {'more' if new else 'fewer'} site{'s' * (count != 1)} for {name}"
    if operation == "add":
        return f"{name} {abs(float(value)):,.10g} {'lower' if np.signbit(value) else 'higher'}"
    if operation == "add_people":
        return (
            f"{abs(float(value)):,.10g} {'fewer' if np.signbit(value) else 'more'} people in {name}"
        )
    if operation == "set" and not isinstance(value, str):
        code = str(cells.name(value))  # it may be a level, which must not be rounded
        value = code if abs(value) >= 1e10 else float(code)
    return f"{name} {VERBS[operation]} {value if isinstance(value, str) else f'{value:,.10g}'}"


def description(changes: Sequence[object], offset: Sequence[str], limited: int) -> str:
    words = listed(changes, len(changes), quoted=False)
    asides = [f"offset in {listed(offset, quoted=False)}"] if offset else []
    asides += [f"limited in {counted(limited)}"] * bool(limited)
    return f"{words} ({'; '.join(asides)})" if asides else words


def finding(totals: Any) -> str:
    """Of a ScenarioEffect."""
    total, measure = totals.total, totals.measure
    if not total.rows or totals.unknown:
        return "This scenario changes no area that can be counted."
    if total.lo == total.hi == 0:
        return f"The change in {counted(total.rows)} makes no difference to the total."
    outcome = "a fall" if total.p_fall >= 0.5 else "a rise"
    sure = max(total.p_fall, 1 - total.p_fall)
    odds = f"The chance of {outcome} is {chance(sure)}"
    odds += ", so the direction is not clear." if sure < CLEAR else "."
    if not (measure.unit or measure.averaged):
        average = totals.average
        step = within(average.mean, (average.hi - average.lo) / 3, signed=True)
        odds = f"That is a weighted average of {step} in {measure.target}. {odds}"
    return (
        f"With {extent(totals)}, we would expect {measure.amount(totals.shown)}, going by "
        f"{measure.basis}. {_split(totals, measure)}{odds}"
    )


def extent(effect: Any) -> str:
    """What changes, and in how many areas."""
    when = f" in {effect.time}" * bool(effect.time)
    if effect.reaches:
        return f"{effect.description}{when}, reaching {counted(effect.total.rows)}"
    areas = counted(effect.inside.rows or int(effect.chosen.sum()))
    return f"{effect.description} in {areas}{when}"


def between(effect: Any) -> str:
    """The figure from how areas differ, beside that from how they changed."""
    if effect.between is None or not effect.total.rows:
        return ""
    shown = effect.between.over(float(np.nansum(effect.factors)) if effect.measure.averaged else 1)
    figure = "{} ({} to {})".format(*effect.measure.figures(shown))
    said = f"Going by how areas differ, it would be {figure}"
    if effect.unknown:
        return f"{said}, which may owe much to other things."
    return f"{said}{contrast(effect.total_draws, effect.between_draws)}."


def contrast(within_areas: Array, across: Array) -> str:
    """The end of a sentence about the second of two sets of draws."""
    higher = float(np.mean(across > within_areas))
    if max(higher, 1 - higher) < CLEAR:
        return ", which is not clearly different"
    ours, theirs = np.median(within_areas), np.median(across)
    if ours * theirs < 0 and abs(theirs) < 3 * abs(ours):
        return ": the two differ, and point in opposite directions"
    wrongly = "overstates" if abs(theirs) > abs(ours) else "understates"
    return f": the two differ, and comparing areas {wrongly} it"


def _split(totals: Totals, measure: Measure) -> str:
    if not (lines := totals.split()):
        return ""
    inside, outside = ("{} ({} to {})".format(*measure.figures(line.shown)) for line in lines)
    return (
        f"That is {inside} in the chosen areas, and {outside} in {counted(totals.outside.rows)} "
        "outside them. "
    )


def levels(totals: Totals, measure: Measure, inputs: dict[str, tuple[float, float]]) -> str:
    """The averages of the changed areas, before and after."""
    if not totals.total.rows or np.isnan(totals.total.mean):
        return ""
    before, after = (level * measure.base for level in totals.levels)
    unit = f" (in cases{per(measure.base)})" * (measure.base != 1)
    pairs = {**inputs, f"the predicted {measure.target}{unit}": (before, after)}
    moves = [
        f"{name} goes from {within(old, 10 * abs(new - old))} to {within(new, 10 * abs(new - old))}"
        for name, (old, new) in pairs.items()
    ]
    return f"On average in those areas, {listed(moves, len(moves), quoted=False)}."


def statement(findings: Sequence[str], totals: Any) -> str:
    if totals.unknown:
        names, verb = (
            listed(totals.unknown, quoted=False),
            "change" + "s" * (len(totals.unknown) == 1),
        )
        lead = f"There is no total: {names} hardly {verb} within areas, so the effect is unknown"
        return f"{lead} that way. {between(totals)}".strip()
    if np.isnan(totals.total.mean):
        return "There is no total, because every area that would change is left out."
    return " ".join(
        filter(None, [*dict.fromkeys(findings), between(totals), *reservations(totals)])
    )


def notes(totals: Totals) -> list[str]:
    lines = [f"In {counted(n)}, {FLAG_NOTES[flag]}." for flag, n in totals.raised.items()]
    if totals.left_out:
        entries = listed([f"{e.label} ({e.reason})" for e in totals.left_out], 3, quoted=False)
        lines.append(f"The totals leave out {counted(len(totals.left_out))}: {entries}.")
    return lines


def no_difference(first: str, second: str, *, known: bool) -> str:
    names = "the two scenarios" if first == second else f"“{first}” and “{second}”"
    if known:
        return f"The totals of {names} are the same."
    return f"One of {names} has no total to compare."


def comparison(
    pair: Sequence[tuple[str, Totals]], difference: Total, measure: Measure, areas: int
) -> str:
    """`pair` holds each scenario's name and figures, and `areas` are those that either changes."""
    (first, _), (second, _) = pair
    under = f"“{first}” rather than “{second}”"
    if first == second:
        under = "this scenario rather than the other"
    amount, sure = measure.amount(difference), max(difference.p_fall, 1 - difference.p_fall)
    if measure.averaged:
        amount = measure.amount(difference.over(areas / measure.per))
        amount += f" over the {counted(areas)} that either changes"
    return (
        f"Under {under}, we would expect {amount}, going by "
        f"{measure.basis}. The chance that its total is the "
        f"{'lower' if difference.p_fall >= 0.5 else 'higher'} is {chance(sure)}"
        f"{', so neither is clearly ahead' * (sure < CLEAR)}."
    ) + "".join(f" “{name}”: {words}" for name, each in pair for words in reservations(each))


def reservations(totals: Any) -> list[str]:
    """The notes in brief, for wherever the figure goes without them."""
    raised = ", ".join(f"{counted(n)} {FLAG_WORDS[f]}" for f, n in totals.raised.items())
    lost = f"The result leaves out {counted(len(totals.left_out))} that cannot be counted."
    spilling = listed(totals.without_neighbours, quoted=False)
    alone = f"It leaves out effects on neighbours, which the data suggest for {spilling}."
    said = (lost, totals.left_out), (f"Flagged: {raised}.", raised), (alone, spilling)
    return [words for words, needed in said if needed]


def spillover(names: Sequence[str]) -> str:
    """After a fit."""
    return (
        f"The neighbours' {listed(names, quoted=False)} would explain part of what this model "
        "leaves, so a change there may spill over. Its totals leave that out."
    ) * bool(names)
