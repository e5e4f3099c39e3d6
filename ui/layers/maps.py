"""The maps of a scenario, of derivatives, of regimes and of predictions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Optional

import numpy as np
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsExpression,
    QgsFeatureRenderer,
    QgsMarkerSymbol,
    QgsPointPatternFillSymbolLayer,
    QgsRendererCategory,
    QgsRuleBasedRenderer,
    QgsSimpleMarkerSymbolLayerBase,
    QgsSymbol,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor

from ... import mixexp
from ...mixexp import CLEAR, FLAGS
from ...mixexp.wording import per, rounded
from ..translation import tr
from .drawing import ADDED
from .style import (
    ABSENT,
    ANY,
    COOL,
    DISTINCT,
    DIVERGING,
    WARM,
    Legend,
    Limits,
    class_colour,
    classes,
    graduated,
    symbol_for,
)
from .times import SHOWN
from .values import Array

SURE_REGIME, OFTEN = 0.6, 0.5
ALIKE = 0.1  # values that differ by less than this share of their size get one colour
UNCHANGED, INK = "#c9c7c2", "#22262b"

Rule = tuple[str, str, Optional[QgsSymbol]]  # a label, a filter, and what it draws over the rest
quoted = QgsExpression.quotedColumnRef
MEAN, UNCERTAINTY, RESIDUALS = tr("Predicted mean"), tr("Uncertainty"), tr("Residuals")
ABOVE, CASES = tr("Chance of exceeding the threshold"), tr("Predicted cases")
OWN, EXCESS = tr("This area's own estimate"), tr("More than its inputs suggest")
EXCESS_CHANCE = tr("Chance of more than its inputs suggest")
LIKELIEST, PEAKS, RULES = tr("Likeliest class"), tr("Number of peaks"), tr("Rules of the best tree")
CLASSES = 7
CHANCES = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])
EITHER_WAY = np.array([0, 1 - CLEAR, 0.2, 0.8, CLEAR, 1])
LEAST_RATIO = 0.02  # less is all but zero, as for an area that has no cases at all
POSITIVE, PROBABILITY = (0, np.inf), (0, 1)


def change_map(
    layer: QgsVectorLayer,
    values: Mapping[str, Array],
    fields: Mapping[str, str],
    title: str,
    legend: Legend,
    sign: int,
) -> QgsRuleBasedRenderer:
    """With a `sign` of -1, rises are blue."""
    change, altered = quoted(fields["change"]), values["altered"] == 1
    rules = _diverging(layer, change, values["change"][altered], legend, sign=sign)
    if (np.maximum(values["p_fall"], 1 - values["p_fall"])[altered] < CLEAR).any():
        rules.append(_unclear(layer, quoted(fields["p_fall"])))
    return _of_altered(layer, title, rules, values, fields, tr("Not changed"))


def spending_map(
    layer: QgsVectorLayer, values: Mapping[str, Array], fields: Mapping[str, str], legend: Legend
) -> QgsRuleBasedRenderer:
    spend, column = values["spend"][values["altered"] == 1], quoted(fields["spend"])
    breaks = np.quantile(spend if spend.size else [0, 1], np.linspace(0, 1, 5))
    rules = _ranges(layer, column, classes(breaks, COOL[1:6], legend, POSITIVE, spend))
    if (values["p_chosen"][values["altered"] == 1] < OFTEN).any():
        test = f"{quoted(fields['p_chosen'])} < {OFTEN}"
        rules.append((tr("Dotted: a close call"), test, _dotted(layer)))
    return _of_altered(layer, tr("Spending"), rules, values, fields, tr("Not chosen"))


def site_map(
    layer: QgsVectorLayer,
    title: str,
    values: Mapping[str, Array],
    fields: Mapping[str, str],
    legend: Legend,
) -> QgsRuleBasedRenderer:
    gains, column = values["gain"], quoted(fields["gain"])
    breaks = np.linspace(np.nanmin(gains), np.nanmax(gains), CLASSES + 1)
    rules = [_title(title), *_ranges(layer, column, classes(breaks, COOL, legend, ANY, gains))]
    mark = symbol_for(layer, ADDED)
    if layer.geometryType() == QgsWkbTypes.GeometryType.PointGeometry:
        mark.symbolLayer(0).setShape(QgsSimpleMarkerSymbolLayerBase.Shape.Star)
        mark.setSize(6)
    rules.append((tr("Chosen"), f"{quoted(fields['chosen'])} > 0", mark))
    return _renderer(layer, rules, column, gains)


def _of_altered(
    layer: QgsVectorLayer,
    title: str,
    rules: Sequence[Rule],
    values: Mapping[str, Array],
    fields: Mapping[str, str],
    others: str,
) -> QgsRuleBasedRenderer:
    altered = f"{quoted(fields['altered'])} = 1"
    rules = [
        _title(title),
        *((label, f"{altered} AND {test}", symbol) for label, test, symbol in rules),
    ]
    if any(values[name].any() for name in FLAGS):
        marked = " OR ".join(f"{quoted(fields[name])} = 1" for name in FLAGS)
        rules.append((tr("Flagged: unseen or impossible"), marked, _hatching(layer)))
    if (values["altered"] < values.get(SHOWN, 1)).any():
        rules.insert(1, (others, f"NOT {altered}", symbol_for(layer, UNCHANGED)))
    return _renderer(layer, rules, quoted(fields["change"]), values["change"])


def signed_map(
    layer: QgsVectorLayer,
    title: str,
    medians: Array,
    field: str,
    probability_field: str | None,
    legend: Legend,
    *,
    ratios: bool = False,
    sign: int = 1,
) -> QgsRuleBasedRenderer:
    """Of values either side of 0, or of `ratios` either side of 1. Dotted where that is unclear."""
    rules = [
        _title(title),
        *_diverging(layer, quoted(field), medians, legend, ratios=ratios, sign=sign),
    ]
    if probability_field:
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
    rules.append((tr("Dotted: regime not clear"), doubtful, _dotted(layer)))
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
    threshold: float | None = None

    def of(self, model: mixexp.Model) -> dict[str, QgsFeatureRenderer]:
        return self._of_classes(model.class_names) if model.classes else self._of_numbers(model)

    def _of_numbers(self, model: mixexp.Model) -> dict[str, QgsFeatureRenderer]:
        maps = {MEAN: self.means("pred_mean", model)}
        if "est_mean" in self.values:
            maps = {
                MEAN: self.prefixed(tr("Areas like it")).means("pred_mean", model),
                OWN: self.prefixed(tr("This area")).means("est_mean", model),
                **self._excesses(model),
            }
        if "pred_cases" in self.values:
            maps[CASES] = self.prefixed(tr("Cases"), rates=False).quantiles(
                "pred_cases", WARM, POSITIVE
            )
        maps[UNCERTAINTY] = self.quantiles("pred_sd", COOL, POSITIVE)
        breaks = _around_zero(self.values["residual"])
        maps[RESIDUALS] = self.classed("residual", breaks, DIVERGING, ANY, tr("Not known"))
        if "n_modes" in self.values:
            maps[PEAKS] = peak_map(
                self.layer, self.values["n_modes"], self.fields["n_modes"], self.legend
            )
        if "rule" in self.values and isinstance(tree := model.best_tree, mixexp.Rules):
            maps[RULES] = self._rules(tree.conditions)
        if self.threshold is not None:  # it was asked for, so it shows first
            above = tr("Chance above {threshold}").format(
                threshold=rounded(self.threshold * model.base, 10) + per(model.base)
            )
            chances = self.prefixed(above, rates=False)
            maps = {ABOVE: chances.classed("p_obs_above", CHANCES, WARM, PROBABILITY), **maps}
        return maps

    def _rules(self, conditions: Sequence[str]) -> QgsFeatureRenderer:
        column, rules = quoted(self.fields["rule"]), []
        for number, text in enumerate(conditions):
            label = self.legend.label(f"{number + 1}: " + (text or tr("everywhere")))
            rules.append(
                (label, f"{column} = {number + 1}", symbol_for(self.layer, class_colour(number)))
            )
        return _renderer(self.layer, rules, column, self.values["rule"])

    def _of_classes(self, labels: Sequence[str]) -> dict[str, QgsFeatureRenderer]:
        maps = {LIKELIEST: self._likeliest(labels)}
        maps[UNCERTAINTY] = self.prefixed(tr("Likeliest")).probabilities("pred_prob", COOL[::-1])
        for label in labels:
            maps[tr("Probability of {label}").format(label=label)] = self.prefixed(
                label
            ).probabilities(f"p_{label}", WARM)
        return maps

    def means(self, key: str, model: mixexp.Model) -> QgsFeatureRenderer:
        family = mixexp.FAMILIES[model.family]
        if family.probability:
            return self.probabilities(key, WARM)
        if not model.relative_risk:
            return self.quantiles(key, WARM, POSITIVE if model.ratio else ANY)
        return self.classed(key, _around_one(self.values[key], _around_zero), DIVERGING, POSITIVE)

    def _excesses(self, model: mixexp.Model) -> dict[str, QgsFeatureRenderer]:
        family = mixexp.FAMILIES[model.family]
        ratios, fields = family.rate or family.ratios, self.fields
        title = tr("This area ÷ {usual}") if ratios else tr("This area − {usual}")
        usual = tr("what its inputs suggest") if model.inputs else tr("the map's typical level")
        excess = signed_map(
            self.layer,
            title.format(usual=usual),
            self.values["excess"],
            fields["excess"],
            fields["p_excess"],
            replace(self.legend, base=1 if ratios else self.legend.base),
            ratios=ratios,
        )
        chances = self.prefixed(tr("Chance of an excess"), rates=False)
        chance = chances.classed("p_excess", EITHER_WAY, DIVERGING, PROBABILITY)
        return {EXCESS: excess, EXCESS_CHANCE: chance}

    def probabilities(self, key: str, colours: Sequence[str]) -> QgsFeatureRenderer:
        # Quantiles would spend their classes on the differences between near certainties.
        values = self.values[key]
        if np.nanmax(values) - np.nanmin(values) > 0.5 or np.nanmedian(values) > 0.99:
            return self.classed(key, CHANCES, colours, PROBABILITY)
        return self.quantiles(key, colours, PROBABILITY)

    def _likeliest(self, labels: Sequence[str]) -> QgsFeatureRenderer:
        layer, categories = self.layer, []
        for index, label in enumerate(labels):
            symbol = symbol_for(layer, class_colour(index))
            categories.append(QgsRendererCategory(label, symbol, self.legend.label(label)))
        if np.isnan(self.values["pred_prob"]).any():
            grey = symbol_for(layer, ABSENT)
            categories.append(QgsRendererCategory("", grey, tr("No prediction")))  # any other value
        return QgsCategorizedSymbolRenderer(self.fields["pred_class"], categories)

    def prefixed(self, prefix: str, *, rates: bool = True) -> PredictionMaps:
        return replace(
            self, legend=Legend(self.legend.flag, self.legend.base if rates else 1, f"{prefix}: ")
        )

    def quantiles(self, key: str, colours: Sequence[str], limits: Limits) -> QgsFeatureRenderer:
        known = self.values[key][np.isfinite(self.values[key])]
        breaks = np.quantile(known if known.size else [0, 1], np.linspace(0, 1, CLASSES + 1))
        return self.classed(key, breaks, colours, limits)

    def classed(
        self,
        key: str,
        breaks: Array,
        colours: Sequence[str],
        limits: Limits,
        absent: str = tr("No prediction"),
    ) -> QgsFeatureRenderer:
        null = absent if np.isnan(self.values[key]).any() else None
        # Chances keep their fixed classes, so that two maps of them can be compared.
        values = None if any(breaks is each for each in (CHANCES, EITHER_WAY)) else self.values[key]
        return graduated(
            self.layer, self.fields[key], breaks, colours, self.legend, limits, null, values
        )


def _around_one(ratios: Array, around_zero: Callable[[Array], Array]) -> Array:
    """Breaks for which a half is as far from 1 as a double. Zeros only stretch the lowest class."""
    known = ratios[np.isfinite(ratios)]
    breaks = np.exp(around_zero(np.log(known[known > LEAST_RATIO])))
    return np.r_[known.min(initial=breaks[0]), breaks[1:]]


def equal_steps(values: Array) -> Array:
    """From zero, so that areas with much the same value look much the same."""
    sizes = np.abs(values[np.isfinite(values)])
    sizes = sizes[sizes > 0] if sizes.any() else np.ones(1)
    upper = np.r_[np.quantile(sizes, 0.98) * np.array([1, 3, 5]) / 7, sizes.max()]
    return np.r_[-upper[::-1], upper]


def _title(text: str) -> Rule:
    """A legend does not show the name of its style, so a rule that draws nothing stands in."""
    return Legend().label(text), "FALSE", None


def _diverging(
    layer: QgsVectorLayer,
    column: str,
    values: Array,
    legend: Legend,
    *,
    ratios: bool = False,
    sign: int = 1,
) -> list[Rule]:
    breaks, colours = (
        _around_one(values, equal_steps) if ratios else equal_steps(values),
        DIVERGING[::sign],
    )
    known = values[np.isfinite(values)]
    if not ratios and known.size and (known.min() > 0 or known.max() < 0):
        # All on one side of zero: that side's colours are spread over the values, if they differ.
        sizes, side = abs(known), np.sign(known[0])
        low, high = np.quantile(sizes, [0.02, 0.98])
        if low > high / 7 and high - low > ALIKE * high:
            breaks = np.sort(side * np.r_[sizes.min(), np.linspace(low, high, 4)[1:3], sizes.max()])
            colours = colours[4:] if side > 0 else colours[:3]
    return _ranges(
        layer, column, classes(breaks, colours, legend, POSITIVE if ratios else ANY, values)
    )


def _ranges(
    layer: QgsVectorLayer, column: str, found: Iterable[tuple[float, float, QColor, str]]
) -> list[Rule]:
    return [
        (
            label,
            f"{column} {'>' if number else '>='} {low!r} AND {column} <= {high!r}",
            symbol_for(layer, colour),
        )
        for number, (low, high, colour, label) in enumerate(found)
    ]


def _unclear(layer: QgsVectorLayer, probability: str) -> Rule:
    test = f"max({probability}, 1 - {probability}) < {CLEAR}"
    return tr("Dotted: direction not clear"), test, _dotted(layer)


def _dotted(layer: QgsVectorLayer) -> QgsSymbol:
    """Drawn over the colour, which stays that of its class."""
    symbol = symbol_for(layer, INK)
    first = symbol.symbolLayer(0)
    if layer.geometryType() == QgsWkbTypes.GeometryType.PolygonGeometry:
        dots = QgsPointPatternFillSymbolLayer()
        dots.setDistanceX(1.6)
        dots.setDistanceY(1.6)
        look = {"name": "circle", "color": INK, "size": "0.6", "outline_color": "white"}
        look["outline_width"] = "0.12"  # so that they show on the darkest class
        dots.setSubSymbol(QgsMarkerSymbol.createSimple(look))
        symbol.changeSymbolLayer(0, dots)
    elif layer.geometryType() == QgsWkbTypes.GeometryType.LineGeometry:
        first.setPenStyle(Qt.PenStyle.DotLine)
        symbol.setWidth(0.3)
    else:
        first.setStrokeStyle(Qt.PenStyle.NoPen)
        symbol.setSize(0.8)
    return symbol


def _hatching(layer: QgsVectorLayer) -> QgsSymbol:
    symbol = symbol_for(layer, INK)
    if layer.geometryType() == QgsWkbTypes.GeometryType.PolygonGeometry:
        symbol.symbolLayer(0).setBrushStyle(Qt.BrushStyle.BDiagPattern)
    elif layer.geometryType() == QgsWkbTypes.GeometryType.LineGeometry:
        symbol.setWidth(0.2)
    else:
        symbol.symbolLayer(0).setShape(QgsSimpleMarkerSymbolLayerBase.Shape.Cross2)
        symbol.setSize(2)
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
