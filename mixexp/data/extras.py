"""Read what a question names besides the model's own fields: groups and chosen rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..errors import InputError
from ..protocol import Array
from . import cells
from .alignment import row_order
from .frames import raw_column, read_columns

BLANK = "(no value)"


def read_names(data: Any, name: str) -> list[str]:
    return [cells.name(value) or BLANK for value in read_columns(data, [name]).column(name)]


def read_mask(where: Any, data: Any, count: int) -> Array:
    """A missing value is false. Positions are refused, since [0, 1] could be either."""
    if where is None:
        return np.ones(count, bool)
    entries = raw_column("where", where) if np.ndim(where) == 1 else None
    if entries is None or len(entries) != count or not all(map(_is_answer, entries)):
        raise InputError(f"Set where to one true or false for each of the {count:,} rows.")
    mask = np.array([isinstance(e, cells.BOOLEAN_TYPES) and e for e in entries], bool)
    return mask[row_order(where, data, count, "The mask given as where")]


def _is_answer(entry: Any) -> bool:
    return entry is None or isinstance(entry, cells.BOOLEAN_TYPES) or entry != entry
