"""The least and the most that a fit takes. docs/data.md states them."""

from __future__ import annotations

from collections.abc import Sequence

from ..errors import InputError
from .table import listed

MIN_ROWS = 10
SPARE_ROWS = 3  # beyond one for each column, so that something is left to show the noise
MAX_ROWS = 1_000_000
MAX_COLUMNS = 100  # an engine's cost grows with their square
MAX_LEVELS = 100
MAX_CLASSES = 20  # each has a mixture of its own


def require_size(rows: int, inputs: int) -> None:
    """A reader can call this before it reads anything."""
    if rows > MAX_ROWS:
        raise InputError(
            f"There are {rows:,} rows, and the limit for a fit is {MAX_ROWS:,}. "
            "Fit a sample or one region; the model can then predict every row."
        )
    if inputs > MAX_COLUMNS:
        raise InputError(
            f"There are {inputs:,} inputs, and the limit is {MAX_COLUMNS}. Choose fewer."
        )


def require_columns(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The inputs make {columns:,} columns, counting categories, and the limit is "
            f"{MAX_COLUMNS}. Remove some inputs, or group their categories."
        )


def require_few_classes(name: str, levels: Sequence[str]) -> None:
    if len(levels) > MAX_CLASSES:
        raise InputError(
            f"The target “{name}” has {len(levels):,} classes, such as {listed(levels[:3])}, and "
            f"the limit is {MAX_CLASSES}. Group them, or choose another family if they are amounts."
        )
