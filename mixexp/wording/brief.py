"""A scenario in the few words that fit on one page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .numbers import per, within
from .scenarios import between, extent, reservations

PLACES = 8


def question(effect: Any) -> str:
    """Each of these takes a ScenarioEffect."""
    target = effect.measure.target
    if effect.planned_to:
        return (
            f"Where should a budget to {effect.planned_to} go, and what would become of {target}?"
        )
    return f"What would become of {target} with {extent(effect)}?"


def answer(effect: Any) -> str:
    if not effect.total.rows or np.isnan(effect.total.mean):
        return str(effect.statement)
    return f"We would expect {effect.measure.amount(effect.shown)}."


def trust(effect: Any) -> str:
    doubt = "The direction is not clear. " * (effect.total.lo < 0 < effect.total.hi)
    basis = effect.measure.basis
    rest = [*reservations(effect), *[f"{effect.measure.caveat}."] * bool(effect.measure.caveat)]
    return " ".join(
        filter(
            None,
            [f"{doubt}This goes by {basis}, and is no proof of cause.", between(effect), *rest],
        )
    )


def top_places(effect: Any, names: Sequence[str]) -> list[list[str]]:
    """A table, with its header: of the groups that gain most, or without any, of the areas."""
    measure, base, sign = effect.measure, effect.measure.base, 1 if effect.falls_first else -1
    unit = measure.unit.capitalize() or ("Average change" if measure.averaged else "In total")
    if lines := [line for line in effect.lines()[1:] if line.shown.rows]:
        lines.sort(key=lambda line: sign * line.shown.mean)
        rows = [[str(effect.by), "Areas changed", unit, "90% interval"]]
        for line in lines[:PLACES]:
            mean, low, high = measure.figures(line.shown)
            rows.append([line.group, f"{line.shown.rows:,}", mean, f"{low} to {high}"])
        return rows
    rows, areas = [["Area", f"Before{per(base)}", "After", unit, "90% interval"]], effect.areas
    for row in effect.ranking(effect.falls_first)[:PLACES]:
        change, low, high = (areas[key][row] for key in ("change", "change_lo", "change_hi"))
        levels = (
            within(base * areas[key][row], 10 * base * abs(change)) for key in ("before", "after")
        )
        factor = 1 if measure.averaged else effect.factors[row]
        mean, *ends = (
            within(factor * v, factor * (high - low), signed=True) for v in (change, low, high)
        )
        rows.append([names[row], *levels, mean, " to ".join(ends)])
    return rows
