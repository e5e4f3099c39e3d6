"""Associations, distributions, goals and regimes in words."""

from __future__ import annotations

import numpy as np

from ..analysis.density import PROBABILITY, Distribution
from ..analysis.derivatives import Average
from ..analysis.regimes import Partition
from ..analysis.response import Move
from ..analysis.shares import partners
from ..data.encoding import Encoding
from ..data.extent import Range
from ..data.schema import Schema
from ..data.table import listed
from .numbers import chance, rounded, within


def giving_way(schema: Schema, name: str) -> str:
    """Such as "rented gives way". Empty for an input that moves alone."""
    others, _ = partners(schema, name)
    verb = "gives" if len(others) == 1 else "give"
    return f"{listed(others, quoted=False)} {verb} way" if others else ""


def about_wholes(schema: Schema) -> str:
    """What to say beside derivatives. Empty for a model without wholes."""
    return " ".join(
        f"{listed(whole.names, len(whole.names), quoted=False)} add up to {whole.total:g}, so "
        f"where one is higher the {'other gives' if len(whole.names) == 2 else 'rest give'} way."
        for whole in schema.wholes
    )


def association(encoding: Encoding, average: Average, areas: int, weights: str | None) -> str:
    best, target = average.clearest, encoding.schema.subject
    place = f"On average over these {areas:,} areas" + f", weighted by {weights}" * bool(weights)
    if areas == 1:
        place = "In this area" if best is None else "In areas like this one"
    if best is None:
        return f"{place}, no input has a clear association with {target}."
    effect, median = encoding.effects[best], average.quantiles[best, 2]
    # A round step of the input's own size: one more pound of income would say nothing.
    step = 10 ** np.floor(np.log10(average.input_sd[best]))
    if effect.level is None:
        where = f"{effect.field} is {rounded(step)} higher"
    else:
        where = f"{effect.field} is {effect.level} rather than {effect.reference}"
    direction = "higher" if median > 0 else "lower"
    offset = giving_way(encoding.schema, effect.field)
    return (
        f"{place}, {target} tends to be about {rounded(abs(median) * step)} "
        f"{direction} where {where}{offset and f', {offset}'} and the other inputs are the same."
    )


def region(target: str, density: Distribution) -> str:
    width = 10 if density.counted else float(np.ptp(density.pieces, axis=1).max())
    spans = [f"{within(low, width)} to {within(high, width)}" for low, high in density.pieces]
    if len(spans) > 1:
        spans = [f"{span} ({p:.0%})" for span, p in zip(spans, density.piece_probabilities)]
    total = density.piece_probabilities.sum() if density.counted else PROBABILITY
    sentence = (
        f"In {total:.0%} of areas like this one, the model expects {target} to be "
        f"from {' or from '.join(spans)}."
    )
    if density.n_modes > 1:
        sentence += f" The distribution has {density.n_modes} peaks, so its mean can mislead."
    return sentence


def move(schema: Schema, name: str, goal: float, found: Move, seen: Range, target_sd: float) -> str:
    if found.start == goal:
        return f"{schema.subject} is already {rounded(goal, 6)}."
    origin = f"{'' if found.from_observed else 'a predicted '}{within(found.start, target_sd)}"
    journey = f"{schema.subject} from {origin} to {rounded(goal, 6)}"
    offset, odds = giving_way(schema, name), chance(found.probability)
    if not found.reachable:
        return (
            f"Taking {journey} is out of reach through {name}"
            f"{f', as {offset}' if offset else ' alone'}. Going by how similar areas differ, the "
            f"chance that a value in the range seen ({rounded(seen[0], 4)} to "
            f"{rounded(seen[1], 4)}) would be enough is {odds}."
        )
    near, median, far = sorted(map(abs, (found.move_lo, found.move, found.move_hi)))
    width = far - near if np.isfinite(far) else median
    limit = within(far, width) if np.isfinite(far) else "beyond the range seen"
    return (
        f"Going by how similar areas differ, taking {journey} goes with {name} about "
        f"{within(median, width)} {'lower' if np.signbit(found.move) else 'higher'} than its "
        f"{rounded(found.current, 4)} (90% interval: {within(near, width)} to {limit})"
        f"{offset and f', as {offset}'}."
    ) + f" The chance that it is within reach is {odds}." * (not np.isfinite(far))


def regimes(encoding: Encoding, found: Partition) -> str:
    if found.count == 1:
        return (
            "The model finds no clearly distinct regimes. "
            "An association may still vary from one area to another."
        )
    widest = encoding.effects[np.nanargmax(found.gaps)]
    offset = giving_way(encoding.schema, widest.field)
    return (
        f"The model finds {found.count} regimes: groups of areas where the inputs go with "
        f"{encoding.schema.subject} in different ways. "
        f"They differ most in {widest.label}{offset and f', as {offset}'}."
    )
