"""The family that a target's values and name point to."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..errors import InputError
from . import bounds, cells
from .checks.target import CASE_WORD, COUNT_WORD, RATE_WORD, is_skewed
from .checks.text import texts_of
from .codes import MANY, find_codes
from .fields import CategoryField, NumberField
from .frames import raw_column
from .names import words_of
from .ranges import limits_of
from .recognition import recognise

FEW_CODES = 5
AMOUNT_WORD = re.compile(
    r"prices?|costs?|rents?|incomes?|earnings|wages?|salary|conc(entration)?|ppm|ppb"
)
UNLIKE_AMOUNT = re.compile(r"log\d*|ln|change|growth|rank|score|index|decile|rate")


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
    ends = bounds.read(field, column, ())
    # The hidden end of the values says as much about them as the rest.
    numbers = np.r_[numbers, bounds.middles(ends[ends[:, 1] <= 0]), ends[ends[:, 1] > 0, 0].clip(0)]
    distinct = np.unique(numbers).tolist()
    if len(distinct) < 2 or distinct[0] < 0:
        return "continuous"
    if distinct == [0, 1]:
        return "binomial"
    name = str(name or getattr(values, "name", ""))
    words = words_of(name)
    share = limits_of(name, numbers, None)[1] or any("%" in text for text in texts_of(column))
    amount = any(map(AMOUNT_WORD.fullmatch, words)) and len(distinct) > MANY
    amount = amount and not any(map(UNLIKE_AMOUNT.fullmatch, words))
    measured = "positive" if not share and (amount or is_skewed(numbers)) else "continuous"
    if any(map(RATE_WORD.fullmatch, words)):
        return measured
    if (numbers % 1).any():
        return "count" if any(map(CASE_WORD.fullmatch, words)) and not share else measured
    if any(map(COUNT_WORD.fullmatch, words)):
        return "count"
    if amount:
        return measured
    numbered = distinct == list(range(1, min(len(distinct), FEW_CODES) + 1))
    if len(numbers) >= 5 * len(distinct) and (numbered or len(distinct) == 2):
        return "classes"
    # Prices, years and rounded percentages are whole too. Counts start near zero and tail off.
    few = distinct[0] == 0 and np.median(numbers) <= 10
    spanning = distinct[0] <= 20 and distinct[-1] > max(100, 10 * distinct[0])
    tailing = numbers.mean() > 1.05 * np.median(numbers) and np.mean(numbers % 5 == 0) < 0.8
    return "count" if few or (spanning and tailing) else measured
