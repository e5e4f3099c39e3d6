"""Whether a large layer's target acts by ratios, as house prices do."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ...protocol import Array
from ..encoding import Encoding
from ..findings import Findings, Remark
from ..schema import Values
from .target import is_skewed

NEIGHBOURS, BANDS = 10, 5
# The power of the mean that the errors grow by: 0 if noise is added, ½ for counts, 1 if multiplied.
MULTIPLIED = 0.6
TIED = 1.02  # a ratio of squared errors
LEAST_RATIO = 1.2  # of the top band's mean to the bottom's. Below it, the power is mostly noise


def acts_by_ratios(encoding: Encoding, used: Values, findings: Findings) -> bool:
    """Whether to fit it as positive. With so many rows, intervals are too narrow to absorb what a
    sum of effects misses of a product: its highest means, and their slopes."""
    schema, exact = encoding.schema, used[~used.censored]
    if schema.kind.ratios or schema.limits != (0, None) or not is_skewed(exact.target):
        return False
    rows, target = encoding.rows(exact), exact.target
    around = _neighbours(rows.places)
    added = _rough_means(rows.inputs, around, target)
    multiplied = np.exp(_rough_means(rows.inputs, around, np.log(target + target.mean() / 100)))
    multiplied *= target.mean() / multiplied.mean()
    # A mean that is a straight line in a skewed input is better left one, whatever the noise does.
    misses = [np.sum((target - means) ** 2 / multiplied) for means in (multiplied, added)]
    if misses[0] > TIED * misses[1] or _power(target, added) < MULTIPLIED:
        return False
    note = Remark(
        f"“{schema.target.name}” has a long upper tail, and acts by ratios. It is "
        "fitted as positive, since a continuous model would make the highest means too low."
    )
    return findings.certain("multiplied_noise", note)


def _neighbours(places: Array) -> Array:
    if not places.size:
        return np.empty((len(places), 0), int)
    # A k-d tree cannot part rows that share a point, and would take the square of their number.
    spread = places + np.random.default_rng(0).normal(0, 1e-9, places.shape)
    return KDTree(spread).query(spread, min(NEIGHBOURS + 1, len(places)))[1][:, 1:]


def _rough_means(inputs: Array, around: Array, target: Array) -> Array:
    """A straight line in the inputs, and in what that leaves of each row's neighbours."""

    def line(*columns: Array) -> Array:
        design = np.column_stack([np.ones(len(target)), *columns])
        return design @ np.linalg.lstsq(design, target, rcond=None)[0]

    return line(inputs, (target - line(inputs))[around].sum(axis=1))


def _power(target: Array, means: Array) -> float:
    bands = np.array_split(np.argsort(means), BANDS)
    levels = np.array([target[band].mean() for band in bands])
    errors = [target[band] - means[band] for band in bands]
    sizes = np.array([np.abs(each - np.median(each)).mean() for each in errors])
    if min(levels.min(), sizes.min()) <= 0 or levels[-1] < LEAST_RATIO * levels[0]:
        return 0.0
    return float(np.polyfit(np.log(levels), np.log(sizes), 1)[0])
