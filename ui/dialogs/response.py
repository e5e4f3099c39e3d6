"""The area window's page for one input's response curve, with goal-seek."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QWidget

from ... import mixexp
from ...mixexp import Response
from ...mixexp.plots.response import draw_response
from .goal import GoalSeek
from .widgets import Chart, vbox


class ResponsePage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.response: Response | None = None
        self.chart, self.goal = Chart(), GoalSeek()
        self.chart.setMinimumHeight(150)
        self.goal.input.currentIndexChanged.connect(self._draw)
        vbox(self.goal, (self.chart, 1), parent=self, margins=True)

    def show_area(self, model: mixexp.Model, row: mixexp.Table) -> None:
        self.goal.show_area(model, row)
        self._draw()

    def _draw(self) -> None:
        if self.goal.area is not None:
            model, row = self.goal.area
            self.response = model.response(row, self.goal.input.currentData())
            self.chart.show_drawing(draw_response, self.response)
