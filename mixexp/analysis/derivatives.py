"""Derivatives for each row and on average, block by block so that a layer of any size fits."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..data.schema import Values
from ..protocol import Array, Rows
from ..runtime.control import Control
from .links import link_of
from .posterior import Posterior
from .prediction import CLEAR, INTERVAL

FIELDS = ("lo", "median", "hi", "p_positive")
LEVELS = (INTERVAL[0], 0.5, INTERVAL[1])
BOX_LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)


class Ratios(NamedTuple):
    """Effects as a paper reports them. Over several areas, it is their logs that are averaged."""

    name: str  # "rate ratio", "odds ratio" or "difference in per cent"
    percent: bool  # whether it is the last, for which no effect is 0 and not 1
    steps: Array  # (effect,): the rise in the input that each is for; 1 for a contrast
    lo: Array  # (effect,); NaN if dropped
    median: Array
    hi: Array
    probability_positive: Array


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


def round_steps(sds: Array) -> Array:
    """Round steps of each input's own size: one more pound of income would say nothing."""
    return np.asarray(10 ** np.floor(np.log10(sds)))


def average(
    posterior: Posterior, rows: Values, shares: Array, control: Control
) -> tuple[Average, Ratios | None]:
    """The rows are all predictable, and their `shares` add up to 1."""
    encoding, effects = posterior.encoding, posterior.encoding.effects
    link, count = link_of(encoding.schema), int(np.prod(posterior.draws.shape))
    means, (draws, logs) = np.zeros(count), np.zeros((2, len(effects), count))
    for at, block in posterior.blocks(rows, len(effects) + 1, control, "Averaging the areas"):
        means += shares[at] @ posterior.by_row(posterior.mean(block))
        for index, both in enumerate(_with_log_ratios(posterior, block)):
            for sums, each in zip((draws, logs), both):
                sums[index] += shares[at] @ each
    low, high = np.quantile(means, INTERVAL)
    kept = np.isfinite(draws[:, :1]).all(axis=1)
    found = Average(
        effects=encoding.titles,
        is_contrast=np.array([effect.level is not None for effect in effects], bool),
        input_sd=encoding.effect_steps,
        quantiles=_quantiles(draws, BOX_LEVELS).T,
        interval=_quantiles(draws, INTERVAL).T,
        probability_positive=np.where(kept, chance_positive(draws, axis=1), np.nan),
        observed=float(encoding.schema.observed(rows) @ shares),
        pred_mean=float(means.mean()),
        pred_lo=float(low),
        pred_hi=float(high),
    )
    if not (link.ratio and effects):
        return found, None
    lo, median, hi = link.shown(_quantiles(logs, LEVELS))
    positive = np.where(kept, chance_positive(logs, axis=1), np.nan)
    steps = round_steps(encoding.effect_steps)
    return found, Ratios(link.ratio, link.percent, steps, lo, median, hi, positive)


def _quantiles(draws: Array, levels: tuple[float, ...]) -> Array:
    """From (effect, draw) to (level, effect). Older NumPy refuses a model with no effects."""
    return np.quantile(draws, levels, axis=1) if len(draws) else np.empty((len(levels), 0))


def summarise(posterior: Posterior, values: Values, control: Control) -> dict[str, Array]:
    """Each of FIELDS, and any ratios with their steps: (row, effect), or (row, effect, class)."""
    effects, link = posterior.encoding.effects, link_of(posterior.encoding.schema)
    key = "percent" if link.percent else "ratio"
    names = [*FIELDS, *[f"{key}_lo", key, f"{key}_hi", "step"] * bool(link.ratio)]
    result = np.full((len(names), len(values), len(effects), *posterior.class_axis), np.nan)
    steps = round_steps(posterior.encoding.effect_steps)
    for positions, rows in posterior.blocks(values, len(effects), control, "Finding derivatives"):
        for index, (draws, *ratios) in enumerate(_with_log_ratios(posterior, rows)):
            if np.isnan(draws).all():
                continue
            result[:3, positions, index] = np.quantile(draws, LEVELS, axis=-1)
            result[3, positions, index] = chance_positive(draws, axis=-1)
            for logs in ratios:
                result[4:7, positions, index] = link.shown(np.quantile(logs, LEVELS, axis=-1))
                result[7, positions, index] = steps[index]
    return dict(zip(names, result))


def _with_log_ratios(posterior: Posterior, rows: Rows) -> Iterator[tuple[Array, ...]]:
    """Each effect's draws by row, and those of its log ratio for one step if the family has one."""
    encoding, link = posterior.encoding, link_of(posterior.encoding.schema)
    if not encoding.effects:
        return
    differences = map(posterior.by_row, posterior.effects(rows))
    if not link.ratio:
        yield from zip(differences)
        return
    slopes = link.slope(posterior.by_row(posterior.mean(rows)))
    steps, references = round_steps(encoding.effect_steps), {}
    for effect, step, draws in zip(encoding.effects, steps, differences):
        if effect.level is None:
            yield draws, draws / slopes * step
            continue
        if effect.field not in references:
            at_reference = encoding.at_level(rows, effect.field, effect.reference)
            references = {effect.field: posterior.by_row(posterior.mean(at_reference))}
        reference = references[effect.field]
        yield draws, link.linear(reference + draws) - link.linear(reference)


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
