"""The stopping rule. Draws of one tree are independent, so their R-hat would show nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...model.stored import Stored
from .trees import Tree
from .updates import Fit

LEAST_SETTLED, LEAST_OVERLAP = 0.95, 0.8


@dataclass(frozen=True)
class Agreement(Stored):
    settled: float  # the share of sweeps spent on trees whose bound has stopped rising
    overlap: float  # of the least typical chain's visits with the other chains', from 0 to 1
    bound_gap: float  # between the chains with the highest and the lowest mean bound
    trees: int  # visited after warm-up

    stored_as = ("settled", "overlap", "bound_gap", "trees")

    @property
    def converged(self) -> bool:
        return self.settled >= LEAST_SETTLED and self.overlap >= LEAST_OVERLAP


def assess(visits: list[list[Tree]], fits: Mapping[Tree, Fit]) -> Agreement:
    """One chain is judged by its two halves."""
    if len(visits) == 1:
        half = len(visits[0]) // 2
        visits = [visits[0][:half], visits[0][half:]]
    shares = np.array([[counts[shape] for shape in fits] for counts in map(Counter, visits)], float)
    shares /= shares.sum(axis=1, keepdims=True)
    others = (shares.sum(axis=0) - shares) / (len(shares) - 1)
    return Agreement(
        settled=float(shares.mean(axis=0) @ [fit.settled for fit in fits.values()]),
        overlap=float(np.minimum(shares, others).sum(axis=1).min()),
        bound_gap=float(np.ptp(shares @ [fit.bound for fit in fits.values()])),
        trees=len(fits),
    )
