"""Whether chains that placed their gates apart from each other have come to the same answers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...protocol import Array, Draws, Rows, row_blocks
from ..chain_statistics import rhat_and_ess
from ..convergence import ChainStatistics, Convergence, summarise
from ..diagnostics import ChainDiagnostics, percent

ROWS = 1000
# At this R-hat the chains' differences are 40% of an interval's variance, and four chains' average
# errs by a tenth of its width.
MAX_RHAT = 1.3
OF_PREDICTIONS, OF_DERIVATIVES = 0.95, 0.5


def assess(draws: Draws, rows: Rows, check: Callable[[], None]) -> Convergence:
    """Its derivatives are those of the input that has settled least."""
    rows = rows[np.unique(np.linspace(0, len(rows) - 1, ROWS, dtype=int))]
    means, slopes = [], []
    for block in row_blocks(len(rows), draws.mean(rows[:1]).size * (rows.inputs.shape[1] + 1)):
        check()
        means.append(rhat_and_ess(draws.mean(rows[block])))
        gradient = draws.gradient(rows[block])
        # Some forms of model make a derivative zero in every draw, which leaves nothing to settle.
        slopes.append(np.where(gradient.any(axis=(0, 1)), rhat_and_ess(gradient), 1))
    predictions = _judged(np.concatenate(means, axis=1))
    by_input = map(_judged, np.moveaxis(np.concatenate(slopes, axis=1), 2, 0))
    least = min(by_input, key=lambda each: (each.passing, -each.rhat), default=predictions)
    return Convergence(predictions, least)


def _judged(statistics: Array) -> ChainStatistics:
    statistics = statistics.reshape(3, -1)
    return replace(summarise(statistics), passing=float(np.mean(statistics[0] <= MAX_RHAT)))


@dataclass(frozen=True, eq=False)
class LargeDiagnostics(ChainDiagnostics):
    approximate = True
    label = "Large layer: approximate intervals"
    aside = (
        "It used the faster method for large layers, which sees finer detail and whose intervals "
        "are approximate."
    )
    rule = (
        "A fit of a large layer has converged when its chains, which each place their own gates, "
        f"agree to R-hat ≤ {MAX_RHAT} on {OF_PREDICTIONS:.0%} of the predictions, and on "
        f"{OF_DERIVATIVES:.0%} of each input's derivatives. The figures for derivatives are those "
        "of the least settled input."
    )

    @property
    def shortfall(self) -> float:
        """The share that fails, over the share that may."""
        return max(
            (1 - self.predictions.passing) / (1 - OF_PREDICTIONS),
            (1 - self.derivatives.passing) / (1 - OF_DERIVATIVES),
        )

    @property
    def _meets_rule(self) -> bool:
        return self.shortfall <= 1

    @property
    def _reason(self) -> str:
        if self.converged:
            return "its separate runs agree on the predictions and the derivatives"
        return (
            f"its separate runs agree on {percent(self.predictions.passing)} of the predictions, "
            f"where {OF_PREDICTIONS:.0%} is needed, and on {percent(self.derivatives.passing)} of "
            f"the least settled input's derivatives, where {OF_DERIVATIVES:.0%} is"
        )
