"""The target on the map, beside what the model expects."""

from __future__ import annotations

import numpy as np

from ..data.schema import Schema
from ..plots.maps import CLASS_COLOURS, Basemap
from ..protocol import Array
from ..wording.numbers import within
from .markup import Html, picture, swatch, table, tag


def pattern_section(
    schema: Schema, r_squared: float, observed: Array, predicted: Array, maps: Basemap
) -> Html:
    """`observed` and `predicted` are on the mean's scale."""
    labelled = bool(schema.classes) or schema.yes_or_no
    subject = schema.target.name if labelled else schema.subject
    fit = (
        f"The model accounts for {max(r_squared, 0):.0%} of the variation in {subject} "
        "among the areas that it was fitted to. It will do less well on others."
    )
    if schema.classes:
        parts = _classes(schema.classes, observed, predicted, maps)
    else:
        parts = [tag("div.maps", *_amounts(observed, predicted, maps))] if maps else []
    return tag("section", tag("h2", f"The pattern of {subject}"), tag("p", fit), *parts)


def _amounts(observed: Array, predicted: Array, maps: Basemap) -> list[Html]:
    if np.isnan(observed).all():
        return [picture(maps.amounts(predicted, predicted), "Expected by the model")]
    errors = observed - predicted
    return [
        picture(maps.amounts(observed, observed), "Observed"),
        picture(maps.amounts(predicted, observed), "Expected by the model"),
        picture(
            maps.changes(errors, np.zeros(len(errors), bool), errors), "Observed less expected"
        ),
    ]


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
