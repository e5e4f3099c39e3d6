"""The fit dialog's rows, built from the option table and remembered from one run to the next."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from qgis.core import (
    QgsMapLayer,
    QgsMapLayerProxyModel,
    QgsProject,
    QgsSettings,
    QgsVectorLayer,
    QgsVectorLayerSelectedFeatureSource,
)
from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsFileWidget, QgsMapLayerComboBox
from qgis.PyQt.QtCore import QMetaObject, QObject, pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QPushButton, QWidget

from ... import mixexp
from ...mixexp import InputError, Option
from ...mixexp.readers import NEAR, keeping
from ..layers.files import results_home
from ..layers.link import model_of
from ..layers.mapped import neighbours_name, of_neighbours, unused_name
from ..layers.read import Source, first_values, header_layer
from ..options import PRIOR, Values, advice, flat, offered
from ..translation import tr, translated
from .answers import PASSING, AnswerBar
from .widgets import ComboBox, Label, add_row, vbox
from .wrappers import Wrapper, set_items, wrapper_for

SETTING = "spatial_whatif/fit"
UNSAID = {"per": None, "censored": None}  # true of one layer's target, so never carried over


class FitForm(QWidget):
    """Only the rows that apply, given the others, show, and only those count."""

    edited = pyqtSignal()  # in a way that could change the summary of the data

    def __init__(self, active_layer: QgsMapLayer | None) -> None:
        super().__init__()
        self._watching: list[QMetaObject.Connection] = []
        self._header_layer: QgsVectorLayer | None = None
        self._options = offered()
        self.rows: dict[str, Wrapper] = {}
        self.answers = AnswerBar(self.values, self._edit)  # the dialog places it
        self.layer = QgsMapLayerComboBox()
        self.layer.setFilters(QgsMapLayerProxyModel.Filter.VectorLayer)
        if isinstance(active_layer, QgsVectorLayer):
            self.layer.setLayer(active_layer)
        self.selected = QCheckBox(tr("Selected features onl&y"))
        self.advanced = QgsCollapsibleGroupBoxBasic(tr("Advanced"))
        self.priors = QgsCollapsibleGroupBoxBasic(tr("Priors"))
        self.advice, self.as_given = Label(), ComboBox()
        self.name = QLineEdit(placeholderText=tr("After the target"))
        self.folder = QgsFileWidget()
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.folder.lineEdit().setPlaceholderText(tr("The project's folder, or else Documents"))
        self.saved_model = QPushButton(tr("Continue a saved model…"), autoDefault=False)
        self._lay_out()
        self.target, self.inputs = self.rows["target"].widget, self.rows["inputs"].widget
        self.inputs.changed.connect(
            lambda: set_items(self.rows["categories"].widget, self.inputs.ticked())
        )
        self._restore()
        self.layer.layerChanged.connect(self.show_fields)
        self.target.fieldChanged.connect(self._suggest_family)
        self.as_given.activated.connect(self._overrule)
        for name, row in self.rows.items():
            if self._options[name].stage != "effort":
                row.changed.connect(self.edited)
        self.selected.toggled.connect(self.edited)
        self.answers.changed.connect(self.edited)
        self.edited.connect(self._show_what_applies)
        for group in (self.advanced, self.priors):  # each hides and shows its rows by itself
            group.collapsedStateChanged.connect(self._show_what_applies)
        self.edited.connect(self.answers.follow_fields)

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
        layer, part, only = self.chosen_layer(), None, self.selected.isChecked()
        if only and not layer.selectedFeatureCount():
            raise InputError(
                tr("No feature is selected. Select some, or clear “Selected features only”.")
            )
        if only:
            part = QgsVectorLayerSelectedFeatureSource(layer)
        source = Source(layer, part, selection=only, answers=self.answers.answers)
        asked = self.inputs.from_map
        source.makers = {name: asked[name]() for name in self.inputs.ticked() if name in asked}
        return source

    def show_fit(self, layer: QgsVectorLayer) -> None:
        """A result layer, with the settings that made it."""
        values, field_for = flat(model_of(layer).options), Source(layer).field_for
        self.layer.setLayer(layer)
        self.show_fields()
        for name, row in self.rows.items():
            value, kind = values[name], self._options[name].kind
            if value and kind in ("field", "fields"):
                value = field_for(value) if kind == "field" else list(map(field_for, value))
            row.set_value(value)
        if given := {name: list(values[name]) for name in ("as_is", "fix") if values[name]}:
            self.answers.give(mixexp.Choice(tr("The answers given for that fit"), given))

    def add_neighbours(self, fields: Iterable[str]) -> None:
        for field in fields:
            name = unused_name(neighbours_name(field), self.inputs.names())
            self.answers.keeping(
                partial(self.inputs.add_from_map, name, partial(of_neighbours, name, field, NEAR))
            )

    def values(self) -> Values:
        settings, options = self._settings(), self._options
        return {
            name: row.value() if options[name].applies(settings) else options[name].default
            for name, row in self.rows.items()
        }

    def choices(self) -> Values:
        """The values for a fit. Raises InputError if the form is unfinished."""
        if not self.target.currentField():
            raise InputError(tr("Choose a target: the field that you want to predict."))
        return self.values()

    def results_folder(self) -> Path:
        home = results_home(QgsProject.instance())
        return home / Path(self.folder.filePath()).expanduser()

    def remember(self) -> None:
        lasting, values = self.answers.lasting(), {n: row.value() for n, row in self.rows.items()}
        values.update({name: lasting[name] for name in PASSING}, **UNSAID)
        # A default is not remembered, so that a later version's takes its place.
        chosen = {n: v for n, v in values.items() if v not in (self._options[n].default, [])}
        self._last = flat(chosen)
        stored = {"layer": self.chosen_layer().name(), "folder": self.folder.filePath()}
        QgsSettings().setValue(SETTING, json.dumps({**stored, "choices": chosen}))

    def show_fields(self) -> None:
        """List the layer's fields, and choose those that were chosen last, where it has them."""
        self.answers.forget()
        self.inputs.from_map.clear()
        layer = self.layer.currentLayer()
        self._watch(layer)
        if self._header_layer is not None:
            self._header_layer.deleteLater()  # the lists hold it until they are given the next
        # For a table with a misplaced header: its first rows, under their names.
        self._header_layer = None if layer is None else header_layer(layer, self)
        if self._header_layer is not None:  # which cannot follow the layer's fields by itself
            self._watching.append(layer.updatedFields.connect(self.show_fields))
            layer = self._header_layer
        for name, row in self.rows.items():
            if row.set_layer is not None:
                row.set_layer(layer)
                row.set_value(self._last[name])
        self._suggest_family()
        self.selected.setChecked(False)

    def refresh(self) -> None:
        """Pick up fields that were added while the dialog was closed."""
        self.inputs.set_layer(self.target.layer())

    def _lay_out(self) -> None:
        main, advanced, priors = QFormLayout(), QFormLayout(self.advanced), QFormLayout(self.priors)
        add_row(main, tr("&Layer"), self.layer, tr("The areas or points to learn from"))
        tip = tr("Leave the other features out of the fit and of its result")
        add_row(main, "", self.selected, tip)
        self._labels: dict[str, QWidget] = {}
        for name, option in self._options.items():
            form = priors if name.startswith(PRIOR) else advanced if option.advanced else main
            if form is priors and not priors.rowCount():
                advanced.addRow(self.priors)
            if name == "as_is":
                overrulings = {label: finding for finding, label in option.choices.items()}
                self.as_given.offer({tr("Choose what not to correct…"): "", **overrulings}, "")
                add_row(form, _label(option), self.as_given, option.help)
            elif option.kind != "findings":  # remedies have buttons
                row = self.rows[name] = wrapper_for(option)
                self._labels[name] = add_row(form, _label(option), row.widget, option.help)
            if name == "mixing":
                form.addRow(self.advice)
        self._labels["inputs"].setBuddy(self.rows["inputs"].widget.list)
        self._labels["per"].setText(tr("Target is"))  # its list ends the sentence
        tip = tr("Needed only for a scenario's total over a population, which will ask otherwise")
        self.rows["per"].widget.setToolTip(tip)
        add_row(advanced, tr("Name"), self.name, tr("Of the result layer, and in Compare Fits"))
        tip = tr("Each fit gets new files; none is ever replaced")
        add_row(advanced, tr("Sa&ve in"), self.folder, tip)
        tip = tr("Sample further, and predict for the layer chosen above")
        add_row(advanced, "", self.saved_model, tip)
        self.priors.setCollapsed(True)
        self.advanced.setCollapsed(True)
        vbox((main, 1), self.advanced, parent=self)

    def _settings(self) -> mixexp.Settings:
        # Without the numbers, which may be half typed.
        typed = ("integer", "number", "range")
        names = [name for name in self.rows if self._options[name].kind not in typed]
        return mixexp.Settings(**{name: self.rows[name].value() for name in names})

    def _show_what_applies(self) -> None:
        settings = self._settings()
        for name, row in self.rows.items():
            for widget in filter(None, (self._labels[name], row.widget)):
                group = widget.parentWidget()
                shut = group in (self.advanced, self.priors) and group.isCollapsed()
                widget.setVisible(self._options[name].applies(settings) and not shut)
        if settings.kind.counted:
            label, tip = map(translated, settings.kind.exposure)
            self._labels["exposure"].setText(label)
            self.rows["exposure"].widget.setToolTip(tip)
        self.advice.setText(advice(mixexp.method_of(settings)))

    def _edit(self, values: Values) -> None:
        for name, now in self.values().items():
            if values[name] != now:
                self.rows[name].set_value(values[name])

    def _overrule(self) -> None:
        name, label = self.as_given.currentData(), self.as_given.currentText()
        self.as_given.setCurrentIndex(0)
        if name and name not in self.answers.answers.as_is:
            self.answers.give(keeping(label, name))

    def _watch(self, layer: QgsVectorLayer | None) -> None:
        for connection in self._watching:
            QObject.disconnect(connection)
        signals = () if layer is None else (layer.selectionChanged, layer.dataChanged)
        self._watching = [signal.connect(self.edited) for signal in signals]

    def _suggest_family(self) -> None:
        """The family that this target was last fitted with, or else one that suits its values."""
        target, last = self.target.currentField(), self._last
        chosen = {name: last[name] for name in ("family", "exposure", "margin")}
        if target != last["target"]:
            values = first_values(self.target.layer(), target) if target else []
            # Another target's denominator or margin would give a wrong fit without any error.
            chosen = {**dict.fromkeys(chosen), "family": mixexp.suggest_family(values, target)}
        for name, value in {**chosen, **UNSAID}.items():
            self.rows[name].set_value(value)

    def _restore(self) -> None:
        stored = json.loads(QgsSettings().value(SETTING, "{}"))
        # A preview is for one sitting: under Advanced, it would be easy to forget.
        self._last = flat({**stored.get("choices", {}), "preview": False})
        for layer in QgsProject.instance().mapLayersByName(stored.get("layer", "")):
            self.layer.setLayer(layer)
        for name, row in self.rows.items():
            row.set_value(self._last[name])
        self.folder.setFilePath(stored.get("folder", ""))
        self.show_fields()
        self._show_what_applies()


def _label(option: Option) -> str:
    if option.kind == "flag":  # a check box has its own
        return ""
    label = option.label.replace("&", "&&")
    return re.sub(f"(?i)(?={option.shortcut})", "&", label, count=1) if option.shortcut else label
