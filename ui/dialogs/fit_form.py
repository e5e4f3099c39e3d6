"""The fit dialog's choices, remembered from one run to the next."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

from qgis.core import (
    QgsMapLayer,
    QgsMapLayerProxyModel,
    QgsProject,
    QgsSettings,
    QgsVectorLayer,
    QgsVectorLayerSelectedFeatureSource,
)
from qgis.gui import (
    QgsCheckableComboBox,
    QgsCollapsibleGroupBoxBasic,
    QgsFileWidget,
    QgsMapLayerComboBox,
    QgsSpinBox,
)
from qgis.PyQt.QtCore import QStandardPaths, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ...mixexp.errors import InputError
from ..branding import NAME
from ..jobs import DECIMAL_MARKS, Choices, missing_codes
from ..layers.read import Source
from .field_list import FieldList
from .model_form import ModelRows
from .widgets import add_row, field_box

SETTING = "spatial_whatif/fit"


class FitForm(QWidget):
    edited = pyqtSignal()  # in a way that changes how the data is read

    def __init__(self, active_layer: QgsMapLayer | None) -> None:
        super().__init__()
        self.layer = QgsMapLayerComboBox()
        self.layer.setFilters(QgsMapLayerProxyModel.Filter.VectorLayer)
        if isinstance(active_layer, QgsVectorLayer):
            self.layer.setLayer(active_layer)
        self.target = field_box()
        self.selected = QCheckBox("Selected features onl&y")
        self.inputs = FieldList()
        self.categories = QgsCheckableComboBox()
        self.categories.setDefaultText("Only inputs that hold words")
        main = QFormLayout()
        add_row(main, "&Layer", self.layer, "The areas or points to learn from")
        add_row(
            main, "", self.selected, "Leave the other features out of the fit and of its result"
        )
        add_row(main, "&Target", self.target, "What to predict, such as a rate of illness")
        self.advanced = QgsCollapsibleGroupBoxBasic("Advanced")
        advanced = QFormLayout(self.advanced)
        self.model = ModelRows(main, advanced)
        add_row(main, "&Inputs", self.inputs, "The numbers or categories to predict it from")
        add_row(main, "&Categories", self.categories, "Tick inputs whose numbers are codes")
        self._fill_advanced(advanced)
        self.advanced.setCollapsed(True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(main, 1)
        layout.addWidget(self.advanced)
        self.inputs.changed.connect(self._offer_categories)
        self._restore()
        self.layer.layerChanged.connect(self.show_fields)
        self.target.fieldChanged.connect(self._suggest_family)
        for signal in (
            self.selected.toggled,
            self.target.fieldChanged,
            self.inputs.changed,
            self.categories.checkedItemsChanged,
            self.model.family.currentIndexChanged,
            self.model.exposure.fieldChanged,
            self.model.weights.fieldChanged,
            self.missing.textChanged,
            self.decimal.currentIndexChanged,
        ):
            signal.connect(self.edited)

    def _fill_advanced(self, form: QFormLayout) -> None:
        self.missing = QLineEdit(placeholderText="For example -9999; -1")
        self.decimal = QComboBox()
        for label, mark in DECIMAL_MARKS.items():
            self.decimal.addItem(label, mark or "")
        self.seed = _number_box(0, 2**31 - 1, Choices.seed)
        self.chains = _number_box(1, 32, Choices.chains)
        self.max_sweeps = _number_box(0, 10**7, Choices.max_sweeps)
        self.max_sweeps.setSpecialValueText("Automatic")
        self.folder = QgsFileWidget()
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.folder.lineEdit().setPlaceholderText("The project's folder, or else Documents")
        self.saved_model = QPushButton("Continue a saved model…", autoDefault=False)
        for label, widget, tip in (
            ("Codes for &missing", self.missing, "Values that stand for no data"),
            ("Decimal mar&k", self.decimal, "For numbers that are held as text"),
            ("&Seed", self.seed, "The same seed gives the same result"),
            ("C&hains", self.chains, "Independent runs, which must agree for a fit to converge"),
            ("Most s&weeps", self.max_sweeps, "A fit that has not converged by then stops"),
            ("Sa&ve in", self.folder, "Each fit gets new files; none is ever replaced"),
            ("", self.saved_model, "Sample further, and predict for the layer chosen above"),
        ):
            add_row(form, label, widget, tip)

    def chosen_layer(self) -> QgsVectorLayer:
        layer = self.layer.currentLayer()
        if layer is None:
            raise InputError("There is no layer to fit. Add a vector layer to the project.")
        if not layer.isValid():
            raise InputError(f"“{layer.name()}” cannot be read. Repair its data source.")
        return layer

    def source(self) -> Source:
        layer = self.chosen_layer()
        if not self.selected.isChecked():
            return Source(layer)
        if not layer.selectedFeatureCount():
            raise InputError(
                "No feature is selected. Select some, or clear “Selected features only”."
            )
        return Source(layer, QgsVectorLayerSelectedFeatureSource(layer), selection=True)

    def choices(self, preview: bool) -> Choices:
        if not self.target.currentField():
            raise InputError("Choose a target: the field that you want to predict.")
        if not self.inputs.ticked():
            raise InputError("Tick at least one field under Inputs.")
        return Choices(
            target=self.target.currentField(),
            inputs=self.inputs.ticked(),
            seed=self.seed.value(),
            chains=self.chains.value(),
            categories=self.categories.checkedItems(),
            max_sweeps=self.max_sweeps.value(),
            preview=preview,
            missing=missing_codes(self.missing.text()),
            decimal=self.decimal.currentData() or None,
            **self.model.choices(),
        )

    def results_folder(self) -> Path:
        documents = QStandardPaths.writableLocation(
            QStandardPaths.StandardLocation.DocumentsLocation
        )
        home = Path(QgsProject.instance().homePath() or Path(documents, NAME))
        return home / Path(self.folder.filePath()).expanduser()

    def remember(self, choices: Choices) -> None:
        self._last = choices
        stored = {"layer": self.chosen_layer().name(), "folder": self.folder.filePath()}
        QgsSettings().setValue(SETTING, json.dumps({**stored, "choices": asdict(choices)}))

    def show_fields(self) -> None:
        """List the layer's fields, and choose those that were chosen last, where it has them."""
        layer = self.layer.currentLayer()
        self.model.show_fields(layer, self._last)
        self.target.setLayer(layer)
        self.target.setField(self._last.target)
        self._suggest_family()
        self.selected.setChecked(False)
        self.inputs.show_fields(layer, self._last.inputs)
        self.categories.setCheckedItems(list(self._last.categories))

    def refresh(self) -> None:
        """Pick up fields that were added while the dialog was closed."""
        self.inputs.show_fields(self.layer.currentLayer(), self.inputs.ticked())

    def _offer_categories(self) -> None:
        marked = self.categories.checkedItems()
        self.categories.clear()
        self.categories.addItems(self.inputs.ticked())
        self.categories.setCheckedItems(marked)

    def _suggest_family(self) -> None:
        self.model.suggest(self.layer.currentLayer(), self.target.currentField(), self._last)

    def _restore(self) -> None:
        stored = json.loads(QgsSettings().value(SETTING, "{}"))
        last = self._last = Choices(**stored.get("choices", {"target": "", "inputs": []}))
        for layer in QgsProject.instance().mapLayersByName(stored.get("layer", "")):
            self.layer.setLayer(layer)
        self.model.restore(last)
        self.show_fields()
        self.missing.setText("; ".join(last.missing))
        self.decimal.setCurrentIndex(self.decimal.findData(last.decimal or ""))
        self.seed.setValue(last.seed)
        self.chains.setValue(last.chains)
        self.max_sweeps.setValue(last.max_sweeps)
        self.folder.setFilePath(stored.get("folder", ""))


def _number_box(least: int, most: int, default: int) -> QgsSpinBox:
    box = QgsSpinBox()
    box.setRange(least, most)
    box.setClearValue(default)
    return box
