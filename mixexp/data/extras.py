"""Read what a question names besides the model's own fields: weights, groups and chosen rows."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..protocol import Array
from . import cells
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


def read_mask(where: Any, count: int) -> Array:
    """Positions are refused, since [0, 1] could be either."""
    if where is None:
        return np.ones(count, bool)
    mask = np.array(list(where) if np.ndim(where) == 1 else where)
    if mask.shape != (count,) or (count and mask.dtype != bool):
        raise InputError(f"Set where to one true or false for each of the {count:,} rows.")
    return mask.astype(bool)
