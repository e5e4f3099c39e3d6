"""Decide from a column's values whether it holds numbers or categories."""

from __future__ import annotations

import datetime
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from ..errors import InputError
from . import bounds, cells
from .fields import BOOLEAN_LEVELS, CategoryField, Field, NumberField
from .limits import MAX_LEVELS
from .table import Categories, Column, listed

MOST_CODES = 20  # more zero-padded values than this are padded numbers, not codes
PADDED = re.compile(r"0\d+")
DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}\b")
TIME_TYPES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
DATE_ADVICE = "Make a number from it, such as the year or the days since a start."


def recognise(default: NumberField, column: Column, missing: Sequence[str]) -> Field:
    """How to read an input. `default` is the reading unless the values show another."""
    if _holds_only_numbers(column):
        return default
    counts = count_names(default.name, column, missing)
    if {name.capitalize() for name in counts} == set(BOOLEAN_LEVELS):
        return CategoryField(default.name, BOOLEAN_LEVELS)
    if isinstance(column, Categories) or _are_codes(counts) or not _are_numbers(counts):
        return category_field(default.name, counts)
    return _with_proven_mark(default, column)


def recognise_numbers(
    default: NumberField, role: str, column: Column, missing: Sequence[str]
) -> NumberField:
    """How to read a field that has to be numeric, such as the target."""
    if _holds_only_numbers(column):
        return default
    numbers = [float(v) if isinstance(v, cells.BOOLEAN_TYPES) else v for v in column]
    counts = count_names(default.name, numbers, missing)
    if role == "target":
        counts = Counter({name: n for name, n in counts.items() if not bounds.parse(name)})
    if not _are_numbers(counts):
        other = ", or the classes family" * (role == "target")
        raise InputError(
            f"The {role} “{default.name}” is not numeric: it holds text such as "
            f"{listed(words(counts)[:3])}. "
            + (_advice(list(counts)) or f"Choose a numeric field{other}.")
        )
    return _with_proven_mark(default, column)


def category_field(name: str, counts: Counter[str]) -> CategoryField:
    """The commonest level is the reference, since differences from it are the best known."""
    levels = sorted(counts)
    if levels and tuple(levels) != BOOLEAN_LEVELS:
        levels.insert(0, levels.pop(levels.index(max(levels, key=counts.__getitem__))))
    return CategoryField(name, tuple(levels))


def require_few_levels(field: Field, rows: int) -> None:
    if isinstance(field, CategoryField) and len(field.levels) > min(MAX_LEVELS, rows / 2):
        count = len(field.levels)
        limit = f"the limit is {MAX_LEVELS}"
        if count <= MAX_LEVELS:
            limit = f"a fit to {rows} rows can have {rows // 2}"
        advice = "Remove it, or group its values into fewer categories."
        if count > 0.9 * rows:
            advice = "It looks like an ID or a name, so remove it."
        raise InputError(
            f"The input “{field.name}” has {count:,} categories, such as "
            f"{listed(field.levels[:3])}, and {limit}. {_advice(field.levels[:1000]) or advice}"
        )


def count_names(name: str, column: Column, missing: Sequence[str]) -> Counter[str]:
    """How often each value occurs, leaving out those that are missing."""
    _require_known_types(name, column)
    counts: Counter[str] = Counter()
    # With its type, since True would otherwise be counted as 1.
    for (_, value), count in Counter(zip(map(type, column), column)).items():
        counts[cells.name(value) or ""] += count
    for code in ("", *missing):
        del counts[code]
    return counts


def words(names: Iterable[str]) -> list[str]:
    """Those that are not numbers."""
    return [name for name in names if not cells.marks_of(name)]


def proven_marks(column: Column) -> set[str]:
    """A value such as "24,80" shows the decimal mark of its whole column."""
    texts = {value for value in column if isinstance(value, str)}
    return set(map(cells.marks_of, texts)) & set(cells.OTHER_MARK)


def _holds_only_numbers(column: Column) -> bool:
    if isinstance(column, np.ndarray):
        return column.dtype.kind in "iuf"
    return not isinstance(column, Categories) and set(map(type, column)) <= {int, float, type(None)}


def _require_known_types(name: str, column: Column) -> None:
    for value in dict(zip(map(type, column), column)).values():
        if isinstance(column, Categories) and isinstance(value, Hashable):
            continue
        if isinstance(value, TIME_TYPES):
            raise InputError(f"The field “{name}” holds dates or times. {DATE_ADVICE}")
        if value is not None and not isinstance(value, (str, *cells.NUMBER_TYPES)):
            raise InputError(
                f"The field “{name}” holds values of the type {type(value).__name__}. "
                "Make a field of numbers or text from it, or choose another."
            )


def _advice(names: Sequence[str]) -> str:
    """For text that was probably meant as an amount."""
    others = words(names)
    if sum(bool(DATE.match(name)) for name in others) > len(names) / 2:
        return f"They look like dates. {DATE_ADVICE}"
    if others and sum(bool(re.match(r"[-(]?\d", name)) for name in names) > len(names) / 2:
        return (
            f"If it holds amounts, write values such as {listed(others[:3])} as plain numbers, "
            "with no unit, note or brackets, or declare them missing."
        )
    return ""


def _are_numbers(counts: Counter[str]) -> bool:
    """A few words among numbers mark suppressed values; "1", "2" and "3+" are categories."""
    others = words(counts)
    numbers = len(counts) - len(others)
    # Beside only a few numbers, "A" or ">2" is as likely to be a category as a mark.
    doubtful = [word for word in others if re.fullmatch(r"(?i)[a-wyz]|[<>≤≥].*", word)]
    kept = set(doubtful) if numbers < 3 or numbers <= sum(map(str.isalpha, doubtful)) else set()
    if numbers:
        others = [word for word in others if word in kept or not cells.is_withheld(word)]
    rows = sum(counts[word] for word in others)
    return rows <= 0.05 * sum(counts.values()) or numbers > 5 * len(others)


def _are_codes(counts: Counter[str]) -> bool:
    codes = [name for name in counts if not cells.MARK.fullmatch(name)]
    return (
        len(codes) <= MOST_CODES
        and all(code.isdigit() for code in codes)
        and any(map(PADDED.fullmatch, codes))
    )


def _with_proven_mark(default: NumberField, column: Column) -> NumberField:
    proven = proven_marks(column)
    return NumberField(default.name, proven.pop(), True) if len(proven) == 1 else default
