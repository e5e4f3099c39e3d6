"""Numbers that stand for "no data"."""

from __future__ import annotations

import re

import numpy as np

from ..protocol import Array

# These are seldom measurements: runs of a digit, and the ends of the integer types.
LONG_CODE = re.compile(
    r"-9{3}(\.9+)?|-?(9{3,}\d(\.9+)?|([1-8])\4{3,}|3276[78]|65535|214748364[78]|4294967295)"
)
SHORT_CODE = re.compile(r"-[1789]|-?(9[789]|99\d)(\.9+)?|-?(888|777)|255|-128")
FILL_VALUE = 1e20  # rasters mark "no data" with numbers from here up
ENDS = 6  # a publisher may have several codes
MANY = 10  # with fewer distinct values, a field's range says little


def find_codes(
    column: Array, fitted: tuple[float, float] | None = None
) -> tuple[list[float], list[float]]:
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
