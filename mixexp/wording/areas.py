"""Associations, distributions, goals and regimes in words."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..analysis.density import PROBABILITY, Distribution
from ..analysis.derivatives import Average, Ratios, round_steps
from ..analysis.estimate import Estimate, by_ratio
from ..analysis.regimes import Partition
from ..analysis.response import Move
from ..analysis.shares import partners
from ..data.encoding import Encoding
from ..data.extent import Range
from ..data.schema import Schema
from ..data.table import listed
from ..protocol import Array
from .numbers import chance, per, rounded, within
from .scenarios import BETWEEN, WITHIN

NO_INPUTS = (
    "This model has no inputs: it only smooths the map, so it has no derivatives, and nothing that "
    "a scenario could change. For those, fit again with some inputs."
)


def _named(schema: Schema, names: Sequence[str], most: int = 5) -> str:
    return listed(list(map(schema.alias, names)), most, quoted=False)


def giving_way(schema: Schema, name: str) -> str:
    """Such as "rented gives way". Empty for an input that moves alone."""
    others, _ = partners(schema, name)
    verb = "gives" if len(others) == 1 else "give"
    return f"{_named(schema, others)} {verb} way" if others else ""


def about_wholes(schema: Schema) -> str:
    """What to say beside derivatives. Empty for a model without wholes."""
    return " ".join(
        f"{_named(schema, whole.names, len(whole.names))} add up to {whole.total:g}, so "
        f"where one is higher the {'other gives' if len(whole.names) == 2 else 'rest give'} way."
        for whole in schema.wholes
    )


def association(
    encoding: Encoding, average: Average, ratios: Ratios | None, areas: int, weights: str | None
) -> str:
    if not average.effects:
        return "This model has no inputs: it only smooths the map."
    best, target = average.clearest, encoding.schema.subject
    weights = weights and encoding.schema.alias(weights)
    place = f"On average over these {areas:,} areas" + f", weighted by {weights}" * bool(weights)
    if areas == 1:
        place = "In this area" if best is None else "In areas like this one"
    if best is None:
        return f"{place}, no input has a clear association with {target}."
    effect, median = encoding.effects[best], average.quantiles[best, 2]
    step = round_steps(average.input_sd)[best]
    name = encoding.schema.alias(effect.field)
    if effect.level is None:
        where = f"{name} is {rounded(step)} higher"
    else:
        where = f"{name} is {effect.level} rather than {effect.reference}"
    base = encoding.schema.base
    direction = "higher" if median > 0 else "lower"
    offset = giving_way(encoding.schema, effect.field)
    if encoding.schema.time:
        when = f"{name} rose by {rounded(step)}"
        when = (
            when
            if effect.level is None
            else f"{name} went from {effect.reference} to {effect.level}"
        )
        when += offset and f", {offset}"
        return (
            f"{place}, {target} tended to {'rise' if median > 0 else 'fall'} by about "
            f"{rounded(abs(median) * step * base)}{per(base)} when {when} "
            "and the other inputs stayed the same, beyond what all areas shared."
        ) + (_as_ratio(ratios, best) if ratios else "")
    return (
        f"{place}, {target} tends to be about {rounded(abs(median) * step * base)}{per(base)} "
        f"{direction} where {where}{offset and f', {offset}'} and the other inputs are the same."
    ) + (_as_ratio(ratios, best) if ratios else "")


def differing(within_areas: Average, across: Average) -> str:
    """Where change over time and differences between areas disagree."""
    ours, theirs = within_areas.quantiles[:, 2], across.quantiles[:, 2]
    reach = np.hypot(*(np.ptp(each.interval, axis=1) / 2 for each in (within_areas, across)))
    names, apart = np.array(across.effects), abs(ours - theirs) > reach
    larger = apart & (abs(theirs) > abs(ours))
    said = {
        "Comparing areas overstates the effect of {}.": larger,
        "Comparing areas misses or understates the effect of {}.": apart & ~larger,
        "Unknown this way, for lack of change within areas: {}.": np.isnan(ours)
        & ~np.isnan(theirs),
    }
    found = [
        text.format(listed(names[of].tolist(), 3, quoted=False))
        for text, of in said.items()
        if of.any()
    ]
    return " ".join(found) or "Comparing areas gives no clearly different answer."


def _as_ratio(ratios: Ratios, index: int) -> str:
    median, low, high = ratio_figures(ratios, index)
    name = "difference" if ratios.percent else ratios.name
    article = "an" if name.startswith("o") else "a"
    return f" That is {article} {name} of {median} (90% interval: {low} to {high})."


def ratio_figures(ratios: Ratios, index: int) -> list[str]:
    """The median and the ends of its interval."""
    values = ratios.median[index], ratios.lo[index], ratios.hi[index]
    width = values[2] - values[1]
    if ratios.percent:
        return [f"{within(value, width, signed=True)}%" for value in values]
    return [within(value, min(width, 0.5, 5 * values[1])) for value in values]


def ratio_labels(average: Average, ratios: Ratios) -> list[str]:
    """Such as "income +1,000", or a contrast's own label."""
    return [
        label if contrast or np.isnan(step) else f"{label} +{rounded(step)}"
        for label, contrast, step in zip(average.effects, average.is_contrast, ratios.steps)
    ]


def ratio_lines(average: Average, ratios: Ratios) -> list[str]:
    """One for each effect that was fitted."""
    return [
        "{}: {} {} (90% interval: {} to {})".format(
            label, "a difference of" if ratios.percent else ratios.name, *ratio_figures(ratios, i)
        )
        for i, label in enumerate(ratio_labels(average, ratios))
        if np.isfinite(ratios.median[i])
    ]


def baseline(schema: Schema) -> str:
    """What an area's excess is over."""
    if schema.inputs:
        return "what its inputs lead one to expect anywhere on the map"
    return "the map's typical level"


def excess_figures(schema: Schema, own: Estimate) -> list[str]:
    width, ratio = own.excess_hi - own.excess_lo, by_ratio(schema)
    values = own.excess, own.excess_lo, own.excess_hi
    if ratio:
        return [within(value, min(width, 0.5)) for value in values]
    return [within(value * schema.base, width * schema.base, signed=True) for value in values]


def excess(schema: Schema, own: Estimate) -> str:
    size, low, high = excess_figures(schema, own)
    amount = f"is {size} times" if by_ratio(schema) else f"differs by {size}{per(schema.base)} from"
    return (
        f"This area {amount} {baseline(schema)} (90% interval: {low} to {high}). "
        f"The chance that it is above that is {chance(own.p_excess)}."
    )


def bounds(schema: Schema, ends: Array) -> str:
    """Of one row's target. Empty if that is exact."""
    if np.isnan(ends).all():
        return ""
    (low, high), unit = (rounded(end, 6) for end in ends), " cases" * schema.kind.counted
    if np.isfinite(ends).all():
        return f"{low} to {high}{unit}"
    return f"at least {low}{unit}" if np.isfinite(ends[0]) else f"at most {high}{unit}"


def region(target: str, density: Distribution) -> str:
    width = 10 if density.counted else float(np.ptp(density.pieces, axis=1).max())
    spans = [
        f"from {within(low, width)} to {within(high, width)}" if low < high else rounded(low, 6)
        for low, high in density.pieces
    ]
    if len(spans) > 1:
        spans = [f"{span} ({p:.0%})" for span, p in zip(spans, density.piece_probabilities)]
    total = density.piece_probabilities.sum() if density.counted else PROBABILITY
    sentence = (
        f"In {total:.0%} of areas like this one, the model expects {target} to be "
        f"{' or '.join(spans)}."
    )
    if density.n_modes > 1:
        sentence += f" The distribution has {density.n_modes} peaks, so its mean can mislead."
    return sentence


def move(schema: Schema, name: str, goal: float, found: Move, seen: Range, target_sd: float) -> str:
    base, wanted = schema.base, rounded(goal * schema.base, 6) + per(schema.base)
    if found.start == goal:
        return f"{schema.subject} is already {wanted}."
    origin = "a predicted " * (not found.from_observed) + within(
        found.start * base, target_sd * base
    )
    journey = f"{schema.subject} from {origin} to {wanted}"
    offset, odds, name = giving_way(schema, name), chance(found.probability), schema.alias(name)
    basis = WITHIN if schema.time else BETWEEN
    if not found.reachable:
        return (
            f"Taking {journey} is out of reach through {name}"
            f"{f', as {offset}' if offset else ' alone'}. Going by {basis}, the "
            f"chance that a value in the range seen ({rounded(seen[0], 4)} to "
            f"{rounded(seen[1], 4)}) would be enough is {odds}."
        )
    near, median, far = sorted(map(abs, (found.move_lo, found.move, found.move_hi)))
    width = far - near if np.isfinite(far) else median
    limit = within(far, width) if np.isfinite(far) else "beyond the range seen"
    return (
        f"Going by {basis}, taking {journey} goes with {name} about "
        f"{within(median, width)} {'lower' if np.signbit(found.move) else 'higher'} than its "
        f"{rounded(found.current, 4)} (90% interval: {within(near, width)} to {limit})"
        f"{offset and f', as {offset}'}."
    ) + f" The chance that it is within reach is {odds}." * (not np.isfinite(far))


def regimes(encoding: Encoding, found: Partition) -> str:
    if not encoding.effects:
        return "This model has no inputs, so it has no regimes."
    if found.count == 1:
        return (
            "The model finds no clearly distinct regimes. "
            "An association may still vary from one area to another."
        )
    widest = np.nanargmax(found.gaps)
    offset = giving_way(encoding.schema, encoding.effects[widest].field)
    return (
        f"The model finds {found.count} regimes: groups of areas where the inputs go with "
        f"{encoding.schema.subject} in different ways. "
        f"They differ most in {encoding.titles[widest]}{offset and f', as {offset}'}."
    )
