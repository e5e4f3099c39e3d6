"""CSV files in which a user's text stays text."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    # The byte-order mark makes Excel read accented names properly.
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows(map(_cell, row) for row in (header, *rows))


def _cell(value: str | float) -> str:
    if not isinstance(value, str):
        return f"{value:.10g}" if math.isfinite(value) else ""
    return inert(value)


def inert(text: str) -> str:
    """With an apostrophe in front if a spreadsheet would run it as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
