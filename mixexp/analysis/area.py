"""One area's prediction and derivatives, summarised for a boxplot and in a sentence."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..data.encoding import Effect
from ..data.schema import Values
from ..protocol import Array
from .posterior import Posterior
from .prediction import INTERVAL

BOX_LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)
CLEAR = 0.95  # the probability of one sign from which an association is put into words


@dataclass(frozen=True, eq=False)
class Area:
    target: str
    effects: list[str]
    is_contrast: Array  # (effect,)
    input_sd: Array  # (effect,): over the training rows; 1 for a contrast; NaN if dropped
    quantiles: Array  # (effect, 5): at BOX_LEVELS, per unit of the input; NaN if dropped
    probability_positive: Array  # (effect,)
    observed: float  # NaN if there is none
    pred_mean: float
    pred_lo: float
    pred_hi: float
    sentence: str
    caveat: str  # empty, unless the fit is a preview or has not converged


def explain(posterior: Posterior, row: Values, caveat: str) -> Area:
    encoding = posterior.encoding
    effects, target = encoding.effects, encoding.schema.target.name
    means = posterior.mean_draws(row)
    low, high = np.quantile(means, INTERVAL)
    draws = posterior.derivative_draws(row).reshape(-1, len(effects))
    kept = np.array([effect.column is not None for effect in effects])
    is_contrast = np.array([effect.level is not None for effect in effects])
    input_sd = np.full(len(effects), np.nan)
    input_sd[kept] = [scale.spread for scale in encoding.columns]
    input_sd[is_contrast] = 1
    quantiles = np.quantile(draws, BOX_LEVELS, axis=0).T
    positive = np.where(kept, np.mean(draws > 0, axis=0), np.nan)

    clear = np.flatnonzero(np.maximum(positive, 1 - positive) >= CLEAR)
    if len(clear):
        # Probabilities tie at 1, so the clearest is the furthest from zero for its own spread.
        spread = (quantiles[clear, 4] - quantiles[clear, 0]) / np.abs(quantiles[clear, 2])
        best = clear[np.argmin(spread)]
        sentence = _sentence(target, effects[best], quantiles[best, 2], input_sd[best])
    else:
        sentence = f"In this area, no input has a clear association with {target}."
    return Area(
        target=target,
        effects=[effect.label for effect in effects],
        is_contrast=is_contrast,
        input_sd=input_sd,
        quantiles=quantiles,
        probability_positive=positive,
        observed=float(row.target[0]),
        pred_mean=float(means.mean()),
        pred_lo=float(low),
        pred_hi=float(high),
        sentence=sentence,
        caveat=caveat,
    )


def _sentence(target: str, effect: Effect, median: float, input_sd: float) -> str:
    direction = "higher" if median > 0 else "lower"
    # A round step of the input's own size: one more pound of income would say nothing.
    step = 10 ** np.floor(np.log10(input_sd))
    if effect.level is None:
        where = f"{effect.field} is {_rounded(step)} higher"
    else:
        where = f"{effect.field} is {effect.level} rather than {effect.reference}"
    return (
        f"In areas like this one, {target} tends to be about {_rounded(abs(median) * step)} "
        f"{direction} where {where} and the other inputs are the same."
    )


def _rounded(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.10g}"
