"""The fine field: layers of independent normal values on finer and finer lattices.

Some layers add to the predictor, and the others to an input's slope. Lattices are added for as long
as the rows are dense enough to show them, so the detail grows with the data and the cost is linear.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import ndtri

from ...protocol import LEAST_IN_SHARED, Array, Rows, areas_in
from ...spec.priors import Priors
from ...spec.settings import Settings
from ..parameters import Unknowns
from .base import Term
from .lattice import corners
from .smooths import Smooths, suits

LEVEL = -1  # in place of an input's column, for a layer that adds to the predictor itself
MOST_LATTICES = 20
ROWS_FOR_SLOPE = 60  # around the median row's nodes
MOST_SLOPE_LAYERS, MOST_SLOPE_NODES = 100, 60_000  # of all the inputs together
LEAST_RECORDED = 0.2  # the share of the rows' corners, on the finest lattice
SPARES = 251  # draws from the prior, which a layer's other nodes share
SCRAMBLE = 2**31 - 1


@dataclass(frozen=True)
class FineField(Term):
    """A node with few rows around it tells little, and could give those away. It is not recorded,
    and like one with none it takes its values from the prior."""

    nodes: Array  # the recorded ones' keys, in order within each lattice
    counts: Array  # (lattice,): of those
    layers: Array  # (layer, 2): its lattice, and its input's column or LEVEL

    name, prefix = "fine field", "fine"
    stored_as = ("nodes", "counts", "layers")
    # The nodes' values in steps, which one byte holds, and each layer's step, sd and average.
    recorded = ("fine", "fine_steps", "fine_sds", "fine_averages")
    moved_by_scenario = True

    @classmethod
    def chosen(cls, rows: Rows, settings: Settings) -> list[FineField]:
        if not (settings.spatial_field and rows.places.size):
            return []
        kept: list[Array] = []
        crowds = []  # the rows around the median row's nodes
        places = len(np.unique(rows.places, axis=0))
        for lattice in range(MOST_LATTICES):
            keys, each = np.unique(corners(rows.places, lattice).keys.ravel(), return_inverse=True)
            around = np.bincount(each)
            crowd = np.median(np.repeat(around, around))
            around = areas_in(each, None if rows.areas is None else np.tile(rows.areas, 3))
            if kept and np.average(around >= LEAST_IN_SHARED, weights=around) < LEAST_RECORDED:
                break
            kept.append(keys[around >= LEAST_IN_SHARED])
            crowds.append(crowd)
            if len(keys) >= 2 * places:  # each point has nodes of its own, however many rows it has
                break
        layers = [(lattice, LEVEL) for lattice in range(len(kept))]
        if Smooths.allowed(settings) and settings.gates_on != "inputs":
            columns = [n for n, column in enumerate(rows.inputs.T) if suits(column, rows)]
            for lattice in np.flatnonzero(np.array(crowds) >= ROWS_FOR_SLOPE).tolist():
                nodes = len(columns) * sum(map(len, kept[: lattice + 1]))
                if nodes <= MOST_SLOPE_NODES and len(columns) * (lattice + 1) <= MOST_SLOPE_LAYERS:
                    layers += [(lattice, column) for column in columns]
        return [cls(np.concatenate(kept), np.array(list(map(len, kept))), np.array(layers))]

    @cached_property
    def keys(self) -> list[Array]:
        """Of each lattice's recorded nodes."""
        return np.split(self.nodes, np.cumsum(self.counts)[:-1])

    @property
    def sizes(self) -> Array:
        """The recorded nodes of each layer."""
        return np.asarray(self.counts[self.layers[:, 0]])

    def prior_sds(self, priors: Priors) -> Array:
        """The half-normal scale of each layer's sd."""
        return np.where(self.layers[:, 1] == LEVEL, priors.amplitude, 5 * priors.smooths)

    def start(self, priors: Priors) -> Unknowns:
        sds = self.prior_sds(priors) / 5
        return self.packed([np.zeros(size) for size in self.sizes], sds, 0 * sds)

    def anywhere(self) -> Term:
        return _Average(self.nodes[:0], self.counts, self.layers)

    def packed(self, values: list[Array], sds: Array, averages: Array) -> dict[str, Array]:
        """From each layer's recorded nodes. Rounding adds about 1% of its sd, and no bias."""
        steps = np.array([np.abs(own).max(initial=1e-30) / 127 for own in values], np.float32)
        whole = np.round(np.concatenate(values) / np.repeat(steps, self.sizes)).astype(np.int8)
        return dict(zip(self.recorded, [whole, steps, *np.array([sds, averages], np.float32)]))

    def unpacked(self, recorded: Unknowns) -> Iterator[Array]:
        """Each layer's recorded nodes: (node,) or (node, draw)."""
        layers = np.split(recorded["fine"].T, np.cumsum(self.sizes)[:-1])
        return (own * step for own, step in zip(layers, recorded["fine_steps"].T))

    def prepared(self, recorded: Unknowns) -> Unknowns:
        """One table (node, draw), in which each layer's spares follow its recorded nodes."""
        draws, rng = len(recorded["fine"]), np.random.default_rng(0)
        quantiles = np.tile(ndtri((np.arange(draws) + 0.5) / draws), (SPARES, 1))
        table = np.empty((self._firsts[-1], draws), np.float32)
        for first, own, sd in zip(self._firsts, self.unpacked(recorded), recorded["fine_sds"].T):
            layer = table[first : first + len(own) + SPARES]
            layer[:-SPARES], layer[-SPARES:] = own, sd * rng.permuted(quantiles, axis=1)
        return {"fine_table": table}

    def design(self, rows: Rows) -> csr_matrix:
        entries, weights = self._located(rows)
        return self._matrix(entries, weights * self._factors(rows)[:, None].astype(np.float32))

    def value(self, design: csr_matrix, unknowns: Unknowns) -> Array:
        return np.asarray((design @ unknowns["fine_table"]).T)

    def gradient(self, rows: Rows, unknowns: Unknowns) -> Array:
        entries, weights = self._located(rows)
        slopes = np.zeros((unknowns["fine_table"].shape[1], *rows.inputs.shape), np.float32)
        for column in set(self.layers[:, 1].tolist()) - {LEVEL}:
            own = self.layers[:, 1] == column
            slopes[..., column] = self.value(self._matrix(entries[own], weights[own]), unknowns)
        return slopes

    @cached_property
    def _firsts(self) -> Array:
        """Where each layer starts in the table, and where the last one ends."""
        return np.append(0, np.cumsum(self.sizes + SPARES))

    def _factors(self, rows: Rows) -> Array:
        """What each layer multiplies: (layer, row)."""
        return np.vstack([rows.changes.T, np.ones(len(rows))])[self.layers[:, 1]]

    def _located(self, rows: Rows) -> tuple[Array, Array]:
        """Entries of the table, and their weights: each (layer, corner, row)."""
        entries = np.empty((len(self.keys), 3, len(rows)), np.int32)
        weights = np.empty(entries.shape, np.float32)
        for lattice, known in enumerate(self.keys):
            keys, own = corners(rows.places, lattice)
            found = np.searchsorted(known, keys)
            spare = found == np.searchsorted(known, keys, side="right")
            # Nodes that share a spare have signs of their own, so that sums over them cancel.
            mixed = (keys % SCRAMBLE * 48271 % SCRAMBLE) ** 2 % SCRAMBLE
            entries[lattice] = np.where(spare, len(known) + mixed % SPARES, found)
            weights[lattice] = np.where(spare & (mixed % 2 == 1), -own, own)
        lattices = self.layers[:, 0]
        return entries[lattices] + self._firsts[:-1, None, None], weights[lattices]

    def _matrix(self, entries: Array, weights: Array) -> csr_matrix:
        layers, _, count = entries.shape
        by_row = [each.reshape(3 * layers, count).T.ravel() for each in (weights, entries)]
        return csr_matrix((*by_row, 3 * layers * np.arange(count + 1)), (count, self._firsts[-1]))


class _Average(FineField):
    """Each layer at its average over the fitted rows. It has a value, and no gradient."""

    def prepared(self, recorded: Unknowns) -> Unknowns:
        return {"fine_table": recorded["fine_averages"].T.astype(float)}

    def design(self, rows: Rows) -> Array:
        return self._factors(rows).T
