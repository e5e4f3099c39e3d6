"""How areas at different levels differ: in the target, and in what a change does to it.

The first is a line in their usual inputs (Mundlak, 1978). The second is a bend in each input.
Changes over time are too small to show one clearly, so the smooths would shrink it away, and all
areas would get the slope of the few that changed most. Here it has the line's size instead.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...protocol import Array, Rows
from ...spec.priors import Priors
from ...spec.settings import Settings
from ..parameters import Unknowns
from .base import Hyperparameters, LinearTerm
from .gates import REACH, squash
from .smooths import Smooths, suits


@dataclass(frozen=True)
class Between(LinearTerm):
    bent: Array  # (column,): whether it has a bend

    name, prefix = "lasting differences", "between"
    stored_as = ("bent",)
    recorded = ("between", "between_sd")
    steps = (0.7,)
    moved_by_scenario = True

    @classmethod
    def chosen(cls, rows: Rows, settings: Settings) -> list[Between]:
        if not rows.in_time:
            return []
        curved = Smooths.allowed(settings) and settings.gates_on != "location"
        bent = np.array([curved and suits(column, rows) for column in rows.inputs.T], bool)
        return [cls(bent & np.isfinite(rows.origins[0]))]

    def start(self, priors: Priors) -> Unknowns:
        return dict(zip(self.recorded, [np.zeros(self._size), priors.coefficient / 2]))

    def design(self, rows: Rows) -> Array:
        """A parabola along the area's own change, then the shared change by level, then the line.

        Where the response bends, a change that all share does more in some areas than in others.
        That must not pass for an effect of their own changes, which tend to go with their levels.
        """
        if not rows.in_time:
            return np.zeros((self._size, len(rows)))
        now, origins, usual = (
            squash(each.T[self.bent])
            for each in (rows.inputs, rows.inputs - rows.changes, rows.usual)
        )
        shared = np.nan_to_num(rows.origins - rows.usual).T[self.bent]
        parabolas = (now**2 - origins**2) / 2
        return np.vstack([parabolas, shared * usual, shared * usual**2 / 2, rows.usual.T])

    def gradient(self, rows: Rows, unknowns: Unknowns) -> Array:
        now, coefficients = squash(rows.inputs[:, self.bent]), unknowns["between"]
        slopes = np.zeros((len(coefficients), *rows.inputs.shape))
        rates = now * (1 - (now / REACH) ** 2)
        slopes[..., self.bent] = coefficients[:, None, : now.shape[1]] * rates
        return slopes

    def scales(self, hyperparameters: Hyperparameters) -> Array:
        return np.full(self._size, hyperparameters[0])

    def log_prior(self, priors: Priors, hyperparameters: Hyperparameters) -> float:
        return -0.5 * (hyperparameters[0] / priors.coefficient) ** 2

    @property
    def _size(self) -> int:
        return 3 * int(self.bent.sum()) + len(self.bent)
