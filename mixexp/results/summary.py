"""Results by ward or borough, and each prediction split into parts."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import csc_matrix

from ..analysis.contributions import BASELINE, PLACE, contributions
from ..analysis.groups import group_means
from ..analysis.prediction import INTERVAL
from ..data.boundaries import containing
from ..data.groups import BLANK
from ..errors import InputError
from ..protocol import Array
from ..wording.numbers import counted
from .areas import can_estimate
from .query import Query
from .scenarios.effect import ScenarioEffect
from .scenarios.what_if import require_few_groups, what_if

BOUNDARIES = "the boundaries"


def split(query: Query) -> dict[str, Array]:
    query.require_one_mean("contributions")
    state, values = query.state, query.read().values
    with query.watching() as control:
        parts = contributions(state.posterior, state.anywhere, values, control)
    names = [f.name + " (input)" * (f.name in (BASELINE, PLACE)) for f in state.schema.inputs]
    return dict(zip([BASELINE, *names, PLACE], parts))


def summarise(
    query: Query, by: Any, weights: str | None, changed: Any, where: Any, per: float | None
) -> dict[str, Array]:
    query.require_one_mean("summarise")
    state, reader, data = query.state, query.reader, query.data
    schema, reading = state.schema, query.read(quietly=True)
    values, everywhere = reading.values, np.ones(len(reading.values), bool)
    if not isinstance(by, str):
        reader.given[BOUNDARIES], by = containing(by, data, schema), BOUNDARIES
    members = reader.names(data, by)
    require_few_groups(by, members)
    names, codes = np.unique(np.array(members, object), return_inverse=True)
    if by == BOUNDARIES and (outside := members.count(BLANK)):
        reader.findings.note(f"The group {BLANK} is of {counted(outside)} outside the boundaries.")
    if weights is None and schema.size is not None:
        weights = schema.size.name
    counting = reader.count(data, reading, weights, everywhere)
    usable = values.predictable & np.isfinite(counting.weights)
    rows = np.flatnonzero(usable & (counting.weights > 0))
    if not len(rows):
        raise InputError("None of the areas can be counted. Choose other areas or weights.")
    sizes = np.bincount(codes[rows], counting.weights[rows], len(names))
    entries = counting.weights[rows] / sizes[codes[rows]], (codes[rows], np.arange(len(rows)))
    shares, own = csc_matrix(entries, (len(names), len(rows))), can_estimate(state, values[rows])

    figures = {"observed": shares @ schema.observed(values[rows])}
    with query.watching() as control:
        end = 1 if changed is None else 0.6
        draws = group_means(state.posterior, values[rows], shares, own, control.part(0, end))
        for kind, each in zip(("pred", "est"), draws):
            figures[f"{kind}_mean"] = each.mean(axis=1)
            figures[f"{kind}_lo"], figures[f"{kind}_hi"] = np.quantile(each, INTERVAL, axis=1)
        if changed is None:
            query.warn()
        else:
            effect = what_if(query.within(control.part(end, 1)), changed, where, weights, per, by)
            figures.update(_changes(effect, names, np.where(sizes > 0, sizes, np.nan)))
    return {
        "group": names,
        "areas": np.bincount(codes[usable & ~counting.copies], minlength=len(names)),
        "left_out": np.bincount(codes[~usable & ~counting.copies], minlength=len(names)),
        "weight": sizes,
        **{name: np.where(sizes > 0, column, np.nan) for name, column in figures.items()},
    }


def _changes(effect: Any, names: Array, sizes: Array) -> dict[str, Array]:
    """A group's change is over all its areas, those that stay as they are included."""
    found: ScenarioEffect = effect
    totals = [found.groups[name] for name in names]
    ends = np.array([(total.mean, total.lo, total.hi) for total in totals]).T
    changes = dict(zip(("change", "change_lo", "change_hi"), ends * found.measure.per / sizes))
    changes["p_fall"] = np.array([total.p_fall for total in totals])
    changes["altered"] = np.array([total.rows for total in totals])
    if not found.measure.averaged:
        changes.update(zip(("total", "total_lo", "total_hi"), ends))
    return changes
