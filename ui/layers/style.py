"""The styles of predictions, and the classes and symbols that every map shares."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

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

from ...mixexp.protocol import Array

MEAN, UNCERTAINTY, RESIDUALS = "Predicted mean", "Uncertainty", "Residuals"
ABOVE = "Chance of exceeding the threshold"
CLASSES = 7
ABSENT = "#9e9e9e"

# ColorBrewer's YlOrBr, BuPu and RdBu, by Cynthia Brewer.
WARM = ("#ffffd4", "#fee391", "#fec44f", "#fe9929", "#ec7014", "#cc4c02", "#8c2d04")
COOL = ("#edf8fb", "#bfd3e6", "#9ebcda", "#8c96c6", "#8c6bb1", "#88419d", "#6e016b")
DIVERGING = ("#2166ac", "#67a9cf", "#d1e5f0", "#f7f7f7", "#fddbc7", "#ef8a62", "#b2182b")


def prediction_maps(
    layer: QgsVectorLayer, results: Mapping[str, Array], fields: Mapping[str, str], flag: str
) -> dict[str, QgsFeatureRenderer]:
    mean, spread, residual = results["pred_mean"], results["pred_sd"], results["residual"]
    styles = [
        (MEAN, "pred_mean", _quantile_breaks(mean), WARM, "No prediction"),
        (UNCERTAINTY, "pred_sd", _quantile_breaks(spread), COOL, "No prediction"),
        (RESIDUALS, "residual", _breaks_around_zero(residual), DIVERGING, "Not known"),
    ]
    if "p_obs_above" in results:
        tenths = np.array([0.005, 0.1, 0.3, 0.5, 0.7, 0.9, 0.995])  # the ends round outwards
        styles.append((ABOVE, "p_obs_above", tenths, WARM, "No prediction"))
    maps = {}
    for name, key, breaks, colours, absent in styles:
        maps[name] = _renderer(layer, fields[key], breaks, colours, flag)
        if np.isnan(results[key]).any():
            _show_nulls(layer, maps[name], breaks, absent)
    return maps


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


def flagged(label: str, flag: str) -> str:
    """`flag` marks every legend entry, where a printed map and a renamed layer still show it."""
    return f"{label} ({flag})" if flag else label


def classes(
    breaks: Array, colours: Sequence[str], flag: str
) -> Iterator[tuple[float, float, QColor, str]]:
    """Each class's ends, colour and label."""
    edges, decimals = _rounded(breaks)
    shades, ramp = np.linspace(0, 1, len(edges) - 1), _ramp(colours)
    for low, high, shade in zip(edges.tolist(), edges[1:].tolist(), shades.tolist()):
        label = " to ".join(QLocale().toString(edge, "f", decimals) for edge in (low, high))
        yield low, high, ramp.color(shade), flagged(label, flag)


def store_styles(layer: QgsVectorLayer) -> None:
    if layer.dataProvider().storageType() != "GPKG":
        layer.saveNamedStyle(layer.styleURI())
        return
    manager = layer.styleManager()
    current = manager.currentStyle()
    save = getattr(layer, "saveStyleToDatabaseV2", layer.saveStyleToDatabase)  # renamed in 3.44
    for name in sorted(manager.styles(), key=lambda name: name == current):
        manager.setCurrentStyle(name)
        save(name, "", name == current, "")


def _quantile_breaks(values: Array) -> Array:
    return np.nanquantile(values, np.linspace(0, 1, CLASSES + 1))


def _breaks_around_zero(values: Array) -> Array:
    sizes = np.abs(values[np.isfinite(values)])
    upper = np.quantile(sizes, [0.3, 0.65, 0.9, 1]) if sizes.size else np.arange(1, 5)
    return np.r_[-upper[::-1], upper]


def _rounded(breaks: Array) -> tuple[Array, int]:
    """Breaks at round numbers, so that the legend states the classes exactly."""
    gaps = np.diff(np.unique(breaks))
    gap = np.median(gaps) if gaps.size else abs(breaks[0]) or 1
    decimals = int(np.ceil(-np.log10(gap / 4)))
    steps = breaks * 10.0**decimals
    whole = np.r_[np.ceil(steps[0]) - 1, np.round(steps[1:-1]), np.floor(steps[-1]) + 1]
    return np.unique(whole) / 10.0**decimals + 0.0, max(decimals, 0)


def _renderer(
    layer: QgsVectorLayer, field: str, breaks: Array, colours: Sequence[str], flag: str
) -> QgsGraduatedSymbolRenderer:
    ranges = [
        QgsRendererRange(low, high, symbol_for(layer, colour), label)
        for low, high, colour, label in classes(breaks, colours, flag)
    ]
    renderer = QgsGraduatedSymbolRenderer(field, ranges)
    renderer.setSourceColorRamp(_ramp(colours))
    return renderer


def _ramp(colours: Sequence[str]) -> QgsGradientColorRamp:
    stops = [QgsGradientStop(i / (len(colours) - 1), QColor(c)) for i, c in enumerate(colours)]
    return QgsGradientColorRamp(stops[0].color, stops[-1].color, False, stops[1:-1])


def _show_nulls(
    layer: QgsVectorLayer, renderer: QgsGraduatedSymbolRenderer, breaks: Array, label: str
) -> None:
    # A graduated style skips NULL, and the layer beneath would show through as if it were a class.
    top = float(_rounded(breaks)[0][-1])
    size = abs(top) + 1
    field = QgsExpression.quotedColumnRef(renderer.classAttribute())
    renderer.setClassAttribute(f"coalesce({field}, {top + 2 * size!r})")
    grey = symbol_for(layer, QColor(ABSENT))
    renderer.addClassRange(QgsRendererRange(top + size, top + 3 * size, grey, label))


def symbol_for(layer: QgsVectorLayer, colour: QColor) -> QgsSymbol:
    symbol = QgsSymbol.defaultSymbol(layer.geometryType())
    symbol.setColor(colour)
    if layer.geometryType() == QgsWkbTypes.GeometryType.PolygonGeometry:
        outline = symbol.symbolLayer(0)
        outline.setStrokeColor(colour.darker(125))
        outline.setStrokeWidth(0.1)
    elif layer.geometryType() == QgsWkbTypes.GeometryType.LineGeometry:
        symbol.setWidth(0.8)
    else:
        symbol.setSize(2.8)
    return symbol
