"""A scenario's result: totals with intervals, comparisons, and what they say in words."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from ..data.schema import Values
from ..data.table import listed
from ..data.training import LeftOut
from ..errors import InputError
from ..files.spreadsheet import write_csv
from ..protocol import Array
from ..wording.numbers import chance, counted, with_caveat, within
from .area import CLEAR
from .measure import Measure, Total
from .prediction import FAR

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
FLAGS = tuple(FLAG_NOTES)


@dataclass(frozen=True)
class Line:
    """What is shown for all the areas or for a group, with what qualifies it."""

    group: str  # empty for all the areas
    shown: Total  # the total, or the average where there are no weights
    left_out: int
    flagged: int  # of the areas counted


@dataclass(frozen=True, eq=False)
class Comparison:
    difference: Total
    draws: Array = field(repr=False)  # (chain, draw)
    sentence: str
    caveats: tuple[str, ...] = ()  # those that the sentence ends with


@dataclass(frozen=True, eq=False, repr=False)
class ScenarioEffect:
    """Made by `Model.what_if`. Columns have one entry for each row of the data."""

    # Of its table, with NumPy's letter for the kind of each.
    COLUMNS: ClassVar = {
        **dict.fromkeys(["scenario", "group"], "U"),
        **dict.fromkeys(["change", "change_lo", "change_hi", "p_fall"], "f"),
        **{"areas": "i", "caveat": "U", "unit": "U", "left_out": "i", "flagged": "i", "notes": "U"},
    }

    name: str
    description: str
    total_draws: Array  # (chain, draw)
    by: str | None
    groups: dict[str, Total]
    areas: dict[str, Array]
    flags: dict[str, Array]
    altered: Array
    left_out: tuple[LeftOut, ...]
    measure: Measure
    _doubts: tuple[str, ...]
    _factors: Array  # (row,): weight / per, or NaN for a row that adds nothing to the total
    _codes: Array  # (row,): the position of its group
    # The rows that it is about, so that a report can tell them from others.
    _labels: list[str]
    _values: Values

    def __repr__(self) -> str:
        return f"<Effect of {self.name}. {self.sentence}>"

    @property
    def total(self) -> Total:
        return Total.of(self.total_draws, int(self._counted.sum()))

    @property
    def average(self) -> Total:
        """The mean change over the changed areas that are counted, weighted as the total is."""
        return self.total.over(float(np.nansum(self._factors)))

    @property
    def unit(self) -> str:
        """What the totals count, such as "cases". Empty if that is not known."""
        return self.measure.unit

    @property
    def sentence(self) -> str:
        if np.isnan(self.total.mean):
            return "There is no total, because every area that would change is left out."
        words = " ".join([self._finding, *self._reservations()])
        return with_caveat(words, self.measure.caveat if self.total.rows else "")

    @property
    def _finding(self) -> str:
        total, measure = self.total, self.measure
        if not total.rows:
            return "This scenario changes no area that can be counted."
        if total.lo == total.hi == 0:
            return f"The change in {counted(total.rows)} makes no difference to the total."
        outcome = "a fall" if total.p_fall >= 0.5 else "a rise"
        sure = max(total.p_fall, 1 - total.p_fall)
        odds = f"The chance of {outcome} is {chance(sure)}"
        odds += ", so the direction is not clear." if sure < CLEAR else "."
        if not (measure.unit or measure.averaged):
            average = self.average
            step = within(average.mean, (average.hi - average.lo) / 3, signed=True)
            odds = f"That is a weighted average of {step} in {measure.target}. {odds}"
        return (
            f"With {self.description} in {counted(total.rows)}, we would expect "
            f"{measure.amount(self._shown)}, going by how similar areas differ. {odds}"
        )

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [f"In {counted(n)}, {FLAG_NOTES[flag]}." for flag, n in self._raised.items()]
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
        if self.measure != other.measure:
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
        shown, extent = difference, ""
        if self.measure.averaged:
            either = {e._labels[row] for e in (self, other) for row in np.flatnonzero(e._counted)}
            shown = difference.over(len(either) / self.measure.per)
            extent = f" over the {counted(len(either))} that either changes"
        amount = self.measure.amount(shown) + extent
        sentence = (
            f"Under {under}, we would expect {amount}, going by how "
            f"similar areas differ. The chance that its total is the "
            f"{'lower' if difference.p_fall >= 0.5 else 'higher'} is {chance(sure)}"
            f"{', so neither is clearly ahead' * (sure < CLEAR)}."
        )
        for effect in (self, other):
            sentence += "".join(f" “{effect.name}”: {words}" for words in effect._reservations())
        sentence = with_caveat(sentence, self.measure.caveat)
        return Comparison(difference, draws, sentence, self.measure.caveats)

    def qualified(self, caveat: str) -> ScenarioEffect:
        """With one more caveat, which goes wherever the total does, and is the first note too."""
        measure = replace(self.measure, caveats=(*self.measure.caveats, caveat))
        return replace(self, measure=measure, _doubts=(f"{caveat}.", *self._doubts))

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the overall total, whose group is blank, and then each group's."""
        write_totals(path, {self.name: self})

    @property
    def _counted(self) -> Array:
        return np.isfinite(self._factors)

    @property
    def _flagged(self) -> Array:
        return np.any(list(self.flags.values()), axis=0)

    @property
    def _raised(self) -> dict[str, int]:
        """How many of the counted areas have each flag, if any do."""
        counts = {flag: int(self.flags[flag][self._counted].sum()) for flag in FLAG_NOTES}
        return {flag: count for flag, count in counts.items() if count}

    @property
    def _shown(self) -> Total:
        return self.average if self.measure.averaged else self.total

    def _reservations(self) -> list[str]:
        """The notes in brief, for wherever the figure goes without them."""
        raised = ", ".join(f"{counted(n)} {FLAG_WORDS[f]}" for f, n in self._raised.items())
        lost = f"The result leaves out {counted(len(self.left_out))} that cannot be counted."
        return [lost] * bool(self.left_out) + [f"Flagged: {raised}."] * bool(raised)

    def lines(self) -> list[Line]:
        """For all the areas, and then for each group."""
        codes, count = self._codes, int(self._codes.max(initial=0)) + 1
        sizes = np.bincount(codes, np.nan_to_num(self._factors), count)
        lost = np.bincount(codes[[entry.row for entry in self.left_out]], minlength=count)
        flagged = np.bincount(codes[self._flagged & self._counted], minlength=count)
        lines = [Line("", self._shown, int(lost.sum()), int(flagged.sum()))]
        for code, (name, total) in enumerate(self.groups.items()):
            shown = total.over(float(sizes[code])) if self.measure.averaged else total
            lines.append(Line(name, shown, int(lost[code]), int(flagged[code])))
        return lines

    def table_rows(self, name: str | None = None) -> Iterator[tuple[str | float, ...]]:
        """Under COLUMNS. Each row stands alone, since a table gets filtered and joined."""
        measure, notes = self.measure, " ".join(self.notes)
        for line in self.lines():
            figures = (name or self.name, line.group, *astuple(line.shown))
            yield (*figures, measure.caveat, measure.label, line.left_out, line.flagged, notes)


def write_totals(path: str | os.PathLike[str], effects: dict[str, ScenarioEffect]) -> None:
    rows = [row for name, effect in effects.items() for row in effect.table_rows(name)]
    write_csv(Path(path), list(ScenarioEffect.COLUMNS), rows)
