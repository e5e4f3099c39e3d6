"""The stopping rule. Experts swap labels, so it judges predictions and derivatives only."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..protocol import Array, Draws, Rows, row_blocks
from ..runtime.workers import Workers, carry_on
from .chain_statistics import rhat_and_ess

MAX_RHAT, MIN_ESS, SHARE = 1.02, 200, 0.95
MAX_THREADS = 4  # each holds a block of derivatives


@dataclass(frozen=True)
class ChainStatistics:
    """How well the chains agree on a set of series."""

    rhat: float  # 95th percentile
    bulk_ess: float  # 5th percentile
    tail_ess: float  # 5th percentile
    passing: float  # the share with R-hat at most MAX_RHAT and both ESS at least MIN_ESS


@dataclass(frozen=True)
class Convergence:
    predictions: ChainStatistics
    derivatives: ChainStatistics

    @property
    def converged(self) -> bool:
        return min(self.predictions.passing, self.derivatives.passing) >= SHARE

    @property
    def shortfall(self) -> float:
        """How many times as long the run must be: ESS grows, and R-hat - 1 shrinks, in step."""
        return max(
            max(
                (each.rhat - 1) / (MAX_RHAT - 1),
                MIN_ESS / max(1.0, min(each.bulk_ess, each.tail_ess)),
            )
            for each in (self.predictions, self.derivatives)
        )


def assess(draws: Draws, rows: Rows, check: Callable[[], None] = carry_on) -> Convergence:
    """Judge every row's mean and derivatives. `check` is called between blocks, and may raise."""
    chains, length = draws.shape
    blocks = row_blocks(len(rows), draws.mean(rows[:1]).size * (rows.inputs.shape[1] + 1))

    def judge(block: slice) -> tuple[Array, Array]:
        means, gradients = draws.mean(rows[block]), draws.gradient(rows[block])
        # Some forms of model make a derivative zero in every draw, which leaves nothing to settle.
        varying = gradients.any(axis=(0, 1)).ravel()
        of_gradients = rhat_and_ess(gradients).reshape(3, -1)[:, varying]
        return rhat_and_ess(means).reshape(3, -1), of_gradients

    with Workers(MAX_THREADS) as workers:
        for number, block in enumerate(blocks):
            workers.submit(number, judge, block)
        predictions, derivatives = zip(*workers.results(check))
    judged, exact = (
        np.hstack(derivatives),
        ChainStatistics(1.0, chains * length, chains * length, 1.0),
    )
    return Convergence(
        summarise(np.hstack(predictions)), summarise(judged) if judged.size else exact
    )


def summarise(statistics: Array) -> ChainStatistics:
    # A series that is stuck or not finite has no statistics, and counts as failing.
    rhat = np.where(np.isnan(statistics[0]), np.inf, statistics[0])
    ess = np.nan_to_num(statistics[1:])
    bulk_ess, tail_ess = np.quantile(ess, 1 - SHARE, axis=1, method="lower")
    return ChainStatistics(
        rhat=float(np.quantile(rhat, SHARE, method="higher")),
        bulk_ess=float(bulk_ess),
        tail_ess=float(tail_ess),
        passing=float(np.mean((rhat <= MAX_RHAT) & (ess.min(axis=0) >= MIN_ESS))),
    )
