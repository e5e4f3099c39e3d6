"""The finite change of the mean under each draw, summed within draws as the rows go by."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_matrix

from ..data.reader import Reading
from ..data.schema import Values
from ..data.training import LeftOut
from ..protocol import Array, Rows
from ..runtime.control import Control
from ..runtime.threads import in_threads
from .monte_carlo import rerun_move
from .posterior import Posterior
from .prediction import FAR, INTERVAL, by_row
from .support import Support

FLAGS = ("outside_range", "unseen_mix", "impossible", FAR)
INSIDE, OUTSIDE = "(the chosen areas)", "(outside them)"


@dataclass(frozen=True)
class Total:
    mean: float
    lo: float
    hi: float
    p_fall: float
    rows: int  # those that changed and are counted
    # What another run would move the mean by less than, 9 times in 10.
    monte_carlo_error: float = field(default=np.nan, compare=False)

    @classmethod
    def of(cls, draws: Array, rows: int) -> Total:
        """From (chain, draw)."""
        low, high = np.quantile(draws, INTERVAL)
        fall = np.nan if np.isnan(draws).any() else np.mean(draws < 0)
        return cls(
            float(draws.mean()), float(low), float(high), float(fall), int(rows), rerun_move(draws)
        )

    def over(self, size: float) -> Total:
        """With a size of zero nothing changed, and the total stays as it is."""
        sized = self.mean, self.lo, self.hi, self.monte_carlo_error
        mean, low, high, error = (value / (size or 1) for value in sized)
        return Total(mean, low, high, self.p_fall, self.rows, error)


@dataclass(frozen=True)
class Meaning:
    """Of Σ weight × change / per."""

    weights: str | None
    per: float
    unit: str = field(compare=False)  # such as "people"; empty if not known to count anything
    # Of the mean. A total that goes beyond them is of more than there are.
    limits: tuple[float, float] = field(compare=False, default=(-np.inf, np.inf))

    @property
    def averaged(self) -> bool:
        """A sum over areas with no weights means little, so their average is shown."""
        return not (self.unit or self.weights)


@dataclass(frozen=True)
class Line:
    """What is shown for all the areas or for a group, with what qualifies it."""

    group: str  # empty for all the areas
    shown: Total  # the total, or the average where there are no weights
    left_out: int
    flagged: int  # of the areas counted


@dataclass(frozen=True, eq=False, repr=False)
class Totals:
    """Columns have one entry for each row of the data."""

    measure: Meaning
    total_draws: Array  # (chain, draw)
    inside: Total  # in the chosen areas
    outside: Total  # in the others, which features and neighbours can reach
    groups: dict[str, Total]
    areas: dict[str, Array]
    flags: dict[str, Array]
    altered: Array
    chosen: Array
    left_out: tuple[LeftOut, ...]
    factors: Array  # weight / per, or NaN for a row that adds nothing to the total
    codes: Array  # the position of the row's group

    @property
    def counted(self) -> Array:
        return np.isfinite(self.factors)

    @property
    def flagged(self) -> Array:
        return np.any(list(self.flags.values()), axis=0)

    @property
    def raised(self) -> dict[str, int]:
        """How many of the counted areas have each flag, if any do."""
        counts = {flag: int(self.flags[flag][self.counted].sum()) for flag in FLAGS}
        counts[FAR] = int(self.flags[FAR][self.altered].sum())  # the farthest are not counted
        return {flag: count for flag, count in counts.items() if count}

    @property
    def total(self) -> Total:
        return Total.of(self.total_draws, int(self.counted.sum()))

    @property
    def average(self) -> Total:
        """The mean change over the changed areas that are counted, weighted as the total is."""
        return self.total.over(float(np.nansum(self.factors)))

    @property
    def shown(self) -> Total:
        return self.average if self.measure.averaged else self.total

    @property
    def levels(self) -> tuple[float, float]:
        """The mean before and after, weighted as `average` is."""
        return self.averaged(self.areas["before"]), self.averaged(self.areas["after"])

    def averaged(self, column: Array) -> float:
        """Over the changed areas that are counted."""
        factors = self.factors[self.counted]
        return float(factors @ column[self.counted] / factors.sum()) if factors.any() else np.nan

    def ranking(self, lower_is_better: bool = True) -> Array:
        """The positions of the rows counted, with the greatest expected gain first."""
        rows = np.flatnonzero(self.counted)
        losses = self.areas["contribution"][rows] * (1 if lower_is_better else -1)
        return rows[np.argsort(losses, kind="stable")]

    def lines(self) -> list[Line]:
        """For all the areas, and then for each group."""
        codes, count = self.codes, int(self.codes.max(initial=0)) + 1
        sizes = np.bincount(codes, np.nan_to_num(self.factors), count)
        lost = np.bincount(codes[[entry.row for entry in self.left_out]], minlength=count)
        flagged = np.bincount(codes[self.flagged & self.counted], minlength=count)
        lines = [Line("", self.shown, int(lost.sum()), int(flagged.sum()))]
        for code, (name, total) in enumerate(self.groups.items()):
            shown = total.over(float(sizes[code])) if self.measure.averaged else total
            lines.append(Line(name, shown, int(lost[code]), int(flagged[code])))
        return lines

    def blanked(self) -> Totals:
        """With no figure for any change."""

        def blank(total: Total) -> Total:
            return Total.of(self.total_draws * np.nan, total.rows) if total.rows else total

        areas = {key: np.where(self.altered, np.nan, each) for key, each in self.areas.items()}
        return replace(
            self,
            total_draws=self.total_draws * np.nan,
            inside=blank(self.inside),
            outside=blank(self.outside),
            groups={name: blank(total) for name, total in self.groups.items()},
            areas={**areas, "before": self.areas["before"]},
        )

    def split(self) -> list[Line]:
        """For the chosen areas and for the others, if the change reaches any of those."""
        lines, lost = [], np.isin(np.arange(len(self.chosen)), [e.row for e in self.left_out])
        parts = (INSIDE, self.inside, self.chosen), (OUTSIDE, self.outside, ~self.chosen)
        for name, total, rows in parts if self.outside.rows else ():
            size = float(np.nansum(self.factors[rows])) if self.measure.averaged else 1
            flagged = int(np.sum(rows & self.flagged & self.counted))
            lines.append(Line(name, total.over(size), int(lost[rows].sum()), flagged))
        return lines


@dataclass(frozen=True)
class Question:
    """The caller's data and choices, read and checked."""

    reading: Reading
    after: Values
    altered: Array  # (row,): with some input that differs
    chosen: Array
    weights: Array  # (row,): NaN if the row cannot be counted
    copies: Array  # (row,): counted through another row of the same area
    groups: list[str] | None
    left_out: tuple[LeftOut, ...]


def work_out(
    posterior: Posterior, support: Support, question: Question, measure: Meaning, control: Control
) -> tuple[Totals, Array]:
    """Also each counted row's mean before and after, not held within limits: (2, row)."""
    reading, after, count = question.reading, question.after, len(question.after)
    before = reading.values
    known = before.predictable & (after.predictable | ~question.altered)
    moving = np.flatnonzero(question.altered & known)
    names, codes = np.unique(np.array(question.groups or [""] * count, object), return_inverse=True)
    factors = question.weights / measure.per

    summary = np.where(known, 0.0, np.full((4, count), np.nan))
    means, levels = np.empty((2, len(moving))), np.full((2, count), np.nan)
    sums = np.zeros((len(names), np.prod(posterior.draws.shape)))
    beyond, others = np.zeros(sums.shape[1]), np.nan_to_num(factors) * ~question.chosen

    def changed(part: tuple[Array, Rows]) -> tuple[Array, Array]:
        block, rows = part
        positions = moving[block]
        both = rows, posterior.encoding.rows(after[positions])
        old, new = (
            by_row(posterior.encoding.target.restore(posterior.draws.mean(r))) for r in both
        )
        start = posterior.limited(old)
        changes = posterior.limited(new) - start
        levels[:, positions] = start.mean(axis=1)
        summary[0, positions] = changes.mean(axis=1)
        summary[1:3, positions] = np.quantile(changes, INTERVAL, axis=1)
        summary[3, positions] = np.mean(changes < 0, axis=1)
        means[:, block] = old.mean(axis=1), new.mean(axis=1)  # beyond a limit, they raise a flag
        return positions, changes

    blocks = posterior.blocks(before[moving], 2, control, "Working out the scenario")
    for positions, changes in in_threads(changed, blocks):
        entries = np.nan_to_num(factors[positions]), (codes[positions], np.arange(len(positions)))
        sums += csr_matrix(entries, shape=(len(names), len(positions))) @ changes
        beyond += others[positions] @ changes

    flags = {flag: np.zeros(count, bool) for flag in FLAGS}
    if len(moving):
        found = support.among(before).flags(before[moving], after[moving], means, control.check)
        for flag, raised in zip(FLAGS, found):
            flags[flag][moving] = raised
        old, new = means
        flags["impossible"][moving] |= (new > measure.limits[1]) & (old <= measure.limits[1])
    flags[FAR] = reading.far & known
    counts = question.altered & np.isfinite(factors) & ~question.copies
    counted = np.bincount(codes[counts], minlength=len(names))
    lost = np.bincount(codes[[entry.row for entry in question.left_out]], minlength=len(names))
    # Where only rows that are left out could have changed, zero would be a guess.
    total_draws = sums.sum(axis=0) + (np.nan if lost.any() and not counted.any() else 0)
    sums[(lost > 0) & (counted == 0)] = np.nan
    groups = (
        zip(names, sums.reshape(-1, *posterior.draws.shape), counted) if question.groups else ()
    )
    levels[1] += summary[0]
    areas = dict(zip(("change", "change_lo", "change_hi", "p_fall"), summary))
    parts = (total_draws - beyond, counts & question.chosen), (beyond, counts & ~question.chosen)
    inside, outside = (Total.of(d.reshape(posterior.draws.shape), rows.sum()) for d, rows in parts)
    totals = Totals(
        measure,
        total_draws.reshape(posterior.draws.shape),
        inside,
        outside,
        {name: Total.of(draws, rows) for name, draws, rows in groups},
        {**areas, "contribution": summary[0] * factors, "before": levels[0], "after": levels[1]},
        flags,
        question.altered,
        question.chosen,
        question.left_out,
        np.where(counts, factors, np.nan),
        codes,
    )
    return totals, means[:, counts[moving]]


def changes_of(
    posterior: Posterior, before: Values, after: Values, factors: Array, control: Control
) -> tuple[Array, Array]:
    """Of predictable rows: each one's expected change, and the total's draws (chain, draw)."""
    means, total = np.zeros(len(before)), np.zeros(posterior.draws.shape)
    for at, rows in posterior.blocks(before, 2, control, "Working out the scenario"):
        changes = posterior.mean(posterior.encoding.rows(after[at])) - posterior.mean(rows)
        means[at] = changes.mean(axis=(0, 1))
        total += changes @ factors[at]
    return means, total
