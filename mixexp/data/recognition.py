"""Decide from a column's values whether it holds numbers or categories."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ..errors import InputError
from . import cells
from .fields import BOOLEAN_LEVELS, CategoryField, Field, NumberField
from .table import Categories, Column, listed

MOST_CODES = 20  # more zero-padded values than this are padded numbers, not codes
# Among numbers these mean "no value". Among words they may be real categories.
NO_NUMBER = re.compile(r"(?i)[-–—x]+|na|n\.a\.|none|-?inf|#.+[!?]")


def recognise(default: NumberField, column: Column, missing: Sequence[str]) -> Field:
    """How to read an input. `default` is the reading unless the values show another."""
    name = default.name
    if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
        return default
    present = present_values(name, column, missing)
    declared = isinstance(column, Categories)
    boolean = bool(present) and all(isinstance(value, (bool, np.bool_)) for value in present)
    if declared or boolean or _are_codes(present) or not _are_numbers(present):
        return category_field(name, (cells.name(value) or "" for value in present))
    return _with_proven_mark(default, present)


def recognise_numbers(
    default: NumberField, role: str, column: Column, missing: Sequence[str]
) -> NumberField:
    """How to read a field that has to be numeric, such as the target."""
    name = default.name
    present = present_values(name, column, missing)
    if not _are_numbers(present):
        other = ", or the classes family" * (role == "target")
        raise InputError(
            f"The {role} “{name}” is not numeric: it holds text such as "
            f"{listed(list(_words(present))[:3])}. Choose a numeric field{other}."
        )
    return _with_proven_mark(default, present)


def category_field(name: str, values: Iterable[str]) -> CategoryField:
    """The commonest level is the reference, since differences from it are the best known."""
    counts = Counter(values)
    levels = sorted(counts)
    if levels and tuple(levels) != BOOLEAN_LEVELS:
        levels.insert(0, levels.pop(levels.index(max(levels, key=counts.__getitem__))))
    return CategoryField(name, tuple(levels))


def present_values(name: str, column: Column, missing: Sequence[str]) -> list[object]:
    for value in column:
        if value is not None and not isinstance(value, (str, *cells.NUMBER_TYPES)):
            raise InputError(
                f"The field “{name}” holds values of the type {type(value).__name__}. "
                "Make a field of numbers or text from it, or choose another."
            )
    absent = {None, *missing}
    return [value for value in column if cells.name(value) not in absent]


def _words(present: Sequence[object]) -> Counter[str]:
    texts = (value for value in present if isinstance(value, str))
    return Counter(text.strip() for text in texts if math.isnan(cells.number(text, ".")))


def _are_numbers(present: Sequence[object]) -> bool:
    """A few words among numbers mark suppressed values; "1", "2" and "3+" are categories."""
    words = _words(present)
    numbers = len({cells.name(value) for value in present}) - len(words)
    others = [count for word, count in words.items() if not (numbers and NO_NUMBER.fullmatch(word))]
    return sum(others) <= 0.05 * len(present) or numbers > 5 * len(others)


def _are_codes(present: Sequence[object]) -> bool:
    distinct = {cells.name(value) or "" for value in present}
    return (
        len(distinct) <= MOST_CODES
        and all(text.isdigit() for text in distinct)
        and any(re.match(r"0\d", text) for text in distinct)
    )


def _with_proven_mark(default: NumberField, present: Sequence[object]) -> NumberField:
    """A value such as "24,80" shows the decimal mark of its whole column."""
    texts = {value for value in present if isinstance(value, str)}
    readers = {
        tuple(mark for mark in ".," if cells.parse(text, mark) is not None) for text in texts
    }
    proven = [mark for mark in ".," if (mark,) in readers]
    return NumberField(default.name, proven[0], True) if len(proven) == 1 else default
