"""What a reader hands over: raw columns, centroids and a CRS."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, Protocol

import numpy as np

from ..errors import InputError
from ..protocol import Array
from .findings import NO_ANSWERS, Answers
from .headers import unnamed

Column = Any  # a list, tuple or one-dimensional array of raw values
SHORT_NAME = 10  # the longest in a Shapefile
LONGEST_QUOTED = 80
NOT_A_NAME = re.compile(r"sep=|#( |$)|```")  # from a line above the header


class Categories(list[Any]):
    """A column declared to hold categories, even if they are written as numbers."""


class Polygons(Protocol):
    """The rows' shapes, in the coordinates' system."""

    def areas(self) -> Array:
        """(row,), with 0 for a row that is not a polygon."""

    def covering(self, rows: Array) -> Array:
        """(2, pair): each of `rows` above each other one whose point on the surface is in it."""

    def bordering(self) -> Array:
        """(2, pair): each row above each other one that meets it at more than one point."""


@dataclass(frozen=True, eq=False)
class Table:
    """Rows as they were read, before any checking."""

    columns: Mapping[str, Column]  # None is NULL
    coordinates: Array | None = None  # (row, 2): x or longitude first; NaN for no geometry
    crs: str | None = None  # WKT or "EPSG:n"
    geographic: bool = False  # whether the coordinates are degrees
    labels: Sequence[str] | None = None  # how messages name each row, such as "feature 12"
    locale_decimal: str | None = None  # the user's decimal mark, if not that of Python's locale
    # What the checks may ask for. Each of `others` reads a field of the layer when it is called.
    others: Mapping[str, Callable[[], Column]] = field(default_factory=dict)
    polygons: Polygons | None = None
    answers: Answers = NO_ANSWERS  # as if given as as_is and fix with every use of the table
    to_degrees: Callable[[Array], Array] | None = None  # in place of pyproj, for its coordinates
    given: Sequence[str] = ()  # inputs from the map that it holds, and that are used as they are

    def __post_init__(self) -> None:
        parts: dict[str, Any] = {f"“{name}”": column for name, column in self.columns.items()}
        if self.coordinates is not None:
            coordinates = np.asarray(self.coordinates, float)
            if coordinates.size and coordinates.shape[1:] != (2,):
                raise InputError("Give the coordinates as one x and one y for each row.")
            parts["the coordinates"] = coordinates.reshape(-1, 2)
            object.__setattr__(self, "coordinates", parts["the coordinates"])
        if self.labels is not None:
            parts["the labels"] = self.labels
        for name, part in parts.items():
            if len(part) != len(self):
                raise InputError(
                    f"There are {len(part)} values in {name} but {len(self)} in "
                    f"{next(iter(parts))}. Give every column one value for each row."
                )

    def __len__(self) -> int:
        for column in self.columns.values():
            return len(column)
        return 0 if self.coordinates is None else len(self.coordinates)

    def column(self, name: str) -> Column:
        require_fields([name], list(self.columns))
        return self.columns[name]

    def label(self, row: int) -> str:
        return f"row {row}" if self.labels is None else self.labels[row]

    def rows(self, chosen: Array) -> str:
        """For messages: the first few of a mask or of positions."""
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return listed([*map(self.label, rows[:5].tolist()), *rows[5:]], quoted=False)

    @property
    def all_labels(self) -> list[str]:
        return [self.label(row) for row in range(len(self))]


def require_fields(names: Sequence[str], available: Sequence[str]) -> None:
    for name in names:
        if name not in available:
            folded = {each.casefold(): each for each in available}
            close = get_close_matches(name.casefold(), folded, n=1)
            hint = f"Did you mean “{folded[close[0]]}”?" if close else ""
            known = f"The fields are {listed(available, 12)}." if available else "There are none."
            advice = _misread_file(name, available) or _cut_short(name, available) or hint or known
            raise InputError(f"There is no field called “{name}”. {advice}")


def _misread_file(name: str, available: Sequence[str]) -> str:
    for each in available:
        if name in (p.strip(' "') for p in re.split(r"[;,\t|]", each)) and name != each.strip():
            return f"The columns have run together as “{each}”. Read the file with its separator."
    if unnamed(available) or any(map(NOT_A_NAME.match, available)):
        return (
            f"The fields are {listed(available)}, so the names may not be on the file's first "
            "line, and no other line clearly holds them. Leave one line of distinct names above "
            "the values."
        )
    return ""


def _cut_short(name: str, available: Sequence[str]) -> str:
    if len(name) <= SHORT_NAME or name[:SHORT_NAME] not in available:
        return ""
    return (
        f"A Shapefile would shorten it, but it is not certain that “{name[:SHORT_NAME]}” is the "
        "same field. Give the right field its full name, in a format such as GeoPackage."
    )


def quote(item: object) -> str:
    text = str(item)
    return f"“{text}”" if len(text) <= LONGEST_QUOTED else f"“{text[:LONGEST_QUOTED]}…”"


def listed(items: Sequence[object], most: int = 5, *, quoted: bool = True) -> str:
    """For messages: “a”, “b” and 3 more."""
    shown = [quote(item) if quoted else str(item) for item in items[:most]]
    if len(items) > most:
        shown.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
