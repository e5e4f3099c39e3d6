"""Doubts about single values and rows: codes for "no data", slips, totals and repeats."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ...protocol import Array
from ..fields import NumberField
from ..schema import Schema, Values
from ..table import listed

# These are seldom measurements: runs of a digit, and the ends of the integer types.
LONG_CODE = re.compile(
    r"-9{3}(\.9+)?|-?(9{3,}\d(\.9+)?|([1-8])\4{3,}|3276[78]|65535|214748364[78]|4294967295)"
)
SHORT_CODE = re.compile(r"-[1789]|-?(9[789]|99\d)(\.9+)?|-?(888|777)|255|-128")
FILL_VALUE = 1e20  # rasters mark "no data" with numbers from here up
ENDS = 6  # a publisher may have several codes
WILD = 1000  # times the range of the other values


def about_values(schema: Schema, values: Values, labels: Sequence[str]) -> Iterator[str]:
    """Of the rows of a fit."""
    fields = [*schema.inputs, schema.target, schema.size, *schema.coords]
    columns = [*values.inputs.T, values.target, values.sizes, *values.coordinates.T]
    totals: dict[int, list[str]] = {}
    for field, column in dict(zip(fields, columns)).items():
        if isinstance(field, NumberField):
            yield from odd_values(field.name, column, labels)
            if _has_total(column):
                totals.setdefault(int(column.argmax()), []).append(field.name)
    for row, names in totals.items():
        yield (
            f"In {listed(names)}, {labels[row]} is the sum of all the other rows. "
            "If it is a total, remove it."
        )
    yield from _repeated_rows(values, labels)


def odd_values(name: str, column: Array, labels: Sequence[str]) -> Iterator[str]:
    for value in suspects(column):
        yield (
            f"“{name}” is {value:.10g} in {rows_where(column == value, labels)}, unlike its other "
            f"values. If {value:.10g} means “no data”, declare it missing and fit again."
        )


def suspects(column: Array) -> list[float]:
    """Values such as -9999 that stand apart from the rest."""
    distinct = np.unique(column[np.isfinite(column)])
    # Only the ends matter, with enough beside them to show that the column has many values.
    ends = np.union1d(distinct[: 2 * ENDS], distinct[-2 * ENDS :]).tolist()
    outer = sorted({*ends[:ENDS], *ends[-ENDS:]})
    codes = [value for value in outer if _is_long_code(value) or _is_short_code(value)]
    rest = [value for value in ends if value not in codes]
    found = [code for code in codes if rest and _stands_apart(code, rest)]
    if len(rest) > 10:
        found += [end for end in (rest[0], rest[-1]) if _gap(end, rest[1:-1]) > WILD]
    return found


def rows_where(chosen: Array, labels: Sequence[str]) -> str:
    return listed([labels[row] for row in np.flatnonzero(chosen).tolist()], quoted=False)


def _is_long_code(value: float) -> bool:
    return bool(LONG_CODE.fullmatch(f"{value:.10g}"))


def _is_short_code(value: float) -> bool:
    return bool(SHORT_CODE.fullmatch(f"{value:.6g}")) or abs(value) >= FILL_VALUE


def _stands_apart(code: float, rest: Sequence[float]) -> bool:
    if abs(code) >= FILL_VALUE:
        return abs(code) > WILD**2 * max(abs(rest[0]), abs(rest[-1])) > 0
    if _is_long_code(code):
        return _gap(code, rest) > (0 if "999" in str(code) else 2)
    only_negative = code < 0 <= rest[0] and len(rest) > 10
    return only_negative or (len(rest) > 1 and _gap(code, rest) > 2)


def _gap(value: float, rest: Sequence[float]) -> float:
    """How far outside the sorted `rest` a value is, as a multiple of their range."""
    outside, span = max(rest[0] - value, value - rest[-1]), rest[-1] - rest[0]
    return outside / span if span else np.inf


def _has_total(column: Array) -> bool:
    # Among a few small counts, the largest can be the sum of the rest by chance.
    if column.min() < 0 or len(np.unique(column)) < 10:
        return False
    return bool(abs((column / column.max()).sum() - 2) < 1e-6)


def _repeated_rows(values: Values, labels: Sequence[str]) -> Iterator[str]:
    """Without places, rows may well be alike."""
    if not values.coordinates.size:
        return
    table = np.nan_to_num(np.column_stack(list(vars(values).values())))
    order = np.lexsort(table.T)
    repeats = np.zeros(len(table), bool)
    repeats[order[1:]] = (table[order[1:]] == table[order[:-1]]).all(axis=1)
    if repeats.any():
        yield (
            f"An earlier row's place and values are repeated in {rows_where(repeats, labels)}. "
            "If a join made the copies, remove them, or the intervals will be too narrow."
        )
