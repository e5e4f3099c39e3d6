"""What goes with the target: on average, from place to place, and in regimes."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..analysis.derivatives import Average
from ..analysis.prediction import CLEAR
from ..data.schema import Values
from ..plots.maps import CLASS_COLOURS, Basemap
from ..plots.tree import tree_figure
from ..protocol import Array
from ..results.areas import Area, Regimes
from ..results.rules import Rules
from ..results.tree import Drawable
from ..wording.areas import ratio_figures, ratio_labels
from ..wording.numbers import per, rounded, within
from .markup import Html, interval_bar, picture, swatch, table, tag

MAPPED = 3
REGIME_INPUTS = 6


def _strongest_first(average: Area) -> Array:
    """The effects that were fitted, by their size over a typical step."""
    sizes = np.abs(average.quantiles[:, 2] * average.input_sd)
    return np.argsort(-sizes, kind="stable")[: np.isfinite(sizes).sum()]


def associations(
    subject: str, average: Area, weights: str | None, local: dict[str, Array], basemap: Basemap
) -> Html:
    order, steps = _strongest_first(average), average.input_sd
    if not len(order):
        return Html()
    units = steps * average.base
    middle, (low, high) = average.quantiles[:, 2] * units, average.interval.T * units
    span = min(0, low[order].min()), max(0, high[order].max())
    positive = local["p_positive"][np.isfinite(local["p_positive"]).any(axis=1)]
    width = float(np.median((high - low)[order]))
    rows = [
        (
            average.effects[i],
            "category" if average.is_contrast[i] else f"+{rounded(steps[i])}",
            within(middle[i], width, signed=True),
            " to ".join(within(end[i], width, signed=True) for end in (low, high)),
            interval_bar(middle[i], low[i], high[i], average.probability_positive[i], span),
            f"{np.mean(1 - positive[:, i] >= CLEAR):.0%}",
            f"{np.mean(positive[:, i] >= CLEAR):.0%}",
        )
        for i in order
    ]
    header = ("Input", "Step", f"Difference{per(average.base)}", "90% interval", "",
              "Areas clearly lower", "Areas clearly higher")  # fmt: skip
    clear = np.maximum(local["p_positive"], 1 - local["p_positive"]) >= CLEAR
    mapped = [i for i in order if clear[:, i].any()][:MAPPED] if basemap else []
    sizes = local["median"] * units
    maps = [
        picture(
            basemap.changes(sizes[:, i], ~clear[:, i], sizes[:, mapped]),
            average.effects[i],
            f"Difference{per(average.base)} for one step. Grey is unclear.",
        )
        for i in mapped
    ]
    return tag(
        "section",
        tag("h2", f"What goes with {subject}"),
        tag(
            "p",
            f"Each row shows how {subject} differs, on average, where one input is a step "
            "higher and the others are the same. A step is a typical difference between areas "
            "(one standard deviation), so the rows can be compared. Colour marks a direction "
            f"that is at least {CLEAR:.0%} likely.",
            f" The average is weighted by {weights}." * bool(weights),
        ),
        *(tag("p", text) for text in (average.about_wholes, average.about_jumps) if text),
        table(header, rows),
        _between(average, units),
        _ratios(average, order),
        tag("h3", "Where the strongest associations hold") if maps else "",
        tag("div.maps", *maps),
    )


def _between(average: Area, units: Array) -> Html:
    if (across := average.between) is None:
        return Html()

    def figure(found: Average, i: int) -> str:
        values = np.array([found.quantiles[i, 2], *found.interval[i]]) * units[i]
        texts = [within(value, values[2] - values[1], signed=True) for value in values]
        return "{} ({} to {})".format(*texts) if np.isfinite(values).all() else "unknown"

    used = np.flatnonzero(np.isfinite(units)).tolist()
    rows = [(average.effects[i], figure(average, i), figure(across, i)) for i in used]
    words = "Those figures go by how each area changed. One time alone would give the last column."
    return tag("div", tag("p", words), table(("Input", "Within areas", "Between areas"), rows))


def _ratios(average: Area, order: Array) -> Html:
    if (ratios := average.ratios) is None:
        return Html()
    labels, name = ratio_labels(average, ratios), ratios.name.capitalize()
    figures = {i: ratio_figures(ratios, i) for i in order}
    rows = [(labels[i], median, f"{low} to {high}") for i, (median, low, high) in figures.items()]
    words = (
        f"The {ratios.name} for a round step in each input, with the others the same, averaged "
        f"over the areas. {0 if ratios.percent else 1} would mean no association."
    )
    heading = tag("h3", "One overall figure for each input")
    return tag("div", heading, tag("p", words), table(("Input", name, "90% interval"), rows))


def regimes_section(regimes: Regimes | None, average: Area, basemap: Basemap) -> Html:
    if regimes is None:
        return Html()
    heading = tag("h3", "Do the same associations hold everywhere?"), tag("p", regimes.sentence)
    if regimes.count == 1:
        return tag("section", *heading)
    slopes = regimes.slopes * average.input_sd * average.base
    gaps = np.ptp(slopes, axis=0)
    shown = np.argsort(-gaps)[: min(REGIME_INPUTS, np.isfinite(gaps).sum())]
    numbers = range(1, regimes.count + 1)
    header = [swatch(colour, str(number)) for number, colour in zip(numbers, CLASS_COLOURS)]
    rows = [("Areas", *(f"{np.sum(regimes.regime == number):,}" for number in numbers))] + [
        (average.effects[i], *(within(s, gaps[shown[0]] / 3, signed=True) for s in slopes[:, i]))
        for i in shown
    ]
    return tag(
        "section",
        *heading,
        tag(
            "div.split",
            picture(basemap.classes(regimes.regime), "Regimes") if basemap else "",
            tag(
                "div",
                tag("h4", f"What one step goes with{per(average.base)}"),
                table(["Regime", *header], rows),
            ),
        ),
    )


def tree_section(tree: Drawable | None, values: Values, basemap: Basemap) -> Html:
    if tree is None:
        return Html()
    words = (
        "Each question passes an area on towards the experts, and each expert is a regression of "
        "its own. The results average over all the trees that the search visited."
        if tree.splits
        else "The best tree has no split: one regression serves for every area."
    )
    figure = picture(tree_figure(tree), "The best tree") if tree.splits else ""
    parts: list[Any] = [tag("p", words), figure]
    if isinstance(tree, Rules):
        # Past the palette's end, two rules would share a colour.
        mapped = bool(basemap) and 1 < len(tree.leaves) <= len(CLASS_COLOURS)
        names = [f"Rule {number}" for number in range(1, len(tree.leaves) + 1)]
        keys = map(swatch, CLASS_COLOURS, names) if mapped else names
        rows = [tag("p", key, ". ", text) for key, text in zip(keys, tree.sentences)]
        leaves = picture(basemap.classes(tree.numbers(values)), "The rules") if mapped else ""
        parts = [figure, *rows, tag("p", tree.note), leaves]
    return tag("section", tag("h2", "How the model divides the areas"), *parts)
