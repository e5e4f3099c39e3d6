"""Where a scenario's features are drawn, or taken from a layer of proposals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from qgis.core import QgsProject, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QDoubleSpinBox, QMenu, QPushButton, QWidget

from ... import mixexp
from ...mixexp import Control
from ...mixexp.readers import OfFeatures
from ..layers.drawing import Drawing
from ..layers.link import link_of
from ..layers.mapped import features_of
from ..layers.read import Source
from ..layers.tree import SCRATCH
from ..translation import tr
from .draw_tool import AREA, LINE, POINT, DrawTool, Marks
from .widgets import ComboBox, Label, explanation, hbox, vbox

MOST_PROPOSALS = 5000  # the project holds them
HINT = tr("Click to add, drag to move, and right-click to remove. A right-click also ends a shape.")


class DrawingForm(QWidget):
    edited = pyqtSignal()
    sites_wanted = pyqtSignal(str)

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._canvas, self._marks = canvas, Marks(canvas)
        self._drawings: dict[str, Drawing] = {}
        self._layers: dict[str, list[OfFeatures]] = {}  # by the first input made from each
        self.tool = DrawTool(canvas)
        self.input, self.shape = ComboBox(tr("Features to draw")), ComboBox(tr("Shape to draw"))
        self.shape.offer({tr("Point"): POINT, tr("Line"): LINE, tr("Area"): AREA}, POINT)
        self.draw_button = QPushButton(tr("Draw"), checkable=True, autoDefault=False)
        self.more_button = QPushButton(tr("More"), autoDefault=False)
        self.more_button.setMenu(QMenu(self.more_button))
        self.more_button.menu().aboutToShow.connect(self._fill_menu)
        self.amounts: dict[str, QDoubleSpinBox] = {}
        self.status, self._amounts = Label(), hbox()
        controls = hbox((self.input, 5), (self.shape, 2), self.draw_button, self.more_button)
        controls.setSpacing(3)
        vbox(controls, self._amounts, self.status, parent=self).setSpacing(3)
        self.input.currentIndexChanged.connect(self._choose_layer)
        self.shape.currentIndexChanged.connect(self._set_pen)
        self.draw_button.toggled.connect(self._draw)
        self.tool.deactivated.connect(self._put_down)
        self.tool.edited.connect(self._take)
        canvas.destinationCrsChanged.connect(self._reproject)

    def show_drawings(self, model: mixexp.Model, drawings: Sequence[Drawing], shown: bool) -> None:
        self._layers = {}
        for each in (each for each in model.recipes.values() if isinstance(each, OfFeatures)):
            same = (
                n for n, own in self._layers.items() if own[0].features.is_layer_of(each.features)
            )
            self._layers.setdefault(next(same, each.name), []).append(each)
        self._drawings = {each.input: each for each in drawings}
        names = {model.alias(name): name for name in self._layers}
        self.input.offer(names, next(iter(self._drawings), self.input.currentData()))
        self.setVisible(shown and bool(self._layers))
        self._choose_layer()

    def drawings(self) -> list[Drawing]:
        return [each for each in self._drawings.values() if each.added or each.removed]

    def release(self) -> None:
        self._put_down()
        self._drawings = {}
        self._marks.show()

    def remove(self) -> None:
        self._canvas.destinationCrsChanged.disconnect(self._reproject)
        self.tool.deleteLater()

    def take_layer(self, layer: QgsVectorLayer, key: str) -> None:
        """Copies its selected features, or else all, into those `added` or `removed`."""
        chosen = layer.selectedFeatureIds()
        try:
            if (len(chosen) or layer.featureCount()) > MOST_PROPOSALS:
                text = tr("The panel takes {most:,} features. Select fewer, or use the toolbox.")
                raise mixexp.InputError(text.format(most=MOST_PROPOSALS))
            source = Source(layer)
            read = [each for each in source.read(Control()) if not chosen or each.id() in chosen]
            found = features_of(source, read, self.amounts).to_geojson()
            if not (found := [each for each in found if each["geometry"]]):
                raise mixexp.InputError(tr("“{name}” has no features.").format(name=layer.name()))
        except mixexp.InputError as error:
            self.status.setText(explanation(error))
        else:
            longer: Any = {key: [*getattr(self._drawing, key), *found]}
            self._take(replace(self._drawing, **longer))

    @property
    def _drawing(self) -> Drawing:
        name = self.input.currentData()
        return self._drawings.get(name) or Drawing(name)

    def _choose_layer(self) -> None:
        self._put_down()
        while self.amounts:
            self.amounts.popitem()[1].deleteLater()
        for recipe in self._layers.get(self.input.currentData(), ()):
            self.shape.select(min(int(recipe.features.runs[0, 1]), AREA))
            for name, column in recipe.features.columns.items():
                if name not in self.amounts:
                    self.amounts[name] = self._amount_box(name, float(np.median(column)))
        self._set_pen()
        self._show()

    def _amount_box(self, name: str, usual: float) -> QDoubleSpinBox:
        box = QDoubleSpinBox(minimum=-1e12, maximum=1e12, value=usual, accessibleName=name)
        box.setPrefix(tr("{name} of the next one: ").format(name=name))
        box.setMinimumWidth(100)
        box.valueChanged.connect(self._set_pen)
        self._amounts.addWidget(box)
        return box

    def _set_pen(self) -> None:
        self.tool.shape = self.shape.currentData()
        self.tool.amounts = {name: box.value() for name, box in self.amounts.items()}

    def _draw(self, drawing: bool) -> None:
        if drawing:
            first, *others = (each.features for each in self._layers[self.input.currentData()])
            columns = dict(first.columns)
            for each in others:  # a feature that is moved takes its amounts along
                columns.update({n: c[each.matching(first)] for n, c in each.columns.items()})
            self.tool.start(self._drawing, replace(first, columns=columns))
        else:
            self._canvas.unsetMapTool(self.tool)
        self._show()

    def _put_down(self) -> None:
        self.draw_button.setChecked(False)

    def _reproject(self) -> None:
        self._put_down()
        self._show()

    def _take(self, drawing: Drawing) -> None:
        self._drawings[drawing.input] = self.tool.drawing = drawing
        self._show()
        self.edited.emit()

    def _show(self) -> None:
        drawings = self.drawings()
        self._marks.show(each for drawing in drawings for each in drawing.shapes())
        added, removed = (
            sum(len(getattr(d, key)) for d in drawings) for key in ("added", "removed")
        )
        counts = tr("{added:,} added, {removed:,} removed.").format(added=added, removed=removed)
        said = [counts] * bool(drawings) + [HINT] * self.draw_button.isChecked()
        self.status.setText(" ".join(said))

    def _fill_menu(self) -> None:
        menu = self.more_button.menu()
        menu.clear()
        layers = [
            layer
            for layer in QgsProject.instance().mapLayers().values()
            if isinstance(layer, QgsVectorLayer) and layer.isSpatial()
            if not (link_of(layer) or layer.customProperty(SCRATCH))
        ]
        titles = {"added": tr("Add the features of"), "removed": tr("Remove the features of")}
        for key, title in titles.items():
            choices = menu.addMenu(title)
            for layer in layers:
                text = tr("{name} (selected)") if layer.selectedFeatureCount() else "{name}"
                action = choices.addAction(text.format(name=layer.name().replace("&", "&&")))
                action.triggered.connect(
                    partial(lambda *given: self.take_layer(*given[:2]), layer, key)
                )
        name = self.input.currentData()
        best = menu.addAction(tr("Where is the best site?…"))
        best.triggered.connect(lambda: self.sites_wanted.emit(name))
        menu.addAction(tr("Clear the drawing")).triggered.connect(self._clear)

    def _clear(self) -> None:
        self._drawings = {}
        self._take(self._drawing)
