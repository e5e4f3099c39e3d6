"""Whether a variational fit can be trusted."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...protocol import Array
from ..diagnostics import Diagnostics, percent
from .agreement import LEAST_OVERLAP, LEAST_SETTLED, Agreement
from .run import Run


@dataclass(frozen=True, eq=False)
class TreeDiagnostics(Diagnostics):
    agreement: Agreement
    scored: Array = field(repr=False)  # (tree, 2): the leaves and the bound of each tree tried

    approximate = True
    rule = (
        f"A variational fit has converged when {LEAST_SETTLED:.0%} of its sweeps are on trees "
        "whose lower bound has stopped rising, and each chain's visits to trees overlap the "
        f"other chains' by {LEAST_OVERLAP:.0%}."
    )

    @classmethod
    def of(cls, run: Run) -> TreeDiagnostics:
        traces = {name: trace.copy() for name, trace in run.traces.items()}
        return cls(run.preview, run.sweeps, traces, {**run.acceptance}, run.convergence, run.scored)

    @property
    def findings(self) -> list[str]:
        found = self.agreement
        return [
            f"Bound: it has stopped rising in {percent(found.settled)} of the sweeps.",
            f"Chains: their least overlap is {percent(found.overlap)}, and their mean bounds "
            f"differ by up to {found.bound_gap:,.1f}.",
            f"Trees: the results draw on {found.trees} of the {len(self.scored)} scored.",
        ]

    @property
    def _meets_rule(self) -> bool:
        return self.agreement.converged

    @property
    def _reason(self) -> str:
        found = self.agreement
        if self.converged:
            return "its lower bound has stopped rising, and its chains agree on the trees"
        if found.settled < LEAST_SETTLED:
            return "the lower bound of some of its trees is still rising"
        return (
            f"its chains' visits to trees overlap by {percent(found.overlap)}, and "
            f"{LEAST_OVERLAP:.0%} is needed"
        )
