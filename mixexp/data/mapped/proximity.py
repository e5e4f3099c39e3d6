"""How far places are from features, and which features are near them, by k-d trees."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from ...protocol import Array, row_blocks
from .earth import chord_of, counted_out, over_ground
from .features import OUTLINE, Features

PAIRS = 500_000  # of a place and a segment, at a time


class Proximity:
    """Places are finite, and as `in_space` gives them. One inside a polygon is at no distance."""

    def __init__(self, features: Features) -> None:
        self._features, runs, points = features, features.runs, features.points
        run, number = counted_out(runs[:, 2])
        last = number == runs[run, 2] - 1
        first = np.flatnonzero(~last | (number == 0))  # a point is a segment of no length
        starts, steps = points[first], points[first + ~last[first]] - points[first]
        # One long segment would widen every search, so it is cut to the size of the others.
        lengths = np.linalg.norm(steps, axis=1)
        pieces = np.ceil(lengths / (2 * lengths.mean() if lengths.any() else 1)).clip(1).astype(int)
        whole, piece = counted_out(pieces)
        self._steps = steps[whole] / pieces[whole, None]
        self._starts = starts[whole] + piece[:, None] * self._steps
        self._runs = run[first][whole]
        self._half = float(np.max(lengths / pieces, initial=0)) / 2
        self._middles = KDTree(self._starts + self._steps / 2)
        self._ends = (
            KDTree(np.vstack([self._starts, points[last]])) if self._half else self._middles
        )

    def distances(self, places: Array) -> Array:
        """To the nearest feature, in kilometres. Infinite if there is none."""
        if not self._middles.n:
            return np.full(len(places), np.inf)
        best = self._ends.query(places)[0]
        rows, count = np.arange(len(places) * bool(self._half)), 4
        while len(rows):
            count, unsure = min(count, self._middles.n), []
            for block in (rows[each] for each in row_blocks(len(rows), count, PAIRS)):
                gaps, segments = self._middles.query(places[block], np.arange(count) + 1)
                found = self._gaps(places[block, None], segments).min(axis=1)
                best[block] = np.minimum(best[block], found)
                # A segment that is nearer than any end is met at right angles.
                unsure.append(block[gaps[:, -1] < np.hypot(best[block], self._half)])
            rows, count = np.concatenate(unsure)[: len(rows) * (count < self._middles.n)], 4 * count
        for inside, _ in self._inside(places):
            best[inside] = 0
        return over_ground(best)

    def within(self, places: Array, km: float, amounts: Array) -> Array:
        """The sum of `amounts` over the features that come within `km`."""
        reach, sums = chord_of(km), np.zeros(len(places))
        owners, count = self._features.runs[self._runs, 0], len(amounts)
        sizes = self._middles.query_ball_point(places, reach + self._half, return_length=True)
        edges = np.flatnonzero(np.diff(np.cumsum(sizes) // PAIRS)) + 1
        for block in filter(len, np.split(np.arange(len(places)), edges)):
            near = KDTree(places[block]).sparse_distance_matrix(
                self._middles, reach + self._half, output_type="ndarray"
            )
            if self._half:
                near = near[self._gaps(places[block[near["i"]]], near["j"]) <= reach]
            pairs = near["i"].astype(np.int64) * count + owners[near["j"]]
            if len(owners) > self._features.drawn.sum():  # each counts once, however many parts
                inside = (rows * count + owner for rows, owner in self._inside(places[block]))
                pairs = np.unique(np.concatenate([pairs, *inside]))
            sums[block] = np.bincount(pairs // count, amounts[pairs % count], len(block))
        return sums

    def _gaps(self, places: Array, segments: Array) -> Array:
        offsets, steps = places - self._starts[segments], self._steps[segments]
        along = np.sum(offsets * steps, axis=-1) / np.maximum(np.sum(steps**2, axis=-1), 1e-30)
        return np.asarray(np.linalg.norm(offsets - along.clip(0, 1)[..., None] * steps, axis=-1))

    def _inside(self, places: Array) -> Iterator[tuple[Array, int]]:
        """The places in each polygon, and its feature."""
        runs = self._features.runs
        outlines = np.flatnonzero(runs[:, 1] == OUTLINE)
        if not (len(outlines) and len(places)):
            return
        others = np.append(np.flatnonzero(runs[:, 1] <= OUTLINE), len(runs))
        firsts = np.searchsorted(self._runs, others)
        low, high = (end.reduceat(self._starts, firsts[:-1]) for end in (np.minimum, np.maximum))
        own = np.searchsorted(others, outlines)
        centres, radii = (low + high)[own] / 2, np.linalg.norm(high - low, axis=1)[own] / 2
        tree = KDTree(places)
        for n in np.flatnonzero(tree.query(centres)[0] <= radii):
            rows = np.array(tree.query_ball_point(centres[n], radii[n]), int)
            edges = slice(*firsts[own[n] : own[n] + 2])
            level = np.linalg.svd(centres[n][None])[2][1:].T  # two axes along the ground
            ends = self._starts[edges] @ level, (self._starts[edges] + self._steps[edges]) @ level
            yield rows[_enclosed(places[rows] @ level, *ends)], int(runs[outlines[n], 0])


def _enclosed(places: Array, starts: Array, ends: Array) -> Array:
    """Whether a ray from each place crosses an odd number of the edges."""
    order = np.argsort(places[:, 1])
    heights = np.sort([starts[:, 1], ends[:, 1]], axis=0)
    first, after = np.searchsorted(places[order, 1], heights)
    edge, number = counted_out(after - first)
    rows, (x, y), (dx, dy) = order[first[edge] + number], starts[edge].T, (ends - starts)[edge].T
    crossed = places[rows, 0] < x + (places[rows, 1] - y) * dx / dy
    return np.asarray(np.bincount(rows[crossed], minlength=len(places)) % 2 == 1)
