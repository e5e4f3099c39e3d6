"""The maps of a scenario, of derivatives, of regimes and of peaks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Optional

import numpy as np
from qgis.core import QgsExpression, QgsRuleBasedRenderer, QgsSymbol, QgsVectorLayer, QgsWkbTypes
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor

from ...mixexp import CLEAR, FLAGS
from ..translation import tr
from .style import ABSENT, COOL, DISTINCT, DIVERGING, Legend, classes, symbol_for
from .values import Array

SURE_REGIME = 0.6
UNCHANGED = "#c9c7c2"

Rule = tuple[str, str, Optional[QgsSymbol]]  # a label, a filter, and what it draws over the rest
quoted = QgsExpression.quotedColumnRef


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
