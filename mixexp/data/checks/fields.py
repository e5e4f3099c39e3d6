"""Doubts about whole fields: whether the target suits its family, and each input its job."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...protocol import Array
from ..encoding import Encoding
from ..fields import CategoryField, ClassField
from ..findings import Remark
from ..limits import MAX_CLASSES
from ..names import words_of
from ..recognition import words
from ..scaling import Scale, is_constant
from ..schema import Schema, Values
from ..table import listed
from .values import LONG_CODE, rows_where

# A combination of standardised inputs with less variance than this is constant but for rounding.
DEPENDENT = 1e-3
COPY = 0.999  # correlation
COMPARED_ROWS = 20_000
RARE = 5  # a class with fewer rows may be a slip of the pen
ID_WORD = re.compile(r"([fgou]|geo|object|row)?id|key|(post|zip)?code|[a-z]*fips|zip|unnamed")


def about_target(schema: Schema, values: Values, labels: Sequence[str]) -> Iterator[str]:
    target = schema.target
    if isinstance(target, ClassField):
        yield from _odd_levels(target)
        for number, level in enumerate(target.levels):
            if np.sum(values.target == number) < RARE:
                yield (
                    f"“{target.name}” is “{level}” only in "
                    f"{rows_where(values.target == number, labels)}, so little can be learnt "
                    "about that class. Check that it is meant, or merge it with another."
                )
    if schema.family == "continuous" and len(np.unique(values.target)) == 2:
        yield Remark(
            f"The target “{target.name}” has only two values, so a continuous model of it "
            "will be unreliable. Choose the binomial family for 0 and 1, or else classes."
        )


def about_inputs(encoding: Encoding, values: Values) -> Iterator[str]:
    schema, numbers = encoding.schema, {}
    for field, column in zip(schema.inputs, values.inputs.T):
        name = field.name
        if name in schema.dropped:
            yield Remark(f"The input “{name}” is constant over the rows used, so it is dropped.")
            continue
        if isinstance(field, CategoryField):
            yield from _odd_levels(field)
            yield from _nearly_numbers(field)
        else:
            numbers[name] = column
        if _copies_target(schema, values, column, is_amount=name in numbers):
            yield Remark(
                f"The input “{name}” is all but a copy of the target. "
                "Remove it unless that is meant."
            )
        elif name in numbers and _is_id(name, column):
            yield Remark(
                f"The input “{name}” looks like an ID. Remove it unless it measures something."
            )
    yield from _dependent_inputs(encoding, values, numbers)


def _odd_levels(field: CategoryField) -> Iterator[str]:
    counts = Counter(level.casefold() for level in field.levels)
    twins = [level for level in field.levels if counts[level.casefold()] > 1]
    if twins:
        yield Remark(
            f"In “{field.name}”, {listed(twins)} are taken as different categories. "
            "If only their capitals differ, spell them alike and fit again."
        )
    for level in field.levels:
        if level in ("-", "–", "—", "..") or (level[0] == "-" and LONG_CODE.fullmatch(level)):
            yield Remark(
                f"In “{field.name}”, “{level}” is taken as a category. "
                "If it means “no data”, declare it missing and fit again."
            )


def _nearly_numbers(field: CategoryField) -> Iterator[str]:
    others = words(field.levels)
    padded = any(re.match(r"0\d", level) for level in field.levels)
    if 0 < len(others) < len(field.levels) / 2 and not padded:
        yield Remark(
            f"“{field.name}” is read as categories because it holds {listed(others)}. If it is an "
            "amount, correct that text or declare it missing."
        )


def _copies_target(schema: Schema, values: Values, column: Array, *, is_amount: bool) -> bool:
    """In other units, transformed, or with other labels."""
    step = 1 + len(column) // COMPARED_ROWS
    values, column = values[::step], column[::step]
    _, groups, sizes = np.unique(column, return_inverse=True, return_counts=True)
    grouped = not is_amount or len(sizes) <= min(MAX_CLASSES, len(column) / RARE)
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
    by_rank = _correlation(_ranks(first), _ranks(second))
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


def _dependent_inputs(
    encoding: Encoding, values: Values, numbers: dict[str, Array]
) -> Iterator[str]:
    inputs = encoding.rows(values).inputs
    variances, directions = np.linalg.eigh(inputs.T @ inputs / len(inputs))
    flat = directions[:, variances < DEPENDENT]
    count, groups = connected_components(np.abs(flat @ flat.T) > 0.01, directed=False)
    owners = np.array([effect.field for effect in encoding.effects if effect.column is not None])
    for group in range(count):
        names = list(dict.fromkeys(owners[groups == group].tolist()))
        if len(names) < 2:
            continue
        parts = [numbers[name] for name in names if name in numbers]
        total = Scale.of(np.sum(parts, axis=0)) if len(parts) == len(names) else None
        if total and total.spread < 0.1 * max(Scale.of(part).spread for part in parts):
            known = "their difference is" if len(names) == 2 else "the differences between them are"
            yield Remark(
                f"The inputs {listed(names, 12)} add up to {total.centre:.3g} in every row, so "
                f"only {known} known, not the effect of each. Remove one of them."
            )
        else:
            yield Remark(
                f"The inputs {listed(names, 12)} can be worked out from one another, so only "
                "their combined effect is known. Remove one of them."
            )
