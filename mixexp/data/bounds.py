"""Values that are only bounded, such as "<5", "18+" and "1-4"."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Optional

import numpy as np

from ..protocol import Array
from . import cells
from .fields import NumberField
from .table import Column

Ends = tuple[Optional[float], Optional[float]]
SINGLE = 1e-7  # a cap may have been stored in single precision
LONGEST = 60  # letters
OPEN_FORMS = [  # the pattern, whether its number is the high end, and whether that is excluded
    (re.compile(f"(?i){pattern}"), high, strict)
    for pattern, high, strict in [
        (r"(?:<=|=<|[≤≦⩽]|at most|up to)(.+)", True, False),
        (r"(?:>=|=>|[≥≧⩾]|at least)(.+)", False, False),
        (r"(?:<|under|below|(?:less|fewer) than)(.+)", True, True),
        (r"(?:>|over|above|(?:more|greater) than)(.+)", False, True),
        (r"(.+?)(?:\+%?|(?:or|and) (?:more|over|above))", False, False),
        (r"(.+)(?:or|and) (?:less|fewer|under|below)", True, False),
        # The US census's "2,500-". After any other number, it may be an accountant's minus.
        (r"([^.]*\d00)-", True, False),
    ]
]
BETWEEN = re.compile(r"(?i)(?<=.)(?:-|to)")


class Bound(NamedTuple):
    low: str  # as it is written; empty for an open end
    high: str
    strict: bool = False


@lru_cache(maxsize=4096)
def parse(text: str) -> Bound | None:
    if len(text) > LONGEST or cells.marks_of(text):
        return None
    text = " ".join(text.translate(cells.PLAIN_FORMS).split()).lstrip("'").rstrip("*†‡")
    text = text[2:-1] if text.startswith('="') else text
    for pattern, high, strict in OPEN_FORMS:
        found = pattern.fullmatch(text)
        if found and cells.marks_of(end := found[1].strip()):
            return Bound("", end, strict) if high else Bound(end, "", strict)
    for joint in BETWEEN.finditer(text):
        ends = text[: joint.start()].strip(), text[joint.end() :].strip()
        if any(cells.number(ends[0], mark) < cells.number(ends[1], mark) for mark in ".,"):
            return Bound(*ends)
    return None


def read(
    field: NumberField, column: Column, missing: Sequence[str], *, whole: bool = False
) -> Array:
    """(row, 2): the least and the most that the text allows, or NaN. `whole` is for counts."""
    result = np.full((len(column), 2), np.nan)
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        return result
    found = {}
    for text in {value for value in column if isinstance(value, str)}:
        bound = parse(text)
        if bound is None or cells.name(text) in missing:
            continue
        low, high = (
            cells.number(end, field.decimal) if end else sign * math.inf
            for end, sign in zip(bound[:2], (-1, 1))
        )
        if whole and bound.strict:
            low, high = np.floor(low) + 1, np.ceil(high) - 1
        elif whole:
            low, high = np.ceil(low), np.floor(high)
        if low <= high and np.isfinite([low, high]).any():
            found[text] = low, high
    for row, value in enumerate(column if found else ()):
        if isinstance(value, str) and value in found:
            result[row] = found[value]
    return result


def at_caps(column: Array, caps: Ends) -> Array:
    """(row, 2): the bounds of the values at or beyond a cap, or NaN."""
    result, (low, high) = np.full((len(column), 2), np.nan), caps
    if low is not None:
        result[column <= low + SINGLE * abs(low)] = -np.inf, low
    if high is not None:
        result[column >= high - SINGLE * abs(high)] = high, np.inf
    return result


def middles(bounds: Array) -> Array:
    """Of each range, or the one end that it has."""
    return np.asarray(np.where(np.isinf(bounds), bounds[:, ::-1], bounds) @ [0.5, 0.5])


def describe(low: float, high: float) -> str:
    if math.isinf(low) or math.isinf(high):
        return f"at most {high:,.7g}" if math.isinf(low) else f"at least {low:,.7g}"
    return f"{low:,.7g} to {high:,.7g}"
