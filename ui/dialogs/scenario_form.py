"""Where a scenario is stated: its areas, its changes, and how the areas add up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from qgis.core import QgsApplication, QgsVectorLayer
from qgis.gui import QgsCheckableComboBox, QgsDoubleSpinBox, QgsExpressionLineEdit, QgsFieldComboBox
from qgis.PyQt.QtCore import pyqtBoundSignal, pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QFormLayout, QPushButton, QToolButton, QWidget

from ... import mixexp
from ...mixexp import OPERATIONS
from ..scenarios import plan as plans
from ..scenarios.picks import Picks, pick
from ..scenarios.plan import Budget, Counting, Plan, has_population
from ..translation import tr, translated
from ..wording import areas_text, range_text
from .budget_form import BudgetForm
from .widgets import ClassComboBox, ComboBox, Label, hbox, label_for, vbox

ALL, MAP, EXPRESSION = tr("All"), tr("On the map"), tr("By expression")
OWN_OPERATIONS = {
    plans.EXPRESSION: tr("Set to an expression"),
    plans.PLANNED: tr("Add the plan's moves, times"),
}


class ScenarioForm(QWidget):
    edited = pyqtSignal()
    picking_started = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._layer: QgsVectorLayer | None = None
        self._picks = Picks()
        self._wholes: list[tuple[str, ...]] = []
        self.areas = ComboBox()
        self.areas.addItems([ALL, MAP, EXPRESSION])
        self.pick_button = QPushButton(checkable=True, autoDefault=False)
        self.pick_button.setToolTip(
            tr("While this is down, the scenario follows the map's selection")
        )
        self.expression = QgsExpressionLineEdit()
        self.changes = ChangeList()
        self.budget, self._shown = BudgetForm(), Plan("")
        self.better = ComboBox()
        self.better.offer({tr("Choose…"): None, tr("Lower"): True, tr("Higher"): False}, None)
        self.better.setToolTip(tr("Which way the target should go. It sets rankings and colours"))
        self.rebalance = QCheckBox(tr("Rebalance the other shares of the whole"))
        self.rebalance.setToolTip(
            tr("These shares always add up, so the model cannot tell what one would do alone")
        )
        self.weights, self.by = QgsFieldComboBox(), QgsFieldComboBox()
        for combo in (self.weights, self.by):
            combo.setAllowEmptyFieldName(True)
        self.per = QgsDoubleSpinBox(decimals=0, minimum=0, maximum=1e9, prefix=tr("per "))
        self.per.setSpecialValueText(tr("per ?"))
        self.per.setAccessibleName(tr("The target is per"))
        self.per.setShowClearButton(False)
        self.per.setToolTip(tr("100 if the target is a percentage, N if it is a rate per N"))
        self.classes, self._people = ClassComboBox(tr("Class")), label_for(self.weights)
        self.shares = QgsCheckableComboBox()
        self.shares.setToolTip(
            tr("What a change adds to one of these is taken from the others, while they last")
        )
        self.shares.setDefaultText(tr("No other input gives way"))
        self._lay_out()
        self.areas.currentIndexChanged.connect(self._choose_areas)
        self.pick_button.toggled.connect(self._pick)
        self.edited.connect(self._show_what_applies)
        for signal in (
            self.expression.expressionChanged,
            self.changes.edited,
            self.budget.edited,
            self.better.currentIndexChanged,
            self.rebalance.toggled,
            self.weights.fieldChanged,
            self.by.fieldChanged,
            self.per.valueChanged,
            self.classes.currentIndexChanged,
            self.shares.checkedItemsChanged,
        ):
            signal.connect(self.edited)

    def show_plan(
        self, layer: QgsVectorLayer, model: mixexp.Model, plan: Plan, counting: Counting
    ) -> None:
        self.pick_button.setChecked(False)
        self.blockSignals(True)
        self._layer, self._wholes, self._picks = layer, model.wholes, plan.picks or Picks()
        self.areas.blockSignals(True)
        by_expression = EXPRESSION if plan.expression else ALL
        self.areas.setCurrentText(by_expression if plan.picks is None else MAP)
        self.areas.blockSignals(False)
        self.expression.setLayer(layer)
        self.expression.setExpression(plan.expression)
        self._shown = plan
        self.changes.show_changes(model, layer.fields().names(), plan.changes, bool(plan.moves))
        self.changes.setVisible(plan.budget is None)
        self.budget.setVisible(plan.budget is not None)
        self.budget.show_budget(model, plan.budget or Budget())
        self.better.select(counting.lower_is_better)
        self.rebalance.setChecked(plan.rebalance)
        self.shares.clear()
        self._numbers = {model.alias(n): n for n in model.inputs if n not in model.levels}
        self.shares.addItems(list(self._numbers))
        self.shares.setCheckedItems(list(map(model.alias, plan.shares)))
        for combo, name in ((self.weights, counting.weights), (self.by, counting.by)):
            combo.setLayer(layer)
            combo.setField(name or "")
        self.per.setValue(counting.per or 0)
        family = mixexp.FAMILIES[model.family]
        self.per.setVisible(family.measured)
        self._people.setText(translated(family.exposure[0]) if model.exposure else tr("Population"))
        for widget in (self._people, self.weights):
            widget.setVisible(has_population(model))
        self.classes.show_classes(model, counting.label)
        self.blockSignals(False)
        self._show_what_applies()

    def release(self) -> None:
        """Let go of the layer."""
        self.pick_button.setChecked(False)
        self._layer = None
        self.expression.setLayer(None)

    def plan(self, name: str) -> Plan:
        areas = self.areas.currentText()
        budget = self._shown.budget and self.budget.budget(bool(self.by.currentField()))
        return replace(
            self._shown,
            name=name,
            changes=[] if budget else self.changes.changes(),
            expression=self.expression.expression() if areas == EXPRESSION else "",
            picks=self._picks if areas == MAP else None,
            rebalance=self.rebalance.isChecked(),
            shares=[self._numbers[label] for label in self.shares.checkedItems()],
            budget=budget,
        )

    def counting(self) -> Counting:
        weights, by = self.weights.currentField(), self.by.currentField()
        per = self.per.value() or None
        return Counting(
            weights or None, per, by or None, self.classes.currentData(), self.better.currentData()
        )

    def _lay_out(self) -> None:
        areas, people = hbox((self.areas, 1), self.pick_button), hbox((self.weights, 1), self.per)
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addRow(label_for(self.areas, tr("Areas")), areas)
        for widget in (self.expression, self.changes, self.budget, self.rebalance):
            layout.addRow(widget)
        layout.addRow(tr("Trade-offs"), self.shares)
        layout.addRow(self._people, people)
        better = label_for(self.better, tr("Better is"))
        layout.addRow(
            label_for(self.by, tr("Totals by")), hbox((self.by, 1), better, (self.better, 1))
        )
        layout.addRow(self.classes)

    def _show_what_applies(self) -> None:
        self.expression.setVisible(self.areas.currentText() == EXPRESSION)
        self.pick_button.setVisible(self.areas.currentText() == MAP)
        self.pick_button.setText(tr("Pick ({areas})").format(areas=areas_text(len(self._picks))))
        changed = {row.input.currentData() for row in self.changes.rows}
        if self._shown.budget:
            changed = {self.budget.input.currentData()}
        self.budget.show_what_applies(bool(self.by.currentField()))
        self.rebalance.setVisible(any(changed & set(whole) for whole in self._wholes))

    def _choose_areas(self) -> None:
        self.pick_button.setChecked(self.areas.currentText() == MAP)
        self.edited.emit()

    def _pick(self, picking: bool) -> None:
        layer = self._layer
        if layer is None:
            return
        if not picking:
            layer.selectionChanged.disconnect(self._take_selection)
            for signal in _edits(layer):
                signal.disconnect(self._stop_picking)
            return
        ids = self._picks.ids_in(layer)
        if len(self._picks):
            layer.selectByIds(ids)
        if len(ids) == len(self._picks):  # otherwise a look would forget that some are gone
            self._take_selection()
        layer.selectionChanged.connect(self._take_selection)
        for signal in _edits(layer):
            signal.connect(self._stop_picking)
        self.picking_started.emit()

    def _stop_picking(self) -> None:
        self.pick_button.setChecked(False)

    def _take_selection(self) -> None:
        # Clearing the selection, to see the map better, should not lose the areas.
        if self._layer is not None and self._layer.selectedFeatureCount():
            self._picks = pick(self._layer, self._layer.selectedFeatureIds())
            self.edited.emit()


class ChangeRow(QWidget):
    edited = pyqtSignal()

    def __init__(
        self, model: mixexp.Model, fields: Sequence[str], change: Sequence[str], planned: bool
    ) -> None:
        super().__init__()
        self._levels, self._fields, self._ranges = model.levels, fields, model.ranges
        self._operations = {**OPERATIONS, **OWN_OPERATIONS}
        if not planned:
            del self._operations[plans.PLANNED]
        self.input, self.operation = ComboBox(tr("Input")), ComboBox(tr("Operation"))
        self.value = ComboBox(tr("Value"), editable=True)
        self.input.offer({model.alias(name): name for name in model.inputs}, change[0])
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


def _edits(layer: QgsVectorLayer) -> list[pyqtBoundSignal]:
    """A selection is a list of ids, which after any of these may be those of other rows."""
    return [
        layer.editCommandStarted,
        layer.layerModified,
        layer.beforeCommitChanges,
        layer.dataChanged,
    ]
