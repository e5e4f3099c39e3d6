"""The maps of a scenario, of derivatives, of regimes and of predictions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Optional

import numpy as np
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsExpression,
    QgsFeatureRenderer,
    QgsRendererCategory,
    QgsRuleBasedRenderer,
    QgsSymbol,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor

from ... import mixexp
from ...mixexp import CLEAR, FLAGS
from ..translation import tr
from .style import (
    ABSENT,
    ANY,
    COOL,
    DISTINCT,
    DIVERGING,
    WARM,
    Legend,
    Limits,
    classes,
    graduated,
    symbol_for,
)
from .values import Array

SURE_REGIME = 0.6
UNCHANGED = "#c9c7c2"

Rule = tuple[str, str, Optional[QgsSymbol]]  # a label, a filter, and what it draws over the rest
quoted = QgsExpression.quotedColumnRef
MEAN, UNCERTAINTY, RESIDUALS = tr("Predicted mean"), tr("Uncertainty"), tr("Residuals")
ABOVE, CASES = tr("Chance of exceeding the threshold"), tr("Predicted cases")
LIKELIEST, PEAKS = tr("Likeliest class"), tr("Number of peaks")
CLASSES = 7
CHANCES = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])
POSITIVE, PROBABILITY = (0, np.inf), (0, 1)


def change_map(
    layer: QgsVectorLayer, values: Mapping[str, Array], fields: Mapping[str, str], legend: Legend
) -> QgsRuleBasedRenderer:
    change, altered = quoted(fields["change"]), f"{quoted(fields['altered'])} = 1"
    moved = values["change"][values["altered"] == 1]
    rules = [*_diverging(layer, change, moved, legend), _unclear(layer, quoted(fields["p_fall"]))]
    rules = [(label, f"{altered} AND {test}", symbol) for label, test, symbol in rules]
    marked = " OR ".join(f"{quoted(fields[name])} = 1" for name in FLAGS)
    rules.append((tr("Flagged: unseen or impossible"), marked, _hatching(layer)))
    if not values["altered"].all():
        rules.append((tr("Not changed"), f"NOT {altered}", symbol_for(layer, UNCHANGED)))
    return _renderer(layer, rules, change, values["change"])


def derivative_map(
    layer: QgsVectorLayer,
    title: str,
    medians: Array,
    field: str,
    probability_field: str,
    legend: Legend,
) -> QgsRuleBasedRenderer:
    # A legend does not show the name of its style, so a rule that draws nothing names the input.
    rules: list[Rule] = [(Legend().label(title), "FALSE", None)]
    rules += _diverging(layer, quoted(field), medians, legend)
    rules.append(_unclear(layer, quoted(probability_field)))
    return _renderer(layer, rules, quoted(field), medians)


def regime_map(
    layer: QgsVectorLayer, regimes: Array, field: str, certainty_field: str, legend: Legend
) -> QgsRuleBasedRenderer:
    name = tr("Regime {number}")
    rules = [
        (legend.label(name.format(number=n)), f"{quoted(field)} = {n}", symbol_for(layer, colour))
        for n, colour in enumerate(DISTINCT, 1)
        if n in regimes
    ]
    doubtful = f"{quoted(certainty_field)} < {SURE_REGIME}"
    rules.append((tr("Faded: regime not clear"), doubtful, _faded(layer)))
    return _renderer(layer, rules, quoted(field), regimes)


def peak_map(
    layer: QgsVectorLayer, peaks: Array, field: str, legend: Legend
) -> QgsRuleBasedRenderer:
    kinds = (
        (tr("One peak"), "= 1", COOL[0]),
        (tr("Two peaks"), "= 2", COOL[3]),
        (tr("Three or more peaks"), "> 2", COOL[6]),
    )
    rules = [
        (legend.label(label), f"{quoted(field)} {test}", symbol_for(layer, colour))
        for label, test, colour in kinds
    ]
    return _renderer(layer, rules, quoted(field), peaks)


@dataclass(frozen=True)
class PredictionMaps:
    """On the scale that each family's users think in."""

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


def _diverging(layer: QgsVectorLayer, column: str, values: Array, legend: Legend) -> list[Rule]:
    """Equal steps from zero, so that areas with much the same value look much the same."""
    sizes = np.abs(values[np.isfinite(values)])
    sizes = sizes[sizes > 0] if sizes.any() else np.ones(1)
    upper = np.r_[np.quantile(sizes, 0.98) * np.array([1, 3, 5]) / 7, sizes.max()]
    return [
        (label, f"{column} > {low!r} AND {column} <= {high!r}", symbol_for(layer, colour))
        for low, high, colour, label in classes(np.r_[-upper[::-1], upper], DIVERGING, legend)
    ]


def _unclear(layer: QgsVectorLayer, probability: str) -> Rule:
    test = f"max({probability}, 1 - {probability}) < {CLEAR}"
    return tr("Faded: direction not clear"), test, _faded(layer)


def _faded(layer: QgsVectorLayer) -> QgsSymbol:
    # Drawn over the colour, since a see-through area would take on that of the layer beneath.
    return symbol_for(layer, QColor(255, 255, 255, 175))


def _hatching(layer: QgsVectorLayer) -> QgsSymbol:
    symbol = symbol_for(layer, "#22262b")
    if layer.geometryType() == QgsWkbTypes.GeometryType.PolygonGeometry:
        symbol.symbolLayer(0).setBrushStyle(Qt.BrushStyle.BDiagPattern)
    elif layer.geometryType() == QgsWkbTypes.GeometryType.LineGeometry:
        symbol.setWidth(0.2)
    else:
        symbol.setSize(1)
    return symbol


def _renderer(
    layer: QgsVectorLayer, rules: Sequence[Rule], column: str, values: Array
) -> QgsRuleBasedRenderer:
    if np.isnan(values).any():
        rules = [*rules, (tr("No prediction"), f"{column} IS NULL", symbol_for(layer, ABSENT))]
    # The rules are copies of QGIS's own. Python is not told when one that it constructed is
    # deleted, and writes to the freed memory once the style has been replaced.
    renderer = QgsRuleBasedRenderer(symbol_for(layer, ABSENT))
    root = renderer.rootRule()
    pattern = root.takeChildAt(0)
    for label, test, symbol in rules:
        rule = pattern.clone()
        rule.setLabel(label)
        rule.setFilterExpression(test)
        rule.setSymbol(symbol)
        root.appendChild(rule)
    return renderer


def _around_zero(values: Array) -> Array:
    sizes = np.abs(values[np.isfinite(values)])
    upper = np.quantile(sizes, [0.3, 0.65, 0.9, 1]) if sizes.size else np.arange(1, 5)
    return np.r_[-upper[::-1], upper]
