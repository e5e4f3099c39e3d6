"""What a fit would make of the data, said before any sampling."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from . import censoring, margins
from .fields import CategoryField
from .table import listed
from .training import LeftOut, Training

REASONS_SHOWN = 6
FEW_VALUES = 12  # so few whole numbers may be codes


@dataclass(frozen=True, repr=False)
class DataSummary:
    rows_used: int
    left_out: tuple[LeftOut, ...]
    notes: tuple[str, ...]  # readings that the user may not expect
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, training: Training) -> DataSummary:
        notes = tuple(_notes(training))
        return cls(len(training.values), training.left_out, notes, training.warnings)

    def __repr__(self) -> str:
        return "\n".join(self.lines)

    @property
    def rows(self) -> int:
        return self.rows_used + len(self.left_out)

    @property
    def headline(self) -> str:
        share = f"{self.rows_used:,} of" if self.left_out else "All"
        return f"{share} {self.rows:,} rows are used."

    @property
    def lines(self) -> list[str]:
        return [self.headline, *self._reasons(), *self.notes, *self.warnings]

    def _reasons(self) -> Iterator[str]:
        labels: dict[str, list[str]] = {}
        for entry in self.left_out:
            labels.setdefault(entry.reason, []).append(entry.label)
        reasons = sorted(labels, key=lambda reason: -len(labels[reason]))
        for reason in reasons[:REASONS_SHOWN]:
            yield f"Left out because {reason}: {listed(labels[reason], quoted=False)}."
        rest = [label for reason in reasons[REASONS_SHOWN:] for label in labels[reason]]
        if rest:
            yield f"Left out for other reasons: {listed(rest, quoted=False)}."


def _notes(training: Training) -> Iterator[str]:
    schema = training.encoding.schema
    if training.values.censored.any():
        yield censoring.describe(schema, training.values)
    if schema.margin:
        lacking = int(np.isnan(training.values.errors).sum())
        yield (
            f"“{schema.margin.name}” is read as {margins.level_of(schema.margin.name)[0]}."
            + f" It is not known in {lacking:,} of the rows used." * bool(lacking)
        )
    for each in schema.recipes:
        yield f"“{each.name}” is {each.meaning}."
    if not schema.inputs:
        yield "There are no inputs, so the model only smooths the target."
    if not schema.spatial:
        yield "The model does not use location."
    for field, column in schema.used(training.values):
        if isinstance(field, CategoryField):
            yield (
                f"“{field.name}” is read as categories: {listed(field.levels[1:])} compared with "
                f"“{field.levels[0]}”."
            )
            continue
        distinct = np.unique(column[: 0 if field.name in map(str, schema.made) else None])
        if 2 < len(distinct) <= min(FEW_VALUES, len(column) / 5) and not (distinct % 1).any():
            yield (
                f"“{field.name}” has only {len(distinct)} values, and is read as an amount. "
                "If they are codes, declare it a category."
            )
