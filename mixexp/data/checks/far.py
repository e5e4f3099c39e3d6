"""Later data against the fitted: a far row is flagged, and a far field or map is a stop."""

from __future__ import annotations

import numpy as np

from ...protocol import Array
from ..encoding import Encoding
from ..extent import Extent, Range
from ..findings import Findings, keeping
from ..mapped.recipes import OfFeatures
from ..scaling import Scale
from ..schema import Schema, Values
from ..table import Table, listed
from ..wholes import ROUNDING
from . import places

FAR_PLACE = 2  # times as far from the middle as any fitted place
WILD = 3  # ranges outside the fitted one, beyond which a row is left out of totals
FAR_SHARE = 1 / 3  # of the rows, beyond which the fault is the field's or the map's
FEW_ROWS = 5  # fewer cannot show what a whole field is like
OTHER_UNITS = 30  # a factor that no choice of areas is likely to make
OTHER_SIZES = 100  # larger areas have more people, but seldom this many times more


def far_inputs(
    encoding: Encoding, extent: Extent, values: Values, findings: Findings, *, changed: bool
) -> Array:
    """Whether each row has one. Inputs that were `changed` on purpose may go far, but not scale."""
    far, names = np.zeros(len(values), bool), {e.field: e.column for e in encoding.effects}
    measured = {each.name for each in encoding.schema.made if isinstance(each, OfFeatures)}
    for name, column in encoding.schema.numbers(values).items():
        low, high = extent.ranges[name]
        rows = ranges_outside(column, (low, high)) > 1
        far |= rows
        known, scale = column[np.isfinite(column)], encoding.columns[names[name] or 0]
        if len(known) < FEW_ROWS or name in measured:
            continue
        with np.errstate(all="ignore"):
            level = _factor(np.median(known), scale.centre) if low >= 0 else 1
            spread = _factor(np.ptp(known), high - low) if len(np.unique(known)) >= FEW_ROWS else 1
        outside = np.mean((known < low) | (known > high)) > 0.5
        rescaled = spread > OTHER_UNITS and (level > OTHER_UNITS or (outside and low < 0))
        moved = rows.sum() > FAR_SHARE * len(known) or (outside and level > 3)
        if rescaled or (not changed and (moved or _is_converted(known, scale, (low, high)))):
            _ask(name, known, (low, high), findings)
    return far


def broken_wholes(schema: Schema, values: Values, table: Table, findings: Findings) -> Array:
    """The rows whose shares do not add up as the fitted ones did, where the fit knows nothing."""
    broken, columns = np.zeros(len(values), bool), schema.numbers(values)
    for whole in schema.wholes:
        rows = np.abs(sum(map(columns.__getitem__, whole.names)) / whole.total - 1) > 2 * ROUNDING
        broken |= rows
        if len(rows) >= FEW_ROWS and rows.mean() > FAR_SHARE:
            findings.unclear(
                "broken_whole",
                f"{listed(whole.names, 12)} added up to {whole.total:g} in the fitted data, but "
                f"do not in {table.rows(rows)}.",
                keeping("Use them as they are", "broken_whole"),
            )
    return broken


def require_like_sizes(name: str, sizes: Array, extent: Extent, findings: Findings) -> None:
    known = sizes[sizes > 0]
    if len(known) < FEW_ROWS or (ranges_outside(known, extent.ranges[name]) <= 0).all():
        return
    if _factor(np.median(known), extent.size) > OTHER_SIZES:
        _ask(name, known, extent.ranges[name], findings)


def far_places(
    encoding: Encoding, extent: Extent, values: Values, table: Table, findings: Findings
) -> Array:
    if encoding.projection is None:
        return np.zeros(len(values), bool)
    with np.errstate(all="ignore"):
        distances = np.hypot(*encoding.projection.places(values.coordinates).T)
    far = distances > FAR_PLACE * extent.reach
    origin = places.at_origin(values.coordinates) & (distances > extent.reach)
    places.remove_origin(values.coordinates, origin, table, findings)
    if "far_places" in findings.answers.fix:
        values.coordinates[distances > 5 * extent.reach] = np.nan
    placed = np.isfinite(values.coordinates).all(axis=1)
    far &= placed
    if placed.sum() >= FEW_ROWS and far.sum() > FAR_SHARE * placed.sum():
        findings.unclear(
            "far_map",
            f"The place is far from the fitted map in {table.rows(far)}. The coordinates may be in "
            "other units or another CRS, or this may be another region, which the model has "
            "not seen.",
            keeping("They are really there", "far_map"),
        )
    return np.asarray(far)


def ranges_outside(column: Array, fitted: Range) -> Array:
    """How far outside the fitted range each value is, as a multiple of that range."""
    low, high = fitted
    with np.errstate(all="ignore"):
        return np.asarray(np.maximum(low - column, column - high) / (high - low))


def _is_converted(known: Array, scale: Scale, fitted: Range) -> bool:
    """The fitted values over again, times such as 3.28. A scenario would use a round factor."""
    with np.errstate(all="ignore"):
        now = Scale.of(known)
        ends = now.standardise(np.array([known.min(), known.max()]))
        factor = _factor(now.spread, scale.spread)
        is_round = any(abs(20 * f - np.round(20 * f)) < 0.02 for f in (factor, 1 / factor))
    same_shape = np.allclose(ends, scale.standardise(np.array(fitted)), rtol=1e-3)
    # Any two values, as of a dummy, keep their shape.
    return bool(same_shape and factor > 1.4 and not is_round and len(np.unique(known)) > FEW_ROWS)


def _factor(first: float, second: float) -> float:
    """How many times the larger is the smaller. 1 unless both are above zero."""
    return max(first / second, second / first) if first > 0 and second > 0 else 1


def _ask(name: str, known: Array, fitted: Range, findings: Findings) -> None:
    findings.unclear(
        "far_field",
        f"“{name}” runs from {known.min():.4g} to {known.max():.4g} here, but from about "
        f"{fitted[0]:.2g} to {fitted[1]:,.3g} in the fitted data. It may be in other units, or "
        "another field of the same name.",
        keeping("The units are the same", "far_field"),
    )
