"""Whether a fit can be trusted, in numbers and in plain words."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from math import floor
from typing import ClassVar, NamedTuple, TypeVar

from ..protocol import Array
from .chain_statistics import geweke_z
from .convergence import MAX_RHAT, MIN_ESS, SHARE, ChainStatistics, Convergence

PREVIEW = "Preview: rough results"
UNCONVERGED = "Not converged: provisional results"
MISFIT = "Poor fit: totals may be off"
APPROXIMATE = "Variational fit: approximate intervals"
SAMPLE = "Set Engine to Sampling (RJMCMC), which also says how far its figures can be trusted."
SHARED = "Ask whoever fitted it to take it further: a shared model cannot be continued."

Self = TypeVar("Self", bound="Diagnostics")


class MonteCarloError(NamedTuple):
    """In the user's units: the most that another run would move each by, in 9 areas of 10."""

    estimate: float
    ends: float  # of its 90% interval
    width: float  # of the median area's interval, to set them against


@dataclass(frozen=True)
class Outlook:
    """How far an unconverged fit can be trusted, and what to try."""

    means: MonteCarloError | None  # None if an earlier version shared the model
    derivatives: Mapping[str, MonteCarloError]  # by effect
    reliability: str
    advice: tuple[str, ...]
    rows: tuple[
        int, ...
    ]  # positions in the fitted data, of any areas that the advice says to check

    def without_rows(self) -> Outlook:
        return replace(self, advice=(SHARED,), rows=())


NO_OUTLOOK = Outlook(None, {}, "", ("Continue the fit before you rely on its results.",), ())


@dataclass(frozen=True, eq=False)
class Diagnostics(ABC):
    preview: bool
    sweeps: int  # per chain, after warm-up
    traces: dict[str, Array] = field(repr=False)  # each (chain, draw), in standardised units
    acceptance: dict[str, float] = field(repr=False)  # by move
    # Where the model does not match its own data: a sentence for each check that failed.
    misfits: Mapping[str, str] = field(default_factory=dict, init=False)
    outlook: Outlook | None = field(default=None, init=False, repr=False)

    approximate: ClassVar[bool]  # whether the intervals stay approximate however long it runs
    # If so, what its results are marked with, and what its verdict adds.
    label: ClassVar[str] = APPROXIMATE
    aside: ClassVar[str] = "Its intervals are approximate, and can be too narrow."
    rule: ClassVar[str]

    def with_checks(self: Self, misfits: Mapping[str, str], outlook: Outlook | None = None) -> Self:
        result = copy(self)
        object.__setattr__(result, "misfits", dict(misfits))
        object.__setattr__(result, "outlook", outlook)
        return result

    @property
    def converged(self) -> bool:
        return not self.preview and self._meets_rule

    @property
    def sound(self) -> bool:
        return self.converged and not self.misfits

    @property
    def caveat(self) -> str:
        """A label for anything that shows this fit's results; empty if none is needed."""
        warning = PREVIEW if self.preview else UNCONVERGED * (not self.converged)
        labels = warning, MISFIT * ("sum" in self.misfits), self.label * self.approximate
        return ". ".join(filter(None, labels))

    @property
    def verdict(self) -> str:
        """A paragraph for each thing that it has to say, the gravest first."""
        if self.preview:
            parts = [
                "This is a quick preview, so its numbers are rough. "
                "Continue the fit before you rely on them."
            ]
        elif self.converged:
            parts = [f"The fit converged: {self._reason}."]
        else:
            parts = [f"The fit has not converged: {self._reason}."]
        parts[0] += f" {self.aside}" * self.approximate
        if not (self.preview or self.converged):
            outlook = self.outlook or NO_OUTLOOK
            advice = [*outlook.advice, *[SAMPLE] * (self.approximate and not self.outlook)]
            parts += [outlook.reliability, bulleted("What to try:", advice)]
        if self.misfits:
            misfit = bulleted(
                "The model does not match its own data in full.", self.misfits.values()
            )
            parts.insert(0 if self.converged else len(parts), misfit)
        return "\n\n".join(filter(None, parts))

    @property
    @abstractmethod
    def findings(self) -> list[str]:
        """The figures that the rule judges, a line each."""

    @property
    @abstractmethod
    def _meets_rule(self) -> bool: ...

    @property
    @abstractmethod
    def _reason(self) -> str: ...


@dataclass(frozen=True, eq=False)
class ChainDiagnostics(Diagnostics):
    predictions: ChainStatistics
    derivatives: ChainStatistics

    approximate = False
    rule = (
        f"A fit has converged when {SHARE:.0%} of its predictions, and {SHARE:.0%} of its "
        f"derivatives, have R-hat ≤ {MAX_RHAT} and an effective sample size (ESS) ≥ {MIN_ESS}."
    )

    @property
    def shortfall(self) -> float:
        return Convergence(self.predictions, self.derivatives).shortfall

    @property
    def geweke(self) -> dict[str, Array]:
        """Geweke's z of each trace, for each chain."""
        return {name: geweke_z(trace) for name, trace in self.traces.items()}

    @property
    def findings(self) -> list[str]:
        return [
            f"{name}: {percent(each.passing, 1)} pass. R-hat {each.rhat:.3f} (95th percentile); "
            f"bulk ESS {each.bulk_ess:,.0f} and tail ESS {each.tail_ess:,.0f} (5th percentiles)."
            for name, each in (("Predictions", self.predictions), ("Derivatives", self.derivatives))
        ]

    @property
    def _meets_rule(self) -> bool:
        return Convergence(self.predictions, self.derivatives).converged

    @property
    def _reason(self) -> str:
        if self.converged:
            return (
                "its predictions and derivatives have settled, and running it for longer would "
                "change them little"
            )
        return (
            f"{percent(self.predictions.passing)} of the predictions and "
            f"{percent(self.derivatives.passing)} of the derivatives have settled, and "
            f"{SHARE:.0%} of each must"
        )


def bulleted(heading: str, lines: Iterable[str]) -> str:
    return "\n• ".join([heading, *lines])


def percent(share: float, decimals: int = 0) -> str:
    """Rounded down, so that a near miss never reads as a pass."""
    return f"{floor(100 * 10**decimals * share + 1e-9) / 10**decimals:.{decimals}f}%"
