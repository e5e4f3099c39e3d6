"""Districts: blocks of rows that share an effect."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..protocol import Array
from .fields import CategoryField
from .table import Table


@dataclass(frozen=True)
class Grouping:
    name: str  # of the field that tells the districts apart
    levels: tuple[str, ...]
    named: bool  # by the user; or else it was found in the inputs

    def read(self, table: Table, missing: Sequence[str]) -> Array:
        """Each row's district, or NaN for one that the fit did not see."""
        if self.name not in table.columns:
            return np.full(len(table), np.nan)
        return CategoryField(self.name, self.levels).read(table.column(self.name), missing)
