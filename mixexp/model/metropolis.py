"""The one place where a proposal is accepted or rejected."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from ..protocol import Array


@dataclass
class Metropolis:
    """Decides on proposals, and counts the outcomes for each move."""

    rng: np.random.Generator
    proposed: Counter[str] = field(default_factory=Counter)
    accepted: Counter[str] = field(default_factory=Counter)

    def accepts(self, move: str, log_ratio: float) -> bool:
        accepted = bool(log_ratio > -self.rng.standard_exponential())
        self.proposed[move] += 1
        self.accepted[move] += accepted
        return accepted

    def accepts_each(self, move: str, log_ratios: Array) -> Array:
        """For proposals that are independent of each other."""
        accepted = log_ratios > -self.rng.standard_exponential(len(log_ratios))
        self.proposed[move] += len(accepted)
        self.accepted[move] += int(accepted.sum())
        return accepted

    def passes(self) -> None:
        """An exact draw has no rate to count. It spends a variate, as every seed's draws assume."""
        self.rng.standard_exponential()
