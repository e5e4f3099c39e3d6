"""A scenario's figures: totals with intervals, overall and by group."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..data.training import LeftOut
from ..protocol import Array
from . import support
from .prediction import FAR, INTERVAL

FLAGS = (*support.FLAGS, FAR)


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

    def over(self, size: float) -> Total:
        """With a size of zero nothing changed, and the total stays as it is."""
        mean, low, high = (value / (size or 1) for value in (self.mean, self.lo, self.hi))
        return Total(mean, low, high, self.p_fall, self.rows)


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
    groups: dict[str, Total]
    areas: dict[str, Array]
    flags: dict[str, Array]
    altered: Array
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
