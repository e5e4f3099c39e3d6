"""Each row's derivatives, summarised block by block so that a layer of any size fits."""

from __future__ import annotations

import numpy as np

from ..data.schema import Values
from ..protocol import Array
from ..runtime.control import Control
from .posterior import Posterior
from .prediction import INTERVAL

FIELDS = ("lo", "median", "hi", "p_positive")


def summarise(posterior: Posterior, values: Values, control: Control) -> dict[str, Array]:
    """Each of FIELDS: (row, effect), or (row, effect, class)."""
    effects = posterior.encoding.effects
    levels = (INTERVAL[0], 0.5, INTERVAL[1])
    result = np.full((len(FIELDS), len(values), len(effects), *posterior.class_axis), np.nan)
    for positions, rows in posterior.blocks(values, len(effects), control, "Finding derivatives"):
        for index, draws in enumerate(map(posterior.by_row, posterior.effects(rows))):
            if effects[index].column is not None:
                result[:3, positions, index] = np.quantile(draws, levels, axis=-1)
                result[3, positions, index] = chance_positive(draws, axis=-1)
    return dict(zip(FIELDS, result))


def chance_positive(draws: Array, axis: int) -> Array:
    """A draw of exactly zero counts half, so that no effect does not pass for a negative one."""
    return np.mean(draws > 0, axis=axis) + np.mean(draws == 0, axis=axis) / 2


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
