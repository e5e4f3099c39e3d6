"""Posterior predictive checks: whether the model could have made the data that it was fitted to.

Each needs a gap that matters, and one too large for chance. docs/trust.md gives the rules.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..data.schema import Values
from ..protocol import Array, Rows
from ..runtime.control import Control
from .posterior import Posterior
from .prediction import by_row, stratified_levels

ROWS, REPLICATES = 2000, 500
CLEAR = 3.5  # standard errors
TAIL = 0.01


class Misfit(NamedTuple):
    check: str  # sum, spread, high, low or zeros
    observed: float
    expected: float


class Checked(NamedTuple):
    """Each is (row,), on the scale of the mean."""

    observed: Array
    means: Array
    nearer: Array  # the chance that a replicate lies nearer to its draw's mean than the row does
    ranks: Array  # among the replicates, from 0 to 1
    zero: Array
    zero_chances: Array


def find_misfits(posterior: Posterior, values: Values, control: Control) -> list[Misfit]:
    schema, count, rng = posterior.encoding.schema, len(values), np.random.default_rng(0)
    if schema.classes or schema.yes_or_no:  # the intercept leaves them no way to misfit
        return []
    values = values[np.sort(rng.permutation(count)[:ROWS])]
    levels = stratified_levels(*posterior.draws.shape, REPLICATES)
    blocks = posterior.blocks(values, len(levels), control, "Checking the fit")
    parts = [_compare(posterior, rows, values.target[at], levels, rng) for at, rows in blocks]
    found = Checked(*np.concatenate(parts, axis=1))
    weights = values.sizes / values.sizes.max() if schema.size else np.ones(len(values))
    # An average of several counts is zero less often than the single ones that are simulated.
    fractional = schema.kind.counted and (values.target % 1).any()
    checks = [
        _sum(found, weights / weights.sum(), len(values) / count, schema.possible_means[1]),
        _spread(found.nearer),
        _tail("high", found.ranks > 1 - TAIL),
        _tail("low", found.ranks < TAIL),
        None if fractional else _zeros(found.zero, found.zero_chances),
    ]
    return [each for each in checks if each]


def _compare(
    posterior: Posterior, rows: Rows, target: Array, levels: Array, rng: np.random.Generator
) -> Checked:
    encoding = posterior.encoding
    sizes = np.ones(len(rows)) if encoding.schema.kind.measured else rows.sizes
    means = posterior.mean(rows)
    new = posterior.restored(posterior.draws.observations(rows, levels))
    replicates, observed = by_row(new), target / sizes
    ends = encoding.target.restore(rows.ends(encoding.target.standardise(target))) / sizes
    for row in np.flatnonzero(rows.censored):  # one replicate that the bounds allow stands in
        low, high = ends[:, row]
        allowed = replicates[row, (low <= replicates[row]) & (replicates[row] <= high)]
        observed[row] = (
            rng.choice(allowed) if len(allowed) else np.clip(replicates[row, 0], low, high)
        )
    gaps = by_row(np.abs(observed - means) - np.abs(new - means))
    below, up_to = (
        np.mean(each(replicates, observed[:, None]), axis=1) for each in (np.less, np.less_equal)
    )
    return Checked(
        observed,
        means.mean(axis=(0, 1)),
        np.mean(1 + np.sign(gaps), axis=1) / 2,
        below + rng.random(len(rows)) * (up_to - below),
        observed == 0,
        np.mean(replicates == 0, axis=1),
    )


def _sum(found: Checked, weights: Array, share: float, ceiling: float) -> Misfit | None:
    """Over all its rows a fit should match the sum more closely than chance alone would."""
    size = float(np.abs(found.observed).max()) or 1.0  # so that no units overflow when squared
    errors = weights * (found.observed - found.means) / size
    error = np.sqrt(np.sum((errors - weights * errors.sum()) ** 2))
    # A wild prediction must not excuse itself.
    error = min(error, np.linalg.norm(weights * (found.observed - weights @ found.observed) / size))
    # Near 100%, what matters is the shortfall.
    amount = min(weights @ np.abs(found.observed), ceiling - weights @ found.observed)
    least = max(0.05 * amount / size, (0.8 + 2.5 * np.sqrt(1 - share)) * error)
    wrong = abs(errors.sum()) > least
    return (
        Misfit("sum", float(weights @ found.observed), float(weights @ found.means))
        if wrong
        else None
    )


def _spread(nearer: Array) -> Misfit | None:
    wrong = abs(nearer.mean() - 0.5) > max(0.08, CLEAR / np.sqrt(12 * len(nearer)))
    return Misfit("spread", nearer.mean(), 0.5) if wrong else None


def _tail(name: str, beyond: Array) -> Misfit | None:
    wrong = beyond.mean() > max(
        2.5 * TAIL, TAIL + (1 + CLEAR * np.sqrt(TAIL * len(beyond))) / len(beyond)
    )
    return Misfit(name, beyond.mean(), TAIL) if wrong else None


def _zeros(zero: Array, chances: Array) -> Misfit | None:
    error = np.sqrt(max(np.sum(chances * (1 - chances)), 1)) / len(zero)
    wrong = abs(zero.mean() - chances.mean()) > max(0.05, CLEAR * error)
    return Misfit("zeros", zero.mean(), chances.mean()) if wrong else None
