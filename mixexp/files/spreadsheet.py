"""CSV files in which a user's text stays text."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from .writing import write_whole

FORMULA = re.compile(r"\s*([=@]|[-+](?![\d.,]*\s*\Z))")  # a signed number is none


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in (header, *rows))
    # The byte-order mark makes Excel read accented names properly.
    write_whole("The table", {path: lambda file: file.write(text.getvalue().encode("utf-8-sig"))})


def _cell(value: str | float) -> str:
    if not isinstance(value, str):
        return f"{value:.10g}" if math.isfinite(value) else ""
    return inert(value)


def inert(text: str) -> str:
    """With an apostrophe in front if a spreadsheet would run it as a formula."""
    return f"'{text}" if FORMULA.match(text) else text
