"""What each area offers a plan: how far it can move, at what cost, and for what gain."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...analysis.posterior import Posterior
from ...analysis.prediction import by_row
from ...analysis.shares import partners, rebalanced
from ...analysis.support import Support, spaced
from ...data import cells
from ...data.mapped.recipes import Neighbours
from ...data.reader import Reading
from ...data.schema import Values
from ...data.table import listed
from ...errors import InputError
from ...protocol import Array
from ...runtime.control import Control
from ...spec.option import finite
from ..query import Query
from .scenario import Scenario, kept_groups

STEPS = 8
FEWEST_DRAWS, MOST_DRAWS, MOST_VALUES = 30, 200, 30_000_000


def amounts(query: Query, given: Any, role: str, count: int) -> Array:
    """From a number or a field."""
    if isinstance(given, str):
        return query.reader.numbers(query.data, given, role)
    return np.full(count, finite(given, role))


def farthest(support: Support, before: Values, scenario: Scenario, limits: Array) -> Array:
    """How all the inputs move, (row, input), if none is to leave the range that the fit saw."""
    schema, name = support.encoding.schema, scenario.changes[0].field
    index, after = schema.position(name), before.inputs.copy()
    after[:, index] += limits
    for group in (group for group in kept_groups(scenario, schema) if name in group):
        others = [schema.position(other) for other in group if other != name]
        whole = max(partners(schema, each)[1] for each in group)
        after = rebalanced(before.inputs, after, [index], others, whole)[0]
    moves, shares = np.nan_to_num(after - before.inputs), np.ones(len(after))
    for field, (low, high) in support.seen.items():
        now, move = (each[:, schema.position(field)] for each in (before.inputs, moves))
        room = np.maximum(np.where(move > 0, high - now, now - low), 0)
        shares = np.fmin(shares, np.divide(room, abs(move), out=shares.copy(), where=move != 0))
    return np.asarray(moves * shares[:, None])


def kept_draws(posterior: Posterior, values: int) -> Array:
    most = int(np.clip(MOST_VALUES / values, FEWEST_DRAWS, MOST_DRAWS))
    return spaced(int(np.prod(posterior.draws.shape)), most)


def spilt(
    posterior: Posterior,
    reading: Reading,
    moves: Array,
    factors: Array,
    kept: Array,
    control: Control,
) -> Array:
    """What each row's move gains in its neighbours, along their slopes: (row, 1 + kept draw).

    The first column is the expected gain.
    """
    schema, values = posterior.encoding.schema, reading.values
    gains = np.zeros((len(values), 1 + len(kept)))
    for each in (each for each in schema.made if isinstance(each, Neighbours)):
        move = schema.column(replace(values, inputs=moves, sources=0 * values.sources), each.input)
        if not np.nan_to_num(move).any():
            continue
        slopes, effect = np.zeros_like(gains), posterior.labels.index(each.name)
        for at, rows in posterior.blocks(values, len(posterior.labels), control, "Spilling over"):
            own = by_row(list(posterior.effects(rows))[effect]) * factors[at, None]
            slopes[at] = np.column_stack([own.mean(axis=1), own[:, kept]])
        gains += move[:, None] * (reading.ground.weights[each.name].T @ slopes)
    return gains


def curves(
    posterior: Posterior, before: Values, moves: Array, factors: Array, steps: int, control: Control
) -> tuple[Array, Array]:
    """The expected gain by the end of each step, (area, step), and that in some of the draws."""
    kept = kept_draws(posterior, len(before) * steps)
    gains = np.empty((len(before), steps))
    draws = np.empty((len(kept), *gains.shape), np.float32)
    for at, rows in posterior.blocks(before, 4, control, "Following each area's response"):
        start = by_row(posterior.mean(rows))
        for step in range(steps):
            control.check()
            moved = replace(before[at], inputs=before.inputs[at] + moves[at] * (step + 1) / steps)
            each = by_row(posterior.mean(posterior.encoding.rows(moved))) - start
            each *= factors[at, None]
            gains[at, step], draws[:, at, step] = each.mean(axis=1), each[:, kept].T
    return gains, draws


def group_bounds(
    query: Query, given: Any, role: str, names: Array, codes: Array, rows: Array
) -> Array:
    """For each group, from a number, a field or a mapping. NaN where there is none."""
    if given is None:
        return np.full(len(names), np.nan)
    if isinstance(given, Mapping):
        named = {cells.name(key): finite(value, role) for key, value in given.items()}
        if unknown := [key for key in named if key not in names]:
            raise InputError(f"The {role} names {listed(unknown)}, where no area is chosen.")
        bounds = np.array([named.get(name, np.nan) for name in names])
    else:
        values = amounts(query, given, role, len(rows))[rows]
        bounds = np.full(len(names), np.nan)
        np.fmax.at(bounds, codes, values)
        if (differing := values < bounds[codes]).any():
            group = names[codes[differing][0]]
            raise InputError(f"“{given}” differs within “{group}”. Give each group one {role}.")
    if (bounds < 0).any():
        raise InputError(f"Set the {role} to zero or more: it is an amount of the budget.")
    return bounds
