"""What a scenario's total would count. Where that is in doubt, the user is asked."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...analysis.support import Support, spaced
from ...analysis.totals import Meaning, Totals
from ...data import cells
from ...data.findings import Findings, keeping
from ...data.ranges import PERCENT
from ...data.reader import Reading
from ...data.schema import Schema
from ...data.table import Table
from ...data.wholes import fits
from ...errors import Choice
from ...protocol import Array
from ...wording.numbers import rounded

KINDS = {
    100: "A percentage",
    1000: "A rate per 1,000",
    10_000: "A rate per 10,000",
    100_000: "A rate per 100,000",
    1: "A plain amount, or a share of 1",
}
# A name is a reason to ask, and never the answer.
PER_N = re.compile(r"(?i)per[\W_]?(\d|k\b|thousand|million|mille)|100[\W_]?(k|000)")
RATE = re.compile(r"(?i:(^|[\W_])rates?($|[\W_\d])|incidence|prevalence|mortality)|[a-z]Rate")
LIKE_EXPOSURE = (0.1, 3)  # a part of the population, or a projection of it
LIKE_FITTED = (1 / 30, 30)  # other areas may well be of another size
LEAST_ROWS = 10
LARGEST_LOG = 15  # the logarithm of three million, which no rate reaches
COMPARED_ROWS = 200
LEAST_COMPARED = 8
CLOSE = 0.05  # standard deviations, which allows for rounding
LOG_UNITS = (1, np.log(10), np.log(2))  # of each usual base
SHIFTS = (0, 0.5, 1)  # added so that zero has a logarithm
LOG_NAME = re.compile(
    r"(?i:^(ln|log(?!g[ie]n|ger|is|ins?\b|o|an|s\b))|[\W_](ln|log|log2|log10|logit)$)|[a-z](Ln|Log)$"
)


@dataclass(frozen=True)
class Totalling:
    """The rows' weights, beside what is known of the target."""

    schema: Schema
    support: Support
    reading: Reading
    findings: Findings
    weights: str | None
    sizes: Array  # (row,)

    def meaning(self, per: float | None, unit: str | None) -> Meaning:
        per = self.schema.per if per is None else per
        if self.schema.kind.measured:
            return self._of_amounts(per, unit)
        return self._of_cases(per or 1, unit)

    def _of_amounts(self, per: float | None, unit: str | None) -> Meaning:
        if self.weights is None:
            return Meaning(None, per or 1, "")
        name, values = self.schema.target.name, self._targets()
        span = f"runs from {rounded(values.min(), 3)} to {rounded(values.max(), 3)}"
        if per != 1 or unit:
            self._ask_about_logs(values, offer_plain=not unit)
        if per is None and (kind := self._possible_kind(values)):
            self.findings.unclear(
                "percentage",
                f"“{name}” could be {kind}, and a total weighted by “{self.weights}” depends on "
                "what it is.",
                *_kinds(),
            )
        per = per or 1
        if per > 1 and np.median(values) > per:
            self.findings.unclear(
                "impossible_total",
                f"“{name}” {span}, so per {per:,.10g} it would count more than all of "
                f"“{self.weights}”. It may be on another scale.",
                *(c for c in _kinds() if not 1 < c.keywords["per"] < np.median(values)),
                keeping(f"It is per {per:,.10g}", "impossible_total"),
            )
        if per != 1:
            unit = unit or ("people" if per == 100 and fits(values, per) else "cases")
        if not unit:
            return Meaning(self.weights, per, "")
        floor = 0 if fits(values, np.inf) else -np.inf
        bounded = unit == "people" or (per > 1 and fits(values, per))
        return Meaning(self.weights, per, unit, (floor, per if bounded else np.inf))

    def _of_cases(self, per: float, unit: str | None) -> Meaning:
        schema, name = self.schema, self.schema.target.name
        bare = schema.kind.rate and schema.exposure is None
        if bare and self.weights and per != 1:  # a rate per N, which was fitted as a count
            return Meaning(self.weights, per, unit or "cases")
        if bare:
            self._ask_about_bare_counts()
        elif schema.exposure and self.weights != schema.exposure.name:
            self._ask_about_weights(schema.exposure.name)
        if per != 1:
            self.findings.unclear(
                "per_of_cases",
                f"The model of “{name}” already gives a rate per 1, so per {per:,.10g} would not "
                "make the total a number of cases.",
                Choice("Give the number itself", {"per": 1}),
                keeping(f"Divide it by {per:,.10g}", "per_of_cases"),
            )
            return Meaning(self.weights, per, unit or "")
        usual = ("people" if self.weights else "areas") if schema.yes_or_no else "cases"
        return Meaning(self.weights, per, unit or usual)

    def _targets(self) -> Array:
        """The fitted values, or for a shared model some that stand for them."""
        if self.support.known is not None:
            return self.support.known.target
        given = self.reading.values.target
        if np.isfinite(given).sum() >= LEAST_ROWS:
            return given[np.isfinite(given)]
        scale, (low, high) = self.support.encoding.target, self.support.target_limits
        # No percentages with this mean can be spread more widely.
        if scale.spread**2 <= scale.centre * (100 - scale.centre):
            high = min(high, 100)
        return np.clip(scale.centre + scale.spread * np.array([-2, 0, 2]), low, high)

    def _possible_kind(self, values: Array) -> str:
        name = self.schema.target.name
        if fits(values, 100) or PERCENT.search(name):
            return "a percentage or a rate"
        if PER_N.search(name) or RATE.search(name) or self._gives_whole_numbers():
            return "a rate"
        return ""

    def _gives_whole_numbers(self) -> bool:
        """A rate times its own population is a number of cases, but for rounding."""
        products = self.reading.values.target * self.sizes
        products = products[products > 0]
        # Whole amounts times round populations are whole too, but are no sign of a rate.
        if len(products) < LEAST_ROWS or np.mean(products % 100 == 0) > 0.5:
            return False
        counts = [products / per for per in KINDS if per > 100]
        return any(np.mean((abs(c - c.round()) < 0.1) & (c > 0.5)) > 0.75 for c in counts)

    def _ask_about_logs(self, values: Array, *, offer_plain: bool) -> None:
        name, reading = self.schema.target.name, self.reading
        if sign := _sign_of_logs(name, values, reading.table, reading.values.target, self.sizes):
            self.findings.unclear(
                "logged_target",
                f"“{name}” {sign}, and changes in logarithms do not add up to people or amounts. "
                "For such a total, fit the values from before the logarithm was taken.",
                *[Choice("Add up the logarithms", {"per": 1})] * offer_plain,
                keeping("It is not a logarithm", "logged_target"),
            )

    def _ask_about_bare_counts(self) -> None:
        name = self.schema.target.name
        if self.weights and _typical(self.sizes) > LIKE_EXPOSURE[1]:
            self.findings.unclear(
                "other_weights",
                f"“{name}” was fitted as a number of cases, so multiplying it by "
                f"“{self.weights}” makes sense only if it is really a rate.",
                Choice("It is a number of cases", {"weights": None}),
                *_kinds(but=1),
                keeping(f"Multiply the cases by “{self.weights}”", "other_weights"),
            )
        elif PER_N.search(name) and "no_exposure" not in self.findings.answers.as_is:
            self.findings.unclear(
                "rate_as_count",
                f"“{name}” was fitted as a number of cases, but is named as a rate, and rates do "
                "not add up. Fit a rate as a continuous target, with its population and per.",
                keeping("It is a number of cases", "rate_as_count"),
            )

    def _ask_about_weights(self, exposure: str) -> None:
        own, (low, high) = self.reading.values.sizes, LIKE_EXPOSURE
        both = (own > 0) & (self.sizes > 0)
        if both.any():
            ratio = self.sizes[both].sum() / own[both].sum()
        elif self.support.known is not None:
            ratio = _typical(self.sizes) / _typical(self.support.known.sizes)
            low, high = LIKE_FITTED
        else:  # nothing to compare with, and expected counts have no everyday stand-in
            ratio = np.inf if self.schema.relative_risk else 1
        if ratio < low or ratio > high:
            size = f"is about {rounded(ratio)} times as large"
            self.findings.unclear(
                "other_weights",
                f"The model gives {self.schema.subject}, which only “{exposure}” or the like turns "
                f"into cases, and “{self.weights}” {size if ratio < np.inf else 'may not be'}.",
                *[Choice(f"Count with “{exposure}”", {"weights": exposure})] * bool(both.any()),
                keeping(f"“{self.weights}” is in the same units", "other_weights"),
            )


def require_possible(
    findings: Findings, totals: Totals, means: Array, observed: Array, sizes: Array
) -> None:
    """`means` are as `work_out` gives them, and the other columns are for all the rows."""
    meaning, observed, sizes = totals.measure, observed[totals.counted], sizes[totals.counted]
    predicted, change = means[0], float((means[1] - means[0]) @ sizes) / meaning.per
    present = np.stack([predicted, np.where(np.isnan(observed), predicted, observed)])
    floor, ceiling = meaning.limits
    whole, held = sizes.sum() / meaning.per, present @ sizes / meaning.per
    if not whole > 0:
        return
    if change < 0:
        room, what = max(held.max() - floor * whole, 0), "have only"
    else:
        room, what = ceiling * whole - max(held.min(), 0), "have room for only"
        room = room if room >= 0 else ceiling * whole
    if abs(change) > room:
        findings.unclear(
            "impossible_total",
            f"The total would be {rounded(abs(change), 3)} {'fewer' if change < 0 else 'more'} "
            f"{meaning.unit}, but the areas that change {what} {rounded(room, 3)}. The change may "
            "be far larger than the model can follow, or per may be wrong.",
            keeping("Give the total all the same", "impossible_total"),
        )
        findings.note(f"The change asks for more {meaning.unit} than is possible.")


def _kinds(but: float | None = None) -> list[Choice]:
    return [Choice(label, {"per": per}) for per, label in KINDS.items() if per != but]


def _typical(sizes: Array) -> float:
    return float(np.median(sizes[sizes > 0])) if (sizes > 0).any() else np.nan


def _sign_of_logs(name: str, fitted: Array, table: Table, given: Array, weights: Array) -> str:
    """Why the target seems to be logged, for a sentence. Empty if it does not."""
    if np.abs(fitted).max() > LARGEST_LOG or (fitted == fitted.round()).all():
        return ""
    rows = np.flatnonzero(np.isfinite(given) & (weights > 0))
    rows = rows[spaced(len(rows), COMPARED_ROWS)]
    if len(rows) >= LEAST_COMPARED:
        for other, column in _numbers(table, name, rows):
            if _is_log(given[rows], column):
                return f"is the logarithm of “{other}”"
            if _is_log(given[rows], column / weights[rows]):
                return f"is the logarithm of a rate made from “{other}”"
    return "has the name and the values of a logarithm" if LOG_NAME.search(name) else ""


def _numbers(table: Table, target: str, rows: Array) -> Iterator[tuple[str, Array]]:
    for name in {**table.others, **table.columns}:
        if name != target:
            column = table.columns[name] if name in table.columns else table.others[name]()
            yield name, np.array([cells.number(column[row], ".") for row in rows.tolist()])


def _is_log(target: Array, other: Array) -> bool:
    known = np.isfinite(other) & (other >= 0)
    target, other = target[known], other[known]
    if known.mean() < 0.8 or not (np.ptp(target) and np.ptp(other)):
        return False
    with np.errstate(all="ignore"):
        # Over a narrow range a logarithm is nearly straight, so a mere copy would pass too.
        straight = np.sqrt(max(1 - np.corrcoef(target, other)[0, 1] ** 2, 0))
        curves = [np.log(other + shift) for shift in SHIFTS]
        curves += [np.log(other / (whole - other)) for whole in (1, 100)]
        misses = np.array([np.std(target - curve / unit) for curve in curves for unit in LOG_UNITS])
        return bool((misses / target.std() < min(CLOSE, straight / 2)).any())
