"""The order in which the checks go through a table's values and rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..protocol import Array
from . import censoring
from .checks import nesting, places, repeats, target, text, times
from .checks.areas import Areas, Panel
from .checks.values import remove_codes, remove_wild, remove_zero_rows
from .fields import NumberField
from .findings import Findings
from .schema import Schema, Values
from .table import Table

REASONS = REPEAT, TOTAL, EARLIER, OVERLAP = (
    "it repeats another row",
    "it is a total of other rows",
    "it is from an earlier time",
    "it overlaps other areas",
)


def screen(
    schema: Schema, table: Table, findings: Findings
) -> tuple[Schema, Values, dict[int, str]]:
    """For a fit: how to read the fields, their values, and why some whole rows are left out."""
    marks = text.marks_shown(table, (f for f in schema.fields if isinstance(f, NumberField)))
    schema = schema.with_numbers(lambda field: text.settle_number(field, table, marks, findings))
    schema = target.settle_exposure(schema, table, findings)
    values = schema.read(table)
    axes = zip((field.name for field in schema.coords), values.coordinates.T)
    columns = [*schema.columns(values), *axes]
    caps = {schema.target.name: schema.caps}
    codes = {n: remove_codes(n, c, table, findings, real=caps.get(n, ())) for n, c in columns}
    schema = schema.with_numbers(
        lambda field: replace(field, codes=tuple(codes.get(field.name, ())))
    )
    remove_zero_rows(schema, values, table, findings)
    if schema.spatial:
        schema.require_degrees(values.coordinates, table.label)
        places.remove_stray_origin(schema, values.coordinates, table, findings)
    schema = target.settle_blanks(schema, table, values, findings)
    schema = censoring.settle_zeros(schema, table, values)
    values = censoring.with_bounds(schema, table, values, findings)

    rows, size = usable(schema, values), schema.size.name if schema.size else None
    areas = areas_of(schema, table, values, findings, size, values.sizes)
    areas = replace(areas, may_follow=bool(schema.inputs) and not schema.kind.labelled)
    # A row with a gap is still part of its total.
    copies, reasons = sift(areas, np.ones(len(rows), bool), rows)
    reasons.update(dict.fromkeys(np.flatnonzero(copies).tolist(), REPEAT))
    rows[list(reasons)] = False

    # Whoever kept the larger of overlapping areas knows that they are large.
    merged = "keep_larger" in findings.used.fix or "overlaps" in findings.used.as_is
    for name, column in schema.columns(values):
        is_target = column is values.target
        # A count is as large as its area.
        if not (is_target and schema.exposure) and not (merged and name == size):
            absorbed = is_target and not (schema.kind.ratios or schema.time)
            known = rows & ~np.isnan(values.exact if is_target else column)
            remove_wild(name, column, known, table, findings, target=absorbed)
    if schema.spatial:
        places.remove_far_places(schema, values.coordinates, rows, table, findings)
    return schema, values, reasons


def usable(schema: Schema, values: Values) -> Array:
    """The rows that have all that a fit needs."""
    sized = values.sizes > 0 if schema.size else True
    named = values.groups[:, -2] >= 0 if schema.time else True
    return values.predictable & np.isfinite(values.target) & sized & named


def areas_of(
    schema: Schema, table: Table, values: Values, findings: Findings, size: str | None, sizes: Array
) -> Areas:
    measures = {size: sizes} if size else {}
    measures[schema.target.name] = values.target
    for field, column in zip(schema.inputs, values.inputs.T):
        measures.setdefault(field.name, column)
    where = values.coordinates
    if not where.size and table.coordinates is not None:
        where = table.coordinates
    areas = Areas(table, measures, schema.target.name, size, where, findings)
    if not schema.time:
        return areas
    fields = schema.groupings[-2].name, schema.time.name
    return replace(areas, panel=Panel(*fields, values.groups[:, -2], values.moments[:, 0]))


def sift(areas: Areas, among: Array, chosen: Array) -> tuple[Array, dict[int, str]]:
    """Which chosen rows are copies, and why others would count someone twice.

    Copies and totals are looked for `among` more rows, since a few may not show them.
    """
    if areas.panel is None:
        return _sift(areas, among, chosen)
    copies, reasons, moments = np.zeros(len(chosen), bool), {}, areas.panel.moments
    for moment in np.unique(moments[chosen & among]):
        own, why = _sift(areas, among & (moments == moment), chosen)
        copies |= own
        reasons.update(why)
    return copies, reasons


def _sift(areas: Areas, among: Array, chosen: Array) -> tuple[Array, dict[int, str]]:
    chosen = chosen & among
    if chosen.sum() < 2:
        return np.zeros(len(chosen), bool), {}
    units = repeats.find_repeats(areas, np.flatnonzero(among))
    single = np.flatnonzero(among & ~repeats.copies_among(units, among, areas.areas))
    totals = chosen & np.isin(units, units[nesting.find_totals(areas, single)])
    reasons = {}
    if (chosen & ~totals).any():  # alone, a total counts nobody twice
        reasons = dict.fromkeys(np.flatnonzero(totals).tolist(), TOTAL)
        chosen = chosen & ~totals
    for find, reason in ((times.find_earlier, EARLIER), (nesting.find_overlaps, OVERLAP)):
        rows = np.flatnonzero(chosen & ~repeats.copies_among(units, chosen, areas.areas))
        found = chosen & np.isin(units, units[find(areas, rows)])
        reasons.update(dict.fromkeys(np.flatnonzero(found).tolist(), reason))
        chosen = chosen & ~found
    return repeats.copies_among(units, chosen, areas.areas), reasons
