"""Rows that are one area or record several times over."""

from __future__ import annotations

import numpy as np

from ...protocol import Array
from ..findings import fixing, keeping
from .areas import Areas, groups, numbered

CHANCE = 0.01  # the most rows that chance may be expected to make alike
MANY = 0.1  # of the rows. Fewer look-alikes are twins, such as two flats, and change little
MANY_GROUPS = 10  # so many are not all doubled by chance


def find_repeats(areas: Areas, rows: Array) -> Array:
    """For each row of the layer, a number that it shares only with its copies among `rows`."""
    units = np.arange(len(areas.table))
    alike = groups(column[rows] for column in areas.measures.values())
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
        if areas.places.size:
            copies = _joined(exact, ~telling & ~_has_neighbours(areas, rows, sites), copies)
    repeated = _rank_within(copies) > 0
    if repeated.any() and not areas.findings.certain(
        "repeated_rows",
        f"Another row is repeated in {areas.table.rows(rows[repeated])}. Each counts once.",
    ):
        return units

    suspects = _joined(alike, _is_telling(areas, rows, alike, []), copies)
    extra = (_rank_within(suspects) > 0) & ~repeated
    shared_sites = len(np.unique(groups([sites, alike]))) > len(np.unique(sites))
    doubled = areas.size and len(np.unique(groups([suspects, sites]))) < len(np.unique(exact))
    if (
        (extra.sum() > MANY * np.sum(~repeated) or (doubled and extra.any()))
        and not (shared_sites and areas.places.size)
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


def _is_telling(areas: Areas, rows: Array, group: Array, others: list[Array]) -> Array:
    """Whether a row's values are too rare for another row to share them by chance."""
    first = np.unique(group, return_index=True)[1]
    log_chance = np.full(len(rows), 2 * np.log(len(first)))
    columns = [(numbered(c[rows]), np.nan_to_num(c[rows]) != 0) for c in areas.measures.values()]
    for codes, informative in [*columns, *((codes, True) for codes in others)]:
        shares = np.bincount(codes[first], minlength=codes.max() + 1) / len(first)
        log_chance += np.where(informative, np.log(shares[codes]), 0)
    return np.asarray(log_chance < np.log(CHANCE))


def _has_neighbours(areas: Areas, rows: Array, sites: Array) -> bool:
    """Whether different observations share places, as flats or the people of a village do."""
    records = groups([sites, *(column[rows] for column in areas.measures.values())])
    return len(np.unique(records)) > len(np.unique(sites))


def _joined(group: Array, where: Array, otherwise: Array | None = None) -> Array:
    """`group` for the rows `where`. The others stay apart, or as `otherwise` has them."""
    rest = np.arange(len(group)) if otherwise is None else otherwise
    return numbered(np.where(where, group, -1 - rest))


def _rank_within(group: Array) -> Array:
    order = np.argsort(group, kind="stable")
    ranks = np.empty(len(group), int)
    ranks[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return ranks
