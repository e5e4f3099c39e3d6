"""The one place where a proposal is accepted or rejected."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np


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

    def passes(self) -> None:
        """An exact draw has no rate to count. It spends a variate, as every seed's draws assume."""
        self.rng.standard_exponential()
