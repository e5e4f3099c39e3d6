"""The finite change of the mean under each draw, summed within draws as the rows go by."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from ..data.alignment import matched
from ..data.extras import read_mask
from ..data.findings import Findings
from ..data.reader import Reader, Reading
from ..data.schema import Schema, Values
from ..data.table import Table, listed
from ..data.training import LeftOut
from ..errors import InputError
from ..protocol import Array
from ..runtime.control import Control
from .balance import keep_wholes
from .meaning import require_possible
from .measure import Measure, Total
from .posterior import Posterior
from .prediction import FAR, INTERVAL, by_row
from .scenario import Scenario, apply
from .support import FLAGS, Support
from .totals import ScenarioEffect

MAX_GROUPS = 2000  # each keeps its draws
WITHOUT_ROWS = (
    "This shared model does not hold its fitted areas, so a new mix of inputs is compared with "
    "the areas given here instead, and the ranges seen are slightly narrowed."
)


@dataclass(frozen=True)
class Question:
    """The caller's data and choices, read and checked."""

    name: str
    description: str
    reading: Reading
    after: Values
    altered: Array  # (row,): chosen, and with some input that differs
    weights: Array  # (row,): NaN if the row cannot be counted
    copies: Array  # (row,): counted through another row of the same area
    by: str | None
    groups: list[str] | None
    left_out: tuple[LeftOut, ...]
    findings: Findings


def read_question(
    reader: Reader, data: Any, changed: Any, where: Any, weights: str | None, by: str | None
) -> Question:
    schema, reading = reader.schema, reader.read(data)
    table, before = reading.table, reading.values
    chosen = read_mask(where, data, len(before))
    if isinstance(changed, Scenario):
        name = changed.name
        after, description = apply(changed, reader, data, before, chosen)
    else:
        after = matched(schema, data, before, changed, reader.read(changed, changed=True).values)
        after = keep_wholes(reader, before, after, chosen)
    differs: Any = ~np.isclose(before.inputs, after.inputs, rtol=0, atol=0, equal_nan=True)
    differs &= chosen[:, None]
    if not isinstance(changed, Scenario):
        moved = [field.name for field, any_ in zip(schema.inputs, differs.any(axis=0)) if any_]
        name, description = "Scenario", f"new values of {listed(moved, quoted=False) or 'no input'}"
    if schema.exposure and weights == schema.exposure.name and weights not in table.columns:
        raise InputError(
            f"Totals are numbers of cases, so they need the exposure “{weights}”. Add that field "
            "to the data, or name another as the weights."
        )
    counting = reader.count(data, reading, weights, chosen)
    sizes = counting.weights
    usable = before.predictable & (after.predictable | ~chosen) & (sizes >= 0)
    left_out = tuple(
        LeftOut(
            row, table.label(row), _reason(schema, table, (before, after), row, counting.reasons)
        )
        for row in np.flatnonzero(chosen & ~usable).tolist()
    )
    groups = None if by is None else reader.names(data, by)
    if groups and len(set(groups)) > MAX_GROUPS:
        raise InputError(
            f"“{by}” has {len(set(groups)):,} values, and totals can be given for {MAX_GROUPS:,}. "
            "Group by a field with fewer. Each area's own result is given anyway."
        )
    return Question(
        name,
        description,
        reading,
        after,
        differs.any(axis=1),
        np.where(usable, sizes, np.nan),
        counting.copies,
        by,
        groups,
        left_out,
        reader.findings,
    )


def answer(
    posterior: Posterior, support: Support, question: Question, measure: Measure, control: Control
) -> ScenarioEffect:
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
        for flag, raised in (
            support.among(before).flags(before[moving], after[moving], means, control.check).items()
        ):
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
    if posterior.encoding.schema.kind.measured and measure.unit:
        predicted, observed = means[0, counts[moving]], before.target[counts]
        present = np.stack([predicted, np.where(np.isnan(observed), predicted, observed)])
        change = float(total_draws.mean())
        require_possible(question.findings, measure, change, present, question.weights[counts])
    doubts = tuple(question.findings.notes)
    if support.known is None and len(moving):
        doubts += (WITHOUT_ROWS,)
    return ScenarioEffect(
        question.name,
        question.description,
        total_draws.reshape(posterior.draws.shape),
        question.by,
        {name: Total.of(draws, rows) for name, draws, rows in groups},
        {**areas, "contribution": summary[0] * factors},
        flags,
        question.altered,
        question.left_out,
        measure,
        doubts,
        np.where(counts, factors, np.nan),
        codes,
        reading.table.all_labels,
        before,
    )


def _reason(
    schema: Schema,
    table: Table,
    states: tuple[Values, Values],
    row: int,
    reasons: dict[int, str],
) -> str:
    before, after = states
    faults = schema.faults(table, before, row)
    for field, old, new in zip(schema.inputs, before.inputs[row], after.inputs[row]):
        if np.isnan(new) and not np.isnan(old):
            faults.append(f"the change leaves “{field.name}” with no value that the model can use")
    if row in reasons:
        faults.append(reasons[row])
    return "; ".join(dict.fromkeys(faults))
