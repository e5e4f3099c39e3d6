"""A scenario's change in each area, as a layer."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import QgsFeature, QgsFeatureRenderer, QgsVectorLayer

from ...mixexp import Model, ScenarioEffect, wording
from ..translation import tr
from .maps import change_map
from .read import Source
from .result import Result


class Changes(Result):
    def __init__(
        self, source: Source, features: Sequence[QgsFeature], model: Model, effect: ScenarioEffect
    ) -> None:
        self.effect = effect
        measure, count = effect.measure, len(effect.altered)
        left_out, caveats = np.zeros(count, bool), np.full(count, measure.caveat, object)
        for entry in effect.left_out:
            left_out[entry.row] = True
            reason = tr("Left out: {reason}").format(reason=entry.reason)
            caveats[entry.row] = wording.caveats(reason, measure.caveat)
        flags = {"altered": effect.altered, **effect.flags, "left_out": left_out}
        values = {**effect.areas, **{name: flag.astype(int) for name, flag in flags.items()}}
        if measure.averaged:  # so that the parts add up to the figure that is shown
            values["contribution"] = values["contribution"] * measure.per / (effect.total.rows or 1)
        # As fields, which unlike a layer's metadata go into every format.
        notes = np.full(count, " ".join(effect.notes), object)
        notes[~(effect.altered | left_out)] = ""
        values.update(unit=np.full(count, measure.label, object), caveat=caveats, notes=notes)
        super().__init__(source, features, model, values)

    @property
    def title(self) -> str:
        return tr("{name}: change in {quantity}").format(
            name=self.effect.name, quantity=self.model.quantity
        )

    def renderers(self, layer: QgsVectorLayer) -> dict[str, QgsFeatureRenderer]:
        return {
            tr("Change"): change_map(layer, self._values, self.table.results_in(layer), self.legend)
        }
