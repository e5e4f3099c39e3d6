"""What can be fitted but deserves a second look."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from ..protocol import Array
from . import cells
from .encoding import Encoding
from .fields import CategoryField, ClassField, NumberField
from .scaling import Scale
from .schema import Schema, Values
from .table import Table, listed

MISSING_CODE = re.compile(r"-[19]|-?(9{2,}[0-9]?(\.9+)?|8{3,}|7{3,}|3276[78]|65535|214748364[78])")
# A combination of standardised inputs with less variance than this is constant but for rounding.
DEPENDENT = 1e-3
RARE = 5  # a class with fewer rows may be a slip of the pen


def about_places(schema: Schema, *, had_places: bool) -> Iterator[str]:
    if had_places and not schema.spatial:
        yield "The rows have no locations, or all have the same one, so the model is not spatial."
    if schema.spatial and schema.crs is None and not schema.geographic:
        yield (
            "The coordinates have no CRS, so they are taken as planar. "
            "If they are longitude and latitude, set the CRS."
        )


def about_text(schema: Schema, table: Table) -> Iterator[str]:
    """Numbers written as text whose decimal mark had to be assumed."""
    fields = [schema.target, *schema.used_inputs, schema.size, *schema.coords]
    for field in dict.fromkeys(fields):
        if isinstance(field, NumberField) and not field.decimal_known:
            text = next(filter(cells.is_ambiguous, table.columns.get(field.name, ())), None)
            if text is not None:
                chosen, other = (
                    cells.number(text, mark)
                    for mark in (field.decimal, cells.OTHER_MARK[field.decimal])
                )
                yield (
                    f"In “{field.name}”, “{text.strip()}” is read as {chosen:.15g}, not as "
                    f"{other:.15g}. If that is wrong, set the decimal mark to "
                    f"“{cells.OTHER_MARK[field.decimal]}” and fit again."
                )


def about_values(encoding: Encoding, values: Values, labels: Sequence[str]) -> Iterator[str]:
    schema = encoding.schema
    if isinstance(schema.target, ClassField):
        yield from _twin_levels(schema.target)
        yield from _rare_classes(schema.target, values.target, labels)
    else:
        yield from _missing_codes(schema.target.name, values.target, labels)
    if schema.size and schema.size not in schema.inputs:
        yield from _missing_codes(schema.size.name, values.sizes, labels)
    for axis, column in zip(schema.coords, values.coordinates.T):
        yield from _missing_codes(axis.name, column, labels)
    if schema.family == "continuous" and len(np.unique(values.target)) == 2:
        yield (
            f"The target “{schema.target.name}” has only two values, so a continuous model of it "
            "will be unreliable. Choose the binomial family for 0 and 1, or else classes."
        )
    observed = values.target if schema.classes else schema.observed(values)
    target = Scale.of(observed).standardise(observed)
    numbers = {}
    for field, column in zip(schema.inputs, values.inputs.T):
        if field.name in schema.dropped:
            yield f"The input “{field.name}” is constant over the rows used, so it is dropped."
        elif isinstance(field, CategoryField):
            yield from _twin_levels(field)
        else:
            numbers[field.name] = column
            yield from _missing_codes(field.name, column, labels)
            yield from _not_an_input(field.name, column, target)
    yield from _dependent_inputs(encoding, values, numbers)


def _missing_codes(name: str, column: Array, labels: Sequence[str]) -> Iterator[str]:
    """Values such as -9999 that stand well apart from the rest."""
    distinct = np.unique(column)
    ends = np.unique(np.concatenate([distinct[:3], distinct[-3:]]))
    codes = [v for v in ends if MISSING_CODE.fullmatch(f"{v:.10g}") or 1e30 <= abs(v) < 1e39]
    rest = np.setdiff1d(distinct, codes)
    if len(rest) < 2:
        return
    for code in codes:
        far = max(rest[0] - code, code - rest[-1]) > 2 * (rest[-1] - rest[0])
        only_negative = code < 0 <= rest[0] and len(rest) > 10
        if far or only_negative:
            rows = [labels[row] for row in np.flatnonzero(column == code).tolist()]
            yield (
                f"“{name}” is {code:.10g} in {listed(rows, quoted=False)}, unlike its other "
                f"values. If {code:.10g} means “no data”, declare it missing and fit again."
            )


def _rare_classes(field: ClassField, column: Array, labels: Sequence[str]) -> Iterator[str]:
    for number, level in enumerate(field.levels):
        rows = [labels[row] for row in np.flatnonzero(column == number).tolist()]
        if len(rows) < RARE:
            yield (
                f"“{field.name}” is “{level}” only in {listed(rows, quoted=False)}, so little can "
                "be learnt about that class. Check that it is meant, or merge it with another."
            )


def _twin_levels(field: CategoryField) -> Iterator[str]:
    counts = Counter(level.casefold() for level in field.levels)
    twins = [level for level in field.levels if counts[level.casefold()] > 1]
    if twins:
        yield (
            f"In “{field.name}”, {listed(twins)} are taken as different categories. "
            "If only their capitals differ, spell them alike and fit again."
        )


def _not_an_input(name: str, column: Array, target: Array) -> Iterator[str]:
    if abs(np.mean(Scale.of(column).standardise(column) * target)) > 0.999:
        yield f"The input “{name}” is all but a copy of the target. Remove it unless that is meant."
    elif len(np.unique(column)) == len(column) and (column == column.round()).all():
        named_so = re.search(
            r"(?i:(^|[\W_])(f?id|key|code)|objectid)$|[a-z](ID|Id|Key|Code)$", name
        )
        if named_so or np.ptp(column) < 1.1 * len(column):
            yield f"The input “{name}” looks like an ID. Remove it unless it measures something."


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
            yield (
                f"The inputs {listed(names, 12)} add up to {total.centre:.3g} in every row, so "
                f"only {known} known, not the effect of each. Remove one of them."
            )
        else:
            yield (
                f"The inputs {listed(names, 12)} can be worked out from one another, so only "
                "their combined effect is known. Remove one of them."
            )
