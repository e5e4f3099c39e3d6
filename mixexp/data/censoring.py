"""What a fit makes of bounds: a target's are used as such, and an input's give it a value."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..protocol import ABSENT, Array
from . import bounds
from .fields import NumberField
from .findings import Findings
from .limits import MIN_ROWS
from .schema import Schema, Values
from .table import Table, listed

ABOVE_ZERO = 1e-9  # of a positive target's detection limit


def with_bounds(
    schema: Schema, table: Table, exact: Values, findings: Findings | None = None
) -> Values:
    """It follows the cleaning of `exact`, so that no code is taken for a value beyond a cap."""
    inputs = exact.inputs.copy()
    for field, column in zip(schema.inputs, inputs.T):
        if not isinstance(field, NumberField) or not np.isnan(column).any():
            continue
        raw = table.column(field.name)
        middles = bounds.middles(bounds.read(field, raw, schema.missing))
        rows = np.flatnonzero(~np.isnan(middles))
        column[rows] = middles[rows]
        if len(rows) and findings:
            texts = list(dict.fromkeys(raw[row].strip() for row in rows.tolist()))
            findings.note(
                f"The input “{field.name}” is only a bound in {table.rows(rows)}: "
                f"{listed(texts, 3)}. A bound is read as its limit, and a range as its middle."
            )
    return with_target_bounds(schema, table, replace(exact, inputs=inputs))


def with_target_bounds(schema: Schema, table: Table, exact: Values) -> Values:
    ends, kind = bounds.at_caps(exact.target, schema.censored), schema.kind
    if kind.counted:
        ends = np.column_stack([np.ceil(ends[:, 0]), np.floor(ends[:, 1])])
    written = _written(schema, table)
    ends = np.where(np.isnan(written), ends, written)
    if np.isnan(ends).all():
        return exact
    low, high = ends.T
    if kind.counted or kind.ratios:
        # An impossible value or bound stays impossible, to be refused by name.
        ends[exact.target < 0] = np.nan
        low[:] = np.minimum(np.maximum(low, 0), high)
        if schema.zeros_shown:
            some = np.isneginf(written[:, 0]) & (high > 0)
            low[some] = 1 if kind.counted else ABOVE_ZERO * high[some]
    stand_ins = bounds.middles(ends)
    if kind.counted:
        stand_ins = np.floor(stand_ins)
    if kind.trials:
        ends[exact.target > exact.sizes] = np.nan
        high[:] = np.maximum(np.fmin(high, exact.sizes), low)
        stand_ins = np.minimum(stand_ins, high)
    target = np.where(np.isnan(low), exact.target, stand_ins)
    ends[low == high] = np.nan
    return replace(exact, target=target, bounds=ends)


def settle_zeros(schema: Schema, table: Table, exact: Values) -> Schema:
    """An office that prints its zeros and hides 1 to 4 does not mean 0 by "<5"."""
    low, high = _written(schema, table).T
    limits, given = high[np.isneginf(low)], exact.target
    if not (schema.kind.counted or schema.kind.ratios) or not len(limits):
        return schema
    small = given <= limits.min() if schema.kind.counted else given < limits.min()
    return replace(schema, zeros_shown=bool(small.any() and not given[small].any()))


def for_fit(used: Values) -> Values:
    """A loose bound, such as "<1000" among tens, must not set the target's scale."""
    if not used.censored.any():
        return replace(used, bounds=ABSENT)
    exact, (low, high) = used.target[~used.censored], used.bounds.T
    least, most = exact.min(), exact.max()
    target = np.where((low <= most) & (used.target > most), most, used.target)
    return replace(used, target=np.where((high >= least) & (target < least), least, target))


def require_exact_values(schema: Schema, used: Values) -> None:
    exact = used.target[~used.censored]
    if used.censored.any() and (len(exact) < MIN_ROWS or len(np.unique(exact)) < 2):
        remedy = "Check the caps given as censored, or choose" if schema.caps else "Choose"
        raise InputError(
            f"“{schema.target.name}” is only a bound or a range in {used.censored.sum():,} of "
            f"{len(used):,} rows, and a fit needs at least {MIN_ROWS} exact values that vary. "
            f"{remedy} the classes family if it holds bands."
        )


def describe(schema: Schema, used: Values) -> str:
    ends = used.bounds[used.censored]
    if schema.kind.trials:
        ends[ends[:, 1] >= used.sizes[used.censored], 1] = np.inf
    if schema.kind.ratios:
        ends[ends[:, 0] == ABOVE_ZERO * ends[:, 1], 0] = 0
    kinds, counts = np.unique(ends, axis=0, return_counts=True)
    said = [bounds.describe(*kind) for kind in kinds[np.argsort(-counts, kind="stable")]]
    rows = "1 row" if len(ends) == 1 else f"{len(ends):,} rows"
    return f"“{schema.target.name}” is only a bound in {rows}, and is used as {listed(said, 3)}."


def _written(schema: Schema, table: Table) -> Array:
    field = schema.target
    if not isinstance(field, NumberField) or schema.yes_or_no or field.name not in table.columns:
        return np.full((len(table), 2), np.nan)
    return bounds.read(field, table.column(field.name), schema.missing, whole=schema.kind.counted)
