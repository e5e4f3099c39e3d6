"""Whether a target holds logarithms, whose changes do not add up to anything."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from ...analysis.support import spaced
from ...data import cells
from ...data.table import Table
from ...protocol import Array

LARGEST = 15  # the logarithm of three million, which no rate reaches
COMPARED_ROWS = 200
LEAST_ROWS = 8
CLOSE = 0.05  # standard deviations, which allows for rounding
UNITS = (1, np.log(10), np.log(2))  # of each usual base
SHIFTS = (0, 0.5, 1)  # added so that zero has a logarithm
NAMED = re.compile(
    r"(?i:^(ln|log(?!g[ie]n|ger|is|ins?\b|o|an|s\b))|[\W_](ln|log|log2|log10|logit)$)|[a-z](Ln|Log)$"
)


def sign_of_logs(name: str, fitted: Array, table: Table, given: Array, weights: Array) -> str:
    """Why the target seems to be logged, for a sentence. Empty if it does not."""
    if np.abs(fitted).max() > LARGEST or (fitted == fitted.round()).all():
        return ""
    rows = np.flatnonzero(np.isfinite(given) & (weights > 0))
    rows = rows[spaced(len(rows), COMPARED_ROWS)]
    if len(rows) >= LEAST_ROWS:
        for other, column in _numbers(table, name, rows):
            if _is_log(given[rows], column):
                return f"is the logarithm of “{other}”"
            if _is_log(given[rows], column / weights[rows]):
                return f"is the logarithm of a rate made from “{other}”"
    return "has the name and the values of a logarithm" if NAMED.search(name) else ""


def _numbers(table: Table, target: str, rows: Array) -> Iterator[tuple[str, Array]]:
    for name in {**table.others, **table.columns}:
        if name != target:
            column = table.columns[name] if name in table.columns else table.others[name]()
            yield name, np.array([cells.number(column[row], ".") for row in rows.tolist()])


def _is_log(target: Array, other: Array) -> bool:
    known = np.isfinite(other) & (other >= 0)
    target, other = target[known], other[known]
    if known.mean() < 0.8 or not (np.ptp(target) and np.ptp(other)):
        return False
    with np.errstate(all="ignore"):
        # Over a narrow range a logarithm is nearly straight, so a mere copy would pass too.
        straight = np.sqrt(max(1 - np.corrcoef(target, other)[0, 1] ** 2, 0))
        curves = [np.log(other + shift) for shift in SHIFTS]
        curves += [np.log(other / (whole - other)) for whole in (1, 100)]
        misses = np.array([np.std(target - curve / unit) for curve in curves for unit in UNITS])
        return bool((misses / target.std() < min(CLOSE, straight / 2)).any())
