"""Find a table's header and its end, among the titles and footnotes that it was published with."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from . import cells

Row = Sequence[Any]

GLANCE = 80  # rows: enough for any title, and some of the table below it
# What GDAL, QGIS and pandas call a column that has no name.
MADE_UP = re.compile(r"(Field|field_|Unnamed: )\d+|\d{1,2}")
NOTE = re.compile(r"(?i)(sources?|(foot)?notes?|copyright)\b|[*†‡©#¹²³`]|[\[(]\w{1,8}[\])]|\d[.)] ")
SENTENCE = 7  # words; more than in a place's name
YEARS = range(1800, 2101)


@dataclass(frozen=True)
class Header:
    row: int
    start: int  # the first row of data
    names: tuple[str, ...]


def unnamed(names: Sequence[str]) -> bool:
    """Whether a reader took something else for the header, or took none."""
    counted = list(names) == list(map(str, range(len(names))))
    made_up = [n for n in names if MADE_UP.fullmatch(n) and (counted or not n.isdigit())]
    return 2 * len(made_up) >= len(names) > 1


def find_header(names: Sequence[str], rows: Sequence[Row]) -> Header | None:
    """The only one of the first rows that can name the columns. `names` fill its blanks."""
    texts = [list(map(_text, row)) for row in rows]
    width = max((sum(map(bool, row)) for row in texts), default=0)
    full = [number for number, row in enumerate(texts) if 2 * sum(map(bool, row)) > width > 1]
    lower = [texts[number] for number in full[max(1, len(full) // 2) :]]
    numeric = [index for index, column in enumerate(zip(*lower)) if _holds_numbers(column)]
    candidates = []
    for number in full:
        heads = [texts[number][index] for index in numeric]
        if _are_names(heads, [[row[index] for row in lower] for index in numeric]):
            filled = list(filter(None, texts[number]))
            if len(set(filled)) == len(filled):  # a row of units, or of groups, repeats itself
                candidates.append(number)
        elif any(map(is_number, heads)):
            break
    # A title or a row of groups can be wide too, but it leaves some columns of numbers unnamed.
    whole = [number for number in candidates if all(texts[number][index] for index in numeric)]
    if len(whole or candidates) != 1:
        return None
    [row] = whole or candidates
    if any(any(map(is_number, texts[number][1:])) for number in full if number < row):
        return None
    found = [
        t or (n if MADE_UP.fullmatch(n) else f"Field{i}")
        for i, (t, n) in enumerate(zip(texts[row], names), 1)
    ]
    start, key = row + 1, next(i for i, column in enumerate(zip(*lower)) if any(column))
    while start < len(texts) and not texts[start][key] and not any(map(is_number, texts[start])):
        start += 1  # blank, or the units
    return Header(row, start, tuple(found)) if len(set(found)) == len(found) else None


def notes_below(from_the_end: Iterable[Row]) -> int:
    """How many of the last rows are footnotes or blank. An area with no values is neither."""
    count = 0
    for number, row in enumerate(from_the_end, 1):
        filled = list(filter(None, map(_text, row)))
        marked = not filled or bool(NOTE.match(filled[0]))
        if len(filled) > max(1, len(row) // 2) or (not marked and any(map(is_number, filled))):
            return count if len(row) > 1 else 0
        if marked or len(filled[0].split()) >= SENTENCE:
            count = number
    return 0  # there is no table above them


def is_number(value: Any) -> bool:
    return math.isfinite(cells.number(value, "."))


def _text(value: Any) -> str:
    return cells.name(value) or ""


def _holds_numbers(column: Sequence[str]) -> bool:
    return 2 * sum(map(is_number, column)) > sum(map(bool, column))


def _are_names(heads: Sequence[str], columns: Sequence[Sequence[str]]) -> bool:
    """Whether what stands above columns of numbers is their names, and not more of them."""
    words = years = numbers = 0
    for head, column in zip(heads, columns):
        if not is_number(head):
            words += bool(head) and (
                (len(head) == 1 and head.isalpha()) or not cells.is_withheld(head)
            )
        elif _is_year(head) and 2 * sum(map(_is_year, column)) < len(column):
            years += 1
        else:
            numbers += 1
    return words > numbers or (years > 1 and not numbers)


def _is_year(text: str) -> bool:
    return text.isdecimal() and int(text) in YEARS
