"""A scenario's result: totals with intervals, comparisons, and what they say in words."""

from __future__ import annotations

import os
from dataclasses import astuple, dataclass, field
from pathlib import Path

import numpy as np

from ..data.schema import Schema, Values
from ..data.table import listed
from ..data.training import LeftOut
from ..errors import InputError
from ..files.spreadsheet import write_csv
from ..protocol import Array
from .area import CLEAR
from .prediction import INTERVAL
from .wording import chance, counted, with_caveat, within

FLAG_NOTES = {
    "outside_range": "an input goes beyond the range that the model has seen",
    "unseen_mix": "the new mix of inputs is unlike any that the model has seen",
    "impossible": "the change gives an impossible value, such as a share below 0 or over the whole",
}
CSV_HEADER = ("scenario", "group", "change", "change_lo", "change_hi", "p_fall", "areas", "caveat")


@dataclass(frozen=True)
class Total:
    mean: float
    lo: float
    hi: float
    p_fall: float
    rows: int  # those that changed and are counted

    @classmethod
    def of(cls, draws: Array, rows: int) -> Total:
        low, high = np.quantile(draws, INTERVAL)
        fall = np.nan if np.isnan(draws).any() else np.mean(draws < 0)
        return cls(float(draws.mean()), float(low), float(high), float(fall), int(rows))


@dataclass(frozen=True)
class Measure:
    """What a total counts, and whose draws it is made of. Only equal ones can be compared."""

    target: str  # what the mean is
    weights: str | None
    per: float
    fit: str  # the model's fingerprint
    unit: str = field(compare=False)  # such as "people"; empty if the total counts nothing
    membership: str = field(compare=False)  # which of those: "counted in pct_ill"
    caveat: str = field(compare=False)

    @classmethod
    def of(
        cls,
        schema: Schema,
        weights: str | None,
        per: float,
        fit: str,
        unit: str | None,
        caveat: str,
    ) -> Measure:
        membership = f"counted in {schema.target.name}"
        if schema.family == "continuous":
            unit = (unit or "people") if weights else ""
        elif schema.yes_or_no:
            unit, membership = unit or ("people" if weights else "areas"), f"where {schema.event}"
        else:
            unit = unit or "cases"
        return cls(schema.quantity, weights, per, fit, unit, membership, caveat)

    def amount(self, total: Total, *, averaged: bool) -> str:
        """Such as "about 120 fewer people counted in pct_ill (90% interval: 80 to 150 fewer)".

        A sum over areas that counts nothing means little, so it is `averaged` where it can be.
        """
        factor = 1 if self.unit else self.per / (total.rows if averaged else 1)
        mean, low, high = (text.lstrip("+−") for text in self.figures(total, factor))
        down, up = ("fewer", "more") if self.unit else ("lower", "higher")
        if total.hi <= 0:
            interval = f"{high} to {low} {down}"
        else:
            interval = f"{low} {down} to {high} {up}" if total.lo < 0 else f"{low} to {high} {up}"
        size = f"about {mean} {down if total.mean < 0 else up}"
        if self.unit:
            return f"{size} {self.unit} {self.membership} (90% interval: {interval})"
        over = "on average" if averaged else "summed over the areas"
        return f"{self.target} to be {size} {over} (90% interval: {interval})"

    def figures(self, total: Total, factor: float = 1, width: float | None = None) -> list[str]:
        """The mean and the ends of its interval, signed and rounded to suit its `width`."""
        width = (total.hi - total.lo) * factor if width is None else width
        if self.unit and width >= 2:
            width = max(width, 30)  # whole people
        return [
            within(v * factor, width / 3, signed=True) for v in (total.mean, total.lo, total.hi)
        ]


@dataclass(frozen=True, eq=False)
class Comparison:
    difference: Total
    draws: Array = field(repr=False)  # (chain, draw)
    sentence: str


@dataclass(frozen=True, eq=False, repr=False)
class ScenarioEffect:
    """Made by `Model.what_if`. Columns have one entry for each row of the data."""

    name: str
    description: str
    total_draws: Array  # (chain, draw)
    by: str | None
    groups: dict[str, Total]
    areas: dict[str, Array]
    flags: dict[str, Array]
    altered: Array
    left_out: tuple[LeftOut, ...]
    _measure: Measure
    _doubts: tuple[str, ...]
    # The rows that it is about, so that a report can tell them from others.
    _labels: list[str]
    _values: Values

    def __repr__(self) -> str:
        return f"<Effect of {self.name}. {self.sentence}>"

    @property
    def total(self) -> Total:
        return Total.of(self.total_draws, int(self._counted.sum()))

    @property
    def unit(self) -> str:
        """What the totals count, such as "cases". Empty if they are plain sums of changes."""
        return self._measure.unit

    @property
    def sentence(self) -> str:
        total, measure = self.total, self._measure
        if np.isnan(total.mean):
            return "There is no total, because every area that would change is left out."
        if not total.rows:
            return "This scenario changes no area that can be counted."
        if total.lo == total.hi == 0:
            return f"The change in {counted(total.rows)} makes no difference to the total."
        outcome = "a fall" if total.p_fall >= 0.5 else "a rise"
        sure = max(total.p_fall, 1 - total.p_fall)
        odds = f"The chance of {outcome} is {chance(sure)}"
        odds += ", so the direction is not clear." if sure < CLEAR else "."
        return with_caveat(
            f"With {self.description} in {counted(total.rows)}, we would expect "
            f"{measure.amount(total, averaged=True)}, going by how similar areas differ. {odds}",
            measure.caveat,
        )

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [
            f"In {counted(int(self.flags[flag].sum()))}, {words}."
            for flag, words in FLAG_NOTES.items()
            if self.flags[flag].any()
        ]
        if self.left_out:
            entries = listed([f"{e.label} ({e.reason})" for e in self.left_out], 3, quoted=False)
            notes.append(f"The totals leave out {counted(len(self.left_out))}: {entries}.")
        return (*notes, *self._doubts)

    def ranking(self, lower_is_better: bool = True) -> Array:
        """The positions of the rows counted, with the greatest expected gain first."""
        rows = np.flatnonzero(self._counted)
        losses = self.areas["contribution"][rows] * (1 if lower_is_better else -1)
        return rows[np.argsort(losses, kind="stable")]

    def compare(self, other: ScenarioEffect) -> Comparison:
        """This total less the other's, within each draw."""
        if self._measure != other._measure:
            raise InputError(
                f"“{self.name}” and “{other.name}” cannot be compared. "
                "Work out both with the same model, weights and per."
            )
        draws = self.total_draws - other.total_draws
        difference = Total.of(draws, max(self.total.rows, other.total.rows))
        names = f"“{self.name}” and “{other.name}”"
        if self.name == other.name:
            names = "the two scenarios"
        if np.isnan(difference.mean):
            return Comparison(difference, draws, f"One of {names} has no total to compare.")
        if not draws.any():
            return Comparison(difference, draws, f"The totals of {names} are the same.")
        sure = max(difference.p_fall, 1 - difference.p_fall)
        under = f"“{self.name}” rather than “{other.name}”"
        if self.name == other.name:
            under = "this scenario rather than the other"
        amount = self._measure.amount(difference, averaged=False)
        sentence = (
            f"Under {under}, we would expect {amount}, going by how "
            f"similar areas differ. The chance that its total is the "
            f"{'lower' if difference.p_fall >= 0.5 else 'higher'} is {chance(sure)}"
            f"{', so neither is clearly ahead' * (sure < CLEAR)}."
        )
        return Comparison(difference, draws, with_caveat(sentence, self._measure.caveat))

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the overall total, whose group is blank, and then each group's."""
        write_totals(path, {self.name: self})

    @property
    def _counted(self) -> Array:
        return self.altered & np.isfinite(self.areas["contribution"])


def write_totals(path: str | os.PathLike[str], effects: dict[str, ScenarioEffect]) -> None:
    rows = [
        (name, group, *astuple(total), effect._measure.caveat)
        for name, effect in effects.items()
        for group, total in [("", effect.total), *effect.groups.items()]
    ]
    write_csv(Path(path), CSV_HEADER, rows)
