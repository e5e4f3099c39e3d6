"""Values that are not measurements: codes for "no data", rows of zeros, and wild values."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ...protocol import Array
from ..extent import Range
from ..findings import Findings, fixing, keeping
from ..schema import Schema, Values
from ..table import Table, listed

# These are seldom measurements: runs of a digit, and the ends of the integer types.
LONG_CODE = re.compile(
    r"-9{3}(\.9+)?|-?(9{3,}\d(\.9+)?|([1-8])\4{3,}|3276[78]|65535|214748364[78]|4294967295)"
)
SHORT_CODE = re.compile(r"-[1789]|-?(9[789]|99\d)(\.9+)?|-?(888|777)|255|-128")
FILL_VALUE = 1e20  # rasters mark "no data" with numbers from here up
ENDS = 6  # a publisher may have several codes
MANY = 10  # with fewer distinct values, a field's range says little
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


def find_codes(column: Array, fitted: Range | None = None) -> tuple[list[float], list[float]]:
    """The values that are certainly codes, and those that may be."""
    distinct, counts = np.unique(column[np.isfinite(column)], return_counts=True)
    ends = np.union1d(distinct[:ENDS], distinct[-ENDS:]).tolist()
    codes = [value for value in ends if is_long_code(value) or _is_short_code(value)]
    if fitted:
        codes = [code for code in codes if not fitted[0] <= code <= fitted[1]]
    rest = np.union1d(distinct[~np.isin(distinct, codes)], fitted or ())
    certain, possible = [], []
    for code in codes if len(rest) else ():
        count = int(counts[distinct == code][0])
        verdict = _verdict(code, count, rest, many=len(rest) > MANY or fitted is not None)
        certain += [code] * (verdict == "certain")
        possible += [code] * (verdict == "possible")
    # Among values of both signs, a code shows only by repeating where no other value does.
    for code in set() if fitted else {-999.0, -9999.0, -99999.0} - {*certain, *possible}:
        count = counts[distinct == code].sum()
        if count > 2 and len(rest) > MANY and count > 2 * counts[np.isin(distinct, rest)].max():
            possible.append(code)
    return certain, possible


def is_long_code(value: float) -> bool:
    return bool(LONG_CODE.fullmatch(f"{value:.10g}"))


def _is_short_code(value: float) -> bool:
    return bool(SHORT_CODE.fullmatch(f"{value:.6g}")) or abs(value) >= FILL_VALUE


def _verdict(code: float, count: int, rest: Array, *, many: bool) -> str:
    low, high = float(rest[0]), float(rest[-1])
    outside = max(low - code, code - high)
    if abs(code) >= FILL_VALUE:
        return "certain" if abs(code) > 1e6 * max(abs(low), abs(high)) > 0 else ""
    if outside <= 0:
        return ""
    gap = outside / (high - low) if high > low else np.inf  # in ranges of the other values
    only_negative = code < 0 <= low
    if is_long_code(code):
        nines = "999" in str(code)
        if only_negative or gap > (1 if nines else 2):
            return "certain"
        return "possible" if nines and (gap > 0.1 or count > 1) else ""
    if len(rest) < 2:
        return ""
    if code > 0:
        may_be_share = code <= 100 and bool((rest % 1).any())
        if gap > 5 and not may_be_share:
            return "certain"
        return "possible" if gap > 2 and (count > 1 or gap > 5) else ""
    if gap > (1 if only_negative and code < -9 else 2) and code != -1:
        return "certain"
    # Whole numbers that run on from it, as -1, 0, 1 do, show that it is one of them.
    follows_on = outside <= 1 and not (rest % 1).any()
    stands_out = code != -1 or count > 1 or gap > 0.25
    return "possible" if only_negative and many and stands_out and not follows_on else ""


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
        foreign = [name for name in foreign if fitted[name][0] > 0]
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
