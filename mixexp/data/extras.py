"""Read what a question names besides the model's own fields: weights, groups and chosen rows."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..protocol import Array
from . import cells
from .alignment import row_order
from .doubts.text import about_text
from .fields import NumberField
from .frames import read_columns
from .new_rows import read_fields
from .recognition import recognise_numbers
from .schema import Schema

BLANK = "(no value)"


def read_numbers(schema: Schema, data: Any, name: str, role: str) -> tuple[Array, list[str]]:
    """A numeric field, read as the fit read it if it did, and the doubts about that reading."""
    table = read_fields(schema, data, [name])
    column = table.column(name)
    for known in (schema.size, schema.target, *schema.inputs):
        if isinstance(known, NumberField) and known.name == name:
            return known.read(column, schema.missing), []
    numbers = (f for f in (schema.target, *schema.inputs) if isinstance(f, NumberField))
    like = next(numbers, NumberField(name, ".", False))
    field = recognise_numbers(replace(like, name=name), role, column, schema.missing)
    alone = replace(schema, target=field, inputs=(), weights=None, exposure=None, coords=())
    return field.read(column, schema.missing), list(about_text(alone, table))


def read_names(data: Any, name: str) -> list[str]:
    return [cells.name(value) or BLANK for value in read_columns(data, [name]).column(name)]


def read_mask(where: Any, data: Any, count: int) -> Array:
    """A missing value is false. Positions are refused, since [0, 1] could be either."""
    if where is None:
        return np.ones(count, bool)
    entries = (
        read_columns({"where": where}, ["where"]).column("where") if np.ndim(where) == 1 else None
    )
    if entries is None or len(entries) != count or not all(map(_is_answer, entries)):
        raise InputError(f"Set where to one true or false for each of the {count:,} rows.")
    mask = np.array([isinstance(e, cells.BOOLEAN_TYPES) and e for e in entries], bool)
    return mask[row_order(where, data, count, "The mask given as where")]


def _is_answer(entry: Any) -> bool:
    return entry is None or isinstance(entry, cells.BOOLEAN_TYPES) or entry != entry
