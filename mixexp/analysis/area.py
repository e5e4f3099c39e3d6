"""One area's prediction and derivatives, summarised for a boxplot and in a sentence."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..data.encoding import Effect
from ..data.reader import Reader, Reading
from ..data.schema import Values
from ..errors import InputError
from ..protocol import Array
from ..runtime.control import Control
from ..wording.numbers import caveats, counted, far_caveat, rounded
from .derivatives import chance_positive, group_sums
from .posterior import UNWATCHED, Posterior
from .prediction import INTERVAL
from .shares import about_wholes, giving_way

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
    caveat: str  # empty, unless something qualifies the fit or these areas
    interval: Array = field(default_factory=lambda: np.empty((0, 2)))  # (effect, 2): 90%
    yes_or_no: bool = False  # whether `observed` is one area's 1 or 0
    about_wholes: str = ""  # which inputs give way to each other, in words


@dataclass(frozen=True)
class Group:
    """The areas of an average."""

    values: Values  # all predictable
    shares: Array  # (row,): they add up to 1
    weights: str | None = None
    caveat: str = ""


def read_group(
    reader: Reader, data: Any, reading: Reading, chosen: Array, weights: str | None = None
) -> Group:
    """A group's rate is its cases over its people, so its areas weigh as they did in the fit."""
    size, values, unweighted = reader.schema.size, reading.values, ""
    if not (chosen & values.predictable).any():
        raise InputError("None of the chosen areas has a prediction. Choose other areas.")
    if weights is None and size is not None:
        if (values.sizes[chosen & values.predictable] > 0).any():
            weights = size.name
        else:
            unweighted = f"The areas count equally, because they have no “{size.name}”"
    sizes = reader.count(data, reading, weights, chosen).weights
    usable = values.predictable & np.isfinite(sizes)
    members = chosen & usable & (sizes > 0)
    if not members.any():
        raise InputError("None of the chosen areas can be counted. Choose other areas or weights.")
    lost = int(np.sum(chosen & ~usable))
    caveat = caveats(
        unweighted,
        f"The average leaves out {counted(lost)} that cannot be counted" * bool(lost),
        far_caveat(int(reading.far[members].sum()), int(chosen.sum())),
    )
    return Group(values[members], sizes[members] / sizes[members].sum(), weights, caveat)


def explain(posterior: Posterior, group: Group, caveat: str, control: Control = UNWATCHED) -> Area:
    """Of one area, or of the average of several within each draw."""
    encoding, rows, shares = posterior.encoding, group.values, group.shares
    effects, target, count = encoding.effects, encoding.schema.subject, len(rows)
    blocks = posterior.blocks(rows, control=Control(cancelled=control.cancelled))
    means = np.sum([posterior.mean(block) @ shares[at] for at, block in blocks], axis=0)
    low, high = np.quantile(means, INTERVAL)
    draws = group_sums(posterior, rows, shares[:, None], control, "Averaging the areas")[:, 0]
    several = f"On average over these {count:,} areas"
    several += f", weighted by {group.weights}" * bool(group.weights)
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
        place = "In areas like this one" if count == 1 else several
        offset = giving_way(encoding.schema, effects[best].field)
        words = association(target, effects[best], quantiles[best, 2], input_sd[best], offset)
        sentence = f"{place}, {words}."
    else:
        place = "In this area" if count == 1 else several
        sentence = f"{place}, no input has a clear association with {target}."
    return Area(
        target=encoding.schema.quantity,
        effects=[effect.label for effect in effects],
        is_contrast=is_contrast,
        input_sd=input_sd,
        quantiles=quantiles,
        probability_positive=positive,
        observed=float(encoding.schema.observed(rows) @ shares),
        pred_mean=float(means.mean()),
        pred_lo=float(low),
        pred_hi=float(high),
        sentence=sentence,
        caveat=caveats(caveat, group.caveat),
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
