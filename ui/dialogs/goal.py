"""Goal-seek for one area."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QLabel, QLineEdit, QWidget

from ... import mixexp
from ...mixexp.wording import per
from ..scenarios.plan import number
from ..translation import tr
from .widgets import ComboBox, Label, explanation, hbox, label_for, vbox
from .worker import LatestJob


class GoalSeek(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.area: tuple[mixexp.Model, mixexp.Table] | None = None
        self.input, self.goal, self.answer = ComboBox(), QLineEdit(), Label()
        self.unit = QLabel()
        self.goal.setPlaceholderText(tr("Target value"))
        self.goal.setMaximumWidth(100)
        self.job = LatestJob(self)
        self.job.answered.connect(self.answer.setText)
        self.job.failed.connect(lambda error: self.answer.setText(explanation(error)))
        self.input.currentIndexChanged.connect(self._seek)
        self.goal.textChanged.connect(self._seek)
        move, reach = label_for(self.input, tr("Move")), label_for(self.goal, tr("to reach"))
        vbox(hbox(move, (self.input, 1), reach, self.goal, self.unit), self.answer, parent=self)

    def show_area(self, model: mixexp.Model, row: mixexp.Table, suggested: str = "") -> None:
        self.area = model, row
        self.unit.setText(per(model.base))
        names = {model.alias(name): name for name in model.used_inputs if name not in model.steady}
        self.input.offer(names, self.input.currentData() or suggested)
        self._seek()

    def _seek(self) -> None:
        self.job.cancel()
        self.answer.setText("")
        name, typed = self.input.currentData(), self.goal.text()
        if self.area is not None and name and typed.strip():
            model, row = self.area
            self.job.ask(
                lambda _: (
                    model.goal_seek(row, name, number(typed, tr("the goal")) / model.base).sentence
                )
            )
