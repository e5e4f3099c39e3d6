"""The fit dialog's choices, remembered from one run to the next."""

from __future__ import annotations

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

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
from qgis.PyQt.QtCore import QMetaObject, QObject, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ...mixexp.data import cells
from ...mixexp.data.findings import keeping
from ...mixexp.errors import InputError
from ..jobs import DECIMAL_MARKS, Choices, missing_codes
from ..layers.files import results_home
from ..layers.read import Source, first_values, stand_in
from ..options import AS_GIVEN
from ..translation import tr
from .answers import PASSING, AnswerBar
from .field_list import FieldList
from .model_form import ModelRows
from .widgets import Choice, add_row, field_box

SETTING = "spatial_whatif/fit"


class FitForm(QWidget):
    edited = pyqtSignal()  # in a way that changes how the data is read

    def __init__(self, active_layer: QgsMapLayer | None) -> None:
        super().__init__()
        self._watching: list[QMetaObject.Connection] = []
        self._stand_in: QgsVectorLayer | None = None
        self.answers = AnswerBar(self._keywords, self._set_keywords)  # the dialog places it
        self.layer = QgsMapLayerComboBox()
        self.layer.setFilters(QgsMapLayerProxyModel.Filter.VectorLayer)
        if isinstance(active_layer, QgsVectorLayer):
            self.layer.setLayer(active_layer)
        self.target = field_box()
        self.selected = QCheckBox(tr("Selected features onl&y"))
        self.inputs = FieldList()
        self.categories = QgsCheckableComboBox()
        self.categories.setDefaultText(tr("Only inputs that hold words"))
        main = QFormLayout()
        add_row(main, tr("&Layer"), self.layer, tr("The areas or points to learn from"))
        add_row(
            main, "", self.selected, tr("Leave the other features out of the fit and of its result")
        )
        add_row(main, tr("&Target"), self.target, tr("What to predict, such as a rate of illness"))
        self.advanced = QgsCollapsibleGroupBoxBasic(tr("Advanced"))
        advanced = QFormLayout(self.advanced)
        self.model = ModelRows(main, advanced)
        add_row(
            main, tr("&Inputs"), self.inputs, tr("The numbers or categories to predict it from")
        )
        main.labelForField(self.inputs).setBuddy(self.inputs.list)
        add_row(main, tr("&Categories"), self.categories, tr("Tick inputs whose numbers are codes"))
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
            self.model.per.changed,
            self.decimal.currentIndexChanged,
            self.answers.changed,
        ):
            signal.connect(self.edited)
        self.edited.connect(self.answers.follow_fields)

    def _fill_advanced(self, form: QFormLayout) -> None:
        self.missing = QLineEdit(placeholderText=tr("For example -9999; -1"))
        self.decimal = QComboBox()
        for label, mark in DECIMAL_MARKS.items():
            self.decimal.addItem(label, mark or "")
        self.as_given = Choice()
        overrulings = {label: name for name, label in AS_GIVEN.items()}
        self.as_given.offer({tr("Choose what not to correct…"): "", **overrulings}, "")
        self.as_given.activated.connect(self._overrule)
        self.seed = _number_box(0, 2**31 - 1, Choices.seed)
        self.chains = _number_box(1, 32, Choices.chains)
        self.max_sweeps = _number_box(0, 10**7, Choices.max_sweeps)
        self.max_sweeps.setSpecialValueText(tr("Automatic"))
        self.folder = QgsFileWidget()
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.folder.lineEdit().setPlaceholderText(tr("The project's folder, or else Documents"))
        self.saved_model = QPushButton(tr("Continue a saved model…"), autoDefault=False)
        for label, widget, tip in (
            (tr("Codes for &missing"), self.missing, tr("Values that stand for no data")),
            (tr("Decimal mar&k"), self.decimal, tr("For numbers that are held as text")),
            (tr("Use as &given"), self.as_given, tr("Overrule a correction in the summary")),
            (tr("&Seed"), self.seed, tr("The same seed gives the same result")),
            (
                tr("C&hains"),
                self.chains,
                tr("Independent runs, which must agree for a fit to converge"),
            ),
            (tr("Most s&weeps"), self.max_sweeps, tr("A fit that has not converged by then stops")),
            (tr("Sa&ve in"), self.folder, tr("Each fit gets new files; none is ever replaced")),
            ("", self.saved_model, tr("Sample further, and predict for the layer chosen above")),
        ):
            add_row(form, label, widget, tip)

    def chosen_layer(self) -> QgsVectorLayer:
        layer = self.layer.currentLayer()
        if layer is None:
            raise InputError(tr("There is no layer to fit. Add a vector layer to the project."))
        if not layer.isValid():
            raise InputError(
                tr("“{layer}” cannot be read. Repair its data source.").format(layer=layer.name())
            )
        return layer

    def source(self) -> Source:
        layer, answers = self.chosen_layer(), self.answers.answers
        if not self.selected.isChecked():
            return Source(layer, answers=answers)
        if not layer.selectedFeatureCount():
            raise InputError(
                tr("No feature is selected. Select some, or clear “Selected features only”.")
            )
        selected = QgsVectorLayerSelectedFeatureSource(layer)
        return Source(layer, selected, selection=True, answers=answers)

    def choices(self, preview: bool) -> Choices:
        if not self.target.currentField():
            raise InputError(tr("Choose a target: the field that you want to predict."))
        if not self.inputs.ticked():
            raise InputError(tr("Tick at least one field under Inputs."))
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
        home = results_home(QgsProject.instance())
        return home / Path(self.folder.filePath()).expanduser()

    def remember(self, choices: Choices) -> None:
        lasting = self.answers.lasting()
        self._last = choices = replace(choices, per=None, **{n: lasting[n] for n in PASSING})
        stored = {"layer": self.chosen_layer().name(), "folder": self.folder.filePath()}
        QgsSettings().setValue(SETTING, json.dumps({**stored, "choices": asdict(choices)}))

    def show_fields(self) -> None:
        """List the layer's fields, and choose those that were chosen last, where it has them."""
        self.answers.forget()
        self._watch(self.layer.currentLayer())
        layer = self._field_layer()
        if self._stand_in is not None:  # which cannot follow the layer's fields by itself
            self._watching.append(self.layer.currentLayer().updatedFields.connect(self.show_fields))
        self.model.show_fields(layer, self._last)
        self.target.setLayer(layer)
        self.target.setField(self._last.target)
        self._suggest_family()
        self.selected.setChecked(False)
        self.inputs.show_fields(layer, self._last.inputs)
        self.categories.setCheckedItems(list(self._last.categories))

    def refresh(self) -> None:
        """Pick up fields that were added while the dialog was closed."""
        layer = self.layer.currentLayer() if self._stand_in is None else self._stand_in
        self.inputs.show_fields(layer, self.inputs.ticked())

    def _field_layer(self) -> QgsVectorLayer | None:
        """The layer, or for a table with a misplaced header, its first rows under their names."""
        layer = self.layer.currentLayer()
        if self._stand_in is not None:
            self._stand_in.deleteLater()  # the lists hold it until they are given the next
        self._stand_in = None if layer is None else stand_in(layer, self)
        return layer if self._stand_in is None else self._stand_in

    def _keywords(self) -> dict[str, Any]:
        model = self.model.choices()
        return {
            "target": self.target.currentField(),
            "inputs": self.inputs.ticked(),
            "categories": self.categories.checkedItems(),
            "missing": missing_codes(self.missing.text()),
            "decimal": self.decimal.currentData() or None,
            **{name: model[name] for name in ("family", "exposure", "weights", "per")},
        }

    def _set_keywords(self, values: dict[str, Any]) -> None:
        self.inputs.tick(values["inputs"])
        self.categories.deselectAllOptions()
        self.categories.setCheckedItems(list(values["categories"]))
        self.missing.setText("; ".join(filter(None, map(cells.name, values["missing"]))))
        self.decimal.setCurrentIndex(self.decimal.findData(values["decimal"] or ""))
        self.model.set_keywords(values)

    def _overrule(self) -> None:
        name = self.as_given.currentData()
        self.as_given.setCurrentIndex(0)
        if name and name not in self.answers.answers.as_is:
            self.answers.give(keeping(AS_GIVEN[name], name))

    def _watch(self, layer: QgsVectorLayer | None) -> None:
        for connection in self._watching:
            QObject.disconnect(connection)
        signals = () if layer is None else (layer.selectionChanged, layer.dataChanged)
        self._watching = [signal.connect(self.edited) for signal in signals]

    def _offer_categories(self) -> None:
        marked = self.categories.checkedItems()
        self.categories.clear()
        self.categories.addItems(self.inputs.ticked())
        self.categories.setCheckedItems(marked)

    def _suggest_family(self) -> None:
        target = self.target.currentField()
        self.model.suggest(lambda: first_values(self.target.layer(), target), target, self._last)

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
