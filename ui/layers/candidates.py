"""The candidates for a new site, as a layer."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from qgis.core import QgsFeature, QgsFeatureRenderer, QgsVectorLayer

from ...mixexp import Model, Sites
from ..translation import tr
from .maps import site_map
from .read import Source
from .result import Result
from .rows import ResultTable
from .style import Legend


class Candidates(Result):
    def __init__(
        self, source: Source, features: Sequence[QgsFeature], model: Model, sites: Sites
    ) -> None:
        self.source, self.model, self._features, self._effect = (
            source,
            model,
            features,
            sites.effect,
        )
        measure, count = sites.effect.measure, len(features)
        ranks = np.zeros(count, int)
        ranks[sites.chosen] = np.arange(len(sites.chosen)) + 1
        unit = tr("sum over the areas of {quantity}").format(quantity=model.quantity)
        self._unit = unit if measure.averaged else measure.label
        texts = {"unit": self._unit, "caveat": measure.caveat}
        self._values = {
            **sites.candidates,
            "chosen": ranks,
            **{name: np.full(count, text, object) for name, text in texts.items()},
        }
        self.table = ResultTable(source, features, self._values, ())
        self.naming_field = self.table.naming_field()

    @property
    def title(self) -> str:
        return self._effect.name

    def renderers(self, layer: QgsVectorLayer) -> dict[str, QgsFeatureRenderer]:
        title = tr("Gain from one new site: {unit}").format(unit=self._unit)
        fields = self.table.results_in(layer)
        return {tr("Gain"): site_map(layer, title, self._values, fields, Legend(self.flag))}

    def link_and_style(self, layer: QgsVectorLayer, model_file: Path) -> None:
        """They are no areas, so a click on one has nothing to explain."""
        self.style(layer)
