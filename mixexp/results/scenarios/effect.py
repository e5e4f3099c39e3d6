"""A scenario's effect on one mean, or on every class."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from ...analysis.totals import Total, Totals
from ...data import cells
from ...data.fields import ClassField
from ...data.schema import Values
from ...data.table import listed
from ...errors import InputError
from ...files.spreadsheet import write_csv
from ...protocol import Array
from ...wording import scenarios as words
from ...wording.numbers import caveats, with_caveat


@dataclass(frozen=True, eq=False)
class Comparison:
    difference: Total
    draws: Array = field(repr=False)  # (chain, draw)
    statement: str
    caveats: tuple[str, ...] = ()

    @property
    def sentence(self) -> str:
        return with_caveat(self.statement, caveats(*self.caveats))


@dataclass(frozen=True, eq=False, repr=False)
class ScenarioEffect(Totals):
    """Made by `Model.what_if`."""

    # Of its table, with NumPy's letter for the kind of each.
    COLUMNS: ClassVar = {
        **dict.fromkeys(["scenario", "group"], "U"),
        **dict.fromkeys(["change", "change_lo", "change_hi", "p_fall"], "f"),
        **{"areas": "i", "caveat": "U", "unit": "U", "left_out": "i", "flagged": "i", "notes": "U"},
    }

    measure: words.Measure
    name: str
    description: str
    by: str | None
    warnings: tuple[str, ...]
    # The rows that it is about, so that a report can tell them from others.
    labels: list[str]
    values: Values
    after: Values
    inputs: dict[str, tuple[float, float]]  # each number that moves: its average before and after
    lower_is_better: bool | None = None  # if that was said
    time: str = ""  # for a model of several times, the one that it is about
    between_draws: Array | None = None  # of the total that differences between areas would suggest
    unknown: tuple[str, ...] = ()  # effects that it calls on, and that change over time cannot show
    reaches: bool = False  # whether features decide which areas change
    without_neighbours: tuple[str, ...] = ()  # inputs that move, and seem to spill over
    chosen_by: str = ""  # how its areas were chosen, in a sentence
    planned_to: str = ""  # if a plan chose them, what for: "lower poverty"

    def __repr__(self) -> str:
        return f"<Effect of {self.name}. {self.sentence}>"

    @property
    def unit(self) -> str:
        """What the totals count, such as "cases". Empty if that is not known."""
        return self.measure.unit

    @property
    def between(self) -> Total | None:
        """The total going by how areas differ, where `total` goes by how they changed."""
        draws = self.between_draws
        return None if draws is None else Total.of(draws, int(self.counted.sum()))

    @property
    def present(self) -> int:
        """How many of the rows are of its time."""
        moments = self.values.moments
        return int(np.sum((moments == moments[self.chosen.argmax()]).all(axis=1)))

    @property
    def key(self) -> str:
        """The same for the same fit and question, as far as their answer shows."""
        return f"{self.measure.fit[:12]} {self.total.rows} {self.total.mean:.6g}"

    @property
    def statement(self) -> str:
        """The sentence without its caveat, for a page that shows that once."""
        return words.statement([words.finding(self)], self)

    @property
    def sentence(self) -> str:
        return with_caveat(self.statement, self.measure.caveat if self.total.rows else "")

    @property
    def notes(self) -> tuple[str, ...]:
        return (*words.notes(self), *self.warnings)

    @property
    def further_notes(self) -> list[str]:
        """Those that are not also among the sentence's caveats."""
        said = [f"{caveat}." for caveat in self.measure.caveats if self.total.rows]
        return [note for note in self.notes if note not in said]

    @property
    def falls_first(self) -> bool:
        """Whether falls lead a ranking: if they are better, or else if the total is one."""
        return not self.total.mean > 0 if self.lower_is_better is None else self.lower_is_better

    @property
    def before_and_after(self) -> str:
        return words.levels(self, self.measure, self.inputs)

    def ranking(self, lower_is_better: bool | None = None) -> Array:
        said = self.lower_is_better if lower_is_better is None else lower_is_better
        return super().ranking(said is None or bool(said))

    def compare(self, other: ScenarioEffect) -> Comparison:
        """This total less the other's, within each draw."""
        if self.measure != other.measure:
            raise InputError(
                f"“{self.name}” and “{other.name}” cannot be compared. "
                "Work out both with the same model, weights and per."
            )
        draws = self.total_draws - other.total_draws
        gap = Total.of(draws, max(self.total.rows, other.total.rows))
        if not (known := not np.isnan(gap.mean)) or not draws.any():
            return Comparison(gap, draws, words.no_difference(self.name, other.name, known=known))
        either = {e.labels[row] for e in (self, other) for row in np.flatnonzero(e.counted)}
        pair = [(self.name, self), (other.name, other)]
        statement = words.comparison(pair, gap, self.measure, len(either))
        return Comparison(gap, draws, statement, self.measure.caveats)

    def qualified(self, caveat: str) -> ScenarioEffect:
        """With one more caveat, which goes wherever the total does, and is among the notes too."""
        measure = replace(self.measure, caveats=(*self.measure.caveats, caveat))
        return replace(self, measure=measure, warnings=(f"{caveat}.", *self.warnings))

    def table_rows(self, name: str | None = None) -> Iterator[tuple[str | float, ...]]:
        """Under COLUMNS. Each row stands alone, since a table gets filtered and joined."""
        measure, notes = self.measure, " ".join(self.notes)
        for line in [*self.lines(), *self.split()]:
            total = line.shown
            figures = (name or self.name, line.group, total.mean, total.lo, total.hi, total.p_fall)
            caveat = caveats(measure.caveat, measure.rerun(total).capitalize())
            yield (*figures, total.rows, caveat, measure.label, line.left_out, line.flagged, notes)

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the overall total, whose group is blank, each group's, and any split."""
        write_csv(Path(path), list(self.COLUMNS), self.table_rows())


class ClassEffects:
    """A scenario's effect on every class. Made by `Model.what_if`."""

    def __init__(self, target: ClassField, effects: list[ScenarioEffect]) -> None:
        self._target, self.effects, first = target, tuple(effects), effects[0]
        self.name, self.description, self.notes = first.name, first.description, first.notes
        self.flags, self.altered, self.left_out = first.flags, first.altered, first.left_out

    def __repr__(self) -> str:
        return f"<Effect of {self.name}. {self.sentence}>"

    def of_class(self, label: Any) -> ScenarioEffect:
        return self.effects[class_number(self._target, label)]

    @property
    def total_draws(self) -> Array:
        """(chain, draw, class)."""
        return np.stack([effect.total_draws for effect in self.effects], axis=-1)

    @property
    def areas(self) -> dict[str, Array]:
        """Each (row, class)."""
        names = self.effects[0].areas
        return {name: np.column_stack([e.areas[name] for e in self.effects]) for name in names}

    @property
    def sentence(self) -> str:
        first = self.effects[0]
        each = [words.finding(e) for e in self.effects]
        caveat = first.measure.caveat if first.total.rows else ""
        return with_caveat(words.statement(each, first), caveat)

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """As a single class's, with the class after the scenario's name."""
        each = zip(self._target.levels, self.effects)
        rows = (row for level, e in each for row in e.table_rows(f"{self.name}: {level}"))
        write_csv(Path(path), list(ScenarioEffect.COLUMNS), rows)


def class_number(field: ClassField, label: Any) -> int:
    (number,) = field.read([label], ())
    if np.isnan(number):
        raise InputError(
            f"“{field.name}” has no class “{cells.name(label)}”. "
            f"Its classes are {listed(field.levels, 20)}."
        )
    return int(number)
