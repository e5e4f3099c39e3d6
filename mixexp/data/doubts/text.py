"""Doubts about numbers that were written as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .. import cells
from ..fields import NumberField
from ..recognition import PADDED, proven_marks
from ..schema import Schema
from ..table import Column, Table, listed


def about_text(schema: Schema, table: Table) -> Iterator[str]:
    for field in dict.fromkeys([schema.target, *schema.used_inputs, schema.size, *schema.coords]):
        if isinstance(field, NumberField):
            column = table.columns.get(field.name, ())
            texts = list(dict.fromkeys(value for value in column if isinstance(value, str)))
            yield from _assumed_mark(field, texts)
            yield from _mixed_units(field, column, texts)
            if field in schema.inputs:
                yield from _padded(field, texts)


def _assumed_mark(field: NumberField, texts: Sequence[str]) -> Iterator[str]:
    other = cells.OTHER_MARK[field.decimal]
    text = next(filter(cells.is_ambiguous, texts), None)
    if text is not None and (not field.decimal_known or other in proven_marks(texts)):
        remedy = f"set the decimal mark to “{other}” and fit again"
        if field.decimal_known:
            remedy = f"write the field with the decimal mark “{field.decimal}” throughout"
        yield (
            f"In “{field.name}”, “{text.strip()}” is read as "
            f"{cells.number(text, field.decimal):.15g}, not as {cells.number(text, other):.15g}. "
            f"If that is wrong, {remedy}."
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
