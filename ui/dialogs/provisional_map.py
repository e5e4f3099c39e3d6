"""The map of a running fit. It is a picture on the canvas and no layer, so it cannot be saved with
the project, queried, printed or exported."""

from __future__ import annotations

import html

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsMemoryProviderUtils,
    QgsProject,
    QgsRendererCategory,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QPixmap
from qgis.PyQt.QtWidgets import QCheckBox, QFrame, QGraphicsPixmapItem, QLabel

from ..jobs.sketching import ROW, Sketch, Sketcher
from ..layers.style import ABSENT, symbol_for
from ..translation import tr
from .widgets import WARNING, vbox

ABOVE_THE_MAP = -5  # QGIS draws its map at -10, and highlights and rubber bands from 0
MOST_IN_KEY = 12


class ProvisionalMap(QFrame):
    """The widget is the map's label and key. Each serves one fit, and ends with `remove`."""

    sketched = pyqtSignal(object)  # from the fit's thread

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas, objectName="provisional")
        self.sketcher = Sketcher(self.sketched.emit)
        self.picture = QGraphicsPixmapItem()
        self.picture.setZValue(ABOVE_THE_MAP)
        self._canvas = canvas
        self._layer: QgsVectorLayer | None = None
        self._job: QgsMapRendererSequentialJob | None = None
        self._drawn: QgsMapSettings | None = None  # the view that the picture is of
        self._stale = False
        self.shown = QCheckBox(tr("Provisional map"), checked=True)
        self.shown.setToolTip(tr("Clear this to see the layers beneath"))
        self.key = QLabel(textFormat=Qt.TextFormat.RichText)
        vbox(self.shown, self.key, parent=self, margins=True)
        self.setStyleSheet(
            f"#provisional {{ background: #fff4e0; border: 2px solid rgb({WARNING}); }}"
            "QCheckBox, QLabel { color: #22262b; background: none; }"
            "QCheckBox { font-weight: bold; }"
        )
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.move(10, 10)
        self.hide()
        canvas.scene().addItem(self.picture)
        self.sketched.connect(self._take)
        self.shown.toggled.connect(self._draw)
        self._watched = [
            (canvas.extentsChanged, self._follow),
            (canvas.renderStarting, self._draw_if_moved),
            (canvas.destinationCrsChanged, self._blank),
            (QgsProject.instance().cleared, self.remove),
        ]
        for signal, slot in self._watched:
            signal.connect(slot)

    def remove(self) -> None:
        if self.sketcher.stopped:
            return
        self.sketcher.stopped = True
        for signal, slot in self._watched:
            signal.disconnect(slot)
        job, self._job = self._job, None
        if job is not None:
            job.cancel()  # which waits, so that the job does not outlive its layer
        self._layer = None
        sip.delete(self.picture)
        self.hide()

    def _take(self, sketch: Sketch) -> None:
        if self.sketcher.stopped:  # with this signal already on its way
            return
        if (layer := self._layer) is None:
            shapes = sketch.shapes
            layer = QgsMemoryProviderUtils.createMemoryLayer(
                "", shapes.fields, shapes.wkb_type, shapes.crs
            )
            layer.dataProvider().addFeatures(shapes.features)
            self._layer = layer
        categories = [
            QgsRendererCategory(letter, symbol_for(layer, colour), "")
            for letter, colour in {**sketch.colours, "": ABSENT}.items()  # "" is any other
        ]
        # All the colours are one text, so a new map costs this thread nothing for each feature.
        letter = f"substr('{sketch.letters}', {ROW} + 1, 1)"
        layer.setRenderer(QgsCategorizedSymbolRenderer(letter, categories))
        self.key.setText(_key(sketch))
        self.adjustSize()
        self.show()
        self._draw()

    def _draw_if_moved(self) -> None:
        now, drawn = self._canvas.mapSettings(), self._drawn
        if drawn is None or drawn.visiblePolygon() != now.visiblePolygon():
            self._draw()

    def _draw(self) -> None:
        if self._layer is None:
            return
        self.picture.setVisible(self.shown.isChecked())
        self._stale = self._job is not None
        if self._job is None and self.shown.isChecked():
            settings = QgsMapSettings(self._canvas.mapSettings())
            settings.setLayers([self._layer])
            settings.setBackgroundColor(QColor(0, 0, 0, 0))
            self._job = QgsMapRendererSequentialJob(settings)
            # Queued, since the job must not be let go of inside its own signal.
            self._job.finished.connect(self._show_picture, Qt.ConnectionType.QueuedConnection)
            self._job.start()

    def _show_picture(self) -> None:
        job, self._job = self._job, None
        if job is None:
            return
        self.sketcher.drawing_seconds = job.renderingTime() / 1000
        settings = QgsMapSettings(job.mapSettings())
        if settings.destinationCrs() == self._canvas.mapSettings().destinationCrs():
            self._drawn = settings
            self.picture.setPixmap(QPixmap.fromImage(job.renderedImage()))
            self._follow()
        if self._stale:
            self._draw()

    def _follow(self) -> None:
        """Keeps the picture over its places until it has been drawn for the new view."""
        if self._layer is not None and self._drawn is not None:
            to_map, _ = self._drawn.mapToPixel().transform().inverted()
            self.picture.setTransform(to_map * self._canvas.mapSettings().mapToPixel().transform())

    def _blank(self) -> None:
        if self._layer is not None:
            self._drawn = None
            self.picture.setPixmap(QPixmap())


def _key(sketch: Sketch) -> str:
    """With no numbers, so that there is nothing to quote."""
    chips = {
        letter: f'<span style="background: {colour.name()}">{"&nbsp;" * 5}</span>'
        for letter, colour in sketch.colours.items()
    }
    key = " ".join([tr("Lower"), "".join(chips.values()), tr("Higher")])
    if sketch.names:
        lines = [f"{chips[letter]} {html.escape(name)}" for letter, name in sketch.names.items()]
        key = "<br>".join(lines[:MOST_IN_KEY] + ["…"] * (len(lines) > MOST_IN_KEY))
    note = tr("Not a result: it changes until the fit ends.")
    title = tr("Predicted {quantity}").format(quantity=html.escape(sketch.target))
    return f'{title}<div style="margin: 4px 0">{key}</div>{note}'
