"""What a factor that the data lacks could do to a total. docs/trust.md has both methods."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..data.schema import Values
from ..model.terms.field import Field
from ..protocol import Array, Rows
from .links import link_of
from .posterior import Posterior
from .support import spaced
from .working import Working

FEWEST_PAIRS, ENOUGH_PAIRS, MOST_PAIRS = 20, 100, 20_000
ROWS_FOR_FUNCTION, MOST_FUNCTIONS = 10, 50  # of the map, among the controls
STRENGTHS = np.geomspace(0.01, 1000, 1001)


class Gap(NamedTuple):
    """The total going by close neighbours, less the model's."""

    size: float
    standard_error: float
    pairs: int


class Strength(NamedTuple):
    """Of a missing factor that would halve the total, and of one that would erase it."""

    shares: tuple[float, float]  # of what is left unexplained, in the input and in the target
    benchmark: int | None  # the column of the input that it would take least to match
    times: tuple[float, float]  # as strong as that input; infinite if no strength would do


def direction(
    posterior: Posterior, before: Values, after: Values, factors: Array, means: Array
) -> Array:
    """(column,): what the total gains from one more unit of each slope, on the link's scale."""
    moves = posterior.encoding.rows(after).inputs - posterior.encoding.rows(before).inputs
    return np.asarray(factors * link_of(posterior.encoding.schema).slope(means) @ moves)


def among_neighbours(posterior: Posterior, rows: Rows, fit: Working, moves: Array) -> Gap | None:
    """Regresses what the model misses of the differences within the closest pairs."""
    known = np.flatnonzero(fit.weights > 0)
    if not rows.places.size or len(known) < 2 * FEWEST_PAIRS:
        return None
    gaps, nearest = KDTree(rows.places[known]).query(rows.places[known], 2)
    own = np.arange(len(known))
    others = np.where(nearest[:, 1] == own, nearest[:, 0], nearest[:, 1])
    pairs, firsts = np.unique(np.sort([own, others], axis=0), axis=1, return_index=True)
    closest = np.argsort(gaps[firsts, 1], kind="stable")[: max(ENOUGH_PAIRS, len(firsts) // 2)]
    first, second = known[pairs[:, closest[spaced(len(closest), MOST_PAIRS)]]]
    link = link_of(posterior.encoding.schema)

    def swapped(places: Array, inputs: Array) -> Array:
        both = replace(rows[places], inputs=rows.inputs[inputs])
        parts = (
            posterior.mean(both[n : n + 2000]).mean(axis=(0, 1)) for n in range(0, len(both), 2000)
        )
        return link.linear(np.concatenate(list(parts)))

    # What the inputs alone account for: each takes the other's, and stays where it is.
    fitted, target = fit.fitted, fit.fitted + fit.residuals
    due = (fitted[first] - swapped(first, second) + swapped(second, first) - fitted[second]) / 2
    roots = (1 / fit.weights[first] + 1 / fit.weights[second]) ** -0.5
    missed = (target[first] - target[second] - due) * roots
    design = (rows.inputs[first] - rows.inputs[second]) * roots[:, None]
    inverse = np.linalg.pinv(design, 1e-4)
    spare = len(first) - design.shape[1]
    if spare < FEWEST_PAIRS or not np.allclose(
        moves @ inverse @ design, moves, atol=0.01 * abs(moves).max()
    ):
        return None
    # Pairs that share a row are not independent.
    links = csr_matrix((np.ones(len(first)), (first, second)), (len(rows),) * 2)
    chains = connected_components(links, directed=False)[1][first]
    scores = np.bincount(chains, moves @ inverse * (missed - design @ (inverse @ missed)))
    error = np.linalg.norm(scores) * np.sqrt(len(first) / spare)
    return Gap(float(moves @ inverse @ missed), float(error), len(first))


def strength(rows: Rows, fit: Working, moves: Array, total: float) -> Strength:
    """By Cinelli and Hazlett (2020), in a regression on the inputs and a broad surface."""
    still, roots = np.flatnonzero(moves == 0), np.sqrt(fit.weights)[:, None]
    moving, own = rows.inputs[:, moves != 0], moves[moves != 0]
    map_ = Field.covering(rows.places[spaced(len(rows), MOST_PAIRS)])
    count = min(MOST_FUNCTIONS, len(rows) // ROWS_FOR_FUNCTION, len(map_.offsets))
    functions = replace(map_, loadings=map_.loadings[:, :count], offsets=map_.offsets[:count])
    broad = functions.design(rows).T if count else np.empty((len(rows), 0))
    controls = np.column_stack(
        [rows.inputs[:, still], moving @ null_space(own[None]), broad, roots**0]
    )
    # The total is the coefficient of this one column.
    change = moving @ own / (own @ own)
    columns = np.column_stack([fit.fitted + fit.residuals, change, controls]) * roots
    gram = columns.T @ columns
    (target, of_target), (left, of_change) = _explained(gram), _explained(gram[1:, 1:])
    needed = np.array([0.5, 1]) * abs(total) * np.sqrt(left / target)
    shares = (np.sqrt(needed**4 + 4 * needed**2) - needed**2) / 2
    times = [_times(needed, of_change[n], of_target[n + 1]) for n in range(len(still))]
    best = min(range(len(still)), key=times.__getitem__, default=None)
    found = (None, (np.inf, np.inf)) if best is None else (int(still[best]), times[best])
    return Strength((float(shares[0]), float(shares[1])), *found)


def _explained(gram: Array) -> tuple[float, Array]:
    """The first column's residual sum of squares, and each other's partial R² with it."""
    scales = np.sqrt(gram.diagonal())
    precision = np.linalg.inv(gram / np.outer(scales, scales) + 1e-10 * np.eye(len(gram)))
    partial = precision[0, 1:] ** 2 / (precision[0, 0] * precision.diagonal()[1:])
    return float(scales[0] ** 2 / precision[0, 0]), np.minimum(partial, 1 - 1e-9)


def _times(needed: Array, with_change: float, with_target: float) -> tuple[float, float]:
    """The least multiple of an input's strength at which the bias reaches each of `needed`."""
    k = STRENGTHS[STRENGTHS * with_change / (1 - with_change) < 1]
    of_change = k * with_change / (1 - with_change)
    overlap = k * with_change**2 / ((1 - k * with_change) * (1 - with_change))
    of_target = k * (1 + np.sqrt(overlap)) ** 2 / (1 - overlap) * with_target / (1 - with_target)
    bias = np.sqrt(np.minimum(of_target, 1) * of_change / (1 - of_change))
    halves, erases = (float(k[bias >= each].min(initial=np.inf)) for each in needed)
    return halves, erases
