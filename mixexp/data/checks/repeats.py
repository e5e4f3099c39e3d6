"""Rows that are one area or record several times over: as copies, or at several times."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from ...protocol import Array
from .. import cells
from ..findings import fixing, keeping
from ..recognition import DATE
from ..table import Column, words_of
from .areas import Areas, as_numbers, groups, in_single_precision, numbered

CHANCE = 0.01  # the most rows that chance may be expected to make alike
MANY = 0.1  # of the rows. Fewer look-alikes are twins, such as two flats, and change little
MANY_GROUPS = 10  # so many are not all doubled by chance
TIME_WORD = re.compile(
    r"years?|yr|date|time|period|month|quarter|week|wave|census|jahr|jaar|ann?o|annee"
)
YEAR = re.compile(r"(1[89]|2[01])\d\d(\D.*)?")
FEW_AREAS = 5


def find_repeats(areas: Areas, rows: Array) -> Array:
    """For each row of the layer, a number that it shares only with its copies among `rows`."""
    units = np.arange(len(areas.table))
    alike = groups(in_single_precision(column[rows]) for column in areas.measures.values())
    if len(rows) == len(np.unique(alike)):
        return units
    sites, others = areas.sites[rows], [numbered(c)[rows] for c in areas.others.values()]
    records = groups([alike, *others])
    exact = groups([records, sites])
    telling = _is_telling(areas, rows, records, others)

    sizes = np.bincount(exact)
    times = np.gcd.reduce(sizes) if len(sizes) >= MANY_GROUPS else 1
    if times > 1 and not telling.all():
        # Rows may be alike by nature here, so only the doubling of the whole layer is undone.
        copies = groups([exact, _rank_within(exact) // times])
    else:
        # One area's parts lie apart. A size or a code shows that they are not just look-alikes.
        parts = (areas.areas[rows] > 0) & bool(areas.size or others)
        copies = _joined(groups([records, np.where(parts, -1, sites)]), telling)
        if areas.places.size and not areas.have_neighbours(rows):
            copies = _joined(exact, ~telling, copies)
    repeated = _rank_within(copies) > 0
    if repeated.any() and not areas.findings.certain(
        "repeated_rows",
        f"Another row is repeated in {areas.table.rows(rows[repeated])}. Each counts once.",
    ):
        return units

    together = groups([alike, sites])
    on_top = (np.bincount(together)[together] > 1) & bool(areas.places.size)
    suspects = _joined(alike, _is_telling(areas, rows, alike, []) | on_top, copies)
    extra = (_rank_within(suspects) > 0) & ~repeated
    are_areas = areas.size or areas.areas.any()
    doubled = are_areas and len(np.unique(groups([suspects, sites]))) < len(np.unique(exact))
    if (
        (extra.sum() > MANY * np.sum(~repeated) or (doubled and extra.any()))
        and not (areas.places.size and areas.have_neighbours(rows))
        and areas.findings.unclear(
            "possible_repeats",
            f"The target and every input repeat those of another row in "
            f"{areas.table.rows(rows[extra])}. A join may have copied one area's values to "
            "several rows, which would count it several times.",
            fixing("Count each set of values once", "possible_repeats"),
            keeping("They are separate observations", "possible_repeats"),
        )
    ):
        copies = suspects
    units[rows] = len(units) + copies
    return units


def copies_among(units: Array, chosen: Array, areas: Array) -> Array:
    """The chosen rows that another stands for: the largest of them, or else the first."""
    order = np.flatnonzero(chosen)[np.argsort(-areas[chosen], kind="stable")]
    copies = np.zeros(len(units), bool)
    copies[order] = _rank_within(units[order]) > 0
    return copies


def find_earlier(areas: Areas, rows: Array) -> Array:
    """Those of `rows` to leave out, so that each area is there at one time."""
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


def _is_telling(areas: Areas, rows: Array, group: Array, others: list[Array]) -> Array:
    """Whether a row's values are too rare for another row to share them by chance."""
    first = np.unique(group, return_index=True)[1]
    measures = {name: in_single_precision(c[rows]) for name, c in areas.measures.items()}
    # Where rows often differ in the target alone, as a village's people do, some agree in it too.
    rest = [measures[name] for name in measures if name != areas.target]
    near = len(first) - len(np.unique(groups([*rest, *others])))
    few_values = len(np.unique(areas.measures[areas.target][rows])) <= MANY_GROUPS
    if near > (0 if few_values else 0.2 * len(first)):
        return np.zeros(len(rows), bool)
    log_chance = np.full(len(rows), 2 * np.log(len(first)))
    columns = [(numbered(column), np.nan_to_num(column) != 0) for column in measures.values()]
    for codes, informative in [*columns, *((codes, True) for codes in others)]:
        shares = np.bincount(codes[first], minlength=codes.max() + 1) / len(first)
        log_chance += np.where(informative, np.log(shares[codes]), 0)
    return np.asarray(log_chance < np.log(CHANCE))


def _joined(group: Array, where: Array, otherwise: Array | None = None) -> Array:
    """`group` for the rows `where`. The others stay apart, or as `otherwise` has them."""
    rest = np.arange(len(group)) if otherwise is None else otherwise
    return numbered(np.where(where, group, -1 - rest))


def _rank_within(group: Array) -> Array:
    order = np.argsort(group, kind="stable")
    ranks = np.empty(len(group), int)
    ranks[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return ranks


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
