"""The same areas at several times."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from ...errors import Choice, InputError
from ...protocol import Array
from .. import cells
from ..findings import fixing, keeping
from ..names import words_of
from ..recognition import DATE
from ..table import Column
from ..times import texts_of
from .areas import Areas, Panel, as_numbers, groups, numbered

TIME_WORD = re.compile(
    r"years?|yr|date|time|period|month|quarter|week|wave|census|jahr|jaar|ann?o|annee"
)
YEAR = re.compile(r"(1[89]|2[01])\d\d(\D.*)?")
FEW_AREAS = 5


def find_earlier(areas: Areas, rows: Array) -> Array:
    """Those of `rows` to leave out, so that each area is there at one time."""
    if areas.panel:
        _require_once(areas, areas.panel, rows)
        return rows[:0]
    placed = bool(areas.places.size or areas.areas.any())
    sites = numbered(areas.sites[rows])
    counts = np.bincount(sites)
    drawn = bool(areas.areas[rows].all())
    # Rows for each area at which even a patchy panel is one. A house is sold again, but it has
    # no population, and seldom an outline.
    patchy = (1 if drawn else 1.2) if areas.size else 2 if drawn else np.inf
    if placed and (len(counts) < FEW_AREAS or len(rows) <= min(patchy, 1.5) * len(counts)):
        return rows[:0]
    for name, column in _time_fields(areas, rows, by_name=not placed):
        times = numbered(column)
        keys = [(sites, patchy)] if placed else _keys(areas, rows, patchy)
        if not any(_is_panel(key, times, least) for key, least in keys):
            continue
        latest = _latest([column[row] for row in np.unique(times, return_index=True)[1]])
        choices = [keeping("Treat every row as a separate area", "several_times")]
        if latest is not None:
            choices.insert(0, fixing(f"Use only {latest}", "several_times"))
        key = areas.may_follow and _area_field(areas, rows, sites if placed else None, times, name)
        if key and name not in areas.measures:
            label = f"Follow each “{key}” over “{name}”"
            choices.insert(0, Choice(label, {"area": key, "time": name}))
        if areas.findings.unclear(
            "several_times",
            f"The same areas appear at {times.max() + 1} values of “{name}”, in "
            f"{areas.table.rows(rows)}. Taken as separate areas, they would make intervals too "
            "narrow and count each area several times.",
            *choices,
        ):
            return rows[[cells.name(value) != latest for value in column]]
        return rows[:0]
    usual = np.bincount(counts).argmax() if len(counts) else 0
    if (
        drawn
        and usual > 1
        and (areas.size or np.mean(counts == usual) > 0.9)
        and areas.have_neighbours(rows)
    ):
        which = "Each" if (counts == usual).all() else "The usual"
        areas.findings.unclear(
            "several_times",
            f"{which} area has {usual} rows with different values, as in "
            f"{areas.table.rows(rows[sites == np.argmax(counts == usual)])}. They may be several "
            "years or groups. Filter the layer to one of them.",
            keeping("Treat every row as a separate area", "several_times"),
        )
    return rows[:0]


def _require_once(areas: Areas, panel: Panel, rows: Array) -> None:
    """The rows are of one time."""
    rows = rows[~np.isnan(panel.codes[rows])]
    codes, counts = np.unique(panel.codes[rows], return_counts=True)
    if len(repeated := codes[counts > 1]):
        twice, table = rows[panel.codes[rows] == repeated[0]], areas.table
        area, time = (
            texts_of(table.columns[name][twice[0] : twice[0] + 1])[0]
            if name in table.columns
            else ""
            for name in panel[:2]
        )
        who = f"The area “{area}”" if area else "An area"
        when = f"at {time}" if time else f"and there is no “{panel.time}”"
        raise InputError(
            f"{who} is there more than once {when}, in {table.rows(twice)}."
            + f" So are {len(repeated) - 1:,} others." * (len(repeated) > 1)
            + f" Leave one row for each “{panel.area}” at each “{panel.time}”."
        )


def _area_field(areas: Areas, rows: Array, sites: Array | None, times: Array, time: str) -> str:
    """One that names each area once at each time. Codes are preferred to measurements."""
    found: list[tuple[int, int, bool, int, str]] = []
    for name, column in areas.others.items():
        key, numbers = numbered(numbered(column)[rows]), as_numbers(column)
        whole = numbers is None or not (numbers[rows] % 1).any()
        once = len(np.unique(groups([key, times]))) > 0.95 * len(rows)
        if name != time and whole and once and key.max() < 0.75 * len(rows):
            pairs = key.max() + 1 if sites is None else len(np.unique(groups([key, sites])))
            found.append((pairs, -key.max(), numbers is not None, len(found), name))
    return (
        min(found)[-1] if found and (sites is None or min(found)[0] < 1.2 * sites.max() + 1) else ""
    )


def _time_fields(areas: Areas, rows: Array, *, by_name: bool) -> Iterator[tuple[str, Column]]:
    table = areas.table
    for name in dict.fromkeys([*table.others, *table.columns]):
        named = any(map(TIME_WORD.fullmatch, words_of(name)))
        if name == areas.target or (by_name and not named):
            continue
        whole = table.columns[name] if name in table.columns else table.others[name]()
        column = [whole[row] for row in rows.tolist()]
        texts = [cells.name(value) or "" for value in column[:100]]
        if named or all(YEAR.fullmatch(text) or DATE.match(text) for text in texts):
            yield name, column


def _keys(areas: Areas, rows: Array, patchy: float) -> Iterator[tuple[Array, float]]:
    """Any field may name the areas. Numbers tie by chance, so they need a full panel."""
    for column in areas.others.values():
        yield numbered(numbered(column)[rows]), patchy if as_numbers(column) is None else np.inf


def _is_panel(key: Array, times: Array, patchy: float) -> bool:
    """Most areas are there at most times, and once. Repeat sales and flats are not."""
    pairs, areas, count = len(np.unique(groups([key, times]))), key.max() + 1, times.max() + 1
    full = pairs > max(0.6 * count, 1.5) * areas or (pairs > patchy * areas and count < areas)
    return bool(areas >= FEW_AREAS and count > 1 and full and pairs > 0.95 * len(key))


def _latest(times: list[object]) -> str | None:
    """None unless their order is certain: numbers, or texts that start with the year."""
    names = list(filter(None, map(cells.name, times)))
    if all(map(cells.is_numeric, filter(cells.name, times))):
        return max(names, key=float)
    if all(map(YEAR.fullmatch, names)) and len({re.sub(r"\d", "0", n) for n in names}) == 1:
        return max(names)
    return None
