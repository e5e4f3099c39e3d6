"""The family that a target's values and name point to."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..errors import InputError
from . import cells
from .checks.target import RATE_WORD
from .checks.values import find_codes
from .fields import CategoryField, NumberField
from .frames import raw_column
from .names import words_of
from .recognition import recognise

FEW_CODES = 5
COUNT_WORD = re.compile(
    r"n|num|number|cnt|counts?|cases|obs|observed|deaths|births|events|incidents|admissions"
    r"|visits|crimes|accidents|crashes"
)


def suggest_family(values: Iterable[Any], name: str | None = None) -> str:
    """The family that a target's raw values point to. In doubt it is "continuous".

    Args:
        values: The target's column.
        name: The target's name; by default that of a pandas Series. Whole numbers far from zero
            may be counts or measurements, and only a name such as "deaths" tells which.
    """
    column = raw_column("", values if hasattr(values, "dtype") else list(values))
    try:
        field = recognise(NumberField("", ".", False), column, ())
    except InputError:  # dates and the like, which the fit explains
        return "continuous"
    if isinstance(field, CategoryField):
        return "classes" if None in map(cells.truth, field.levels) else "binomial"
    numbers = field.read(column, ())
    numbers = numbers[np.isfinite(numbers) & ~np.isin(numbers, np.concatenate(find_codes(numbers)))]
    distinct = np.unique(numbers).tolist()
    if len(distinct) < 2 or distinct[0] < 0 or (numbers % 1).any():
        return "continuous"
    if distinct == [0, 1]:
        return "binomial"
    words = words_of(str(name or getattr(values, "name", "")))
    if any(map(RATE_WORD.fullmatch, words)):
        return "continuous"
    if any(map(COUNT_WORD.fullmatch, words)):
        return "count"
    numbered = distinct == list(range(1, min(len(distinct), FEW_CODES) + 1))
    if len(numbers) >= 5 * len(distinct) and (numbered or len(distinct) == 2):
        return "classes"
    # Prices, years and rounded percentages are whole too. Counts start near zero and tail off.
    few = distinct[0] == 0 and np.median(numbers) <= 10
    spanning = distinct[0] <= 20 and distinct[-1] > max(100, 10 * distinct[0])
    tailing = numbers.mean() > 1.05 * np.median(numbers) and np.mean(numbers % 5 == 0) < 0.8
    return "count" if few or (spanning and tailing) else "continuous"
