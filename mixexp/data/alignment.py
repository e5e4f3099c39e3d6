"""Match what is given row by row to the data's rows, whatever order it comes in."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import InputError
from ..protocol import Array
from .schema import Schema, Values

SAME_ORDER = "Give the same rows in the same order."


def row_order(given: Any, data: Any, count: int, what: str) -> Array:
    """Where each of the data's rows is in `given`: by its pandas index, or else by position."""
    theirs, ours, positions = _index(given), _index(data), np.arange(count)
    if theirs is None or theirs.tolist() == (positions if ours is None else ours).tolist():
        return positions
    if ours is None:
        fault = "has an index of its own, and the data has none to match it to"
    elif theirs.equals(ours):  # as lists, labels of NaN differ
        return positions
    elif not (ours.is_unique and theirs.is_unique):
        fault = "is not indexed as the data is, and repeated labels cannot be matched"
    elif theirs.nlevels != ours.nlevels or not ours.isin(theirs).all():
        fault = "has other index labels than the data"
    else:
        return np.asarray(theirs.get_indexer(ours))
    raise InputError(
        f"{what} {fault}. Make it from the data itself, or give plain arrays in the data's order."
    )


def matched(schema: Schema, data: Any, before: Values, changed: Any, after: Values) -> Values:
    """`after`, the values of `changed`, in the order of the data's."""
    if len(before) != len(after):
        raise InputError(
            f"The data has {len(before):,} rows but the changed data has {len(after):,}. "
            f"{SAME_ORDER}"
        )
    after = after[row_order(changed, data, len(before), "The changed data")]
    may_move = any(axis in schema.inputs for axis in schema.coords)
    if not may_move and not _same_places(before, after):
        raise InputError(
            f"The changed data's rows are in other places than the data's. {SAME_ORDER}"
        )
    if _is_resorted(before, after):
        raise InputError(f"The changed data has the data's values in another order. {SAME_ORDER}")
    return after


def same_rows(first: Values, second: Values) -> bool:
    """Either may lack the target or the sizes, which prediction does not need."""
    optional = [(first.exact, second.exact), (first.sizes, second.sizes)]
    return (
        _equal(first.inputs, second.inputs)
        and _same_places(first, second)
        and all(_equal(*pair) for pair in optional if np.isfinite(pair).any(axis=1).all())
    )


def _index(data: Any) -> Any:
    parts = data.values() if isinstance(data, Mapping) else [data]
    return next((part.index for part in parts if hasattr(type(part), "iloc")), None)


def _is_resorted(before: Values, after: Values) -> bool:
    """An index that was reset, or never there, does not show it, but the values do."""
    ours, theirs = ([v.target, v.sizes, *v.coordinates.T] for v in (before, after))
    if any(map(_is_shuffled, ours, theirs)):
        return True
    # Inputs may be swapped between areas on purpose, if something else shows the rows' order.
    if any(_equal(old, new) and len(np.unique(old)) > 1 for old, new in zip(ours, theirs)):
        return False
    return any(map(_is_shuffled, before.inputs.T, after.inputs.T))


def _is_shuffled(old: Array, new: Array) -> bool:
    return not _equal(old, new) and _equal(np.sort(old), np.sort(new))


def _equal(first: Array, second: Array) -> bool:
    return np.array_equal(first, second, equal_nan=True)


def _same_places(first: Values, second: Values) -> bool:
    # Close enough for a change of CRS and back, and not for the area next door.
    return np.allclose(first.coordinates, second.coordinates, rtol=1e-7, equal_nan=True)
