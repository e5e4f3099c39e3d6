"""The same areas at several times: what lasts in each area, what all share, and what is left."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix

from ..errors import InputError
from ..protocol import ABSENT, Array
from ..spec.settings import Settings
from . import recognition
from .checks import panels as checks
from .checks import text
from .encoding import Encoding
from .findings import Findings
from .groups import Grouping, Named
from .schema import Schema, Values
from .table import Categories, Table, listed
from .times import Times

FEWEST_AREAS = 5  # that are there twice, and in which an input changes
LEAST_CHANGE = 0.01  # of an input's spread over all the rows


def groupings(table: Table, settings: Settings, findings: Findings) -> tuple[Grouping, ...]:
    if not (settings.area and settings.time):
        return ()
    text.require_decoded(settings.area, table, findings)
    names = Categories(table.column(settings.area))
    counts = recognition.count_names(settings.area, names, settings.missing)
    times = Times.of(settings.time, table.column(settings.time), settings.missing)
    if len(times.levels) < 2:
        raise InputError(
            f"“{times.name}” has {'one time' if times.levels else 'no values'}, so no change can "
            "be seen. Leave area and time unset."
        )
    return Named(settings.area, tuple(sorted(counts))), times


def among(schema: Schema, used: Values, findings: Findings) -> tuple[Grouping, ...]:
    """The area and the time, with only the levels of the rows used."""
    if not (time := schema.time):
        return ()
    area = schema.groupings[-2]
    (areas, visits), (times, _) = (np.unique(c, return_counts=True) for c in used.groups.T[-2:])
    if not isinstance(area, Named) or np.sum(visits > 1) < FEWEST_AREAS:
        raise InputError(
            f"Only {np.sum(visits > 1)} areas of “{area.name}” are there at more than one time, "
            f"and it takes {FEWEST_AREAS}. Check that an area has the same name at each time."
        )
    checks.require_same_places(area, used, findings)
    checks.require_same_units(schema, time, used, findings)
    time, once = time.only(times.astype(int)), int(np.sum(visits == 1))
    findings.remark(
        f"{len(areas):,} areas are followed over {len(times)} times, from {time.levels[0]} to "
        f"{time.levels[-1]}. Effects rest on how they changed, net of what all shared."
        + f" Those seen once show only how areas differ: {once:,}."
        * bool(once)
    )
    return replace(area, levels=tuple(area.levels[n] for n in areas.astype(int))), time


def decomposed(encoding: Encoding, values: Values) -> tuple[Encoding, Values]:
    """With the parts of each input, by least squares on the area and the time."""
    inputs = encoding.rows(replace(values, usual=ABSENT)).inputs
    areas, times = (_members(column) for column in values.groups.T[-2:])
    visits, pairs = np.maximum(areas.getnnz(axis=1), 1)[:, None], areas @ times.T
    normal = np.diag(times.getnnz(axis=1)) - (pairs.T @ pairs.multiply(1 / visits)).toarray()
    moments = times @ inputs - pairs.T @ (areas @ inputs / visits)
    shared = np.linalg.lstsq(normal, moments, rcond=1e-10)[0]
    shared -= (times.T @ shared).mean(axis=0)
    usual = areas.T @ (areas @ (inputs - times.T @ shared) / visits)
    changes = inputs - usual - times.T @ shared
    # Once a shared change is taken out, an input seems to move in the areas where it stood still.
    moves = abs(inputs - areas.T @ (areas @ inputs / visits)) > 1e-9
    steady = (changes.std(axis=0) < LEAST_CHANGE) | ((areas @ moves > 0).sum(axis=0) < FEWEST_AREAS)
    labels = [effect.label for effect in encoding.effects if effect.column is not None]
    schema = replace(encoding.schema, steady=tuple(np.array(labels)[steady].tolist()))
    encoding = replace(encoding, schema=schema, shared=tuple(map(tuple, shared.tolist())))
    return encoding, replace(values, usual=usual)


def note_steady(schema: Schema, findings: Findings) -> None:
    if steady := schema.steady:
        verb, whose = ("changes", "its effect is") if len(steady) == 1 else ("change", "theirs are")
        findings.remark(
            f"{listed(steady, 12)} hardly {verb} within areas, beyond what all share, so {whose} "
            "unknown that way."
        )


def with_usual(encoding: Encoding, values: Values, fitted: Values | None) -> Values:
    """A fitted area has its own. Any other takes the average of the rows that it has here."""
    rows, usual = np.flatnonzero(values.predictable), np.zeros((len(values), len(encoding.columns)))
    if len(rows):
        known = encoding.rows(replace(values[rows], usual=ABSENT))
        codes = known.groups[:, -2]
        members = _members(
            np.unique(np.where(np.isnan(codes), rows + 0.5, codes), return_inverse=True)[1]
        )
        sums = members @ (known.inputs - encoding.shared_at(known))
        usual[rows] = members.T @ (sums / members.getnnz(axis=1)[:, None])
        if fitted is not None:
            areas, firsts = np.unique(fitted.groups[:, -2], return_index=True)
            seen = np.isin(codes, areas)
            usual[rows[seen]] = fitted.usual[firsts[np.searchsorted(areas, codes[seen])]]
    return replace(values, usual=usual)


def before_the_last(encoding: Encoding, values: Values) -> tuple[Encoding, Values, Array]:
    """All the rows as a fit to the earlier times would read them, and which are of the last."""
    groups = values.groups.copy()
    last = groups[:, -1] == groups[:, -1].max()
    time = encoding.schema.time
    groups[last, -1] = 0
    if time and len(time.levels) > 2:
        groups[last, -1] = time.only(range(len(time.levels) - 1)).codes(values.moments[last, 0])
    encoding, earlier = decomposed(encoding, values[~last])
    return encoding, with_usual(encoding, replace(values, groups=groups), earlier), last


def _members(codes: Array) -> csr_matrix:
    """(group, row)"""
    return csr_matrix((np.ones(len(codes)), (codes.astype(int), np.arange(len(codes)))))
