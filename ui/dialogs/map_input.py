"""The small window that asks for one input from the map."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial

from qgis.core import QgsMapLayerProxyModel, QgsProject
from qgis.gui import QgsFieldComboBox, QgsMapLayerComboBox, QgsRasterBandComboBox
from qgis.PyQt.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from ...mixexp import InputError
from ...mixexp.readers import NEAR
from ..layers import mapped
from ..layers.files import safe_name
from ..translation import tr
from .widgets import Banner, ComboBox, vbox

DISTANCE, WITHIN = tr("Distance to the nearest feature"), tr("Features within a radius")
AROUND, RASTER = tr("Average over the neighbours"), tr("A raster's value")
Ask = Callable[[], mapped.Maker]  # called for each fit, so that it reads the layer as it then is


class MapInputDialog(QDialog):
    def __init__(self, parent: QWidget, fields: Collection[str]) -> None:
        """`fields` are those that can be averaged, and whose names are taken."""
        super().__init__(parent, windowTitle=tr("An Input from the Map"))
        self._taken = fields
        self.kind, self.averaged = ComboBox(), ComboBox()
        self.kind.addItems([DISTANCE, WITHIN, AROUND, RASTER])
        self.averaged.addItems(fields)
        self.layer, self.raster = QgsMapLayerComboBox(), QgsMapLayerComboBox()
        self.layer.setFilters(QgsMapLayerProxyModel.Filter.HasGeometry)
        self.raster.setFilters(QgsMapLayerProxyModel.Filter.RasterLayer)
        self.km = QDoubleSpinBox(decimals=3, minimum=0.001, maximum=5000, value=1, suffix=" km")
        self.field, self.band, self.name = QgsFieldComboBox(), QgsRasterBandComboBox(), QLineEdit()
        self.field.setAllowEmptyFieldName(True)
        self.field.setToolTip(tr("Leave it empty to count the features"))
        self.count = QSpinBox(maximum=100, value=NEAR, prefix=tr("The nearest "))
        self.count.setSpecialValueText(tr("Those that share a border"))
        self.count.setToolTip(tr("0 for those that share a border"))
        self._rows = {
            tr("&Kind"): (self.kind, (DISTANCE, WITHIN, AROUND, RASTER)),
            tr("&Features"): (self.layer, (DISTANCE, WITHIN)),
            tr("&Within"): (self.km, (WITHIN,)),
            tr("&Add up"): (self.field, (WITHIN,)),
            tr("A&verage"): (self.averaged, (AROUND,)),
            tr("&Over"): (self.count, (AROUND,)),
            tr("&Raster"): (self.raster, (RASTER,)),
            tr("&Band"): (self.band, (RASTER,)),
            tr("&Name"): (self.name, (DISTANCE, WITHIN, AROUND, RASTER)),
        }
        self._form, self.message = QFormLayout(), Banner()
        for label, (widget, _) in self._rows.items():
            self._form.addRow(label, widget)
        standard = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(standard.Ok | standard.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        vbox(self._form, self.message, buttons, parent=self, margins=True).insertStretch(1)
        self.layer.layerChanged.connect(self.field.setLayer)
        self.raster.layerChanged.connect(self.band.setLayer)
        self.field.setLayer(self.layer.currentLayer())
        self.band.setLayer(self.raster.currentLayer())
        for box in (self.kind, self.layer, self.field, self.averaged, self.raster):
            box.currentIndexChanged.connect(self._show_what_applies)
        self.km.valueChanged.connect(self._show_what_applies)
        self._show_what_applies()
        self.resize(60 * self.fontMetrics().averageCharWidth(), 0)

    def accept(self) -> None:
        name = self.name.text().strip() or self.name.placeholderText()
        try:
            if name != mapped.unused_name(name, self._taken):
                raise InputError(tr("“{name}” is taken. Choose another name.").format(name=name))
            self.made = name, self._ask(name)
            self.made[1]()
        except InputError as error:
            self.message.fail(error)
        else:
            super().accept()

    def _ask(self, name: str) -> Ask:
        kind = self.kind.currentText()
        if kind == AROUND:
            averaged, count = self.averaged.currentText(), self.count.value() or None
            return partial(mapped.of_neighbours, name, averaged, count)
        layer = (self.raster if kind == RASTER else self.layer).currentLayer()
        layer_id, band = layer and layer.id(), self.band.currentBand()
        within = (self.km.value(), self.field.currentField()) if kind == WITHIN else (None, None)

        def ask() -> mapped.Maker:
            if (now := QgsProject.instance().mapLayer(layer_id or "")) is None:
                text = tr("The project has no layer for “{name}”. Add one, or do without it.")
                raise InputError(text.format(name=name))
            if kind == RASTER:
                return mapped.of_raster(name, now, band)
            return mapped.of_features(name, now, *within)

        return ask

    def _show_what_applies(self) -> None:
        kind, name = self.kind.currentText(), mapped.neighbours_name(self.averaged.currentText())
        for widget, kinds in self._rows.values():
            for each in (widget, self._form.labelForField(widget)):
                each.setVisible(kind in kinds)
        layer = (self.raster if kind == RASTER else self.layer).currentLayer()
        if kind != AROUND and layer is not None:
            name = {
                DISTANCE: mapped.distance_name(layer),
                WITHIN: mapped.within_name(layer, self.km.value(), self.field.currentField()),
                RASTER: safe_name(layer.name()),
            }[kind]
        self.name.setPlaceholderText(mapped.unused_name(name, self._taken))
