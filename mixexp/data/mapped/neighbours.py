"""Averages over each row's neighbours. Rows at one place count as one, and not for each other."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix, diags
from scipy.spatial import KDTree

from ...protocol import Array
from ..groups import distinct_rows


@dataclass(frozen=True)
class Neighbourhood:
    places: Array  # (row,): the number of its place, or one past the last if it has none
    members: csr_matrix  # (place, row): 1 for each row that stands for it
    links: csr_matrix  # (place, place): 1 for each neighbour
    islands: Array  # (row,): whether it shares no border, and so has the nearest place

    @classmethod
    def of(cls, points: Array, usable: Array, near: int | Array) -> Neighbourhood:
        """Among the `usable` rows: so many of the nearest, or those of some pairs (2, pair)."""
        placed = np.asarray(np.isfinite(points).all(axis=1))
        sites, numbers = distinct_rows(points[placed])
        places, count = np.full(len(points), len(sites)), len(sites) + 1
        places[placed] = numbers
        rows = np.flatnonzero(usable & placed)
        members = _matrix(places[rows], rows, (count, len(points)))
        held, pairs = np.unique(places[rows]), np.empty((2, 0), int)
        if not isinstance(near, int):
            pairs = places[near[:, placed[near[0]] & (usable & placed)[near[1]]]]
            pairs = pairs[:, pairs[0] != pairs[1]]
        lonely = np.setdiff1d(np.arange(len(sites)), pairs[0])
        wanted = near if isinstance(near, int) else 1
        if len(held) and len(lonely):
            ranks = np.arange(min(wanted + 1, len(held))) + 1
            nearest = held[KDTree(sites[held]).query(sites[lonely], ranks)[1]]
            others = nearest != lonely[:, None]
            which, rank = np.nonzero(others & (others.cumsum(axis=1) <= wanted))
            pairs = np.hstack([pairs, [lonely[which], nearest[which, rank]]])
        islands = np.isin(places, lonely) & (not isinstance(near, int))
        return cls(places, members, _matrix(pairs[0], pairs[1], (count, count)), islands)

    def averages(self, values: Array) -> Array:
        """Over the neighbours that have a value; NaN if none has."""
        gather, share = self._shares(np.isfinite(values))
        sums = share @ (gather @ np.nan_to_num(values))
        return np.where(share.getnnz(axis=1) > 0, sums, np.nan)[self.places]

    def weights(self, values: Array) -> csr_matrix:
        """(row, row): how far each average moves with each of these values."""
        gather, share = self._shares(np.isfinite(values))
        return csr_matrix((share @ gather)[self.places])

    def _shares(self, known: Array) -> tuple[csr_matrix, csr_matrix]:
        gather = _normalised(self.members @ diags(known.astype(float)))
        return gather, _normalised(self.links @ diags((gather.getnnz(axis=1) > 0).astype(float)))


def _matrix(rows: Array, columns: Array, shape: tuple[int, int]) -> csr_matrix:
    return csr_matrix((np.ones(len(rows)), (rows, columns)), shape).sign()


def _normalised(matrix: csr_matrix) -> csr_matrix:
    result = csr_matrix(matrix)
    result.eliminate_zeros()
    counts = result.getnnz(axis=1)
    result.data = 1 / np.repeat(counts, counts)
    return result
