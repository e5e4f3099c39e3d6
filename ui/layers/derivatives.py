"""Derivatives and regimes, as a layer."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import QgsFeature, QgsFeatureRenderer, QgsVectorLayer

from ...mixexp import FAR, Model, Regimes
from ..translation import tr
from .maps import derivative_map, regime_map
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

    def renderers(self, layer: QgsVectorLayer) -> dict[str, QgsFeatureRenderer]:
        fields, values, legend = self.table.results_in(layer), self._values, self.legend
        maps = {
            tr("Derivative: {name}").format(name=name): derivative_map(
                layer, name, values[f"d_{name}"], fields[f"d_{name}"], fields[f"p_{name}"], legend
            )
            for name in self._effects
        }
        regimes = regime_map(layer, values["regime"], fields["regime"], fields["certainty"], legend)
        return {**maps, tr("Regimes"): regimes}
