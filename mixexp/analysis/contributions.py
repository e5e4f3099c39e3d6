"""A prediction as a baseline, a part for each input and a part for place."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..data.schema import Values
from ..protocol import Array, Rows
from ..runtime.control import Control
from .estimate import Anywhere
from .posterior import Posterior

BASELINE, PLACE = "baseline", "place"


def contributions(
    posterior: Posterior, anywhere: Anywhere, values: Values, control: Control
) -> Array:
    """(part, row): the baseline, each of the schema's inputs, and place.

    The inputs go from their averages to the row's own values one at a time, at the row's place, in
    one order and then in its reverse. That shares what any two do together equally between them.
    """
    encoding, names = posterior.encoding, [f.name for f in posterior.encoding.schema.inputs]
    owners = [effect.field for effect in encoding.effects if effect.column is not None]
    order = sorted(set(owners))
    ranks = np.array([order.index(name) for name in owners], int)
    counts = np.arange(len(order) + 1)[:, None]
    # Which columns have their own values, from none to all, and back to none.
    path = np.vstack([ranks < counts, ranks >= counts[1:-1]])
    typical = Rows(np.zeros((1, len(owners))), np.empty((1, 0)), np.ones(1))
    baseline = anywhere.mean(typical).mean()

    parts = np.where(values.predictable, 0.0, np.full((len(names) + 2, len(values)), np.nan))
    for positions, rows in posterior.blocks(values, len(path), control, "Splitting predictions"):
        copies = rows[np.tile(np.arange(len(rows)), len(path))]
        own = np.repeat(path, len(rows), axis=0)
        copies = replace(copies, inputs=copies.inputs * own)
        if copies.in_time:
            copies = replace(copies, usual=copies.usual * own, origins=copies.origins * own)
        means = posterior.mean(copies).mean(axis=(0, 1)).reshape(len(path), len(rows))
        steps = np.diff(means, axis=0, append=means[:1])
        for rank, name in enumerate(order):
            parts[1 + names.index(name), positions] = (steps[rank] - steps[len(order) + rank]) / 2
        parts[0, positions], parts[-1, positions] = baseline, means[0] - baseline
    return parts
