"""A move of a percentage, counted in people."""

from __future__ import annotations

from ...analysis.support import Support
from ...data.findings import Findings, keeping
from ...errors import InputError
from ...wording.numbers import rounded


def whole_of(name: str, support: Support, findings: Findings, weights: str | None) -> float:
    """The value at which the input would count everybody."""
    if weights is None:
        raise InputError(f"To count a change to “{name}” in people, choose a population.")
    (low, high), whole = support.seen[name], support.possible[name][1]
    span = f"“{name}” runs from {rounded(low, 3)} to {rounded(high, 3)}"
    if whole in (1, 100):
        return whole
    if low < 0 or high > 100:
        raise InputError(f"{span}, so it is no percentage, and cannot be counted in people.")
    findings.unclear(
        "input_percentage",
        f"{span}, and can be counted in people only if it is a percentage of “{weights}”.",
        keeping("It is such a percentage", "input_percentage"),
    )
    return 100
