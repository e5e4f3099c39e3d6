"""What each family asks of its target."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..protocol import Array
from . import cells
from .fields import ClassField
from .limits import require_few_classes
from .scaling import Scale, is_constant
from .schema import Schema, Values
from .table import Column, listed

EXPECTED = re.compile(r"(?i)expect|^e(xp)?($|[\W_\d])")


def recognise_classes(name: str, column: Column, counts: Counter[str]) -> ClassField:
    require_few_classes(name, list(counts))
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
    """Refuse what the family cannot hold. Rows with no target or no exposure pass."""
    if not (schema.kind.counted or schema.kind.ratios):
        return
    name, cases, sizes = schema.target.name, values.target, values.sizes

    def refuse(wrong: Array, field: str, column: Array, why: str) -> None:
        rows = np.flatnonzero(wrong & np.isfinite(schema.outcomes(values))).tolist()
        if rows:
            others = listed([labels[row] for row in rows[1:]], 3, quoted=False)
            raise InputError(
                f"“{field}” is {column[rows[0]]:.15g} in {labels[rows[0]]}, {why}"
                + f" The same goes for {others}." * bool(others)
            )

    mend = "Correct it, or declare it missing if it means “no data”."
    if schema.kind.ratios:
        why = "but the positive family takes no negative values. Choose the continuous family, "
        refuse(cases < 0, name, cases, f"{why}or declare it missing if it means “no data”.")
        return
    refuse(cases < 0, name, cases, f"but a number of cases cannot be negative. {mend}")
    refuse(cases > cells.EXACT, name, cases, f"which is too large to be a count. {mend}")
    if schema.kind.rate:
        return
    if schema.exposure is None:
        why = "but without an exposure a binomial target must be 0 or 1."
        why += " Set the exposure to the number of trials, or fit a share as continuous."
        refuse((cases != 0) & (cases != 1), name, cases, why)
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
        observed = schema.observed(used)[~used.censored]
        only = f"{observed[0]:g}" if is_constant(observed) else ""
    if only:
        fault = "has only one class" if schema.yes_or_no or schema.classes else "is constant"
        per = f" per unit of “{schema.exposure.name}”" if schema.exposure else ""
        raise InputError(
            f"The target “{target.name}” {fault}: it is {only}{per} in {rows}. "
            "Choose a field that varies."
        )
