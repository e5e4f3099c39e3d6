"""The area window's page for the distribution of a new observation."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QWidget

from ... import mixexp
from ...mixexp import Density
from ...mixexp.plots.density import draw_density
from .widgets import Chart, Label, vbox


class DensityPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.density: Density | None = None
        self.sentence, self.chart = Label(), Chart()
        self.chart.setMinimumHeight(150)
        vbox(self.sentence, (self.chart, 1), parent=self, margins=True)

    def show_area(self, model: mixexp.Model, row: mixexp.Table) -> None:
        try:
            density = self.density = model.density(row)
        except mixexp.InputError as error:
            self.density = None
            self.sentence.setText(str(error))
        else:
            self.sentence.setText(density.sentence)
            self.chart.show_drawing(draw_density, density)
        self.chart.setVisible(self.density is not None)
