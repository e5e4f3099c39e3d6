"""Two views of the draws of a model of areas at several times. docs/years.md has the method."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..data.encoding import Encoding
from ..data.schema import Values
from ..protocol import Array, Draws, Rows
from .blocks import spatial_blocks
from .links import link_of
from .posterior import Posterior
from .working import working

STEP = 1e-3
FEWEST_BLOCKS, AREAS_IN_BLOCK = 50, 8


class Widened:
    """With the doubt about slopes that independent errors leave out."""

    def __init__(self, draws: Draws, encoding: Encoding) -> None:
        self._draws, self._link, root = draws, link_of(encoding.schema), np.array(encoding.doubt)
        normal = np.random.default_rng(0).standard_normal((*draws.shape, len(root)))
        self._slopes = (normal - normal.mean(axis=1, keepdims=True)) @ root.T

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__dict__.get("_draws"), name)

    def mean(self, rows: Rows) -> Array:
        return self._moved(self._draws.mean(rows), rows)

    def gradient(self, rows: Rows) -> Array:
        link, mean = self._link, self._draws.mean(rows)
        slopes = self._draws.gradient(rows) / link.slope(mean)[..., None] + self._slopes[:, :, None]
        return np.asarray(slopes * link.slope(self._moved(mean, rows))[..., None])

    def _moved(self, mean: Array, rows: Rows) -> Array:
        return self._link.mean(self._link.linear(mean) + self._slopes @ rows.changes.T)


class Across:
    """As if a row's inputs were its area's lasting ones, so that slopes compare areas."""

    def __init__(self, draws: Draws, encoding: Encoding) -> None:
        self._draws, self._encoding, self.shape = draws, encoding, draws.shape

    def mean(self, rows: Rows) -> Array:
        usual = rows.inputs - self._encoding.shared_at(rows)
        return self._draws.mean(replace(rows, usual=usual, origins=rows.inputs))

    def gradient(self, rows: Rows) -> Array:
        def at(step: Array) -> Array:
            return self.mean(replace(rows, inputs=rows.inputs + step))

        steps = STEP * np.eye(rows.inputs.shape[1])
        return np.stack([at(step) - at(-step) for step in steps], axis=-1) / (2 * STEP)


def further_doubt(posterior: Posterior, values: Values) -> tuple[tuple[float, ...], ...]:
    """What errors that last in an area, or that neighbours share, add to the slopes' covariance.

    It is the sandwich for blocks of areas, less that for single rows, and never negative.
    """
    encoding, rows = posterior.encoding, posterior.encoding.rows(values)
    _, residuals, weights = working(posterior, values)
    firsts, areas, visits = np.unique(
        rows.groups[:, -2], return_index=True, return_inverse=True, return_counts=True
    )[1:]
    levels = np.bincount(areas, weights * residuals) / np.maximum(np.bincount(areas, weights), 1e-9)
    scale = encoding.target.spread if not link_of(encoding.schema).ratio else 1
    errors = weights * (residuals - levels[areas]) / scale
    scores = (
        rows.changes
        * errors[:, None]
        @ np.linalg.pinv(rows.changes.T * weights @ rows.changes, 1e-6)
    )
    count = min(len(firsts), max(FEWEST_BLOCKS, len(firsts) // AREAS_IN_BLOCK))
    blocks = spatial_blocks(rows.places[firsts], count)[areas] if rows.places.size else areas
    sums = np.column_stack([np.bincount(blocks, column) for column in scores.T])
    single = scores * np.sqrt(visits / np.maximum(visits - 1, 1))[areas, None]
    variances, axes = np.linalg.eigh(
        sums.T @ sums * len(sums) / (len(sums) - 1) - single.T @ single
    )
    return tuple(map(tuple, (axes * np.sqrt(np.maximum(variances, 0))).tolist()))
