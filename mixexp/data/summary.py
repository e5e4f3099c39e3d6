"""What a fit would make of the data, said before any sampling."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..spec.settings import Settings
from .answers import AsIs, Fix
from .fields import CategoryField
from .request import Request
from .table import listed
from .training import LeftOut, Training, prepare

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


def check(
    data: Any,
    target: str,
    inputs: Iterable[str],
    *,
    family: str = "continuous",
    exposure: str | None = None,
    weights: str | None = None,
    coords: Iterable[str] | None = None,
    crs: Any = None,
    categories: Iterable[str] = (),
    missing: Any = (),
    decimal: str | None = None,
    per: float | None = None,
    as_is: AsIs = (),
    fix: Fix = (),
) -> DataSummary:
    """Read the data as `fit` would with these arguments, and say what is used and what is in doubt.

    Raises:
        InputError: `fit` would refuse the data.
    """
    request = Request.checked(
        target,
        inputs,
        family=Settings(0, family=family).family,
        exposure=exposure,
        weights=weights,
        coords=coords,
        crs=crs,
        categories=categories,
        missing=missing,
        decimal=decimal,
        per=per,
        as_is=as_is,
        fix=fix,
    )
    return DataSummary.of(prepare(data, request))


def _notes(training: Training) -> Iterator[str]:
    schema = training.encoding.schema
    if not schema.spatial:
        yield "The model does not use location."
    for field, column in zip(schema.inputs, training.values.inputs.T):
        if field.name in schema.dropped:
            continue
        if isinstance(field, CategoryField):
            yield (
                f"“{field.name}” is read as categories: {listed(field.levels[1:])} compared with "
                f"“{field.levels[0]}”."
            )
            continue
        distinct = np.unique(column)
        if 2 < len(distinct) <= min(FEW_VALUES, len(column) / 5) and not (distinct % 1).any():
            yield (
                f"“{field.name}” has only {len(distinct)} values, and is read as an amount. "
                "If they are codes, declare it a category."
            )
