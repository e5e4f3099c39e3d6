"""Districts: blocks of rows that share an effect, and how any row finds its own.

Districts too small for a shared model to keep are numbered last, so the others keep their numbers.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Union

import numpy as np
from scipy.spatial import KDTree

from ..errors import InputError
from ..protocol import LEAST_IN_SHARED, Array, Rows, areas_in
from . import cells
from .fields import CategoryField
from .table import Table
from .times import Times

BLANK = "(no value)"
SAME_FIGURE = 1e-6  # relative: a file may hold it in single precision
SAME_PLACE = 1e-7  # of the map's width: two programs' centroids differ in the last digits

Numbers = Mapping[str, Array]  # the numeric inputs, by name


@dataclass(frozen=True)
class Named:
    """Districts that a field names. Rows that name none are one district, if the fit had any."""

    name: str
    levels: tuple[str, ...]

    named = True

    def read(self, table: Table, missing: Sequence[str], numbers: Numbers, places: Array) -> Array:
        """Each row's district, as in `Rows.groups`."""
        if self.name not in table.columns:
            return np.full(len(table), np.nan)
        column = table.column(self.name)
        districts = CategoryField(self.name, self.levels).read(column, missing)
        blank = self.levels.index(BLANK) if BLANK in self.levels else math.nan
        for row in np.flatnonzero(np.isnan(districts)).tolist():
            name = cells.name(column[row])
            districts[row] = blank if not name or name in missing else _new(cells.folded(name))
        return districts

    def first(self, count: int) -> Named:
        return replace(self, levels=self.levels[:count])


@dataclass(frozen=True)
class Found:
    """Districts that are known by their figures for some inputs, and by where they are."""

    inputs: tuple[str, ...]
    figures: tuple[tuple[float, ...], ...]  # (district, input). Two districts may have the same
    # (district, 3): x, y and a radius that holds its rows. Empty if they are scattered.
    circles: tuple[tuple[float, ...], ...]

    named = False

    @property
    def name(self) -> str:
        return self.inputs[0]

    def read(self, table: Table, missing: Sequence[str], numbers: Numbers, places: Array) -> Array:
        """Each row's district, as in `Rows.groups`."""
        figures = np.column_stack([numbers[name] for name in self.inputs])
        districts = self.find(figures, places)
        new = np.isnan(districts) & np.isfinite(figures).all(axis=1)
        distinct, members = distinct_rows(figures[new])
        districts[new] = np.array([_new(f"{row.tolist()}") for row in distinct])[members]
        return districts

    def find(self, figures: Array, places: Array) -> Array:
        """The nearest district with a row's figures. NaN if none has them, or it is too far."""
        districts, circles = np.full(len(figures), np.nan), np.array(self.circles)
        rows = np.flatnonzero(np.isfinite(np.hstack([figures, places])).all(axis=1))
        if not self.figures or not len(rows):
            return districts
        known = np.array(self.figures)
        snapped = np.column_stack([_snapped(*pair) for pair in zip(figures[rows].T, known.T)])
        kinds = distinct_rows(np.vstack([known, snapped]))[1]
        own, theirs = kinds[: len(known), None], kinds[len(known) :, None]
        if self.circles:
            # Districts with other figures are a whole step away, and no reach is a tenth of one.
            step = 10 * circles[:, 2].max()
            own, theirs = (
                np.hstack([own, circles[:, :2] / step]),
                np.hstack([theirs, places[rows] / step]),
            )
        distances, nearest = KDTree(own).query(theirs, distance_upper_bound=0.5)
        rows, distances, nearest = (a[nearest < len(own)] for a in (rows, distances, nearest))
        within = distances * step <= circles[nearest, 2] if self.circles else distances == 0
        districts[rows[within]] = nearest[within]
        return districts

    def first(self, count: int) -> Found:
        return replace(self, figures=self.figures[:count], circles=self.circles[:count])


Grouping = Union[Named, Found, Times]


def from_stored(stored: Mapping[str, Any]) -> Grouping:
    if "moments" in stored:
        return Times.from_stored(stored)
    if "levels" in stored:
        return Named(str(stored["name"]), tuple(map(str, stored["levels"])))
    figures, circles = (
        tuple(tuple(map(float, row)) for row in stored[key]) for key in ("figures", "circles")
    )
    return Found(tuple(map(str, stored["inputs"])), figures, circles)


def small_last(districts: Array, count: int, areas: Array | None = None) -> Array:
    """An order for districts that have these rows."""
    return np.argsort(areas_in(districts, areas, count) < LEAST_IN_SHARED, kind="stable")


def without_rows(groupings: Sequence[Grouping], rows: Rows) -> tuple[Grouping, ...]:
    """Without the districts whose names and figures are those of a few areas."""
    sizes = [areas_in(column, rows.areas) for column in rows.groups.T]
    time = next(reversed(groupings), None)
    if isinstance(time, Times) and sizes[-1].min() < LEAST_IN_SHARED:
        raise InputError(
            f"Under {LEAST_IN_SHARED} areas are there at {time.levels[sizes[-1].argmin()]}, and a "
            "shared model would give their values away. Fit again without that time."
        )
    kept = [np.sum(each >= LEAST_IN_SHARED) for each in sizes]
    return tuple(grouping.first(int(count)) for grouping, count in zip(groupings, kept))


def by_place(
    groupings: Sequence[Grouping], groups: Array, places: Array, fitted: tuple[Array, Array]
) -> Array:
    """A fitted place stays in its district, whatever its figures have become, unless a field says.

    `fitted` has the groups and the places of the fitted rows.
    """
    placed = np.flatnonzero(np.isfinite(places).all(axis=1))
    if not groupings or not places.size or not len(placed):
        return groups
    sites, members = distinct_rows(fitted[1])
    reach = SAME_PLACE * np.ptp(sites, axis=0).max()
    nearest = KDTree(sites).query(places[placed], distance_upper_bound=reach)[1]
    groups = groups.copy()
    for grouping, column, known in zip(groupings, groups.T, fitted[0].T):
        districts = np.full(len(sites) + 1, np.nan)  # the last is for a row at no fitted place
        districts[members] = known
        districts[members[districts[members] != known]] = np.nan  # rows of several districts
        found = districts[nearest]
        moved = ~np.isnan(found) & (np.isnan(column[placed]) | (not grouping.named))
        column[placed[moved]] = found[moved]
    return groups


def describe_new(groups: Array, in_time: bool) -> str:
    count = int(np.sum(~(groups >= 0).all(axis=1)))
    rows = "1 row is" if count == 1 else f"{count:,} rows are"
    what = "area" if in_time and (groups[:, :-2] >= 0).all() else "district"
    return f"{rows} in no {what} that the model knows, which widens the intervals." * (count > 0)


def distinct_rows(values: Array) -> tuple[Array, Array]:
    """In order, and which of them each row is."""
    distinct, members = np.unique(values, axis=0, return_inverse=True)
    return distinct, members.ravel()


def _snapped(values: Array, known: Array) -> Array:
    """Each value, or the known one from which it differs only by rounding."""
    known = np.unique(known)
    above = np.searchsorted(known, values).clip(max=len(known) - 1)
    low, high = known[(above - 1).clip(min=0)], known[above]
    nearest = np.where(values - low < high - values, low, high)
    return np.where(np.isclose(values, nearest, rtol=SAME_FIGURE, atol=0), nearest, values)


def _new(name: str) -> int:
    """A new district's number, which does not depend on the other rows."""
    return -2 - zlib.crc32(name.encode(errors="replace"))
