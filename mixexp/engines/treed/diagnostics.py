"""The usual rule, with a word on chains that have found different trees."""

from __future__ import annotations

from dataclasses import dataclass

from ..diagnostics import ChainDiagnostics
from .run import Run

APART = 1.1  # an R-hat that a short run does not explain


@dataclass(frozen=True, eq=False)
class TreedDiagnostics(ChainDiagnostics):
    @classmethod
    def of(cls, run: Run) -> TreedDiagnostics:
        traces = {name: run.recorded[name].copy() for name in ("experts", "log_posterior")}
        found = run.convergence.predictions, run.convergence.derivatives
        return cls(not run.sweeps, run.sweeps, traces, dict(run.acceptance), *found)

    @property
    def _reason(self) -> str:
        apart = not self.converged and max(self.predictions.rhat, self.derivatives.rhat) > APART
        trees = "its chains disagree about the tree, so another run may give other rules; "
        return trees * apart + super()._reason
