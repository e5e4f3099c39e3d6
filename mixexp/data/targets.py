"""What each family asks of its target, and the family that a target points to."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from ..protocol import Array
from . import cells
from .checks.target import RATE_WORD
from .checks.values import find_codes
from .fields import CategoryField, ClassField, NumberField
from .frames import raw_column
from .limits import MAX_CLASSES
from .recognition import recognise
from .scaling import Scale, is_constant
from .schema import Schema, Values
from .table import Column, listed, words_of

EXPECTED = re.compile(r"(?i)expect|^e(xp)?($|[\W_\d])")
FEW_CODES = 5
COUNT_WORD = re.compile(
    r"n|num|number|cnt|counts?|cases|obs|observed|deaths|births|events|incidents|admissions"
    r"|visits|crimes|accidents|crashes"
)


def recognise_classes(name: str, column: Column, counts: Counter[str]) -> ClassField:
    if len(counts) > MAX_CLASSES:
        raise InputError(
            f"The target “{name}” has {len(counts):,} classes, such as {listed([*counts][:3])}, "
            f"and the limit is {MAX_CLASSES}. Group them, or choose another family if they are "
            "amounts."
        )
    present = [value for value in column if cells.name(value) in counts]
    kind = "text"
    if all(isinstance(value, cells.BOOLEAN_TYPES) for value in present):
        kind = "boolean"
    elif all(map(cells.is_amount, present)):
        kind = "number"
    levels = sorted(counts)
    if all(np.isfinite(cells.number(level, ".")) for level in levels):
        levels.sort(key=lambda level: cells.number(level, "."))
    return ClassField(name, tuple(levels), kind)


def are_expected_counts(schema: Schema, used: Values) -> bool:
    """Whether the exposure is what the counts were expected to be, so that a rate is a risk."""
    if not schema.kind.rate or schema.exposure is None:
        return False
    leeway = 2 if EXPECTED.search(schema.exposure.name) else 1.1
    return 1 / leeway <= Scale.of(used.target).centre / Scale.of(used.sizes).centre <= leeway


def require_countable(schema: Schema, values: Values, labels: Sequence[str]) -> None:
    """Refuse what cannot be a number of cases. Rows with no target or no exposure pass."""
    if not schema.kind.counted:
        return
    name, cases, sizes = schema.target.name, values.target, values.sizes

    def refuse(wrong: Array, field: str, column: Array, why: str) -> None:
        rows = np.flatnonzero(wrong & np.isfinite(schema.observed(values))).tolist()
        if rows:
            others = listed([labels[row] for row in rows[1:]], 3, quoted=False)
            raise InputError(
                f"“{field}” is {column[rows[0]]:.15g} in {labels[rows[0]]}, {why}"
                + f" The same goes for {others}." * bool(others)
            )

    mend = "Correct it, or declare it missing if it means “no data”."
    refuse(cases < 0, name, cases, f"but a number of cases cannot be negative. {mend}")
    refuse(cases > cells.EXACT, name, cases, f"which is too large to be a count. {mend}")
    why = "but a number of cases must be a whole number. Choose the field that counts the cases, "
    why += "or the continuous family for a rate or a percentage."
    refuse(cases != cases.round(), name, cases, why)
    if schema.kind.rate:
        return
    if schema.exposure is None:
        why = "but without an exposure a binomial target must be 0 or 1."
        refuse(cases > 1, name, cases, f"{why} Set the exposure to the number of trials.")
        return
    trials = schema.exposure.name
    why = "but a number of trials must be a whole number. Round it, or choose the count family."
    refuse((sizes != sizes.round()) | (sizes > cells.EXACT), trials, sizes, why)
    why = f"which is more than its denominator “{trials}”. Correct it, or choose the count family."
    refuse(cases > sizes, name, cases, why)


def require_variety(schema: Schema, used: Values, labels: Sequence[str]) -> None:
    target, rows = schema.target, f"every row that can be used, from {labels[0]} on"
    if isinstance(target, ClassField):
        only = f"“{target.levels[0]}”" if len(target.levels) == 1 else ""
    else:
        observed = schema.observed(used)
        only = f"{observed[0]:g}" if is_constant(observed) else ""
    if only:
        fault = "has only one class" if schema.yes_or_no or schema.classes else "is constant"
        per = f" per unit of “{schema.exposure.name}”" if schema.exposure else ""
        raise InputError(
            f"The target “{target.name}” {fault}: it is {only}{per} in {rows}. "
            "Choose a field that varies."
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
