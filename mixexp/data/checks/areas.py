"""What the checks of whole rows share: the rows' numbers, and what else the layer holds."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...protocol import Array
from ..findings import Findings
from ..table import Column, Table

# Programs add these when they merge, split or export, so copies differ in them.
BOOKKEEPING = re.compile(
    r"(?i)(ogc_|orig_|target_|join_)?fid(_\d+)?|objectid(_\d+)?|[go]id|row_?(id|num\w*)"
    r"|index(_right|_left)?|level_\d|unnamed: \d+|layer|path|source(_file)?|part(_?(id|no|num\w*))?"
    r"|(shape_+|st_|geom_)?(area|leng(th)?|perimeter)\W*"
)


class Panel(NamedTuple):
    area: str  # these two are fields
    time: str
    codes: Array  # (row,): of its area, or NaN
    moments: Array


@dataclass(frozen=True, eq=False)
class Areas:
    table: Table
    measures: dict[str, Array]  # the inputs, the target and the sizes
    target: str
    size: str | None  # the measure that says how large each row is
    places: Array  # (row, 2), or (row, 0)
    findings: Findings
    panel: Panel | None = None
    may_follow: bool = False  # whether a stop can offer to follow the areas over time

    @cached_property
    def areas(self) -> Array:
        """Of the polygons; 0 for other rows."""
        polygons = self.table.polygons
        return np.zeros(len(self.table)) if polygons is None else polygons.areas()

    @cached_property
    def sites(self) -> Array:
        """The same number for rows with one place and, if they are polygons, one size."""
        return groups([*self.places.T, self.areas.astype(np.float32)])

    @cached_property
    def others(self) -> dict[str, Column]:
        """The fields that the model does not use. Reading them takes time."""
        names = (name for name in self.table.others if name not in self.measures)
        return {n: self.table.others[n]() for n in names if not BOOKKEEPING.fullmatch(n)}

    def have_neighbours(self, rows: Array) -> bool:
        """Whether different observations share a place, as flats do."""
        measures = (in_single_precision(column[rows]) for column in self.measures.values())
        records = groups([self.sites[rows], *measures])
        return len(np.unique(records)) > len(np.unique(self.sites[rows]))


def in_single_precision(column: Array) -> Array:
    """As a copy may be that has been through another format. Whole numbers stay as they are."""
    fractions, powers = np.frexp(column)
    rounded = np.ldexp(fractions.astype(np.float32).astype(float), powers)
    return np.where(column == np.round(column), column, rounded)


def numbered(column: Column) -> Array:
    """The same number for the same value."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        return np.unique(np.nan_to_num(column, nan=np.inf, posinf=np.inf), return_inverse=True)[1]
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(str(value), len(numbers)) for value in column], int)


def groups(columns: Iterable[Column]) -> Array:
    """The same number, counted from 0, for rows that agree in every column."""
    found = None
    for codes in map(numbered, columns):
        found = codes if found is None else numbered(found * (codes.max(initial=0) + 1) + codes)
    return np.asarray(found)


def as_numbers(column: Column) -> Array | None:
    """None unless the field is stored as numbers."""
    if isinstance(column, np.ndarray):
        return column.astype(float) if column.dtype.kind in "iuf" else None
    return np.array(column, float) if set(map(type, column)) <= {int, float, type(None)} else None
