"""A surface's hectares in words."""

from __future__ import annotations

from collections.abc import Mapping

from ..analysis.totals import Total
from .numbers import rounded, within


def hectares(
    subject: str,
    threshold: float | None,
    change: str,
    above: Mapping[str, Total],
    whole: float,
    flagged: float,
) -> str:
    def figure(name: str) -> str:
        total = above[name]
        width = max((total.hi - total.lo) / 3, whole / 1000)
        ends = (total.mean, total.lo, total.hi)
        mean, low, high = (within(each, width, signed=name == "change") for each in ends)
        return f"{mean} hectares (90% interval: {low} to {high})"

    said = [f"The surface covers {rounded(whole, 3)} hectares."]
    if above:
        said.append(
            f"The mean of {subject} is above {threshold:,.10g} in about {figure('before')}."
        )
    if above and change:
        said.append(
            f"With {change}, we would expect that in {figure('after')}, going by how similar "
            f"places differ. The change is {figure('change')}."
        )
    if flagged:
        said.append(
            f"In {rounded(flagged)} hectares the inputs or the place go beyond what was fitted, so "
            "the model is guessing there."
        )
    return " ".join(said)
