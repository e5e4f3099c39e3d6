"""Rows that hold other rows: totals among the areas, and areas that overlap."""

from __future__ import annotations

import re

import numpy as np

from ...protocol import Array
from ..findings import fixing, keeping
from ..table import listed
from .areas import Areas, as_numbers
from .text import texts_of

TOTAL = re.compile(r"(?i)\b(sub-?)?totals?\W*$|^\W*(total (of|for)\b|totale?$|(ins)?gesamt$)")
FILLED = 0.8  # of a total's polygon, by the areas in it. A few may be missing
MOST_LEVELS = 3  # of totals above the areas
SEARCHED_ROWS = 5000  # among more, an unweighted total is one row of too many to matter


def find_totals(areas: Areas, rows: Array) -> Array:
    """Those of `rows` that sum up others."""
    totals = _drawn_totals(areas, rows)
    if not len(totals):
        totals = _summed_totals(areas, rows)
    note = f"The other rows are summed up in {areas.table.rows(totals)}, so those are left out."
    if len(totals) and not areas.findings.certain("total_rows", note):
        return rows[:0]
    return np.union1d(totals, _named_totals(areas, np.setdiff1d(rows, totals)))


def find_overlaps(areas: Areas, rows: Array) -> Array:
    """Those of `rows` to leave out, so that no ground is counted twice."""
    outer, inner = _covering(areas, rows)
    if not len(outer):
        return rows[:0]
    lone = len(rows) - len(np.unique(inner)) < 3 and len(rows) > 10  # too few to be meant
    fix = areas.findings.unclear(
        "overlaps",
        f"The same ground is covered twice: {areas.table.rows(np.unique(outer))} over "
        f"{areas.table.rows(np.unique(inner))}. These may be old and new boundaries, or totals "
        "among the areas.",
        fixing("Keep the smaller areas", "keep_smaller"),
        *[fixing("Keep the larger areas", "keep_larger")] * (not lone),
        keeping("Keep both", "overlaps"),
    )
    if fix is None:
        return rows[:0]
    kept, lost = (inner, outer) if fix == "keep_smaller" else (outer, inner)
    order = np.argsort(areas.areas[kept] * (1 if fix == "keep_smaller" else -1), kind="stable")
    gone: set[int] = set()
    for winner, loser in zip(kept[order].tolist(), lost[order].tolist()):
        if winner not in gone:
            gone.add(loser)
    return rows[np.isin(areas.sites[rows], areas.sites[list(gone)])]


def _covering(areas: Areas, rows: Array) -> tuple[Array, Array]:
    """Pairs of a polygon and a smaller one in it, where such take up half of it or more."""
    sizes, polygons = areas.areas, areas.table.polygons
    rows = rows[sizes[rows] > 0]
    rows = rows[np.unique(areas.sites[rows], return_index=True)[1]]
    # Shapes of one size that overlap are buffers round points.
    if polygons is None or len(rows) < 2 or np.std(sizes[rows]) < 0.05 * np.mean(sizes[rows]):
        return rows[:0], rows[:0]
    outer, inner = polygons.covering(rows)
    larger = (sizes[outer] > sizes[inner]) | ((sizes[outer] == sizes[inner]) & (outer > inner))
    outer, inner = outer[larger], inner[larger]
    # A town is often drawn on top of the county round it, which does not count its people.
    much = np.bincount(outer, sizes[inner], len(sizes))[outer] > 0.5 * sizes[outer]
    much |= np.bincount(outer)[outer] > max(0.9 * len(rows), 10)  # the country round them all
    return outer[much], inner[much]


def _drawn_totals(areas: Areas, rows: Array) -> Array:
    """Polygons that the smallest ones fill, if they cover the whole map."""
    outer, inner = _covering(areas, rows)
    totals, smallest, sizes = np.unique(outer), ~np.isin(inner, outer), areas.areas
    filled = np.bincount(outer[smallest], sizes[inner[smallest]], len(sizes))[totals]
    found = np.isin(areas.sites[rows], areas.sites[totals])
    covered = np.isin(areas.sites[rows[~found]], areas.sites[inner])
    nested = len(totals) and (np.abs(filled / sizes[totals] - 1) < 1 - FILLED).all()
    return rows[found] if nested and covered.mean() > 0.95 and found.mean() < 0.5 else rows[:0]


def _named_totals(areas: Areas, rows: Array) -> Array:
    """A total whose parts are not all there, or that is of some rows only, shows by its name."""
    if not 10 <= len(rows) <= SEARCHED_ROWS:
        return rows[:0]
    sizes = areas.measures[areas.size][rows] if areas.size else None
    large = True if sizes is None else sizes > np.median(sizes[~np.isnan(sizes)])
    for name, column in areas.others.items():
        labels = set(texts_of(column))
        named = set(filter(TOTAL.search, labels))
        if not named or len(labels) < len(rows) / 2:  # a category, and not the rows' names
            continue
        found = rows[large & np.array([str(column[row]) in named for row in rows.tolist()])]
        if 0 < len(found) < len(rows) / 3 and areas.findings.unclear(
            "total_rows",
            f"“{name}” is {listed([str(column[row]) for row in found], 3)} in "
            f"{areas.table.rows(found)}. A total among the areas would count them twice.",
            fixing("Leave those rows out", "total_rows"),
            keeping("No row is a total", "total_rows"),
        ):
            return found
    return rows[:0]


def _summed_totals(areas: Areas, rows: Array) -> Array:
    columns = dict(areas.measures)
    if areas.size is None and len(rows) <= SEARCHED_ROWS and not areas.areas.any():
        numbers = {name: as_numbers(column) for name, column in areas.others.items()}
        columns.update({name: column for name, column in numbers.items() if column is not None})
    for name, column in columns.items():
        known = rows[np.isfinite(column[rows])]
        # Among a few small counts, the largest can be the sum of the rest by chance.
        if len(np.unique(column[known])) < 10 or column[known].min() < 0:
            continue
        order = known[np.argsort(-column[known], kind="stable")]
        shares = column[order] / column[order[0]]
        others = [c[order] for other, c in areas.measures.items() if other != name]
        count = _top_totals(shares, others)
        if count:
            return np.sort(order[:count])
        if _is_fine(shares) and any(
            abs(shares.sum() - levels - 1) < 1e-9 for levels in range(2, MOST_LEVELS + 1)
        ):
            areas.findings.unclear(
                "total_rows",
                f"“{name}” adds up to exactly {shares.sum():.0f} times its value in "
                f"{areas.table.rows(order[:1])}, so there seem to be a total and subtotals among "
                "the rows. Filter them out.",
                keeping("No row is a total", "total_rows"),
            )
    return rows[:0]


def _top_totals(shares: Array, others: list[Array]) -> int:
    """How many of the largest rows add up to the rest, once or several times."""
    above = np.cumsum(shares)[: len(shares) // 3]
    levels = above / (shares.sum() - above + 1e-300)
    near = (np.abs(levels / levels.round().clip(1, MOST_LEVELS) - 1) < 0.01).nonzero()[0]
    for last in near[:10].tolist():
        count, times = last + 1, round(levels[last])
        exact = abs(levels[last] / times - 1) < 1e-6
        grand = abs(shares[count:].sum() - 1) < 0.01
        if not (grand or shares[last] > 1.5 * shares[count]):
            continue
        agree = [_agrees(column, shares, count, times) for column in others]
        # Rounded or suppressed figures miss their total, so the other fields must bear it out.
        sure = exact and grand and (count == 1 or _is_fine(shares))
        if sure or (sum(agree) > 1 - exact and np.mean(agree) > 0.7):
            return count
    return 0


def _is_fine(shares: Array) -> bool:
    """Small counts often add up to a multiple of the largest by chance."""
    return bool(np.diff(np.unique(shares)).min() < 0.003)


def _agrees(column: Array, sizes: Array, count: int, times: int) -> bool:
    """Whether the first rows hold the sum of the rest, or their weighted mean."""
    top, rest = (np.flatnonzero(np.isfinite(column)) for _ in range(2))
    top, rest = top[top < count], rest[rest >= count]
    if not sizes[top].any() or not sizes[rest].any() or not np.ptp(column[rest]):
        return False
    column = column / np.abs(column[np.r_[top, rest]]).max()
    means = [np.average(column[part], weights=sizes[part]) for part in (top, rest)]
    summed = abs(column[top].sum() - times * column[rest].sum()) < 0.01 * abs(column[top].sum())
    return bool(summed or abs(means[0] - means[1]) < 0.05 * column[rest].std())
