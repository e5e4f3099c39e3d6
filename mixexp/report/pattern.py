"""The target on the map, beside what the model expects."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..analysis.contributions import contributions
from ..analysis.estimate import Estimate, by_ratio
from ..analysis.prediction import CLEAR
from ..analysis.state import State
from ..data.schema import Schema, Values
from ..plots.maps import CLASS_COLOURS, Basemap
from ..protocol import Array
from ..runtime.control import Control
from ..wording.areas import baseline, excess_figures
from ..wording.numbers import chance, counted, per, within
from .markup import Html, picture, swatch, table, tag

LIKE_IT, EXPECTED = "Areas like it", "Expected by the model, from the inputs and the place."
LISTED, EXPLAINED = 10, 5

Columns = dict[str, Array]


def pattern_section(
    schema: Schema,
    r_squared: float,
    observed: Array,
    predicted: Array,
    own: Columns | None,
    maps: Basemap,
) -> Html:
    """`observed` and `predicted` are on the mean's scale, and `own` is from `estimate`."""
    labelled = bool(schema.classes) or schema.yes_or_no
    subject = schema.alias(schema.target.name) if labelled else schema.subject
    fit = (
        f"The model accounts for {max(r_squared, 0):.0%} of the variation in {subject} "
        "among the areas that it was fitted to. It will do less well on others."
    )
    if schema.classes:
        parts = _classes(schema.classes, observed, predicted, maps)
    else:
        own = own and {"est_mean": own["est_mean"] * schema.base}
        shown = _amounts(observed * schema.base, predicted * schema.base, own, maps) if maps else []
        parts = [tag("div.maps", *shown)] if shown else []
    return tag(
        "section", tag("h2", f"The pattern of {subject}{per(schema.base)}"), tag("p", fit), *parts
    )


def _amounts(observed: Array, predicted: Array, own: Columns | None, maps: Basemap) -> list[Html]:
    seen = np.isfinite(observed).any()
    scale = observed if seen else predicted
    pictures = [picture(maps.amounts(observed, scale), "Observed")] if seen else []
    if own is not None:
        caption = "Its own estimate: what was observed, allowing for chance."
        pictures.append(picture(maps.amounts(own["est_mean"], scale), "This area", caption))
    pictures.append(picture(maps.amounts(predicted, scale), LIKE_IT, EXPECTED))
    if seen and own is None:
        pictures.append(_residuals(observed - predicted, maps))
    return pictures


def _residuals(errors: Array, maps: Basemap) -> Html:
    figure = maps.changes(errors, np.zeros(len(errors), bool), errors)
    return picture(figure, "Observed less expected", "What areas like it do not account for.")


def excess_section(
    schema: Schema, own: Columns | None, errors: Array, names: Sequence[str], maps: Basemap
) -> Html:
    """`errors` are the observed less the predicted."""
    if own is None:
        return Html()
    above, below, ratio = own["p_excess"] >= CLEAR, 1 - own["p_excess"] >= CLEAR, by_ratio(schema)
    words = (
        f"Each area's own estimate is compared with {baseline(schema)}. It is clearly higher in "
        f"{counted(int(above.sum()))} and clearly lower in {counted(int(below.sum()))}, where "
        f"clear means at least {CLEAR:.0%} likely."
    )
    pictures = []
    if maps:
        excess, unclear = own["excess"] * (1 if ratio else schema.base), ~(above | below)
        figure = maps.ratios(excess, unclear) if ratio else maps.changes(excess, unclear, excess)
        caption = f"As a {'ratio' if ratio else 'difference'}. Grey is unclear."
        pictures = [picture(figure, "This area's excess", caption)]
        pictures += [_residuals(errors * schema.base, maps)] if np.isfinite(errors).any() else []
    highest = [row for row in np.argsort(-own["excess"]) if above[row]][:LISTED]
    rows = []
    for row in highest:
        each = Estimate(**{name: column[row] for name, column in own.items()})
        size, low, high = excess_figures(schema, each)
        mean = within(each.est_mean * schema.base, (each.est_hi - each.est_lo) * schema.base)
        rows.append((names[row], mean, size, f"{low} to {high}", chance(each.p_excess)))
    header = (
        "Highest excess",
        f"Own estimate{per(schema.base)}",
        "Excess",
        "90% interval",
        "Chance of an excess",
    )
    title = (
        "More than its inputs would lead one to expect" if schema.inputs else "Areas that stand out"
    )
    return tag(
        "section",
        tag("h3", title),
        tag("p", words),
        tag("div.maps", *pictures),
        table(header, rows) if rows else "",
    )


def why_section(state: State, values: Values, predicted: Array, names: Sequence[str]) -> Html:
    schema = state.schema
    if schema.classes or not schema.inputs:
        return Html()
    highest = np.argsort(-predicted)[: min(EXPLAINED, np.isfinite(predicted).sum())]
    parts = schema.base * contributions(state.posterior, state.anywhere, values[highest], Control())
    width, inputs = float(np.abs(parts[1:]).max()), parts[1:-1]
    labels = ["A typical area", *(schema.alias(each.name) for each in schema.inputs), "Where it is"]
    order = [0, *(1 + np.argsort(-np.abs(inputs).sum(axis=1))), -1]
    rows = [(labels[n], *(within(v, width, signed=n != 0) for v in parts[n])) for n in order]
    rows.append(
        (f"Predicted{per(schema.base)}", *(within(value, width) for value in parts.sum(axis=0)))
    )
    return tag(
        "section",
        tag("h3", "Why the highest areas are high"),
        tag(
            "p",
            "Each prediction is that of a typical area, plus a part for each input and for place.",
        ),
        table(("", *(names[row] for row in highest)), rows),
    )


def _classes(labels: tuple[str, ...], observed: Array, chances: Array, maps: Basemap) -> list[Html]:
    seen, likeliest = (
        np.where(np.isnan(each[:, 0]), np.nan, each.argmax(axis=1) + 1)
        for each in (observed, chances)
    )
    rows = [
        (
            swatch(colour, label),
            f"{np.sum(seen == number):,}" if np.isfinite(seen).any() else "–",
            within(np.nansum(column), 10),
            f"{np.sum(likeliest == number):,}",
        )
        for number, (label, colour, column) in enumerate(zip(labels, CLASS_COLOURS, chances.T), 1)
    ]
    key = table(("Class", "Areas observed", "Areas expected", "Areas where likeliest"), rows)
    if not maps:
        return [key]
    chosen = [picture(maps.classes(seen), "Observed")] if np.isfinite(seen).any() else []
    chosen.append(picture(maps.classes(likeliest), "Likeliest class"))
    each = [
        picture(maps.amounts(column, column), f"Probability of {label}")
        for label, column in zip(labels, chances.T)
    ]
    return [key, tag("div.maps", *chosen), tag("div.maps", *each)]
