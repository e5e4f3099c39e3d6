"""Years, quarters, months and dates as people write them, put in order."""

from __future__ import annotations

import calendar
import datetime
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..protocol import Array
from . import cells
from .table import Column, Table, listed

MOST_TIMES = 200
YEAR = r"((?:1[5-9]|2[0-4])\d\d)"
SPAN = re.compile(rf"{YEAR} ?[-–/_] ?(\d\d|\d{{4}})")  # 2019/20, 2019-2021, or the month 2019-03
QUARTER = re.compile(rf"(?i)(?:{YEAR}[-/ ]?Q([1-4])|Q([1-4])[-/ ]?{YEAR})")
ISO = re.compile(rf"{YEAR}[-/.](\d\d?)[-/.](\d\d?)(?:[ T](\d\d):(\d\d).*)?")
LOCAL = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.]{YEAR}(?: 00:00.*)?")
MONTH = re.compile(rf"(?:(\d\d?)[-/. ])??([A-Za-z]{{3,9}}|\d\d?)[-/. ]+{YEAR}")
SHORT_MONTH = re.compile(r"([A-Za-z]{3,9})-(\d\d)")  # Jan-19, as Excel shows one
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
LABELLED = re.compile(r"\D*?(\d{1,4})\D*")  # FY2019, 2021 Census, Wave 3


@dataclass(frozen=True)
class Times:
    """A grouping. A moment is a year with its fraction, or else the number that the field holds."""

    name: str
    levels: tuple[str, ...] = ()  # in order
    moments: tuple[float, ...] = ()
    months: bool = False  # whether 2011-12 is a month
    day_first: bool = True

    named = True

    @classmethod
    def of(cls, name: str, column: Column, missing: Sequence[str]) -> Times:
        texts = list(dict.fromkeys(t for t in texts_of(column) if t and t not in missing))
        ends = [(int(m[1]) % 100, int(m[2])) for m in map(SPAN.fullmatch, texts) if m]
        # Spans of years all have one length, and the months of a year do not.
        months = all(1 <= end <= 12 for _, end in ends) and len({b - a for a, b in ends}) > 1
        first, second = (cls(name, months=months, day_first=each) for each in (True, False))
        moments, others = (np.array(list(map(each.moment, texts))) for each in (first, second))
        if np.isnan(others).sum() < np.isnan(moments).sum():
            first, moments = second, others
        elif not np.isnan(others).any() and (np.argsort(moments) != np.argsort(others)).any():
            raise InputError(
                f"The dates in “{name}”, such as {listed(texts, 3)}, may have the day or the month "
                "first. Write them as 2021-03-21."
            )
        if unread := [text for text, moment in zip(texts, moments) if math.isnan(moment)]:
            raise InputError(
                f"“{name}” holds {listed(unread)}, which cannot be put in order of time. Use years "
                "such as 2019 or 2019/20, dates, or numbers."
            )
        _require_order(first, [text for text in texts if LABELLED.fullmatch(text)])
        distinct, firsts = np.unique(moments, return_index=True)
        if len(distinct) > MOST_TIMES:
            raise InputError(
                f"“{name}” has {len(distinct):,} times, and the limit is {MOST_TIMES}. Use the "
                "year or the month, with one row for each area in each."
            )
        return replace(
            first, levels=tuple(texts[n] for n in firsts), moments=tuple(distinct.tolist())
        )

    def moment(self, text: str) -> float:
        """NaN if it is no time."""
        with suppress(ValueError):
            if found := SPAN.fullmatch(text):
                return _at(found[1], found[2] if self.months else 1)
            if found := QUARTER.fullmatch(text):
                return _at(found[1] or found[4], 3 * int(found[2] or found[3]) - 2)
            if found := ISO.fullmatch(text):
                return _at(*filter(None, found.groups()))
            if found := LOCAL.fullmatch(text):
                return _at(found[3], *found.groups()[:2][:: -1 if self.day_first else 1])
            if (found := SHORT_MONTH.fullmatch(text)) and found[1][:3].lower() in MONTHS:
                return _at(
                    (int(found[2]) + 50) % 100 + 1950, MONTHS.index(found[1][:3].lower()) + 1
                )
            if found := MONTH.fullmatch(text):
                named = found[2][:3].lower()
                if named.isdigit() or named in MONTHS:
                    month = MONTHS.index(named) + 1 if named in MONTHS else named
                    return _at(found[3], month, found[1] or 1)
            return float(
                found[1] if (found := LABELLED.fullmatch(text)) and text[0] != "-" else text
            )
        return math.nan

    def moments_of(self, table: Table, missing: Sequence[str]) -> Array:
        """Each row's. A table without the field is taken to be of the latest time."""
        if self.name not in table.columns:
            return np.full(len(table), self.moments[-1])
        texts = texts_of(table.column(self.name))
        known = {t: math.nan if t in missing else self.moment(t) for t in set(texts)}
        return np.array([known[text] for text in texts], float)

    def read(self, table: Table, missing: Sequence[str], numbers: Any, places: Array) -> Array:
        """As in `Rows.groups`."""
        return self.codes(self.moments_of(table, missing))

    def codes(self, moments: Array) -> Array:
        own = np.array(self.moments)
        nearest = np.searchsorted((own[1:] + own[:-1]) / 2, moments)
        steps = np.minimum(abs(moments - own[nearest]) / np.diff(own).mean(), 1e6)
        return np.asarray(nearest + steps / (1 + steps))

    def only(self, numbers: Iterable[int]) -> Times:
        levels, moments = zip(*((self.levels[n], self.moments[n]) for n in numbers))
        return replace(self, levels=levels, moments=moments)

    def first(self, count: int) -> Times:
        """A time gives no row away."""
        return self

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Times:
        levels, moments = tuple(map(str, stored["levels"])), tuple(map(float, stored["moments"]))
        return cls(
            str(stored["name"]), levels, moments, bool(stored["months"]), bool(stored["day_first"])
        )


def _require_order(times: Times, labelled: list[str]) -> None:
    """A number alone does not order Spring and Autumn 2019, or FY99 and FY00."""
    seen: dict[float, str] = {}
    for text in labelled:
        other = seen.setdefault(times.moment(text), text)
        labels = {re.sub(r"[\W\d]", "", each).casefold() for each in (text, other)} - {""}
        late = [each for key, each in seen.items() if 80 <= key < 100]
        early = [each for key, each in seen.items() if key < 10 and re.search(r"0\d", each)]
        if len(labels) > 1 or (late and early):
            pair = [late[0], early[0]] if late and early else [other, text]
            raise InputError(
                f"“{times.name}” holds {listed(pair)}, whose order is not certain. Write years in "
                "full, or use dates such as 2021-03-21."
            )


def texts_of(column: Column) -> list[str]:
    """Blank for none. A date is written as it would be in a text field."""
    if getattr(column, "dtype", np.dtype(object)).kind == "M":
        column = column.astype("datetime64[s]").tolist()
    names = {value: cells.name(value) or "" for value in set(column) if value == value}
    return [re.sub(r"[ T]00:00:00(\.0+)?(Z|\+00:?00)?$", "", names.get(v, "")) for v in column]


def periods(moments: Array) -> tuple[list[str], list[str]] | None:
    """When each of these moments starts and ends, in ISO's form. None unless they are years."""
    distinct = np.unique(moments[np.isfinite(moments)])
    if not len(distinct) or distinct[0] < 1500 or distinct[-1] > 2500:
        return None
    edges = list(map(_date, [*distinct, distinct[-1] + np.diff(distinct).min(initial=1)]))
    starts, ends = edges[:-1], [each - datetime.timedelta(seconds=1) for each in edges[1:]]
    numbers = np.searchsorted(distinct, moments).tolist()
    texts = [[*(each.isoformat() for each in part), ""] for part in (starts, ends)]
    return [texts[0][n] for n in numbers], [texts[1][n] for n in numbers]


def _at(year: Any, month: Any, day: Any = 1, *clock: Any) -> float:
    when = datetime.datetime(*map(int, (year, month, day, *clock)))  # type: ignore[arg-type]
    gone = when - datetime.datetime(when.year, 1, 1)
    return when.year + gone / datetime.timedelta(365 + calendar.isleap(when.year))


def _date(moment: float) -> datetime.datetime:
    year, part = divmod(moment, 1)
    minutes = round(part * (365 + calendar.isleap(int(year))) * 24 * 60)
    return datetime.datetime(int(year), 1, 1) + datetime.timedelta(minutes=minutes)
