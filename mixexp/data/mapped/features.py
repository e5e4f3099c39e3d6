"""Points, lines and polygons in longitude and latitude, with any numbers that they carry."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from ...errors import InputError
from ...protocol import Array
from ..codes import find_codes, is_long_code
from ..fields import NumberField
from ..frames import degrees_from, geometry_in, raw_column
from ..recognition import recognise_numbers
from ..table import Column
from .earth import counted_out, in_space

POINT, LINE, OUTLINE, HOLE = range(4)
NAMES = {POINT: "Point", LINE: "LineString", OUTLINE: "Polygon"}
MOST_VERTICES = 5_000_000
LONGEST = 1.0  # kilometres. A shorter line is straight in any CRS
SAME_PLACE = 0.01  # kilometres: two programs may shift a datum a little differently
Shape = Any  # a GeoJSON geometry, or None


@dataclass(frozen=True, eq=False, repr=False)
class Features:
    """A run is a point, a line or a ring. A feature with no shape has none."""

    count: int
    vertices: Array  # (vertex, 2)
    runs: Array  # (run, 3): its feature, its kind, and how many vertices it has
    columns: Mapping[str, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.count

    def __repr__(self) -> str:
        return f"<{self.count:,} features>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Features) and self.to_geojson() == other.to_geojson()

    def __hash__(self) -> int:
        return hash(self.count)

    @classmethod
    def of(
        cls,
        shapes: Sequence[Shape],
        columns: Mapping[str, Column] | None = None,
        to_degrees: Callable[[Array], Array] = np.asarray,
    ) -> Features:
        """Columns that do not hold numbers are left behind."""
        found = [(number, *run) for number, shape in enumerate(shapes) for run in _runs(shape)]
        runs = np.array([(n, kind, len(xy)) for n, kind, xy in found], int).reshape(-1, 3)
        _require_few(int(runs[:, 2].sum()))
        vertices = np.array([point[:2] for *_, xy in found for point in xy], float).reshape(-1, 2)
        points = in_space(to_degrees(vertices))
        for run in np.repeat(np.arange(len(runs)), runs[:, 2])[np.isnan(points[:, 0])][:1]:
            raise InputError(
                f"The feature at position {runs[run, 0]} is nowhere on the Earth. "
                "Set its layer's correct CRS."
            )
        steps = np.linalg.norm(np.diff(points, axis=0, append=points[-1:]), axis=1)
        steps[np.cumsum(runs[:, 2]) - 1] = 0
        pieces = np.maximum(np.ceil(steps / LONGEST - 0.05), 1).astype(int)
        _require_few(int(pieces.sum()))
        start, piece = counted_out(pieces)
        ahead = vertices[np.minimum(start + 1, len(vertices) - 1)] - vertices[start]
        vertices = vertices[start] + ahead * (piece / pieces[start])[:, None]
        runs[:, 2] = np.bincount(counted_out(runs[:, 2])[0], pieces, len(runs))
        numbers = {}
        for name, column in (columns or {}).items():
            with suppress(InputError):
                numbers[name] = _amounts(name, column)
        numbers = {name: column for name, column in numbers.items() if np.isfinite(column).any()}
        return cls(len(shapes), to_degrees(vertices), runs, numbers)

    @classmethod
    def read(cls, given: Any, role: str) -> Features:
        """From a GeoDataFrame or a GeoSeries."""
        if isinstance(given, Features):
            return given
        series = hasattr(given, "to_crs") and given.ndim == 1
        shapes = given if series else geometry_in(given, None)
        if shapes is None:
            raise InputError(
                f"Give {role} as a GeoDataFrame or a GeoSeries, not a {type(given).__name__}."
            )
        if not len(shapes):
            return cls.of([])
        if shapes.crs is None:
            raise InputError(f"There is no CRS for {role}, so distances are unknown. Set it.")
        others = [] if series else [key for key in given if given[key].ndim == 1]
        return cls.of(
            [None if s is None or s.is_empty else s.__geo_interface__ for s in shapes],
            {str(k): raw_column(k, given[k]) for k in others if given[k].dtype.name != "geometry"},
            degrees_from(shapes.crs),
        )

    @classmethod
    def from_geojson(cls, features: Sequence[Mapping[str, Any]]) -> Features:
        names = dict.fromkeys(name for each in features for name in each["properties"])
        columns = {name: [each["properties"].get(name) for each in features] for name in names}
        return cls.of([each["geometry"] for each in features], columns)

    def to_geojson(self) -> list[dict[str, Any]]:
        parts: list[list[Any]] = [[] for _ in range(self.count)]
        lines = np.split(self.vertices, np.cumsum(self.runs[:, 2])[:-1])
        for (number, kind, _), line in zip(self.runs.tolist(), map(np.ndarray.tolist, lines)):
            if kind == HOLE:
                parts[number][-1]["coordinates"].append(line)
            else:
                coordinates = {POINT: line[0], LINE: line, OUTLINE: [line]}[kind]
                parts[number].append({"type": NAMES[kind], "coordinates": coordinates})
        columns = self.columns.items()
        return [
            {
                "type": "Feature",
                "geometry": _joined(own),
                "properties": {name: float(c[n]) for name, c in columns if np.isfinite(c[n])},
            }
            for n, own in enumerate(parts)
        ]

    @cached_property
    def points(self) -> Array:
        return in_space(self.vertices)

    @cached_property
    def boxes(self) -> Array:
        """(feature, 2, 3): the least and the most of its points. NaN if it has none."""
        boxes, owners = np.full((self.count, 2, 3), np.nan), np.repeat(*self.runs.T[::2])
        drawn, firsts = np.unique(owners, return_index=True)
        for end, extreme in enumerate((np.minimum, np.maximum) if len(drawn) else ()):
            boxes[drawn, end] = extreme.reduceat(self.points, firsts)
        return boxes

    @property
    def drawn(self) -> Array:
        return np.asarray(np.isfinite(self.boxes[:, 0, 0]))

    def take(self, numbers: Sequence[int] | Array) -> Features:
        chosen = np.asarray(numbers, int)
        first, after = (np.searchsorted(self.runs[:, 0], chosen + end) for end in (0, 1))
        owners, within = counted_out(after - first)
        kept = first[owners] + within
        run, vertex = counted_out(self.runs[kept, 2])
        return Features(
            len(chosen),
            self.vertices[self._firsts[kept][run] + vertex],
            np.column_stack([owners, self.runs[kept, 1:]]),
            {name: column[chosen] for name, column in self.columns.items()},
        )

    def joined(self, other: Features) -> Features:
        """`other` has all of its columns."""
        return Features(
            self.count + other.count,
            np.vstack([self.vertices, other.vertices]),
            np.vstack([self.runs, other.runs + np.array([self.count, 0, 0])]),
            {name: np.append(column, other.columns[name]) for name, column in self.columns.items()},
        )

    def matching(self, others: Features) -> Array:
        """Which of these each of the others is, or -1. None is found twice."""
        found, ours = np.full(len(others), -1), np.flatnonzero(self.drawn)
        tree, taken = KDTree(self.boxes[ours].reshape(-1, 6)), set()
        shared = [(self.columns[n], c) for n, c in others.columns.items() if n in self.columns]
        for number in np.flatnonzero(others.drawn).tolist():
            box = others.boxes[number]
            near = ours[tree.query_ball_point(box.ravel(), SAME_PLACE, p=np.inf)].tolist()
            ranked = [
                (sum(a[n] != b[number] for a, b in shared), np.abs(self.boxes[n] - box).sum(), n)
                for n in near
                if n not in taken
            ]
            found[number] = min(ranked)[2] if ranked else -1
            taken.add(found[number])
        return found

    def is_layer_of(self, other: Features) -> bool:
        """Whether they are the same shapes, in any order and from any CRS."""
        if self.count != other.count:
            return False
        ours, theirs = (np.sort(each.boxes, axis=0) for each in (self, other))
        return np.allclose(ours, theirs, rtol=0, atol=SAME_PLACE, equal_nan=True)

    @cached_property
    def _firsts(self) -> Array:
        return np.asarray(np.cumsum(self.runs[:, 2]) - self.runs[:, 2])


def _runs(shape: Shape) -> Iterator[tuple[int, Sequence[Any]]]:
    if shape is None:
        return
    for member in shape.get("geometries", ()):
        yield from _runs(member)
    kind, coordinates = shape["type"], shape.get("coordinates", ())
    for part in filter(len, coordinates if kind.startswith("Multi") else [coordinates]):
        if kind.endswith("Polygon"):
            yield from ((HOLE if n else OUTLINE, ring) for n, ring in enumerate(part) if ring)
        else:
            yield (POINT, [part]) if kind.endswith("Point") else (LINE, part)


def _joined(parts: list[Any]) -> Shape:
    if len(parts) < 2:
        return parts[0] if parts else None
    if len({part["type"] for part in parts}) > 1:
        return {"type": "GeometryCollection", "geometries": parts}
    return {"type": f"Multi{parts[0]['type']}", "coordinates": [p["coordinates"] for p in parts]}


def _amounts(name: str, column: Column) -> Array:
    reading = recognise_numbers(NumberField(name, ".", False), "field", column, ())
    numbers = reading.read(column, ())
    codes = filter(is_long_code, find_codes(numbers)[0])  # among so few, 99 may well be real
    return np.where(np.isin(numbers, list(codes)), np.nan, numbers)


def _require_few(vertices: int) -> None:
    if vertices > MOST_VERTICES:
        raise InputError(
            f"The features have {vertices:,} vertices, and the limit is {MOST_VERTICES:,}. "
            "Clip them to the region, or simplify them."
        )
