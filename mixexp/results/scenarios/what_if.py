"""Read a question about a change, check it and answer it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...analysis.totals import Question, changes_of, work_out
from ...data.alignment import matched, row_order
from ...data.encoding import Encoding
from ...data.frames import field_names
from ...data.reader import Reading, read_mask
from ...data.schema import Schema, Values
from ...data.table import listed
from ...data.training import LeftOut
from ...errors import InputError
from ...protocol import Array
from ...runtime.control import Control
from ...spec.option import finite
from ...wording.scenarios import WITHOUT_ROWS, Measure
from ..query import Query
from .balance import keep_wholes
from .effect import ClassEffects, ScenarioEffect
from .meaning import Totalling, require_possible
from .people import whole_of
from .scenario import Scenario, altered_columns, apply

MAX_GROUPS = 10_000  # each keeps its draws


def default_weights(schema: Schema, weights: str | None) -> str | None:
    return schema.exposure.name if weights is None and schema.exposure else weights


def require_few_groups(by: str, names: list[str]) -> None:
    if len(set(names)) > MAX_GROUPS:
        raise InputError(
            f"“{by}” has {len(set(names)):,} values, and totals can be given for {MAX_GROUPS:,}. "
            "Group by a field with fewer. Each area's own result is given anyway."
        )


def applied(query: Query, scenario: Scenario, where: Any, weights: str | None) -> dict[str, Array]:
    query.require_inputs()
    reading, schema = query.read(quietly=True), query.state.schema
    chosen = read_mask(where, query.data, len(reading.values))
    chosen &= query.reader.now(reading, chosen)
    after, _ = _changed(query, scenario, reading, chosen, default_weights(schema, weights))
    query.warn()
    return altered_columns(scenario, schema, after)


def _changed(
    query: Query, scenario: Scenario, reading: Reading, chosen: Array, weights: str | None
) -> tuple[Values, str]:
    reader, data, before = query.reader, query.data, reading.values

    def per_person(name: str) -> float:
        reader.schema.position(name)  # what is only averaged has no known whole
        whole = whole_of(name, query.state.support, reader.findings, weights)
        sizes = reader.count(data, reading, weights, chosen).weights
        return whole / (np.nansum(sizes[chosen & before.predictable]) or np.inf)

    return apply(scenario, reader, data, reading, chosen, per_person)


def what_if(
    query: Query,
    changed: Any,
    where: Any,
    weights: str | None,
    per: float | None,
    by: str | None,
    unit: str | None = None,
    lower_is_better: bool | None = None,
) -> ScenarioEffect | ClassEffects:
    query.require_inputs()
    state, findings, effects = query.state, query.reader.findings, []
    per = None if per is None else finite(per, "per", positive=True)
    weights = default_weights(state.schema, weights)
    name, description, question = _read(query, changed, where, weights, by)
    views, reading = state.of_each_class() or [state], question.reading
    support, sizes, values = state.support, question.weights, reading.values
    totalling = Totalling(views[0].schema, support, reading, findings, weights, sizes)
    meaning = totalling.meaning(per, unit)
    query.warn()
    moves = (question.altered & values.predictable & question.after.predictable).any()
    shared = [WITHOUT_ROWS] if support.known is None and moves else []
    about: Any = {"name": name, "description": description, "by": by, "values": values}
    about.update(after=question.after, time=query.reader.time or "")
    if state.schema.time:
        about["unknown"] = _unknown(state.posterior.encoding, question)
    about["lower_is_better"] = None if lower_is_better is None else bool(lower_is_better)
    about["reaches"] = isinstance(changed, Scenario) and changed.drawn
    old, new = (state.schema.numbers(each) for each in (values, question.after))
    moving = [name for name in old if _differ(old[name], new[name]).any()]
    with query.watching() as control:
        for number, view in enumerate(views):
            measure = Measure.of(meaning, view.schema, state.fingerprint, state.diagnostics)
            part = control.part(number / len(views), (number + 1) / len(views))
            totals, means = work_out(view.posterior, support, question, measure, part)
            if view.schema.kind.measured and measure.unit:
                require_possible(findings, totals, means, values.target, sizes)
            notes, labels = (*findings.notes, *shared), reading.table.all_labels
            pairs = {n: (totals.averaged(old[n]), totals.averaged(new[n])) for n in old}
            about["inputs"] = {
                state.schema.alias(n): p for n, p in pairs.items() if abs(p[1] - p[0]) > 0
            }
            about["without_neighbours"] = tuple(
                map(state.schema.alias, filter(view.spillover.__contains__, moving))
            )
            if view.between is not None:
                rows, quiet = totals.counted, Control(cancelled=control.cancelled)
                counted = values[rows], question.after[rows], totals.factors[rows]
                about["between_draws"] = changes_of(view.between, *counted, quiet)[1]
                totals = totals.blanked() if about["unknown"] else totals
            effects.append(ScenarioEffect(**vars(totals), **about, warnings=notes, labels=labels))
        control.report("Done", 1.0, 0.0)
    return ClassEffects(state.class_field, effects) if state.class_field else effects[0]


def _unknown(encoding: Encoding, question: Question) -> tuple[str, ...]:
    """The effects that a scenario calls on, and that change over time cannot show."""
    before, after = question.reading.values, question.after
    rows = question.altered & before.predictable & after.predictable
    moved = (encoding.rows(before[rows]).inputs != encoding.rows(after[rows]).inputs).any(axis=0)
    return tuple(
        title
        for effect, title in zip(encoding.effects, encoding.titles)
        if effect.label in encoding.schema.steady and moved[effect.column]
    )


def _read(
    query: Query, changed: Any, where: Any, weights: str | None, by: str | None
) -> tuple[str, str, Question]:
    """The scenario's name, what it does in words, and its numbers."""
    reader, data, schema = query.reader, query.data, query.state.schema
    reading = query.read(quietly=True)
    table, before = reading.table, reading.values
    chosen = read_mask(where, data, len(before))
    chosen &= (now := reader.now(reading, chosen))
    if isinstance(changed, Scenario):
        name = changed.name
        after, description = _changed(query, changed, reading, chosen, weights)
    else:
        after = _given(query, changed, reading, chosen)
    after = replace(after, inputs=np.where(now[:, None], after.inputs, before.inputs))
    differs = _differ(before.inputs, after.inputs)
    if not isinstance(changed, Scenario):
        moved = list(map(schema.alias, np.array(schema.names)[differs.any(axis=0)].tolist()))
        name, description = "Scenario", f"new values of {listed(moved, quoted=False) or 'no input'}"
    altered, inside = np.asarray(differs.any(axis=1)), chosen
    chosen = inside | altered
    if schema.exposure and weights == schema.exposure.name and weights not in table.columns:
        raise InputError(
            f"Totals are numbers of cases, so they need the exposure “{weights}”. Add that field "
            "to the data, or name another as the weights."
        )
    counting = reader.count(data, reading, weights, chosen)
    sizes = counting.weights
    usable = before.predictable & (after.predictable | ~chosen) & (sizes >= 0)

    def left_out(row: int) -> LeftOut:
        faults = schema.faults(table, before, row)
        for field, old, new in zip(schema.inputs, before.inputs[row], after.inputs[row]):
            if np.isnan(new) and not np.isnan(old):
                faults.append(
                    f"the change leaves “{field.name}” with no value that the model can use"
                )
        if row in counting.reasons:
            faults.append(counting.reasons[row])
        return LeftOut(row, table.label(row), "; ".join(dict.fromkeys(faults)))

    lost = tuple(map(left_out, np.flatnonzero(chosen & ~usable).tolist()))
    groups = None if by is None else reader.names(data, by)
    require_few_groups(by or "", groups or [])
    sizes = np.where(usable, sizes, np.nan)
    question = Question(reading, after, altered, inside, sizes, counting.copies, groups, lost)
    return name, description, question


def _given(query: Query, changed: Any, reading: Reading, chosen: Array) -> Values:
    """From the same rows with other values."""
    reader, data, schema, before = query.reader, query.data, query.state.schema, reading.values
    after = matched(schema, data, before, changed, reader.read(changed, changed=True).values)
    taken = chosen[:, None] & ~np.isin(schema.names, list(map(str, schema.made)))
    after = replace(
        after,
        inputs=np.where(taken, after.inputs, before.inputs),
        sources=np.where(chosen[:, None], after.sources, before.sources),
        groups=before.groups,  # an area stays in its district, whatever becomes of its figure
        moments=before.moments,
        usual=before.usual,
    )
    after = reading.ground.spread(schema, before, keep_wholes(reader, before, after, chosen))
    # An input from the map may be set outright, as it is in what `apply` gives.
    for name in (each.name for each in schema.made if each.name in field_names(changed)):
        order = row_order(changed, data, len(before), "The changed data")
        new = reader.numbers(changed, name, "input")[order]
        if name not in field_names(data) or _differ(new, reader.numbers(data, name, "input")).any():
            schema.column(after, name)[chosen] = new[chosen]
    return after


def _differ(first: Array, second: Array) -> Array:
    return np.asarray(~np.isclose(first, second, rtol=0, atol=0, equal_nan=True))
