"""Whether each input suits its job."""

from __future__ import annotations

import re

import numpy as np

from ...errors import Choice
from ...protocol import Array
from ...spec.settings import Settings
from ..fields import CategoryField
from ..findings import Findings, keeping
from ..limits import MAX_CLASSES
from ..names import words_of
from ..recognition import words
from ..scaling import Scale, is_constant
from ..schema import Schema, Values
from ..table import listed

COPY = 0.9995  # correlation
COMPARED_ROWS = 20_000
ROWS_PER_LEVEL = 5
ID_WORD = re.compile(r"([fgou]|geo|object|row)?id|key|(post|zip)?code|[a-z]*fips|zip|unnamed")


def check_inputs(schema: Schema, values: Values, settings: Settings, findings: Findings) -> None:
    numbers = schema.numbers(values)
    for field, column in schema.used(values):
        name = field.name
        if isinstance(field, CategoryField):
            _note_nearly_numbers(field, findings)
        # Alone, it takes the credit from no other input.
        if len(schema.used_inputs) > 1 and _copies_target(
            schema, values, column, is_amount=name in numbers
        ):
            findings.unclear(
                "copy_of_target",
                f"The input “{name}” is all but a copy of the target, so every other input would "
                "seem to have no effect.",
                removing(name, settings),
                keeping("Keep it", "copy_of_target"),
            )
        elif name in numbers and _is_id(name, column):
            advice = "Remove it unless it measures something."
            findings.remark(f"The input “{name}” looks like an ID. {advice}")


def removing(name: str, settings: Settings) -> Choice:
    recipes = {each.name: each for each in settings.recipes}
    keywords = {"inputs": tuple(recipes.get(n, n) for n in settings.inputs if n != name)}
    if name in settings.categories:
        keywords["categories"] = tuple(other for other in settings.categories if other != name)
    return Choice(f"Remove “{name}”", keywords)


def rank_correlation(first: Array, second: Array) -> float:
    """Without its sign."""
    return _correlation(_ranks(first), _ranks(second))


def _note_nearly_numbers(field: CategoryField, findings: Findings) -> None:
    others = words(field.levels)
    padded = any(re.match(r"0\d", level) for level in field.levels)
    if 0 < len(others) < len(field.levels) / 2 and not padded:
        findings.remark(
            f"“{field.name}” is read as categories because it holds {listed(others)}. If it is an "
            "amount, correct that text or declare it missing."
        )


def _copies_target(schema: Schema, values: Values, column: Array, *, is_amount: bool) -> bool:
    """In other units, transformed, or with other labels."""
    rows = np.flatnonzero(~values.censored)
    rows = rows[:: 1 + len(rows) // COMPARED_ROWS]
    values, column = values[rows], column[rows]
    _, groups, sizes = np.unique(column, return_inverse=True, return_counts=True)
    grouped = not is_amount or len(sizes) <= min(MAX_CLASSES, len(column) / ROWS_PER_LEVEL)
    observed = schema.observed(values)
    targets = observed.T if schema.classes else [observed]
    if grouped and all(
        _correlation(np.bincount(groups, target / sizes[groups])[groups], target) > COPY
        for target in targets
    ):
        return True
    amounts = [observed, values.target] if is_amount and not schema.classes else []
    return any(_alike(column, amount) for amount in amounts)


def _alike(first: Array, second: Array) -> bool:
    """By rank, so that a logarithm is still a copy and one shared outlier does not make one."""
    by_rank = rank_correlation(first, second)
    return by_rank > COPY or (by_rank > 0.9 and _correlation(first, second) > COPY)


def _ranks(values: Array) -> Array:
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - sizes / 2)[groups]


def _correlation(first: Array, second: Array) -> float:
    """Without its sign."""
    if is_constant(first) or is_constant(second):
        return 0.0
    return abs(np.mean(Scale.of(first).standardise(first) * Scale.of(second).standardise(second)))


def _is_id(name: str, column: Array) -> bool:
    distinct = np.unique(column)
    if (distinct % 1).any():
        return False
    if any(map(ID_WORD.fullmatch, words_of(name))) and len(distinct) > len(column) / 2:
        return True
    # Serial numbers, perhaps of a selection. So many whole measurements this close would tie.
    close = np.ptp(distinct) < 1.1 * len(column) or (
        len(column) >= 50 and np.median(np.diff(distinct)) <= 2
    )
    return len(distinct) == len(column) and bool(close)
