"""The tool that turns a click on the map into an area's boxplots."""

from __future__ import annotations

from qgis.core import QgsFeature, QgsRectangle, QgsVectorLayer
from qgis.gui import QgisInterface, QgsHighlight, QgsMapMouseEvent, QgsMapTool
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor

from ...mixexp.errors import InputError
from ..layers.explain import explain, feature_near, title_of
from ..layers.link import link_of
from .area import AreaDialog


def result_layers(iface: QgisInterface) -> list[QgsVectorLayer]:
    """The visible result layers from the top down, but with the active one first."""
    shown = [layer for layer in iface.mapCanvas().layers() if link_of(layer)]
    return sorted(shown, key=lambda layer: layer is not iface.activeLayer())


class ExplainTool(QgsMapTool):
    missed = pyqtSignal(str)

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__(iface.mapCanvas())
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._iface = iface
        self.highlight: QgsHighlight | None = None
        self.dialog = AreaDialog(iface.mainWindow())
        self.dialog.finished.connect(self.clear_highlight)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        layers = result_layers(self._iface)
        if not layers:
            self.missed.emit("No result layer is showing. Fit a model, or switch its layer on.")
            return
        point, radius = event.mapPoint(), self.searchRadiusMU(self.canvas())
        box = QgsRectangle(point, point).buffered(radius)
        for layer in layers:
            feature = feature_near(layer, self.toLayerCoordinates(layer, box))
            if feature is not None:
                self.show_feature(layer, feature)
                return
        self.missed.emit("There is no area here. Click inside the result layer.")

    def show_feature(self, layer: QgsVectorLayer, feature: QgsFeature) -> None:
        self.clear_highlight()
        self.highlight = QgsHighlight(self.canvas(), feature.geometry(), layer)
        self.highlight.setColor(QColor("#0b57d0"))
        self.highlight.setFillColor(QColor(11, 87, 208, 70))
        self.highlight.setWidth(3)
        layer.willBeDeleted.connect(self.dialog.reject)
        title = title_of(layer, feature)
        try:
            self.dialog.show_area(title, explain(layer, feature))
        except (InputError, OSError) as error:
            self.dialog.show_failure(title, error)

    def clear_highlight(self) -> None:
        if self.highlight is not None:
            self.highlight.layer().willBeDeleted.disconnect(self.dialog.reject)
            self.canvas().scene().removeItem(self.highlight)
            self.highlight = None
