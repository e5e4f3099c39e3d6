"""The classes, colours, symbols and legends of every map, and how a layer keeps its styles."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from qgis.core import (
    QgsExpression,
    QgsFeatureRenderer,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsGraduatedSymbolRenderer,
    QgsRendererRange,
    QgsSymbol,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QLocale
from qgis.PyQt.QtGui import QColor

from ..translation import tr
from ..wording import span_text
from .values import Array

Limits = tuple[float, float]
ANY = (-np.inf, np.inf)
ABSENT = "#9e9e9e"

# ColorBrewer's YlOrBr, BuPu and RdBu, by Cynthia Brewer.
WARM = ("#ffffd4", "#fee391", "#fec44f", "#fe9929", "#ec7014", "#cc4c02", "#8c2d04")
COOL = ("#edf8fb", "#bfd3e6", "#9ebcda", "#8c96c6", "#8c6bb1", "#88419d", "#6e016b")
DIVERGING = ("#2166ac", "#67a9cf", "#d1e5f0", "#f7f7f7", "#fddbc7", "#ef8a62", "#b2182b")
# Okabe and Ito's colours, which stay distinct for colour-blind readers, and a brown.
DISTINCT = ("#e69f00", "#56b4e9", "#009e73", "#f0e442", "#0072b2", "#d55e00", "#cc79a7", "#6b4c2a")


@dataclass(frozen=True)
class Legend:
    flag: str = ""  # marks every entry, where a printed map and a renamed layer still show it
    base: int = 1  # numbers are put as so many per this
    prefix: str = ""  # says what the ranges are of, where the layer's name does not

    def label(self, text: str) -> str:
        # A print layout would run a user's "[% … %]" as an expression. The joiner does not show.
        text = text.replace("[%", "[\N{WORD JOINER}%")
        return f"{text} ({self.flag})" if self.flag else text

    def ranges(self, edges: Array, decimals: int) -> list[str]:
        """A label for each pair of neighbouring edges."""
        base = self.base
        locale, decimals = QLocale(), max(decimals - round(np.log10(base)), 0)
        ends = [locale.toString(edge * base, "f", decimals) for edge in edges.tolist()]
        spans = list(map(span_text, ends, ends[1:]))
        if base > 1:
            many = locale.toString(float(base), "f", 0)
            spans = [tr("{span} per {many}").format(span=span, many=many) for span in spans]
        return [self.label(self.prefix + span) for span in spans]


def add_styles(layer: QgsVectorLayer, maps: Mapping[str, QgsFeatureRenderer]) -> None:
    """The first is the one that shows."""
    first, *others = maps
    manager = layer.styleManager()
    for name in set(manager.styles()) - {manager.currentStyle()}:  # reset() would keep them
        manager.removeStyle(name)
    manager.renameStyle(manager.currentStyle(), first)
    for name in others:
        layer.setRenderer(maps[name])
        manager.addStyleFromLayer(name)
    layer.setRenderer(maps[first])


def classes(
    breaks: Array,
    colours: Sequence[str],
    legend: Legend,
    limits: Limits = ANY,
    values: Array | None = None,
) -> Iterator[tuple[float, float, QColor, str]]:
    """Each class's ends, colour and label. No end is rounded beyond `limits`.

    Given the `values`, the classes go no further than they do, and keep their colours.
    """
    edges, decimals = _rounded(breaks)
    edges = np.unique(np.clip(edges, *limits))
    shades = np.linspace(0, 1, len(edges) - 1)
    if values is not None and (known := values[np.isfinite(values)]).size:
        first, last = np.clip(np.searchsorted(edges, [known.min(), known.max()]), 1, len(shades))
        edges, shades = edges[first - 1 : last + 1].copy(), shades[first - 1 : last]
        if first == last:  # one class needs enough figures to show how little the values differ
            size = max(np.ptp(known), 0.02 * abs(known).max()) or 1
            decimals = max(decimals, int(np.ceil(-np.log10(size / 2))))
        steps = np.array([known.min(), known.max()]) * 10.0**decimals
        ends = np.array([np.floor(steps[0] - 1e-6), np.ceil(steps[1] + 1e-6)]) / 10.0**decimals
        edges[[0, -1]] = np.clip(ends, edges[0], edges[-1]) + 0.0
    labels = legend.ranges(edges, decimals)
    yield from zip(
        edges.tolist(), edges[1:].tolist(), map(_ramp(colours).color, shades.tolist()), labels
    )


def graduated(
    layer: QgsVectorLayer,
    field: str,
    breaks: Array,
    colours: Sequence[str],
    legend: Legend,
    limits: Limits,
    null_label: str | None,
    values: Array | None = None,
) -> QgsGraduatedSymbolRenderer:
    ranges = [
        QgsRendererRange(low, high, symbol_for(layer, colour), label)
        for low, high, colour, label in classes(breaks, colours, legend, limits, values)
    ]
    renderer = QgsGraduatedSymbolRenderer(field, ranges)
    renderer.setSourceColorRamp(_ramp(colours))
    if null_label is not None:
        _show_nulls(layer, renderer, ranges[-1].upperValue(), null_label)
    return renderer


def _rounded(breaks: Array) -> tuple[Array, int]:
    """Breaks at round numbers, so that the legend states the classes exactly."""
    gaps = np.diff(np.unique(breaks))
    gaps = gaps[gaps > 1e-9 * abs(breaks).max()]  # less is the arithmetic's
    gap = np.median(gaps) if gaps.size else abs(breaks[0]) or 1
    decimals = int(np.ceil(-np.log10(gap / 4)))
    steps = breaks * 10.0**decimals
    whole = np.r_[np.ceil(steps[0]) - 1, np.round(steps[1:-1]), np.floor(steps[-1]) + 1]
    return np.unique(whole) / 10.0**decimals + 0.0, max(decimals, 0)


def _ramp(colours: Sequence[str]) -> QgsGradientColorRamp:
    stops = [QgsGradientStop(i / (len(colours) - 1), QColor(c)) for i, c in enumerate(colours)]
    return QgsGradientColorRamp(stops[0].color, stops[-1].color, False, stops[1:-1])


def _show_nulls(
    layer: QgsVectorLayer, renderer: QgsGraduatedSymbolRenderer, top: float, label: str
) -> None:
    # A graduated style skips NULL, and the layer beneath would show through as if it were a class.
    size = abs(top) + 1
    field = QgsExpression.quotedColumnRef(renderer.classAttribute())
    renderer.setClassAttribute(f"coalesce({field}, {top + 2 * size!r})")
    grey = symbol_for(layer, ABSENT)
    renderer.addClassRange(QgsRendererRange(top + size, top + 3 * size, grey, label))


def class_colour(number: int) -> QColor:
    laps, place = divmod(number, len(DISTINCT))
    return QColor(DISTINCT[place]).darker(100 + 60 * laps)


def symbol_for(layer: QgsVectorLayer, colour: QColor | str) -> QgsSymbol:
    symbol = QgsSymbol.defaultSymbol(layer.geometryType())
    symbol.setColor(QColor(colour))
    if layer.geometryType() == QgsWkbTypes.GeometryType.PolygonGeometry:
        outline = symbol.symbolLayer(0)
        outline.setStrokeColor(QColor(colour).darker(125))
        outline.setStrokeWidth(0.1)
    elif layer.geometryType() == QgsWkbTypes.GeometryType.LineGeometry:
        symbol.setWidth(0.8)
    else:
        symbol.setSize(2.8)
    return symbol
