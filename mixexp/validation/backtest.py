"""Fit the earlier times, feed in the changes that followed, and see what came of them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from ..analysis.blocks import spatial_blocks
from ..analysis.over_time import AREAS_IN_BLOCK, FEWEST_BLOCKS
from ..analysis.prediction import INTERVAL, expected
from ..analysis.state import State
from ..data.limits import MIN_ROWS
from ..data.panel import before_the_last
from ..engines.diagnostics import PREVIEW
from ..errors import InputError
from ..protocol import ABSENT, Array, Rows
from ..results.trust import Backtest
from ..runtime.control import Control
from ..wording import trust as words
from ..wording.numbers import per, with_caveat
from .refits import FOLD_SWEEPS, Refit, briefly, changes_under, run_all


def backtest(state: State, control: Control, moved: Array | None = None) -> Backtest:
    """`moved` marks the columns that it must be able to speak for."""
    training, schema = state.training, state.schema
    if (time := schema.time) is None:
        raise InputError(
            "A back-test needs the same areas at several times. Fit with area and time."
        )
    encoding, values, last = before_the_last(training.encoding, training.values)
    rows, observed = encoding.rows(values), schema.observed(values)
    # Each area is compared with itself at the time before.
    previous = np.flatnonzero(
        ~last & (rows.groups[:, -1] == len(time.levels) - 2) & ~values.censored
    )
    later = np.flatnonzero(last & ~values.censored)
    _, ours, theirs = np.intersect1d(
        *(rows.groups[n, -2] for n in (previous, later)), return_indices=True
    )
    previous, later = previous[ours], later[theirs]
    if len(later) < MIN_ROWS:
        raise InputError(
            f"A back-test needs {MIN_ROWS} areas that are there at both {time.levels[-2]} and "
            f"{time.levels[-1]}, and this has {len(later)}."
        )
    # What the earlier times could not teach, or what then stood still, is not put to the test.
    two = len(time.levels) == 2
    taught = np.ptp(rows.inputs[~last], axis=0) > 0 if two else ~np.isnan(rows.origins[0])
    tested = taught & (rows.inputs[later] != rows.inputs[previous]).any(axis=0)
    if moved is not None and not tested[moved].all():
        raise InputError(
            "A back-test cannot speak for this scenario: what it changes did not vary both before "
            f"{time.levels[-1]} and in the step to it."
        )
    rows = _of_one_time(rows) if two else rows
    before = rows[previous]
    fit = rows[~last], training.target[~last], briefly(state.settings, FOLD_SWEEPS)
    change = before, replace(before, inputs=rows.inputs[later]), np.zeros(len(later))
    job = Refit(*fit, *change, training.limits)
    [(predicted, _)] = run_all(
        changes_under, [job], len(rows), "Fitting the earlier times", control
    )

    # A shared change that acts by ratios is larger where the level is higher.
    levels = [expected(state.thinned(100), training.values[previous])] * bool(
        schema.family != "continuous"
    )
    roots = np.sqrt(before.sizes / before.sizes.mean())[:, None]
    shared = np.column_stack([np.ones(len(later)), *levels])
    both = np.column_stack(
        [predicted * encoding.target.spread, observed[later] - observed[previous]]
    )
    both -= shared @ np.linalg.lstsq(shared * roots, both * roots, rcond=None)[0]
    x, y = (both * roots).T
    if not x @ x > 1e-12 * (y @ y):
        raise InputError(
            f"No input changed from {time.levels[-2]} to {time.levels[-1]} in a way that the "
            "earlier times can speak of, so there is nothing to test."
        )
    ratio, count = x @ y / (x @ x), min(len(x), max(FEWEST_BLOCKS, len(x) // AREAS_IN_BLOCK))
    blocks = spatial_blocks(before.places, count) if before.places.size else np.arange(len(x))
    scores = np.bincount(blocks, x * (y - ratio * x))
    reach = (
        stdtrit(len(scores) - 1, INTERVAL[1]) * scores.std(ddof=1) * len(scores) ** 0.5 / (x @ x)
    )
    ends = float(ratio), float(ratio - reach), float(ratio + reach)
    said = with_caveat(words.backtest(time.levels, len(x), *ends), PREVIEW * state.settings.preview)
    return Backtest(*ends, said, schema.quantity + per(schema.base), *(both.T * schema.base))


def _of_one_time(rows: Rows) -> Rows:
    return replace(rows, groups=rows.groups[:, :-2], usual=ABSENT, origins=ABSENT)
