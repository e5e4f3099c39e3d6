"""One page for a councillor, as a print layout."""

from __future__ import annotations

from datetime import date
from pathlib import Path

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFillSymbol,
    QgsLayoutExporter,
    QgsLayoutFrame,
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemManualTable,
    QgsLayoutItemMap,
    QgsLayoutItemScaleBar,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsLayoutTableColumn,
    QgsLegendRenderer,
    QgsLegendStyle,
    QgsMergedFeatureRenderer,
    QgsPrintLayout,
    QgsProject,
    QgsRendererCategory,
    QgsTableCell,
    QgsTextFormat,
    QgsUnitTypes,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor, QFont

from ...mixexp import InputError
from ...mixexp.wording import brief as words
from ..branding import NAME
from ..layers.result import Changes
from ..layers.shapes import POLYGON
from ..layers.style import Legend
from ..translation import tr

LEFT, WIDTH, MAP_WIDTH = 15, 180, 124  # millimetres, on A4
Box = tuple[float, float, float, float]


def boundaries_of(layer: QgsVectorLayer, changes: Changes) -> QgsVectorLayer | None:
    """The outlines of the scenario's groups, or else of all its areas, from a copy of `layer`."""
    if layer.geometryType() != POLYGON:
        return None
    by, copy = changes.effect.by, layer.clone()
    [field] = changes.table.copies_in(layer, [by]) if by else ["1"]
    values = layer.uniqueValues(layer.fields().indexOf(field)) if by else [1]
    line = QgsFillSymbol.createSimple(
        {"style": "no", "outline_color": "#22262b", "outline_width": "0.3"}
    )
    groups = [QgsRendererCategory(value, line.clone(), "") for value in values]
    copy.setRenderer(QgsMergedFeatureRenderer(QgsCategorizedSymbolRenderer(field, groups)))
    copy.setName(tr("Boundaries"))
    return copy


def lay_out(
    project: QgsProject, layers: list[QgsVectorLayer], changes: Changes, credit: str
) -> QgsPrintLayout:
    """`layers` are in the project. The last is the scenario's map, and the others lie over it."""
    effect, layout = changes.effect, QgsPrintLayout(project)
    key = tr("On the map, what is added is green and what is removed is red.") * bool(changes.drawn)
    layout.initializeDefaults()
    layout.pageCollection().page(0).setPageSize("A4")
    for name, text, size, top, height in (
        ("Title", effect.name, 20, 12, 10),
        ("Question", words.question(effect), 11, 23, 14),
        ("Total", words.answer(effect), 14, 38, 18),
        ("Detail", f"{effect.before_and_after} {effect.chosen_by} {key}".strip(), 9, 56, 20),
        ("Trust", words.trust(effect), 9, 264, 16),
        ("Credit", _credit(credit), 7, 281, 10),
    ):
        label = QgsLayoutItemLabel(layout)
        label.setText(Legend().label(text))
        _set_font(label, size, bold=name in ("Title", "Total"))
        _add(layout, label, name, (LEFT, top, WIDTH, height))
    picture = _map(layout, layers)
    _legend(layout, picture, layers[-1])
    _scale_bar(layout, picture)
    _table(layout, words.top_places(effect, changes.names()))
    return layout


def export_pdf(layout: QgsPrintLayout, path: Path) -> None:
    exporter = QgsLayoutExporter(layout)
    outcome = exporter.exportToPdf(str(path), QgsLayoutExporter.PdfExportSettings())
    if outcome != QgsLayoutExporter.ExportResult.Success:
        raise InputError(tr("QGIS could not write the PDF. Check that its disk has room."))


def _credit(source: str) -> str:
    made = tr("Made with {plugin} on {day}.").format(plugin=NAME, day=date.today().isoformat())
    return f"{source} {made}".strip()


def _add(layout: QgsPrintLayout, item: QgsLayoutItem, name: str, box: Box) -> None:
    item.setId(name)
    layout.addLayoutItem(item)
    item.attemptMove(QgsLayoutPoint(*box[:2]))
    item.attemptResize(QgsLayoutSize(*box[2:]))


def _text_format(size: float, bold: bool = False) -> QgsTextFormat:
    return QgsTextFormat.fromQFont(_font(size, bold))


def _font(size: float, bold: bool = False) -> QFont:
    font = QFont()
    font.setPointSizeF(size)
    font.setBold(bold)
    return font


def _set_font(label: QgsLayoutItemLabel | QgsLegendStyle, size: float, bold: bool) -> None:
    if hasattr(label, "setTextFormat"):  # from QGIS 3.24, and for a legend 3.30
        label.setTextFormat(_text_format(size, bold))
    else:
        label.setFont(_font(size, bold))


def _map(layout: QgsPrintLayout, layers: list[QgsVectorLayer]) -> QgsLayoutItemMap:
    picture, extent = QgsLayoutItemMap(layout), layers[-1].extent()
    _add(layout, picture, "Map", (LEFT, 78, MAP_WIDTH, 118))
    picture.setCrs(layers[-1].crs())
    picture.setLayers(layers)
    picture.setKeepLayerSet(True)
    extent.scale(1.04)
    picture.zoomToExtent(extent)
    return picture


def _legend(layout: QgsPrintLayout, picture: QgsLayoutItemMap, layer: QgsVectorLayer) -> None:
    legend = QgsLayoutItemLegend(layout)
    legend.setLinkedMap(picture)
    legend.setAutoUpdateModel(False)
    root = legend.model().rootGroup()
    root.removeAllChildren()
    QgsLegendRenderer.setNodeLegendStyle(root.addLayer(layer), QgsLegendStyle.Style.Hidden)
    labels = legend.rstyle(QgsLegendStyle.Style.SymbolLabel)
    _set_font(labels, 8, bold=False)
    legend.setSymbolWidth(5)
    _add(layout, legend, "Legend", (LEFT + MAP_WIDTH, 78, WIDTH - MAP_WIDTH, 90))


def _scale_bar(layout: QgsPrintLayout, picture: QgsLayoutItemMap) -> None:
    bar = QgsLayoutItemScaleBar(layout)
    bar.setLinkedMap(picture)
    bar.setStyle("Line Ticks Up")
    bar.setTextFormat(_text_format(8))
    bar.applyDefaultSize(QgsUnitTypes.DistanceUnit.DistanceKilometers)
    bar.setNumberOfSegmentsLeft(0)
    bar.setNumberOfSegments(2)
    bar.setHeight(1.5)
    _add(layout, bar, "Scale bar", (LEFT + MAP_WIDTH, 184, 40, 10))


def _table(layout: QgsPrintLayout, rows: list[list[str]]) -> None:
    table, (header, *body) = QgsLayoutItemManualTable.create(layout), rows
    layout.addMultiFrame(table)
    table.setTableContents([[QgsTableCell(text) for text in row] for row in body])
    table.setIncludeTableHeader(True)
    table.setHeaders([QgsLayoutTableColumn(text) for text in header])
    table.setColumnWidths([66, *[(WIDTH - 68) / (len(header) - 1) - 2.2] * (len(header) - 1)])
    table.setHeaderTextFormat(_text_format(9, bold=True))
    table.setContentTextFormat(_text_format(9))
    table.setGridColor(QColor("#b9bfc6"))
    table.setGridStrokeWidth(0.15)
    table.setVerticalGrid(False)
    frame = QgsLayoutFrame(layout, table)
    frame.setId("Top places")
    frame.attemptMove(QgsLayoutPoint(LEFT, 200))
    frame.attemptResize(QgsLayoutSize(WIDTH, 60))
    table.addFrame(frame)
