"""What the scenario that shows on the map does to a clicked area."""

from __future__ import annotations

import json

from qgis.core import QgsFeature, QgsMapLayer

from .. import wording
from ..layers.link import link_of
from ..layers.values import plain
from ..translation import tr
from ..wording import FIGURES
from .live_map import RESULTS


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
    said = wording.change_text(layer.name(), [base * feature[fields[k]] for k in FIGURES], base)
    return f"{said} {plain(feature[fields['caveat']]) or ''}".rstrip()
