"""Values that are not measurements: codes for "no data", rows of zeros, and wild values."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...protocol import Array
from ..codes import MANY, find_codes
from ..extent import Range
from ..findings import Findings, fixing, keeping
from ..schema import Schema, Values
from ..table import Table, listed

MOST_WILD = 0.25  # of the rows. More are a second group, not strays
LONE_TARGET = 30  # ranges. The heavy-tailed noise absorbs one target that is no farther out


def remove_codes(
    name: str,
    column: Array,
    table: Table,
    findings: Findings,
    fitted: Range | None = None,
    real: Sequence[float] = (),
) -> list[float]:
    """Blank the column's codes for "no data". Returns those that only the user could tell."""
    certain, possible = find_codes(column[~np.isin(column, real)], fitted)

    def said(codes: Sequence[float]) -> str:
        values = listed([f"{code:.10g}" for code in codes], quoted=False)
        return f"“{name}” is {values} in {table.rows(np.isin(column, codes))}"

    if certain and not findings.certain(
        "missing_code", f"{said(certain)}. That is a code for “no data”, so it is read as missing."
    ):
        certain = []
    if possible and not findings.unclear(
        "possible_code",
        f"{said(possible)}, unlike its other values. That may be a code for “no data”.",
        fixing("Read it as missing", "possible_code"),
        keeping("It is a real value", "possible_code"),
    ):
        possible = []
    column[np.isin(column, certain + possible)] = np.nan
    return possible


def remove_zero_rows(
    schema: Schema,
    values: Values,
    table: Table,
    findings: Findings,
    fitted: dict[str, Range] | None = None,
) -> None:
    """Blank the rows that an export or a failed join filled with zeros."""
    inputs = schema.numbers(values)
    measures = dict(inputs)
    if schema.kind.measured:
        measures[schema.target.name] = values.target
    zero = np.all([column == 0 for column in inputs.values()] or [np.zeros(len(values))], axis=0)
    every = bool(zero.any())
    if not every:
        zero = _zero_together(measures, schema.target.name)
    if not zero.any() or ((fitted is None or not every) and zero.mean() > 0.5):
        return
    foreign = [name for name, column in measures.items() if not np.nan_to_num(column[zero]).any()]
    if fitted is None:
        others = {name: measures[name][~zero & ~np.isnan(measures[name])] for name in foreign}
        foreign = [n for n, c in others.items() if len(np.unique(c)) > MANY and c.min() > 0]
        # Where values run down to zero, a row of zeros is only an empty area.
        apart = any(2 * others[n].min() > np.quantile(others[n], 0.25) for n in foreign)
    else:
        foreign = [name for name in foreign if name in fitted and fitted[name][0] > 0]
        apart = True
    problem = f"{listed(foreign)} are all 0 in {table.rows(zero)}, and never 0 elsewhere."
    if every and len(foreign) > 2 and apart and not np.nan_to_num(values.target[zero]).any():
        remove = findings.certain("zero_rows", f"{problem} Those zeros are read as missing.")
    else:
        remove = len(foreign) + apart > 2 and bool(
            findings.unclear(
                "zero_rows",
                f"{problem} An export or a join may have written 0 for “no data”.",
                fixing("Read those zeros as missing", "zero_rows"),
                keeping("They are real zeros", "zero_rows"),
            )
        )
    for name, column in measures.items() if remove else ():
        if every or name in foreign:
            column[zero & (column == 0)] = np.nan


def _zero_together(measures: dict[str, Array], target: str) -> Array:
    """The rows where only the fields of one failed join are 0.

    Two inputs are not enough: a house with no garage has neither its area nor its age.
    """
    zeros = {name: column == 0 for name, column in measures.items()}
    for zero in zeros.values():
        alike = [name for name, other in zeros.items() if np.array_equal(zero, other)]
        if zero.sum() > 2 and len(alike) + (target in alike) > 2:
            return np.asarray(zero)
    return np.zeros(len(next(iter(measures.values()), ())), bool)


def remove_wild(
    name: str, column: Array, rows: Array, table: Table, findings: Findings, *, target: bool = False
) -> None:
    """Ask about the values of `rows` that lie far from the others, and blank them if told to."""
    wild = np.zeros(len(column), bool)
    wild[rows] = _wild(column[rows])
    if not wild.any():
        return
    usual, strays = column[rows & ~wild], column[wild]
    problem = (
        f"“{name}” is {listed([f'{v:.10g}' for v in np.unique(strays)], 3, quoted=False)} in "
        f"{table.rows(wild)}, far from its other values, which run from {usual.min():.6g} to "
        f"{usual.max():.6g}."
    )
    if target and len(strays) == 1 and abs(strays[0] - usual.mean()) < LONE_TARGET * np.ptp(usual):
        findings.note(f"{problem} The fit gives such a value little weight.")
    elif findings.unclear(
        "wild_value",
        f"{problem} The cause may be a slip, other units, or a code for “no data” in an average.",
        fixing("Read them as missing", "wild_value"),
        keeping("They are real values", "wild_value"),
    ):
        column[wild] = np.nan


def _wild(column: Array) -> Array:
    """Beyond a gap that is several times as wide as the rest of the values."""
    kept = np.sort(column) / 4  # so that no difference overflows
    for sign in (1, -1, 1):  # strays at one end widen the range that the other end is judged by
        kept = np.sort(sign * _without_top(np.sort(sign * kept)))
    return (column / 4 < kept[0]) | (column / 4 > kept[-1]) if len(kept) else column > 0


def _without_top(ordered: Array) -> Array:
    first = int(np.ceil((1 - MOST_WILD) * len(ordered)))
    if len(np.unique(ordered[:first])) <= MANY:
        return ordered
    edges, strays = ordered[first - 1 : -1], ordered[first:]
    spans = edges - ordered[0]
    # Amounts have long tails away from zero, and none towards it or across it.
    least = np.where(edges > 0, 5, np.where(strays > 0, 1, 3)) * spans
    if ordered[0] >= 0:
        lower, upper = np.quantile(ordered[ordered > 0], [0.25, 0.75])
        least = np.maximum(least, spans * min(upper / lower, 30) ** 2)
    # Few rows show little of a field's range.
    breaks = np.flatnonzero(strays - edges > least * max(1, 60 / len(ordered)))
    return ordered[: first + breaks[0]] if len(breaks) else ordered
