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
    # A spreadsheet would run these as formulas.
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
