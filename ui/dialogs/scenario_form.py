"""Where a scenario is stated: its areas, its changes, and how the areas add up."""

from __future__ import annotations

from dataclasses import replace

from qgis.core import QgsVectorLayer
from qgis.gui import (
    QgsCheckableComboBox,
    QgsDoubleSpinBox,
    QgsExpressionLineEdit,
    QgsFieldComboBox,
    QgsMapCanvas,
)
from qgis.PyQt.QtCore import pyqtBoundSignal, pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QFormLayout, QPushButton, QWidget

from ... import mixexp
from ..scenarios.picks import Picks, pick
from ..scenarios.plan import Budget, Counting, Plan, has_population
from ..translation import tr, translated
from ..wording import areas_text
from .budget_form import BudgetForm
from .change_list import ChangeList
from .drawing_form import DrawingForm
from .widgets import ClassComboBox, ComboBox, hbox, label_for

ALL, MAP, EXPRESSION = tr("All"), tr("On the map"), tr("By expression")


class ScenarioForm(QWidget):
    edited = pyqtSignal()
    picking_started = pyqtSignal()

    def __init__(self, canvas: QgsMapCanvas) -> None:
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
        self.time = ComboBox(tr("Time"))
        self.expression = QgsExpressionLineEdit()
        self.drawing, self.changes = DrawingForm(canvas), ChangeList()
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
            self.time.currentIndexChanged,
            self.drawing.edited,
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
        earlier = {tr("In {time}").format(time=time): time for time in model.times[::-1]}
        self.time.offer({tr("At the latest time"): None, **earlier}, counting.time)
        self.time.setVisible(bool(model.time))
        self.expression.setLayer(layer)
        self.expression.setExpression(plan.expression)
        self._shown = plan
        self.changes.show_changes(model, layer.fields().names(), plan.changes, bool(plan.moves))
        self.drawing.show_drawings(model, plan.drawn, plan.budget is None)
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
        self.drawing.release()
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
            drawn=self.drawing.drawings(),
        )

    def counting(self) -> Counting:
        weights, by = self.weights.currentField(), self.by.currentField()
        per = self.per.value() or None
        chosen = (each.currentData() for each in (self.classes, self.better, self.time))
        return Counting(weights or None, per, by or None, *chosen)

    def _lay_out(self) -> None:
        areas = hbox((self.areas, 1), self.pick_button, (self.time, 1))
        people = hbox((self.weights, 1), self.per)
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addRow(label_for(self.areas, tr("Areas")), areas)
        for widget in (self.expression, self.drawing, self.changes, self.budget, self.rebalance):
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


def _edits(layer: QgsVectorLayer) -> list[pyqtBoundSignal]:
    """A selection is a list of ids, which after any of these may be those of other rows."""
    return [
        layer.editCommandStarted,
        layer.layerModified,
        layer.beforeCommitChanges,
        layer.dataChanged,
    ]
