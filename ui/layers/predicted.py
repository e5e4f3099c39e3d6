"""The maps of predictions, on the scale that each family's users think in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFeatureRenderer,
    QgsRendererCategory,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ... import mixexp
from ..translation import tr
from .maps import peak_map
from .style import (
    ABSENT,
    ANY,
    COOL,
    DISTINCT,
    DIVERGING,
    WARM,
    Legend,
    Limits,
    graduated,
    symbol_for,
)
from .values import Array

MEAN, UNCERTAINTY, RESIDUALS = tr("Predicted mean"), tr("Uncertainty"), tr("Residuals")
ABOVE, CASES = tr("Chance of exceeding the threshold"), tr("Predicted cases")
LIKELIEST, PEAKS = tr("Likeliest class"), tr("Number of peaks")
CLASSES = 7
CHANCES = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])
POSITIVE, PROBABILITY = (0, np.inf), (0, 1)


@dataclass(frozen=True)
class PredictionMaps:
    layer: QgsVectorLayer
    values: Mapping[str, Array]
    fields: Mapping[str, str]
    legend: Legend

    def of(self, model: mixexp.Model) -> dict[str, QgsFeatureRenderer]:
        return self._of_classes(model.class_names) if model.classes else self._of_numbers(model)

    def _of_numbers(self, model: mixexp.Model) -> dict[str, QgsFeatureRenderer]:
        maps = {MEAN: self._means(model)}
        if "pred_cases" in self.values:
            maps[CASES] = self._prefixed(tr("Cases"), rates=False).quantiles(
                "pred_cases", WARM, POSITIVE
            )
        maps[UNCERTAINTY] = self.quantiles("pred_sd", COOL, POSITIVE)
        breaks = _around_zero(self.values["residual"])
        maps[RESIDUALS] = self._graduated("residual", breaks, DIVERGING, ANY, tr("Not known"))
        if "n_modes" in self.values:
            maps[PEAKS] = peak_map(
                self.layer, self.values["n_modes"], self.fields["n_modes"], self.legend
            )
        if "p_obs_above" in self.values:
            maps[ABOVE] = self._graduated("p_obs_above", CHANCES, WARM, PROBABILITY)
        return maps

    def _of_classes(self, labels: Sequence[str]) -> dict[str, QgsFeatureRenderer]:
        maps = {LIKELIEST: self._likeliest(labels)}
        maps[UNCERTAINTY] = self._prefixed(tr("Likeliest")).probabilities("pred_prob", COOL[::-1])
        for label in labels:
            maps[tr("Probability of {label}").format(label=label)] = self._prefixed(
                label
            ).probabilities(f"p_{label}", WARM)
        return maps

    def _means(self, model: mixexp.Model) -> QgsFeatureRenderer:
        family = mixexp.FAMILIES[model.family]
        if family.probability:
            return self.probabilities("pred_mean", WARM)
        if not model.relative_risk:
            return self.quantiles("pred_mean", WARM, POSITIVE if family.rate else ANY)
        # Half the expected count is as far from 1 as twice it.
        logs = np.log(np.maximum(self.values["pred_mean"], 1e-9))
        return self._graduated("pred_mean", np.exp(_around_zero(logs)), DIVERGING, POSITIVE)

    def probabilities(self, key: str, colours: Sequence[str]) -> QgsFeatureRenderer:
        # Quantiles would spend their classes on the differences between near certainties.
        values = self.values[key]
        if np.nanmax(values) - np.nanmin(values) > 0.5 or np.nanmedian(values) > 0.99:
            return self._graduated(key, CHANCES, colours, PROBABILITY)
        return self.quantiles(key, colours, PROBABILITY)

    def _likeliest(self, labels: Sequence[str]) -> QgsFeatureRenderer:
        layer, categories = self.layer, []
        for index, label in enumerate(labels):
            laps, place = divmod(index, len(DISTINCT))
            symbol = symbol_for(layer, QColor(DISTINCT[place]).darker(100 + 60 * laps))
            categories.append(QgsRendererCategory(label, symbol, self.legend.label(label)))
        if np.isnan(self.values["pred_prob"]).any():
            grey = symbol_for(layer, ABSENT)
            categories.append(QgsRendererCategory("", grey, tr("No prediction")))  # any other value
        return QgsCategorizedSymbolRenderer(self.fields["pred_class"], categories)

    def _prefixed(self, prefix: str, *, rates: bool = True) -> PredictionMaps:
        return replace(self, legend=Legend(self.legend.flag, rates, f"{prefix}: "))

    def quantiles(self, key: str, colours: Sequence[str], limits: Limits) -> QgsFeatureRenderer:
        known = self.values[key][np.isfinite(self.values[key])]
        breaks = np.quantile(known if known.size else [0, 1], np.linspace(0, 1, CLASSES + 1))
        return self._graduated(key, breaks, colours, limits)

    def _graduated(
        self,
        key: str,
        breaks: Array,
        colours: Sequence[str],
        limits: Limits,
        absent: str = tr("No prediction"),
    ) -> QgsFeatureRenderer:
        null = absent if np.isnan(self.values[key]).any() else None
        return graduated(self.layer, self.fields[key], breaks, colours, self.legend, limits, null)


def _around_zero(values: Array) -> Array:
    sizes = np.abs(values[np.isfinite(values)])
    upper = np.quantile(sizes, [0.3, 0.65, 0.9, 1]) if sizes.size else np.arange(1, 5)
    return np.r_[-upper[::-1], upper]
