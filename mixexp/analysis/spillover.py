"""Whether the neighbours' inputs explain what a fit leaves. docs/results.md has the test."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree
from scipy.special import stdtrit

from ..data.mapped.recipes import Neighbours
from ..data.schema import Values
from ..protocol import Array
from .blocks import spatial_blocks
from .links import link_of
from .posterior import Posterior
from .prediction import expected
from .support import spaced

NEAR, AROUND = 8, 40  # rows
FEWEST_ROWS, MOST_ROWS = 80, 10_000
FALSE_ALARMS = 0.05  # for all of a fit's inputs together
LEAST_CORRELATION = 0.04  # on a large layer, less is clear but makes no difference


def spilling_inputs(posterior: Posterior, fitted: Values) -> tuple[str, ...]:
    encoding, schema = posterior.encoding, posterior.encoding.schema
    averages = [each for each in schema.made if isinstance(each, Neighbours)]
    spoken_for = {*map(str, schema.made), *(each.input for each in averages)}
    columns = {
        e.field: e.column
        for e in encoding.effects
        if e.column is not None and e.level is None and e.field not in (*spoken_for, *schema.steady)
    }
    if not (schema.spatial and columns) or len(fitted) < FEWEST_ROWS:
        return ()
    rows, exact = encoding.rows(fitted), np.flatnonzero(~fitted.censored)
    tried = exact[spaced(len(exact), MOST_ROWS)]
    sites, members = np.unique(rows.sites, axis=0, return_inverse=True)
    if min(len(sites), len(tried)) < FEWEST_ROWS:
        return ()
    sums = [np.bincount(members.ravel(), column) for column in rows.changes.clip(-4, 4).T]
    inputs = np.column_stack(sums) / np.bincount(members.ravel())[:, None]
    nearest = KDTree(sites).query(rows.sites[tried], AROUND + 1)[1][:, 1:]
    near, around = (inputs[nearest[:, :n]].mean(axis=1) for n in (NEAR, AROUND))
    # What is smooth on the map may be anything's doing, so only the nearest ones' part counts.
    controls = np.column_stack([np.ones(len(tried)), rows.changes[tried], around])
    parts = _without(near[:, list(columns.values())], controls)
    left = _without(_residuals(posterior, fitted[tried]), controls)
    count = int(np.clip(len(tried) // 8, 20, 200))
    blocks = spatial_blocks(rows.places[tried], count)
    least = stdtrit(count - 1, 1 - FALSE_ALARMS / (2 * len(columns) * left.shape[1]))

    def explains(part: Array, residuals: Array) -> bool:
        scores = np.bincount(blocks, part * residuals)
        sizeable = LEAST_CORRELATION * np.linalg.norm(part) * np.linalg.norm(residuals)
        return bool(abs(scores.sum()) > max(least * scores.std(ddof=1) * count**0.5, sizeable))

    found = zip(columns, parts.T)
    return tuple(name for name, part in found if any(explains(part, each) for each in left.T))


def _residuals(posterior: Posterior, values: Values) -> Array:
    """(row, class), roughly of one size."""
    schema, means = posterior.encoding.schema, expected(posterior, values)
    power = 1 if schema.kind.ratios else 0.5
    gaps = (schema.observed(values) - means) / link_of(schema).slope(means) ** power
    gaps = gaps.reshape(len(values), -1) / (np.abs(gaps).max() or 1)
    return np.asarray(np.clip(gaps, *np.quantile(gaps, [0.01, 0.99], axis=0)))


def _without(columns: Array, controls: Array) -> Array:
    return np.asarray(columns - controls @ np.linalg.lstsq(controls, columns, rcond=None)[0])
