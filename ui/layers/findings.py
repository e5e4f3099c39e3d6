"""Results other than predictions: derivatives with regimes, and a scenario's changes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import QgsFeature, QgsFeatureRenderer, QgsVectorLayer

from ...mixexp import FAR, Model, Regimes, ScenarioEffect, wording
from ..translation import tr
from .maps import change_map, derivative_map, regime_map
from .read import Source
from .result import Result
from .values import Array

PREFIXES = {"median": "d", "lo": "lo", "hi": "hi", "p_positive": "p"}


class Derivatives(Result):
    def __init__(
        self,
        source: Source,
        features: Sequence[QgsFeature],
        model: Model,
        summary: dict[str, Array],
        regimes: Regimes,
    ) -> None:
        self.regimes, effects = regimes, model.effects
        self._effects = [e for e, d in zip(effects, summary["median"].T) if np.isfinite(d).any()]
        values = {
            f"{prefix}_{effect}": summary[key][:, effects.index(effect)]
            for effect in self._effects
            for key, prefix in PREFIXES.items()
        }
        values.update(regime=regimes.regime, certainty=regimes.certainty)
        values[FAR] = np.fmax.reduce(summary[FAR], axis=1)
        super().__init__(source, features, model, values)

    @property
    def title(self) -> str:
        return tr("Derivatives of {quantity}").format(quantity=self.model.quantity)

    def maps(self, layer: QgsVectorLayer) -> dict[str, QgsFeatureRenderer]:
        fields, values, legend = self.table.results_in(layer), self._values, self.legend
        maps = {
            tr("Derivative: {name}").format(name=name): derivative_map(
                layer, name, values[f"d_{name}"], fields[f"d_{name}"], fields[f"p_{name}"], legend
            )
            for name in self._effects
        }
        regimes = regime_map(layer, values["regime"], fields["regime"], fields["certainty"], legend)
        return {**maps, tr("Regimes"): regimes}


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
        marks = {"altered": effect.altered, **effect.flags, "left_out": left_out}
        values = {**effect.areas, **{name: mark.astype(int) for name, mark in marks.items()}}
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

    def maps(self, layer: QgsVectorLayer) -> dict[str, QgsFeatureRenderer]:
        return {
            tr("Change"): change_map(layer, self._values, self.table.results_in(layer), self.legend)
        }
