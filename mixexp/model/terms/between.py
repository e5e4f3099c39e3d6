"""A line in each area's usual inputs, which no scenario moves (Mundlak, 1978)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...protocol import Array, Rows
from ...spec.priors import Priors
from ...spec.settings import Settings
from ..parameters import Unknowns
from .base import Hyperparameters, LinearTerm


@dataclass(frozen=True)
class Between(LinearTerm):
    columns: int

    name, prefix = "lasting differences", "between"
    stored_as = ("columns",)
    recorded = ("between", "between_sd")
    steps = (0.7,)

    @classmethod
    def chosen(cls, rows: Rows, settings: Settings) -> list[Between]:
        return [cls(rows.usual.shape[1])] if rows.in_time else []

    def anywhere(self) -> Between:
        return self

    def start(self, priors: Priors) -> Unknowns:
        return dict(zip(self.recorded, [np.zeros(self.columns), priors.coefficient / 2]))

    def design(self, rows: Rows) -> Array:
        return rows.usual.T.copy() if rows.in_time else np.zeros((self.columns, len(rows)))

    def scales(self, hyperparameters: Hyperparameters) -> Array:
        return np.full(self.columns, hyperparameters[0])

    def log_prior(self, priors: Priors, hyperparameters: Hyperparameters) -> float:
        return -0.5 * (hyperparameters[0] / priors.coefficient) ** 2
