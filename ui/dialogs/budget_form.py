"""Where a budget is stated."""

from __future__ import annotations

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from ... import mixexp
from ..scenarios.plan import Budget, has_population
from ..translation import tr
from ..wording import range_text
from .widgets import ComboBox, add_row, hbox, label_for

ANY_AMOUNT = tr("A number, a field or an expression")


class BudgetForm(QWidget):
    edited = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.input, self.kind = ComboBox(), ComboBox(tr("What is given"))
        self.kind.offer({tr("Budget"): False, tr("Goal"): True}, False)
        self.kind.setToolTip(tr("Spend a budget, or find the least one that reaches a goal"))
        self.amount = QLineEdit(accessibleName=tr("Budget or goal"))
        self.unit = ComboBox(tr("What the budget is in"))
        self.unit.offer({tr("Budget in people"): True, tr("Budget in money"): False}, True)
        self.limit = QLineEdit(placeholderText=tr("Such as -5, or a field"))
        self.cost = QLineEdit(placeholderText=ANY_AMOUNT)
        self.floor = QLineEdit(placeholderText=tr("At least"), accessibleName=tr("Floor"))
        self.cap = QLineEdit(placeholderText=tr("At most"), accessibleName=tr("Cap"))
        self.whole = QCheckBox(tr("Whole areas only"))
        self.whole.setToolTip(tr("Each area moves as far as it can, or not at all"))
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        add_row(form, tr("Input to move"), self.input, tr("What the budget changes"))
        add_row(
            form,
            tr("Farthest move"),
            self.limit,
            tr("In any one area. Its sign gives the direction"),
        )
        form.addRow(self.kind, hbox((self.amount, 2), (self.unit, 3)))
        tip = tr("The cost of moving the input by one unit in an area")
        self._of_money = add_row(form, tr("Cost of one unit"), self.cost, tip), self.cost
        self._of_groups = label_for(self.floor, tr("For each group")), self.floor, self.cap
        form.addRow(self._of_groups[0], hbox(self.floor, self.cap))
        form.addRow(self.whole)
        for line in (self.amount, self.limit, self.cost, self.floor, self.cap):
            line.textChanged.connect(self.edited)
        for box in (self.input, self.kind, self.unit):
            box.currentIndexChanged.connect(self.edited)
        self.whole.toggled.connect(self.edited)

    def show_budget(self, model: mixexp.Model, budget: Budget) -> None:
        self.blockSignals(True)
        ranges = model.ranges.items()
        self.input.offer(
            {f"{model.alias(n)} ({range_text(*e)})": n for n, e in ranges}, budget.input
        )
        self.kind.select(budget.goal)
        self.unit.select(budget.in_people and has_population(model))
        self.unit.setEnabled(has_population(model))
        for name in ("amount", "limit", "cost", "floor", "cap"):
            getattr(self, name).setText(getattr(budget, name))
        self.whole.setChecked(budget.whole)
        self.blockSignals(False)

    def budget(self, grouped: bool) -> Budget:
        """What is hidden does not count."""
        return Budget(
            self.input.currentData() or "",
            self.amount.text().strip(),
            limit=self.limit.text().strip(),
            cost=self.cost.text().strip() * (not self.unit.currentData()),
            floor=self.floor.text().strip() * grouped,
            cap=self.cap.text().strip() * grouped,
            goal=self.kind.currentData(),
            in_people=self.unit.currentData(),
            whole=self.whole.isChecked(),
        )

    def show_what_applies(self, grouped: bool) -> None:
        self.amount.setPlaceholderText(
            tr("Size of the total") if self.kind.currentData() else "500"
        )
        for widget in filter(None, self._of_money):
            widget.setVisible(not self.unit.currentData())
        for widget in self._of_groups:
            widget.setVisible(grouped)
