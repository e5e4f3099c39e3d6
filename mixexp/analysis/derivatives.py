"""Each row's derivatives, summarised block by block so that a layer of any size fits."""

from __future__ import annotations

import numpy as np

from ..control import Control
from ..data.schema import Values
from ..protocol import Array
from .posterior import Posterior
from .prediction import INTERVAL, by_row

FIELDS = ("lo", "median", "hi", "p_positive")


def summarise(posterior: Posterior, values: Values, control: Control) -> dict[str, Array]:
    """Each of FIELDS: (row, effect)."""
    effects = posterior.encoding.effects
    levels = (INTERVAL[0], 0.5, INTERVAL[1])
    result = np.full((len(FIELDS), len(values), len(effects)), np.nan)
    for positions, rows in posterior.blocks(values, len(effects), control, "Finding derivatives"):
        for index, draws in enumerate(map(by_row, posterior.effects(rows))):
            if effects[index].column is not None:
                result[:3, positions, index] = np.quantile(draws, levels, axis=1)
                result[3, positions, index] = np.mean(draws > 0, axis=1)
    return dict(zip(FIELDS, result))


def group_sums(
    posterior: Posterior, values: Values, members: Array, control: Control, stage: str
) -> Array:
    """Sums within each draw, weighted by members (row, group): (draw, group, effect)."""
    width = len(posterior.encoding.effects)
    sums = np.zeros((np.prod(posterior.draws.shape), members.shape[1], width))
    for positions, rows in posterior.blocks(values, width, control, stage):
        for index, draws in enumerate(posterior.effects(rows)):
            sums[..., index] += draws.reshape(len(sums), -1) @ members[positions]
    return sums
