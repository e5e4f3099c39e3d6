"""Whether an input's values repeat because a district's figure was joined to its rows.

Rounding, small counts and codes repeat too. A join shows on the map, as patches of one value, or
else in the values, which are then few and irregularly spaced. docs/districts.md has the rules.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay, KDTree

from ...protocol import Array
from ..groups import distinct_rows

LEAST_VALUES = 5  # that repeat. Fewer are zones or flags, whose effect is the input's own
LEAST_SCATTERED = 8  # fewer values can be irregular by design, as doses are
NEIGHBOURS = 3
COMPACT = 0.7  # the share of rows, beyond chance, that have a neighbour with their value
BANDED = 0.85  # the share of borders at which a rounded surface moves to the next value
LEAST_BORDERS = 30
SMOOTH = 0.25  # neighbours' differences in rank, over those of any two rows
REPEATED = 0.8  # the share of values that several rows have
AGREEING = 0.9  # the share of rows at one place that have one value
IRREGULAR = 0.35  # the share of gaps between values that are peaks or dips; by chance, two in three
FILLED = 2 / 3  # the share of gaps that are one step, where values were only rounded
LEAST_TURN = 0.3  # in the log of a gap. Less may be the rounding of a logarithm
FRACTIONS = 0.85  # the share of rows
MOST_WEIGHT = 20  # rows that one block counts as, so that a pile of zeros decides nothing


class Layout:
    """Where the rows are, and which are neighbours."""

    def __init__(self, places: Array, measures: Array) -> None:
        """`measures` has each row's target and inputs."""
        self.places, self._measures = places, measures

    def in_patches(self, column: Array) -> bool:
        if not self.places.size or not self._may_be_joined(column, LEAST_VALUES):
            return False
        at_sites, members = column[self._sites[0]], self._sites[1]
        ranks, sizes = _ranks(at_sites)
        if 2 * len(sizes) >= len(at_sites) and 2 * len(at_sites) <= len(self._single):
            # Rows that were placed at their district's centre, or a site's repeated readings.
            agreeing = np.mean(at_sites[members] == column)
            return bool(len(sizes) >= LEAST_VALUES and agreeing >= AGREEING)
        if not _repeats(sizes, LEAST_VALUES):
            return False
        distances, neighbours = self._neighbours
        steps = np.abs(ranks[neighbours] - ranks[:, None])
        alone = (1 - (sizes - 1) / len(ranks)) ** NEIGHBOURS  # the chance of no such neighbour
        beyond_chance = 1 - np.bincount(ranks, steps.all(axis=1)) / sizes / alone
        if np.average(beyond_chance, weights=np.minimum(sizes, MOST_WEIGHT)) < COMPACT:
            return False
        # A rounded surface passes through every value, but skips some between places far apart.
        borders = steps[steps > 0][np.argsort(distances[steps > 0], kind="stable")]
        closest = borders[: max(LEAST_BORDERS, len(borders) // 3)]
        return bool(np.sum(closest == 1) <= BANDED * len(closest))

    def in_scattered_blocks(self, column: Array) -> bool:
        if not self._may_be_joined(column, LEAST_SCATTERED):
            return False
        values, sizes = np.unique(column[self._single], return_counts=True)
        weights = np.minimum(sizes, MOST_WEIGHT)
        if np.mean(sizes > 1) < REPEATED or _are_fractions(values, sizes):
            return False
        # A few rows that were averaged lie between the steps of a scale, and break up its gaps.
        common = 4 * sizes >= np.median(np.repeat(sizes, sizes))
        irregular = _irregular(values, weights) and _irregular(values[common], weights[common])
        return irregular and not self._smooth(column)

    def patches(self, column: Array) -> Array:
        """Each row's connected patch of one value."""
        chosen, members = self._sites
        at_sites, (first, second) = column[chosen], self._edges
        same = at_sites[first] == at_sites[second]
        graph = coo_matrix((np.ones(same.sum()), (first[same], second[same])), 2 * (len(chosen),))
        patches = connected_components(graph, directed=False)[1][members]
        return distinct_rows(np.column_stack([patches, column]))[1]

    def _may_be_joined(self, column: Array, least: int) -> bool:
        # The first test spares most inputs the cost of the rest.
        return _repeats(_ranks(column)[1], least) and _repeats(
            _ranks(column[self._single])[1], least
        )

    def _smooth(self, column: Array) -> bool:
        """Distances on a regular grid repeat, and are irregular."""
        if not self.places.size or len(self._sites[0]) <= NEIGHBOURS:
            return False
        ranks = _ranks(column[self._sites[0]])[0]
        steps = np.abs(ranks[self._neighbours[1]] - ranks[:, None])
        return bool(steps.any() and steps[steps > 0].mean() < SMOOTH * ranks.std())

    @cached_property
    def _single(self) -> Array:
        """The rows but for copies, in an order that does not depend on the table's."""
        rows = np.nan_to_num(np.hstack([self.places, self._measures]))
        return np.unique(rows, axis=0, return_index=True)[1]

    @cached_property
    def _sites(self) -> tuple[Array, Array]:
        """One row at each place, and each row's place."""
        members = distinct_rows(self.places)[1]
        shuffled = np.random.default_rng(0).permutation(self._single)
        return shuffled[np.unique(members[shuffled], return_index=True)[1]], members

    @cached_property
    def _points(self) -> Array:
        points = self.places[self._sites[0]]
        return np.asarray((points - points.mean(axis=0)) / np.ptp(points, axis=0).max())

    @cached_property
    def _neighbours(self) -> tuple[Array, Array]:
        """Their distances and their numbers: each (place, neighbour)."""
        distances, numbers = KDTree(self._points).query(self._points, NEIGHBOURS + 1)
        return distances[:, 1:], numbers[:, 1:]

    @cached_property
    def _edges(self) -> tuple[Array, Array]:
        """Of a triangulation, which unlike nearest neighbours joins a district's villages."""
        # The frame lets places on one line be triangulated, and ends long edges round the hull.
        frame = 2.0 * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
        corners = Delaunay(np.vstack([self._points, frame])).simplices
        first, second = corners.ravel(), np.roll(corners, 1, axis=1).ravel()
        inner = np.maximum(first, second) < len(self._points)
        return first[inner], second[inner]


def _ranks(column: Array) -> tuple[Array, Array]:
    """Of each row among the distinct values, and how many rows each has."""
    _, ranks, sizes = np.unique(column, return_inverse=True, return_counts=True)
    return ranks, sizes


def _repeats(sizes: Array, least: int) -> bool:
    return bool(np.sum(sizes > 1) >= least and 2 * len(sizes) <= sizes.sum())


def _irregular(values: Array, weights: Array) -> bool:
    """A scale's gaps are even, and those of its logarithms or of bands change steadily."""
    if len(values) < LEAST_SCATTERED:
        return False
    gaps = np.diff(values)
    if np.average(gaps < 1.01 * gaps.min(), weights=weights[1:]) > FILLED:
        return False
    changes = np.diff(np.log(gaps))
    before, after = changes[:-1], changes[1:]
    turns = (before * after < 0) & (np.maximum(abs(before), abs(after)) > LEAST_TURN)
    # In a thin tail, values are missing by chance.
    trust = sliding_window_view(weights, 4).min(axis=1)
    return bool(np.average(turns, weights=trust) >= IRREGULAR)


def _are_fractions(values: Array, sizes: Array) -> bool:
    """Whether most rows hold a ratio of small counts, perhaps rounded or in per cent."""
    for ratios in (values, values / 100):
        tenths, hundredths = (np.allclose(ratios, ratios.round(n), 1e-6, 0) for n in (1, 2))
        # With these, any other number passes about one time in three, or in eight.
        most, rounding = (10, 0.00501) if hundredths else (20, 0.000501)
        counts = np.arange(1, most + 1)[:, None]
        near = (np.abs(ratios - (ratios * counts).round() / counts) <= rounding).any(axis=0)
        if not tenths and np.ptp(ratios) > 0.2 and np.average(near, weights=sizes) >= FRACTIONS:
            return True
    return False
