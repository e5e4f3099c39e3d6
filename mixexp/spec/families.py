"""The kinds of target, and what each accepts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .option import tr


@dataclass(frozen=True)
class Family:
    label: str
    measured: bool = False  # an amount, which takes weights and per
    ratios: bool = False  # a measured amount that is never negative, whose predictor is its log
    counted: bool = False  # a number of cases, which takes an exposure
    probability: bool = False  # whether the mean is one
    exposure: tuple[str, str] = ("", "")  # its label and help

    @property
    def labelled(self) -> bool:
        """Whether the target holds classes."""
        return not (self.measured or self.counted)

    @property
    def rate(self) -> bool:
        """Whether the mean is cases per unit of exposure, with no ceiling."""
        return self.counted and not self.probability

    @property
    def trials(self) -> bool:
        """Whether the cases are out of a number of trials."""
        return self.counted and self.probability


FAMILIES = {
    "continuous": Family(tr("Continuous: a measurement or percentage"), measured=True),
    "binomial": Family(
        tr("Binomial: cases out of a total, or 0/1"),
        counted=True,
        probability=True,
        exposure=(tr("Out of"), tr("The total that the cases are out of. None for 0/1")),
    ),
    "count": Family(
        tr("Count: a number of events"),
        counted=True,
        exposure=(tr("Exposure"), tr("A population, for rates; or expected counts, for risks")),
    ),
    "classes": Family(tr("Classes: two or more categories"), probability=True),
    "positive": Family(
        tr("Positive: a price, income or concentration"), measured=True, ratios=True
    ),
}


def measured(settings: Any) -> bool:
    return FAMILIES[settings.family].measured


def counted(settings: Any) -> bool:
    return FAMILIES[settings.family].counted


def ordered(settings: Any) -> bool:
    """Whether a target can be known only by its bounds."""
    kind = FAMILIES[settings.family]
    return kind.measured or kind.rate or (kind.trials and bool(settings.exposure))
