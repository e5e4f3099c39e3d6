"""A target's published margins of error, as standard errors."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..protocol import LEAST_IN_SHARED, Array, Rows
from . import cells
from .names import words_of
from .table import Table

ERROR_WORD = re.compile(r"se|sem|stderr(or)?")
PLUS_MINUS = re.compile(r"^\s*'?(±|\+\s?/?\s?[-−])")
CONTROLLED = ("*****", "-555555555")  # the US census's marks for a figure with no sampling error
NO_DATA = 1e20


def level_of(name: str) -> tuple[str, float]:
    """What a field of this name holds, and how many standard errors that is."""
    words = words_of(name)
    if re.search(r"(?<!\d)95(?!\d)", name):
        return "a 95% margin of error", 1.96
    spelt = re.search(r"\b(standard|std?) err(or)?\b", " ".join(words))
    if spelt or any(map(ERROR_WORD.fullmatch, words)):
        return "a standard error", 1.0
    return "a 90% margin of error", 1.645


def unsigned(table: Table, name: str | None) -> Table:
    """With plain numbers in place of such as "±12"."""
    if name is None or name not in table.columns:
        return table

    def plain(value: Any) -> Any:
        text = value.strip() if isinstance(value, str) else cells.name(value)
        if text in CONTROLLED:
            return 0.0
        return PLUS_MINUS.sub("", value) if isinstance(value, str) else value

    return replace(table, columns={**table.columns, name: list(map(plain, table.column(name)))})


def standard_errors(name: str, margins: Array) -> Array:
    """(row, 1). A negative margin is a code for one that could not be worked out."""
    known = (margins >= 0) & (margins < NO_DATA)
    return np.where(known, margins / level_of(name)[1], np.nan)[:, None]


@dataclass(frozen=True)
class Smoothing:
    """Takes out of each error the part that follows its row's residual.

    A survey's margin is worked out from its estimate, so a row that is low by chance also looks
    precise. Weights that kept that part would pull the mean down.
    """

    line: tuple[float, ...]  # of the target on the inputs, by least squares, intercept first
    spread: float  # of its residuals
    slope: float  # of the log error in those

    @classmethod
    def of(cls, rows: Rows, target: Array) -> Smoothing | None:
        known = (rows.errors > 0).any(axis=1) & ~rows.censored
        if known.sum() < 3:
            return None
        # The line is shared, and would pass through the target of a row alone in its category.
        common = np.sum(rows.inputs != np.median(rows.inputs, axis=0), axis=0) >= LEAST_IN_SHARED
        design = np.column_stack([np.ones(len(rows)), rows.inputs * common])
        line = np.linalg.lstsq(design, target, rcond=None)[0]
        flat = cls(tuple(line.tolist()), float(np.std(target - design @ line)) or 1.0, 0.0)
        both = np.column_stack([flat._residuals(rows, target), design])[known]
        slope = np.linalg.lstsq(both, np.log(rows.errors[known, 0]), rcond=None)[0][0]
        return replace(flat, slope=float(slope))

    def applied(self, rows: Rows, target: Array) -> Rows:
        factors = np.exp(-self.slope * self._residuals(rows, target))
        return replace(rows, errors=rows.errors * factors[:, None])

    def _residuals(self, rows: Rows, target: Array) -> Array:
        gaps = (target - self.line[0] - rows.inputs @ np.array(self.line[1:])) / self.spread
        return np.where(np.isnan(gaps) | rows.censored, 0, np.tanh(gaps / 2))
