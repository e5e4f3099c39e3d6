"""The recorded trees as a predictor, which the likelihoods' own draws take from there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...model.likelihoods.counts import CountDraws, Counts
from ...model.likelihoods.student_draws import BlendDraws
from ...model.noise import trend_variables
from ...protocol import Array, Draws, Rows, row_blocks
from ..variational.draws import NORMAL
from ..variational.trees import from_depths, turns
from .leaves import regressors
from .variables import asked

CACHE_VALUES = 200_000


def leaf_of(depths: tuple[int, ...], answers: Array) -> Array:
    """From the splits' answers (..., split, row) to the leaves' numbers (..., row)."""
    way = turns(from_depths(depths)).astype(np.float32)
    return np.asarray((way @ answers.astype(np.float32) == (way > 0).sum(1)[:, None]).argmax(-2))


class Trees:
    """`experts` counts each draw's leaves. Other arrays hold the leaves or splits end to end."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._arrays, counts = arrays, arrays["experts"].ravel()
        self.shape, self._most = arrays["experts"].shape, counts.max()
        self._firsts, self._groups = np.cumsum(counts) - counts, defaultdict(list)
        for draw, depths in enumerate(np.split(arrays["depths"], self._firsts[1:])):
            self._groups[tuple(depths.tolist())].append(draw)
        columns, width = arrays["coefficients"].shape[1] - 1, arrays["weights"].shape[1]
        row = Rows(np.zeros((1, columns)), np.zeros((1, width - columns)), np.ones(1))
        shared = {name: arrays[name] for name in ("dispersion", "size_share")}
        shared.update(log_variance=np.zeros(()), skew=np.zeros(()), degrees=NORMAL)
        self.recorded = {name: np.full(self.shape, value) for name, value in shared.items()}
        self.recorded["noise_trend"] = np.zeros((*self.shape, len(trend_variables(row))))

    def mean(self, rows: Rows) -> Array:
        means, design = np.empty((len(self._firsts), len(rows))), regressors(rows).T
        for draws, leaves, count in self._batches(rows):
            own = self._arrays["coefficients"][self._firsts[draws, None] + np.arange(count)]
            means[draws] = np.take_along_axis(own @ design, leaves[:, None], 1)[:, 0]
        return means.reshape(*self.shape, len(rows))

    def gradient(self, rows: Rows) -> Array:
        """The leaf's slope. A split's jump has none."""
        return np.asarray(self._arrays["coefficients"][:, 1:][self._leaves(rows, self._firsts)])

    def levels(self, rows: Rows) -> Array:
        return np.asarray(self._arrays["log_variances"][self._leaves(rows, self._firsts)])

    def shares(self, rows: Rows) -> Array:
        return np.asarray(np.eye(self._most)[self._leaves(rows, 0 * self._firsts)])

    def _leaves(self, rows: Rows, firsts: Array) -> Array:
        found = np.empty((len(firsts), len(rows)), int)
        for draws, leaves, _ in self._batches(rows):
            found[draws] = leaves + firsts[draws, None]
        return found.reshape(*self.shape, len(rows))

    def _batches(self, rows: Rows) -> Iterator[tuple[Array, Array, int]]:
        """Some draws of one shape, their leaves (draw, row), and how many leaves the shape has."""
        arrays = self._arrays
        values = arrays["weights"] @ asked(rows)
        for depths, members in self._groups.items():
            for block in row_blocks(len(members), len(rows) * len(depths), CACHE_VALUES):
                draws = np.array(members[block])
                splits = (self._firsts[draws] - draws)[:, None] + np.arange(len(depths) - 1)
                answers = values[arrays["questions"][splits]] > arrays["cuts"][splits, None]
                yield draws, leaf_of(depths, answers), len(depths)


def draws_of(arrays: Mapping[str, Array], link: Counts | None) -> Draws:
    trees: Any = Trees(arrays)
    return BlendDraws(trees, 0) if link is None else CountDraws(trees, link, link.distribution)
