"""What a treed fit produced."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...model.likelihoods import LIKELIHOODS
from ...model.likelihoods.counts import Counts
from ...model.stored import prefixed, under
from ...protocol import Array, Basis, Draws, Rows
from ...spec.settings import Settings
from ..convergence import ChainStatistics, Convergence
from .draws import draws_of
from .records import BestRules


@dataclass(frozen=True, eq=False)
class Run:
    recorded: Mapping[str, Array]
    link: Counts | None  # None for a measured target
    best_tree: BestRules
    convergence: Convergence
    acceptance: Mapping[str, float]
    sweeps: int  # of each chain, after warm-up; 0 for a preview

    @cached_property
    def draws(self) -> Draws:
        return draws_of(self.recorded, self.link)

    def without_rows(self, rows: Rows) -> Run:
        return self

    def to_arrays(self) -> dict[str, Array]:
        return {
            "sweeps": np.array(self.sweeps),
            "convergence": np.array(astuple(self.convergence)),
            **prefixed("draws", self.recorded),
            **prefixed("link", self.link.to_stored() if self.link else {}),
            **prefixed("best", self.best_tree.to_stored()),
            **prefixed("acceptance", self.acceptance),
        }

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], settings: Settings, basis: Basis | None = None
    ) -> Run:
        values: Any = {name: each if each.ndim else each.item() for name, each in arrays.items()}
        kind, link = LIKELIHOODS[settings.family], under("link", values)
        return cls(
            under("draws", arrays),
            None if settings.kind.measured else kind.from_stored(link),
            BestRules.from_stored(under("best", values)),
            Convergence(*(ChainStatistics(*row) for row in arrays["convergence"].tolist())),
            under("acceptance", values),
            values["sweeps"],
        )
