"""Rows that are one area or record several times over."""

from __future__ import annotations

import numpy as np

from ...protocol import Array
from ..findings import fixing, keeping
from .areas import Areas, groups, in_single_precision, numbered

CHANCE = 0.01  # the most rows that chance may be expected to make alike
MANY = 0.1  # of the rows. Fewer look-alikes are twins, such as two flats, and change little
MANY_GROUPS = 10  # so many are not all doubled by chance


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
