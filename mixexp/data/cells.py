"""What one raw value means: a number, a category's name, or nothing."""

from __future__ import annotations

import math
import re
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

# What publishers and spreadsheets put in place of a value, whatever kind of field it is.
PLACEHOLDERS = frozenset(["", ".", "..", "...", "…", "*", "?", ":", "n/a", "#n/a", "nan", "null"])
OTHER_MARK = {".": ",", ",": "."}
# The typographic minus, and the full-width characters of East Asian keyboards.
PLAIN_FORMS = {0x2212: ord("-"), **{code + 0xFEE0: code for code in range(0x21, 0x7F)}}
NUMBER_TYPES = (Real, Decimal, np.bool_)


def _number_pattern(mark: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<gap>[{OTHER_MARK[mark]}\s'\u2019])(?:\d{{2,3}}(?P=gap))*\d{{3}}"
    return re.compile(
        rf"(?P<sign>[-+]?)[$£€¥]?\s?(?P<late_sign>-?)(?=[{mark}]?\d)(?P<whole>{grouped}|\d*)"
        rf"(?:[{mark}](?P<fraction>\d*))?(?P<power>[eE][-+]?\d+)?\s?[%$£€¥]?"
    )


PATTERNS = {mark: _number_pattern(mark) for mark in OTHER_MARK}


def parse(text: str, mark: str) -> float | None:
    """The number that `text` spells with this decimal mark, if any. "24.8%" is 24.8."""
    found = PATTERNS[mark].fullmatch(text.strip().translate(PLAIN_FORMS))
    if found is None or (found["sign"] and found["late_sign"]):
        return None
    sign = found["sign"] + found["late_sign"]
    whole = re.sub(r"\D", "", found["whole"])
    return float(f"{sign}0{whole}.{found['fraction'] or 0}{found['power'] or ''}")


def number(value: Any, mark: str) -> float:
    """NaN if the value is not a number. `mark` settles text that can be read in two ways."""
    if isinstance(value, str):
        readings = (parse(value, either) for either in (mark, OTHER_MARK[mark]))
        return next((reading for reading in readings if reading is not None), math.nan)
    return float(value) if isinstance(value, NUMBER_TYPES) else math.nan


def is_ambiguous(value: Any) -> bool:
    """Whether the value is text such as "3,615", whose meaning depends on the decimal mark."""
    return isinstance(value, str) and len({parse(value, "."), parse(value, ",")} - {None}) == 2


def name(value: Any) -> str | None:
    """The value as a category's name, so that 2, 2.0 and " 2" agree. None if it is missing."""
    if isinstance(value, (bool, np.bool_)):
        return str(bool(value))
    if isinstance(value, NUMBER_TYPES):
        return f"{float(value) + 0:.15g}" if math.isfinite(value) else None
    text = "" if value is None else " ".join(str(value).split())
    return None if text.casefold() in PLACEHOLDERS else text
