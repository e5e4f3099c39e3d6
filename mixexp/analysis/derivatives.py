"""Derivatives for each row and on average, block by block so that a layer of any size fits."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..data.schema import Values
from ..protocol import Array
from ..runtime.control import Control
from .posterior import Posterior
from .prediction import CLEAR, INTERVAL

FIELDS = ("lo", "median", "hi", "p_positive")
BOX_LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)


@dataclass(frozen=True, eq=False)
class Average:
    """The mean and its derivatives in one area, or over several within each draw."""

    effects: list[str]
    is_contrast: Array  # (effect,)
    input_sd: Array  # (effect,): over the training rows; 1 for a contrast; NaN if dropped
    quantiles: Array  # (effect, 5): at BOX_LEVELS, per unit of the input; NaN if dropped
    interval: Array  # (effect, 2): 90%
    probability_positive: Array  # (effect,)
    observed: float  # NaN if there is none, or if any area of a group has none
    pred_mean: float
    pred_lo: float
    pred_hi: float

    @property
    def clearest(self) -> int | None:
        """Probabilities tie at 1, so it is the effect furthest from zero for its own spread."""
        positive = self.probability_positive
        clear = np.flatnonzero(np.maximum(positive, 1 - positive) >= CLEAR)
        low, _, median, _, high = self.quantiles[clear].T
        return int(clear[np.argmin((high - low) / np.abs(median))]) if len(clear) else None


def average(posterior: Posterior, rows: Values, shares: Array, control: Control) -> Average:
    """The rows are all predictable, and their `shares` add up to 1."""
    encoding, effects = posterior.encoding, posterior.encoding.effects
    blocks = posterior.blocks(rows, control=Control(cancelled=control.cancelled))
    means = np.sum([posterior.mean(block) @ shares[at] for at, block in blocks], axis=0)
    low, high = np.quantile(means, INTERVAL)
    draws = group_sums(posterior, rows, shares[:, None], control, "Averaging the areas")[:, 0]
    kept = np.array([effect.column is not None for effect in effects])
    return Average(
        effects=posterior.labels,
        is_contrast=np.array([effect.level is not None for effect in effects]),
        input_sd=encoding.effect_steps,
        quantiles=np.quantile(draws, BOX_LEVELS, axis=0).T,
        interval=np.quantile(draws, INTERVAL, axis=0).T,
        probability_positive=np.where(kept, chance_positive(draws, axis=0), np.nan),
        observed=float(encoding.schema.observed(rows) @ shares),
        pred_mean=float(means.mean()),
        pred_lo=float(low),
        pred_hi=float(high),
    )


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
