"""What a total is of, and how its figures are put into words."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..data.schema import Schema
from ..protocol import Array
from ..wording.numbers import caveats, within
from .prediction import INTERVAL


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


@dataclass(frozen=True)
class Measure(Meaning):
    """With the mean and the draws that the total is made of. Only equal ones can be compared."""

    target: str = ""  # what the mean is
    fit: str = ""  # the model's fingerprint
    membership: str = field(compare=False, default="")  # which of the units: "counted in pct_ill"
    caveats: tuple[str, ...] = field(compare=False, default=())

    @classmethod
    def of(cls, meaning: Meaning, schema: Schema, fit: str, caveat: str) -> Measure:
        which = f"where {schema.event}" if schema.yes_or_no else f"counted in {schema.target.name}"
        return cls(
            **vars(meaning),
            target=schema.quantity,
            fit=fit,
            membership=which,
            caveats=(caveat,) * bool(caveat),
        )

    @property
    def caveat(self) -> str:
        return caveats(*self.caveats)

    @property
    def averaged(self) -> bool:
        """A sum over areas with no weights means little, so their average is shown."""
        return not (self.unit or self.weights)

    @property
    def formula(self) -> str:
        return f"{self.weights} × {self.target}" + f" ÷ {self.per:,.10g}" * (self.per != 1)

    @property
    def label(self) -> str:
        """What a figure that is shown is."""
        if self.unit:
            return f"{self.unit} {self.membership}"
        if self.averaged:
            return f"average change in {self.target}"
        return f"change in the sum of {self.formula}"

    def amount(self, shown: Total) -> str:
        """Such as "about 120 fewer people counted in pct_ill (90% interval: 80 to 150 fewer)"."""
        mean, low, high = (text.lstrip("+−") for text in self.figures(shown))
        down, up = ("fewer", "more") if self.unit else ("lower", "higher")
        if shown.hi <= 0:
            interval = f"{high} to {low} {down}"
        else:
            interval = f"{low} {down} to {high} {up}" if shown.lo < 0 else f"{low} to {high} {up}"
        size = f"about {mean} {down if shown.mean < 0 else up}"
        if self.unit:
            return f"{size} {self.label} (90% interval: {interval})"
        if self.averaged:
            return f"{self.target} to be {size} on average (90% interval: {interval})"
        return f"the sum of {self.formula} to be {size} (90% interval: {interval})"

    def figures(self, shown: Total, width: float | None = None) -> list[str]:
        """The mean and the ends of its interval, signed and rounded to suit its `width`."""
        width = shown.hi - shown.lo if width is None else width
        if self.unit and width >= 2:
            width = max(width, 30)  # whole people
        return [within(v, width / 3, signed=True) for v in (shown.mean, shown.lo, shown.hi)]
