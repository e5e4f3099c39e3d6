"""Change within an area means nothing unless it is the same area, measured in the same way."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ...protocol import LEAST_IN_SHARED
from ..findings import Findings, keeping
from ..groups import Named
from ..schema import Schema, Values
from ..times import Times

NEAREST = 4  # a redrawn border may take an area's middle past so many others
MOST_MOVED = 0.1  # of the areas
JUMP = 8  # short of 10, since the values change too


def require_same_places(area: Named, used: Values, findings: Findings) -> None:
    if not used.coordinates.size:
        return
    codes, firsts, members = np.unique(used.groups[:, -2], return_index=True, return_inverse=True)
    homes = used.coordinates[firsts]
    distinct = np.unique(homes, axis=0)
    reach = KDTree(distinct).query(homes, [NEAREST + 1])[0][:, 0]
    moved = np.unique(members[np.hypot(*(used.coordinates - homes[members]).T) > reach[members]])
    if len(moved) > MOST_MOVED * np.sum(np.bincount(members) > 1):
        first = area.levels[int(codes[moved[0]])]
        findings.unclear(
            "moved_areas",
            f"{len(moved):,} values of “{area.name}”, such as “{first}”, are in different places "
            "at different times, as row numbers would be. Choose a field that names the same area "
            "at each time.",
            keeping("They really moved", "moved_areas"),
        )


def require_same_units(schema: Schema, time: Times, used: Values, findings: Findings) -> None:
    """Other units multiply both the size of the values and their spread."""
    times, columns = used.groups[:, -1], schema.numbers(used)
    if schema.kind.measured:
        columns = {**columns, schema.target.name: used.target}
    codes, counts = np.unique(times, return_counts=True)
    codes = codes[counts >= LEAST_IN_SHARED]
    for name, column in columns.items() if len(codes) > 1 else ():
        quartiles = np.array([np.quantile(column[times == n], [0.25, 0.5, 0.75]) for n in codes])
        sizes = np.array([abs(quartiles).max(axis=1), np.ptp(quartiles, axis=1)])
        steps = np.diff(np.log(np.where(sizes > 0, sizes, np.nan)), axis=1)
        for n in np.flatnonzero((abs(steps) > np.log(JUMP)).all(axis=0))[:1]:
            when = [time.levels[int(code)] for code in codes[n : n + 2]]
            findings.unclear(
                "changed_units",
                f"“{name}” is typically {quartiles[n, 1]:.3g} at {when[0]} and "
                f"{quartiles[n + 1, 1]:.3g} at {when[1]}, as if its units changed. Put every time "
                "in the same units.",
                keeping("The change is real", "changed_units"),
            )
