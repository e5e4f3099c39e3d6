"""Groups of areas that share a leading expert and whose derivatives really differ.

Only whether two areas share an expert within a draw is used, so the labels may switch freely.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from ..data.schema import Values
from ..protocol import Array
from ..runtime.control import Control
from .derivatives import group_sums
from .posterior import Posterior
from .support import spaced

MAX_ANCHORS = 400  # the training rows that are clustered
MAX_DRAWS = 200
MAX_REGIMES = 8
LEAST_SHARE = 0.03  # of the anchors
SURE = 0.99  # higher than for one association, as many pairs and inputs are tried
LEAST_GAP = 0.1  # standard deviations of the target, for one of the input


@dataclass(frozen=True, eq=False)
class Partition:
    count: int
    regime: Array  # (row,): from 1; NaN where a row cannot be predicted
    certainty: Array  # (row,)
    slopes: Array  # (regime, effect): the median of the regime's average derivative
    gaps: Array  # (effect,): the range of those, in standard deviations


def partition(
    posterior: Posterior, fitted: Values, target_sd: float, values: Values, control: Control
) -> Partition:
    """The regimes come from the fitted rows alone, so they are the same for any `values`."""
    if not posterior.labels:  # nothing that could differ
        ones = np.where(values.predictable, 1.0, np.nan)
        return Partition(1, ones, ones.copy(), np.empty((1, 0)), np.empty(0))
    quiet = Control(cancelled=control.cancelled)
    # Sorted, so that the choice does not depend on the order of the rows.
    order = np.lexsort(np.hstack([fitted.inputs, fitted.coordinates]).T)
    anchors = fitted[order[spaced(len(fitted), MAX_ANCHORS)]]
    leaders = np.hstack([block for _, block in _leaders(posterior, anchors, quiet)])
    clusters = _clusters(leaders)
    # Anchors are placed as any row would be, so that the evidence is about the areas as mapped.
    placed = _votes(leaders, leaders, clusters).argmax(axis=1)
    used = np.unique(placed)
    members = (placed[:, None] == used).astype(float)
    sums = group_sums(posterior, anchors, members, quiet, "")
    units = posterior.encoding.effect_steps / target_sd
    owners = _merge_alike(members.sum(axis=0), sums, units)
    count = owners.shape[1]

    regime = np.where(values.predictable, 1.0, np.nan)
    certainty = regime.copy()
    if count > 1:
        for positions, block in _leaders(posterior, values, control):
            votes = _votes(block, leaders, clusters)[:, used]
            chosen = owners[votes.argmax(axis=1)]
            regime[positions] = chosen.argmax(axis=1) + 1
            certainty[positions] = np.sum(votes @ owners * chosen, axis=1)
    slopes = np.median(owners.T @ sums, axis=0) / (members.sum(axis=0) @ owners)[:, None]
    return Partition(count, regime, certainty, slopes, np.ptp(slopes * units, axis=0))


def _leaders(
    posterior: Posterior, values: Values, control: Control
) -> Iterator[tuple[Array, Array]]:
    """Blocks of positions, with their leading experts: (draw, row)."""
    kept = spaced(int(np.prod(posterior.draws.shape)), MAX_DRAWS)
    for positions, rows in posterior.blocks(values, 10, control, "Finding regimes"):
        shares = posterior.draws.shares(rows)
        yield positions, shares.reshape(-1, *shares.shape[2:])[kept].argmax(axis=-1)


def _clusters(leaders: Array) -> Array:
    """(anchor, cluster), 0 or 1. Anchors that mostly share an expert are never parted."""
    tree = linkage(leaders.T, "average", metric="hamming")
    labels = fcluster(tree, 0.5, "distance")
    if labels.max() > MAX_REGIMES:
        labels = fcluster(tree, MAX_REGIMES, "maxclust")
    return (labels[:, None] == np.unique(labels)).astype(float)


def _merge_alike(counts: Array, sums: Array, units: Array) -> Array:
    """Which regime owns each cluster: (cluster, regime), 0 or 1, with the largest first."""
    owners = np.eye(len(counts))
    while True:
        sizes = counts @ owners
        slopes = np.nan_to_num(owners.T @ sums / sizes[:, None] * units)
        candidates = []
        for first, second in combinations(range(len(sizes)), 2):
            gaps = slopes[:, first] - slopes[:, second]
            size = np.abs(np.median(gaps, axis=0))
            sure = np.maximum(np.mean(gaps > 0, axis=0), np.mean(gaps < 0, axis=0))
            distinct = np.any((sure >= SURE) & (size >= LEAST_GAP))
            if not distinct or min(sizes[first], sizes[second]) < LEAST_SHARE * sizes.sum():
                candidates.append((np.linalg.norm(size), first, second))
        if not candidates:
            return owners[:, np.argsort(-sizes, kind="stable")]
        _, first, second = min(candidates)
        owners[:, first] += owners[:, second]
        owners = np.delete(owners, second, axis=1)


def _votes(leaders: Array, anchor_leaders: Array, members: Array) -> Array:
    """(row, cluster): the clusters of the anchors that share the row's expert, over the draws."""
    experts = np.arange(max(leaders.max(), anchor_leaders.max()) + 1)
    # An expert that leads no anchor votes as the whole map does.
    tally = (anchor_leaders[:, None] == experts[:, None]) @ members + 1e-6 * members.mean(axis=0)
    tally /= tally.sum(axis=-1, keepdims=True)
    return tally[np.arange(len(leaders))[:, None], leaders].mean(axis=0)
