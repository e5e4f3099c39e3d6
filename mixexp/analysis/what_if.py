"""The finite change of the mean under each draw, summed within draws as the rows go by."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from ..data.reader import Reading
from ..data.schema import Values
from ..data.training import LeftOut
from ..protocol import Array
from ..runtime.control import Control
from .posterior import Posterior
from .prediction import FAR, INTERVAL, by_row
from .support import FLAGS, Support
from .totals import Meaning, Total, Totals


@dataclass(frozen=True)
class Question:
    """The caller's data and choices, read and checked."""

    reading: Reading
    after: Values
    altered: Array  # (row,): chosen, and with some input that differs
    weights: Array  # (row,): NaN if the row cannot be counted
    copies: Array  # (row,): counted through another row of the same area
    groups: list[str] | None
    left_out: tuple[LeftOut, ...]


def work_out(
    posterior: Posterior, support: Support, question: Question, measure: Meaning, control: Control
) -> tuple[Totals, Array]:
    """Also the predicted mean, before the change, of each row that is counted."""
    reading, after, count = question.reading, question.after, len(question.after)
    before = reading.values
    known = before.predictable & (after.predictable | ~question.altered)
    moving = np.flatnonzero(question.altered & known)
    names, codes = np.unique(np.array(question.groups or [""] * count, object), return_inverse=True)
    factors = question.weights / measure.per

    summary = np.where(known, 0.0, np.full((4, count), np.nan))
    means = np.empty((2, len(moving)))
    sums = np.zeros((len(names), np.prod(posterior.draws.shape)))
    for block, rows in posterior.blocks(before[moving], 2, control, "Working out the scenario"):
        positions = moving[block]
        old = by_row(posterior.mean(rows))
        changes = by_row(posterior.mean(posterior.encoding.rows(after[positions]))) - old
        summary[0, positions] = changes.mean(axis=1)
        summary[1:3, positions] = np.quantile(changes, INTERVAL, axis=1)
        summary[3, positions] = np.mean(changes < 0, axis=1)
        means[:, block] = old.mean(axis=1) + np.outer([0, 1], summary[0, positions])
        entries = np.nan_to_num(factors[positions]), (codes[positions], np.arange(len(block)))
        sums += csr_matrix(entries, shape=(len(names), len(block))) @ changes

    flags = {flag: np.zeros(count, bool) for flag in FLAGS}
    if len(moving):
        found = support.among(before).flags(before[moving], after[moving], means, control.check)
        for flag, raised in found.items():
            flags[flag][moving] = raised
        old, new = means
        flags["impossible"][moving] |= (new > measure.limits[1]) & (old <= measure.limits[1])
    flags[FAR] = reading.far & known
    counts = question.altered & np.isfinite(factors) & ~question.copies
    counted = np.bincount(codes[counts], minlength=len(names))
    lost = np.bincount(codes[[entry.row for entry in question.left_out]], minlength=len(names))
    # Where only rows that are left out could have changed, zero would be a guess.
    total_draws = sums.sum(axis=0) + (np.nan if lost.any() and not counted.any() else 0)
    sums[(lost > 0) & (counted == 0)] = np.nan
    groups = zip(names, sums, counted) if question.groups else ()
    areas = dict(zip(("change", "change_lo", "change_hi", "p_fall"), summary))
    totals = Totals(
        measure,
        total_draws.reshape(posterior.draws.shape),
        {name: Total.of(draws, rows) for name, draws, rows in groups},
        {**areas, "contribution": summary[0] * factors},
        flags,
        question.altered,
        question.left_out,
        np.where(counts, factors, np.nan),
        codes,
    )
    return totals, means[0, counts[moving]]
