"""Doubts about numbers that were written as text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from .. import cells
from ..fields import NumberField
from ..recognition import PADDED, proven_marks
from ..schema import Schema
from ..table import Column, Table, listed


def about_text(schema: Schema, table: Table) -> Iterator[str]:
    named = dict.fromkeys([schema.target, *schema.used_inputs, schema.size, *schema.coords])
    fields = [f for f in named if isinstance(f, NumberField) and f.name in table.columns]
    texts = {field: _texts(table.column(field.name)) for field in fields}
    # A field that shows each mark. It settles no other, since a join may bring in either.
    witnesses = {mark: field.name for field in fields for mark in proven_marks(texts[field])}
    for field in fields:
        column = table.column(field.name)
        if texts[field]:
            yield from _assumed_mark(field, texts[field], witnesses)
            yield from _mixed_units(field, column, texts[field])
            if field in schema.inputs:
                yield from _padded(field, texts[field])
        elif "," in witnesses:
            yield from _lost_thousands(field, column, witnesses[","])


def _texts(column: Column) -> list[str]:
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        return []
    return list(dict.fromkeys(value for value in column if isinstance(value, str)))


def _assumed_mark(
    field: NumberField, texts: Sequence[str], witnesses: Mapping[str, str]
) -> Iterator[str]:
    other = cells.OTHER_MARK[field.decimal]
    text = next(filter(cells.is_ambiguous, texts), None)
    if text is not None and (not field.decimal_known or other in proven_marks(texts)):
        hint = f", though “{witnesses[other]}” has the mark “{other}”" if other in witnesses else ""
        remedy = f"set the decimal mark to “{other}” and fit again"
        if field.decimal_known:
            remedy = f"write the field with the decimal mark “{field.decimal}” throughout"
        yield (
            f"In “{field.name}”, “{text.strip()}” is read as "
            f"{cells.number(text, field.decimal):.15g}, not as {cells.number(text, other):.15g}"
            f"{hint}. If that is wrong, {remedy}."
        )


def _lost_thousands(field: NumberField, column: Column, witness: str) -> Iterator[str]:
    """A CSV reader that leaves "24,8" as text has also taken "15.744" for a fraction."""
    values = field.read(column, ())
    values = values[np.isfinite(values)]
    if np.abs(values).max(initial=0) >= 1000:
        return
    fine = values[~np.isclose(values, values.round(2), rtol=1e-12, atol=0)]
    thousandths = len(fine) and np.allclose(fine, fine.round(3), rtol=1e-12, atol=0)
    if thousandths and np.abs(fine).min() >= 1:
        yield (
            f"“{field.name}” has values such as {fine[0]:.3f}, but “{witness}” has decimal "
            f"commas. If that means {1000 * fine[0]:.0f}, open the file again with a comma as "
            "its decimal mark."
        )


def _mixed_units(field: NumberField, column: Column, texts: Sequence[str]) -> Iterator[str]:
    """Such as "24.8%" beside 0.31, which is how a spreadsheet holds 31%."""
    examples: dict[str, object] = {}
    for text in texts:
        unit = cells.UNIT.search(text)
        if unit and cells.marks_of(text):
            examples.setdefault(unit[0], text.strip())
    if "%" in examples:
        bare = [cells.number(value, field.decimal) for value in column if "%" not in str(value)]
        bare = [value for value in bare if value > 0]
        if bare and max(bare) <= 1:
            examples[""] = f"{bare[0]:.15g}"
    if len(examples) > 1:
        yield (
            f"“{field.name}” has values such as {listed(list(examples.values()))}, which are read "
            "as if they had one unit. If they do not, convert them."
        )


def _padded(field: NumberField, texts: Sequence[str]) -> Iterator[str]:
    code = next(filter(PADDED.fullmatch, map(str.strip, texts)), None)
    if code and not proven_marks(texts):
        yield (
            f"“{field.name}” is read as an amount, though “{code}” looks like a code. "
            "If it is one, declare the field a category or remove it."
        )
