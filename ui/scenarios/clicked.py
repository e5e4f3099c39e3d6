"""What the scenario that shows on the map does to a clicked area."""

from __future__ import annotations

import json

from qgis.core import QgsFeature, QgsMapLayer

from ...mixexp.wording import per, within
from ..layers.link import link_of
from ..layers.values import plain
from ..translation import tr
from .live_map import RESULTS

FIGURES = ("before", "after", "change", "change_lo", "change_hi")


def change_fields(layer: QgsMapLayer) -> dict[str, str]:
    """By result. Empty unless it is a scenario's map."""
    link = link_of(layer)
    results: dict[str, str] = (
        link.results if link else json.loads(layer.customProperty(RESULTS, "{}"))
    )
    held = all(key in results and results[key] in layer.fields().names() for key in FIGURES)
    return results if held else {}


def change_text(layer: QgsMapLayer, feature: QgsFeature, base: int) -> str:
    """`base` is the model's."""
    fields = change_fields(layer)
    if plain(feature[fields["before"]]) is None:
        return tr("{name}. It does not change this area.").format(name=layer.name())
    before, after, change, low, high = (base * feature[fields[key]] for key in FIGURES)
    text = tr(
        "{name}. Here it goes from {before} to {after}: {change} (90% interval: {low} to {high})."
    )
    ends = {"change": change, "low": low, "high": high}
    return (
        text.format(
            name=layer.name(),
            before=within(before, high - low),
            after=within(after, high - low) + per(base),
            **{key: within(value, high - low, signed=True) for key, value in ends.items()},
        )
        + f" {plain(feature[fields['caveat']]) or ''}".rstrip()
    )
