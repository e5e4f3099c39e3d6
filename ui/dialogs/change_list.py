"""The rows in which a scenario's changes to the inputs are typed."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QPushButton, QToolButton, QWidget

from ... import mixexp
from ...mixexp import OPERATIONS
from ..scenarios import plan as plans
from ..translation import tr
from ..wording import range_text
from .widgets import ComboBox, Label, hbox, vbox

OWN_OPERATIONS = {
    plans.EXPRESSION: tr("Set to an expression"),
    plans.PLANNED: tr("Add the plan's moves, times"),
}


class ChangeRow(QWidget):
    edited = pyqtSignal()

    def __init__(
        self, model: mixexp.Model, fields: Sequence[str], change: Sequence[str], planned: bool
    ) -> None:
        super().__init__()
        self._levels, self._fields, self._ranges = model.levels, fields, model.ranges
        self._operations = {**OPERATIONS, **OWN_OPERATIONS}
        for drawn in mixexp.OF_FEATURES:
            del self._operations[drawn]
        if not planned:
            del self._operations[plans.PLANNED]
        self.input, self.operation = ComboBox(tr("Input")), ComboBox(tr("Operation"))
        self.value = ComboBox(tr("Value"), editable=True)
        self.input.offer(
            {model.alias(name): name for name in (*model.inputs, *model.needs)}, change[0]
        )
        self.range = Label()
        self._offer_operations(change[1])
        self.value.setEditText(change[2])
        self.remove_button = QToolButton(autoRaise=True, toolTip=tr("Remove this change"))
        self.remove_button.setIcon(QgsApplication.getThemeIcon("symbologyRemove.svg"))
        parts = (self.input, 5), (self.operation, 3), (self.value, 3), self.remove_button
        controls = hbox(*parts)
        controls.setSpacing(3)
        vbox(controls, self.range, parent=self).setSpacing(0)
        self.input.currentIndexChanged.connect(
            lambda: self._offer_operations(self.operation.currentData())
        )
        self.operation.currentIndexChanged.connect(self._offer_values)
        self.value.editTextChanged.connect(self.edited)

    def change(self) -> list[str]:
        return [self.input.currentData(), self.operation.currentData(), self.value.currentText()]

    def _offer_operations(self, wanted: str) -> None:
        keys = ("set", "copy") if self.input.currentData() in self._levels else self._operations
        self.operation.offer({self._operations[key]: key for key in keys}, wanted)
        ends = self._ranges.get(self.input.currentData())
        self.range.setText(tr("Now from {span}").format(span=range_text(*ends)) if ends else "")
        self._offer_values()

    def _offer_values(self) -> None:
        name, operation, typed = self.change()
        values = self._fields if operation in mixexp.OF_FIELDS else self._levels.get(name, ())
        was_number = not self.value.count()
        self.value.offer({value: value for value in values}, typed)
        if not values:
            self.value.setEditText(typed if was_number else "")
        self.value.lineEdit().setPlaceholderText(
            "" if values else tr("Expression") if operation == plans.EXPRESSION else tr("Number")
        )
        self.edited.emit()


class ChangeList(QWidget):
    edited = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[ChangeRow] = []
        self.add_button = QPushButton(tr("Add a change"), autoDefault=False)
        self.add_button.setIcon(QgsApplication.getThemeIcon("symbologyAdd.svg"))
        self.add_button.clicked.connect(lambda: self._add(("", "add", "")))
        vbox(self.add_button, parent=self).setSpacing(3)

    def show_changes(
        self,
        model: mixexp.Model,
        fields: Sequence[str],
        changes: Sequence[Sequence[str]],
        planned: bool,
    ) -> None:
        self._model, self._fields, self._planned = model, fields, planned
        for row in list(self.rows):
            self._remove(row)
        for change in changes or [("", "add", "")]:
            self._add(change)

    def changes(self) -> list[list[str]]:
        """A row with no value yet is not a change."""
        return [row.change() for row in self.rows if row.value.currentText().strip()]

    def _add(self, change: Sequence[str]) -> None:
        row = ChangeRow(self._model, self._fields, change, self._planned)
        row.edited.connect(self.edited)
        row.remove_button.clicked.connect(lambda: self._remove(row))
        self.layout().insertWidget(len(self.rows), row)
        self.rows.append(row)
        # Qt would put a late widget at the end of the window's tab order.
        previous = self.add_button
        for widget in (row.input, row.operation, row.value, row.remove_button, self.add_button):
            self.setTabOrder(previous, widget)
            previous = widget

    def _remove(self, row: ChangeRow) -> None:
        self.rows.remove(row)
        self.layout().removeWidget(row)
        row.hide()
        row.deleteLater()
        self.edited.emit()
