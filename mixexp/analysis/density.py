"""One row's predictive density and highest-density region (Paaß and Kindermann, section 2.1)."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..data.schema import Values
from ..protocol import ABSENT, Array
from .posterior import Posterior
from .prediction import by_row, count_modes, stratified_levels

PROBABILITY = 0.9
POINTS = 300  # evenly spaced, and as many again at quantiles, so that no narrow peak is missed
TAIL = 0.002  # of the probability at each end, beyond which the grid has only its margin
MARGIN = 0.08


@dataclass(frozen=True, eq=False)
class Distribution:
    values: Array  # rising, in the target's units: numbers of cases if it is counted
    heights: Array  # the density at each; if counted, the probability
    counted: bool
    pieces: Array  # (piece, 2): the ends of the smallest region that holds PROBABILITY
    piece_probabilities: Array  # (piece,)
    n_modes: int  # as in `predict`
    mean: float
    observed: float  # NaN if there is none


def distribution(posterior: Posterior, row: Values, competing: bool) -> Distribution:
    """`competing` is whether one expert alone makes each observation."""
    encoding, draws = posterior.encoding, posterior.draws
    schema, rows = encoding.schema, encoding.rows(row)
    counted = not schema.kind.measured
    size = rows.sizes[0] if counted else 1.0
    observations = posterior.by_row(draws.observations(rows, stratified_levels(*draws.shape)))
    values = _grid(encoding.target.restore(observations[0]) * size)
    if counted:
        values = np.unique(np.clip(values, 0, schema.ceiling * size).round())
    elif schema.kind.ratios:
        values = values[values > 0]
    repeated = replace(rows[np.zeros(len(values), int)], bounds=ABSENT)
    densities = by_row(draws.log_density(repeated, encoding.target.standardise(values)))
    heights = np.exp(densities.astype(float)).mean(axis=1) / encoding.target.spread
    masses = heights * (np.gradient(values) if len(values) > 1 else 1)
    possible = posterior.limited(values) == values
    if schema.kind.ratios and (zeros := np.mean(observations == 0)):
        # A zero has a chance and no density. It belongs to the region, and is left off the curve.
        possible, masses = np.append(False, possible), np.append(zeros, masses)
        values, heights = np.append(0, values), np.append(np.inf, heights)
    firsts, ends = highest_region(heights, masses)
    return Distribution(
        values=values[possible],
        heights=heights[possible],
        counted=counted,
        pieces=posterior.limited(np.column_stack([values[firsts], values[ends - 1]])),
        piece_probabilities=np.array([masses[a:b].sum() for a, b in zip(firsts, ends)]),
        n_modes=int(count_modes(observations)[0]) if competing else 1,
        mean=float(posterior.mean(rows).mean() * size),
        observed=np.nan if rows.censored[0] else float(row.target[0]),
    )


def highest_region(heights: Array, masses: Array) -> tuple[Array, Array]:
    """Each piece's first position, and the position after its last."""
    order = np.argsort(-heights)
    last = min(int(np.searchsorted(masses[order].cumsum(), PROBABILITY)), len(order) - 1)
    edges = np.flatnonzero(np.diff(heights >= heights[order[last]], prepend=False, append=False))
    return edges[::2], edges[1::2]


def _grid(observations: Array) -> Array:
    quantiles = np.quantile(observations, np.linspace(TAIL, 1 - TAIL, POINTS))
    margin = MARGIN * np.ptp(quantiles)
    return np.union1d(quantiles, np.linspace(quantiles[0] - margin, quantiles[-1] + margin, POINTS))
