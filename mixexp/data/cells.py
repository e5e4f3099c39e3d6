"""What one raw value means: a number, a yes or no, a category's name, or nothing."""

from __future__ import annotations

import math
import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np

# What publishers and programs put in place of a value, whatever kind of field it is.
PLACEHOLDER = re.compile(
    r"(?i)[.…*?:]*|#?n/a|<na>|<null>|\\n|#(div/0!|name\?|null!|num!|ref!|value!)"
    r"|(?-i:nan|NaN|null|NULL)"  # only as programs spell them: Nan is a province
)
# Among numbers these mean "no value". Among words they may be real categories.
MARK = re.compile(
    r"(?i)[-–—_/#~!†‡x]+|[a-z]|n\.?[acdp]\.?|none|-?inf|#.+[!?]|\[.{1,4}\]|\([^\d]{1,2}\)"
    r"|nan|null|missing|no ?data|not available|suppressed|withheld|confidential|unknown"
)
BOUND = re.compile(r"[<>≤≥]=?\s?-?[.,]?\d.*")  # a value that is only known to be small, or large
TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1"], 1.0),
    **dict.fromkeys(["false", "f", "no", "n", "0"], 0.0),
}
EXACT = 2**53  # from here up, floating point merges whole numbers
OTHER_MARK = {".": ",", ",": "."}
# Soft hyphens, zero-width spaces, direction marks and byte-order marks come with pasted text.
INVISIBLE = dict.fromkeys([0xAD, *range(0x200B, 0x2010), *range(0x202A, 0x202F), 0x2060, 0xFEFF])
PLAIN_FORMS = {
    **INVISIBLE,
    **dict.fromkeys([0x2212, *range(0x2010, 0x2014)], "-"),  # the minus, and dashes typed for it
    **dict.fromkeys([0x2018, 0x2019, 0x2BC, 0xB4, 0x66C], "'"),
    **dict.fromkeys([0xB7, 0x66B], "."),
    0x66A: "%",
    **{zero + digit: str(digit) for zero in (0x660, 0x6F0) for digit in range(10)},  # Arabic
    **{code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)},  # East Asian full-width forms
}
MONEY = (
    r"[A-Z]{0,2}\$|[¢-¥\u20a0-\u20c0\uffe0-\uffe6฿円元]|kr\.?|zł|Kč"
    r"|AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|INR|JPY|MXN|NOK|NZD|PLN|SEK|USD|ZAR"
)
UNIT = re.compile(rf"[%‰°]|{MONEY}")
# Accountants' negatives. Without a currency, brackets may as well mark a footnote or a weak value.
OWED = re.compile(rf"(?=.*(?:{MONEY}))([^()]*)\((.+)\)([^()]*)")
SAME_DIGITS = str.maketrans("23456789", "11111111")  # a column has many values but few shapes
NUMBER_TYPES = (float, int, Real, Decimal, np.bool_)  # the first two only because they are quick
BOOLEAN_TYPES = (bool, np.bool_)


def _number_pattern(mark: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<gap>[{OTHER_MARK[mark]}\s'])(?:\d{{2,3}}(?P=gap))*\d{{3}}"
    return re.compile(
        rf"(?P<sign>[-+]?)\s?(?:(?:%|{MONEY})\s?(?P<late_sign>-?))?(?=[{mark}]?\d)"
        rf"(?P<whole>{grouped}|\d*)(?:[{mark}](?P<fraction>\d*))?(?P<power>[eE][-+]?\d+)?"
        rf"\s?(?:{UNIT.pattern})?"
    )


PATTERNS = {mark: _number_pattern(mark) for mark in OTHER_MARK}


def parse(text: str, mark: str) -> float | None:
    """The number that `text` spells with this decimal mark, if any. "24.8%" is 24.8."""
    text = text if text.isascii() else text.translate(PLAIN_FORMS)
    # A spreadsheet keeps digits as text by writing '12 or ="12".
    text = " ".join(text.split()).lstrip("'=").strip('"')
    owed = "(" in text and OWED.fullmatch(text)
    found = PATTERNS[mark].fullmatch("-" + "".join(owed.groups()) if owed else text)
    if found is None or (found["sign"] and found["late_sign"]):
        return None
    sign = found["sign"] or found["late_sign"] or ""
    whole = found["whole"].replace(found["gap"] or " ", "")
    return float(f"{sign}0{whole}.{found['fraction'] or 0}{found['power'] or ''}")


def number(value: Any, mark: str) -> float:
    """NaN if the value is not a number. `mark` settles text that can be read in two ways."""
    if isinstance(value, str):
        reading = parse(value, mark)
        reading = parse(value, OTHER_MARK[mark]) if reading is None else reading
        return math.nan if reading is None else reading
    return float(value) if is_numeric(value) else math.nan


def is_numeric(value: Any) -> bool:
    """NumPy counts a duration as an integer, in a unit that the user never chose."""
    return isinstance(value, NUMBER_TYPES) and not isinstance(value, np.timedelta64)


def is_amount(value: Any) -> bool:
    return is_numeric(value) and not isinstance(value, BOOLEAN_TYPES)


def marks_of(text: str) -> str:
    """The decimal marks with which the text is a number."""
    return _marks_of_shape(text.translate(SAME_DIGITS))


@lru_cache(maxsize=4096)
def _marks_of_shape(shape: str) -> str:
    return "".join(mark for mark in OTHER_MARK if parse(shape, mark) is not None)


def is_ambiguous(text: str) -> bool:
    """Whether its meaning depends on the decimal mark, as that of "3,615" does."""
    return len(marks_of(text)) == 2 and parse(text, ".") != parse(text, ",")


def is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else name(value) is None


def is_nil(value: Any) -> bool:
    """Whether it may stand for a count of none."""
    return is_blank(value) or str(value).strip() in ("-", "–", "—")


def is_withheld(text: str) -> bool:
    """Whether the text is a usual way of not giving a number."""
    return bool(MARK.fullmatch(text) or BOUND.fullmatch(text))


def truth(value: Any) -> float | None:
    """1 or 0, in any of the ways that file formats and people write a boolean."""
    return TRUTHS.get((name(value) or "").casefold())


def tidy(text: str) -> str:
    """The same for any two texts that look the same."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(INVISIBLE))
    return " ".join(text.split())


def folded(level: str) -> str:
    """The same for "North West", "NORTH-WEST" and "north_west"."""
    return re.sub(r"(?<=[^\W\d_])[-_ ]+(?=[^\W\d_])", "", level.casefold())


def name(value: Any) -> str | None:
    """The value as a category's name, so that 2, 2.0 and " 2" agree. None if it is missing."""
    if isinstance(value, BOOLEAN_TYPES):
        return str(bool(value))
    if not isinstance(value, str) and is_numeric(value):
        return _number_name(value)
    text = "" if value is None else tidy(str(value))
    return None if PLACEHOLDER.fullmatch(text) else text


def spellings(value: Any) -> list[str]:
    """Its name, then that which a model of format 1 may hold for it. Empty if it is missing."""
    level = name(value)
    if level is None:
        return []
    return [level, f"{float(value):.15g}"] if is_amount(value) else [level]


def _number_name(value: Any) -> str | None:
    if isinstance(value, Integral):
        return str(value)
    if not math.isfinite(value):
        return None
    if abs(value) < 2**64 and value == int(value):
        return str(int(value))
    double = float(value)
    if abs(double) < 2**24 and float(np.float32(double)) == double:
        # Readers widen a single-precision 1.1 to 1.100000023841858. A double that only happens to
        # fit, such as 1048576.25, has no such tail.
        single = float(np.format_float_scientific(np.float32(double)))
        if len(repr(single)) + 2 < len(repr(double)):
            double = single
    return f"{double:.15g}"
