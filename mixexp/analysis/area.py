"""One area's prediction and derivatives, summarised for a boxplot and in a sentence."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..control import Control
from ..data.encoding import Effect
from ..data.schema import Values
from ..protocol import Array
from .derivatives import chance_positive, group_sums
from .posterior import UNWATCHED, Posterior
from .prediction import INTERVAL
from .shares import about_wholes, giving_way
from .wording import rounded

BOX_LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)
CLEAR = 0.95  # the probability of one sign from which an association is put into words


@dataclass(frozen=True, eq=False)
class Area:
    target: str  # what the mean is: `Model.quantity`
    effects: list[str]
    is_contrast: Array  # (effect,)
    input_sd: Array  # (effect,): over the training rows; 1 for a contrast; NaN if dropped
    quantiles: Array  # (effect, 5): at BOX_LEVELS, per unit of the input; NaN if dropped
    probability_positive: Array  # (effect,)
    observed: float  # NaN if there is none, or if any area of a group has none
    pred_mean: float
    pred_lo: float
    pred_hi: float
    sentence: str
    caveat: str  # empty, unless the fit is a preview or has not converged
    interval: Array = field(default_factory=lambda: np.empty((0, 2)))  # (effect, 2): 90%
    yes_or_no: bool = False  # whether `observed` is one area's 1 or 0
    about_wholes: str = ""  # which inputs give way to each other, in words


def explain(posterior: Posterior, rows: Values, caveat: str, control: Control = UNWATCHED) -> Area:
    """Of one predictable row, or of the average of several within each draw."""
    encoding = posterior.encoding
    effects, target, count = encoding.effects, encoding.schema.subject, len(rows)
    blocks = posterior.blocks(rows, control=Control(cancelled=control.cancelled))
    means = np.sum([posterior.mean(block).sum(axis=-1) for _, block in blocks], axis=0) / count
    low, high = np.quantile(means, INTERVAL)
    shares = np.full((count, 1), 1 / count)
    draws = group_sums(posterior, rows, shares, control, "Averaging the areas")[:, 0]
    kept = np.array([effect.column is not None for effect in effects])
    is_contrast = np.array([effect.level is not None for effect in effects])
    input_sd = encoding.effect_steps
    quantiles = np.quantile(draws, BOX_LEVELS, axis=0).T
    positive = np.where(kept, chance_positive(draws, axis=0), np.nan)

    clear = np.flatnonzero(np.maximum(positive, 1 - positive) >= CLEAR)
    if len(clear):
        # Probabilities tie at 1, so the clearest is the furthest from zero for its own spread.
        spread = (quantiles[clear, 4] - quantiles[clear, 0]) / np.abs(quantiles[clear, 2])
        best = clear[np.argmin(spread)]
        place = "In areas like this one" if count == 1 else f"On average over these {count:,} areas"
        offset = giving_way(encoding.schema, effects[best].field)
        words = association(target, effects[best], quantiles[best, 2], input_sd[best], offset)
        sentence = f"{place}, {words}."
    else:
        place = "In this area" if count == 1 else f"On average over these {count:,} areas"
        sentence = f"{place}, no input has a clear association with {target}."
    return Area(
        target=encoding.schema.quantity,
        effects=[effect.label for effect in effects],
        is_contrast=is_contrast,
        input_sd=input_sd,
        quantiles=quantiles,
        probability_positive=positive,
        observed=float(encoding.schema.observed(rows).mean()),
        pred_mean=float(means.mean()),
        pred_lo=float(low),
        pred_hi=float(high),
        sentence=sentence,
        caveat=caveat,
        interval=np.quantile(draws, INTERVAL, axis=0).T,
        yes_or_no=count == 1 and encoding.schema.yes_or_no,
        about_wholes=about_wholes(encoding.schema),
    )


def association(target: str, effect: Effect, median: float, input_sd: float, offset: str) -> str:
    direction = "higher" if median > 0 else "lower"
    # A round step of the input's own size: one more pound of income would say nothing.
    step = 10 ** np.floor(np.log10(input_sd))
    if effect.level is None:
        where = f"{effect.field} is {rounded(step)} higher"
    else:
        where = f"{effect.field} is {effect.level} rather than {effect.reference}"
    return (
        f"{target} tends to be about {rounded(abs(median) * step)} "
        f"{direction} where {where}{offset and f', {offset}'} and the other inputs are the same"
    )
