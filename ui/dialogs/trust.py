"""The page of the Scenarios panel that checks a total."""

from __future__ import annotations

from functools import partial

from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QProgressBar, QPushButton, QWidget

from ...mixexp import Control, Model, ScenarioEffect, Trust
from ...mixexp.plots.trust import draw_backtest, draw_trust, least_height
from ..jobs.applying import watched
from ..scenarios.store import read_checks, write_check
from ..translation import tr
from .widgets import Chart, Label, explanation, hbox, vbox
from .worker import LatestJob


class TrustPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.trust: Trust | None = None
        self._asked: tuple[Model, ScenarioEffect] | None = None
        self.button = QPushButton(tr("How far can I trust this?"), autoDefault=False)
        self.button.setToolTip(tr("It fits other models in the background, which can take minutes"))
        self.progress, self.cancel_button = QProgressBar(), QPushButton(tr("Cancel"))
        self.lines, self.chart, self.backtest = Label(), Chart(), Chart()
        self.backtest.need(3, 2.6)
        self.job = LatestJob(self)
        self.job.answered.connect(self._keep)
        self.job.failed.connect(self._fail)
        self.job.progressed.connect(lambda done: self.progress.setValue(round(100 * done.fraction)))
        self.button.clicked.connect(self._start)
        self.cancel_button.clicked.connect(self.clear)
        running = hbox(self.progress, self.cancel_button)
        vbox(self.button, running, self.lines, self.chart, self.backtest, parent=self).addStretch()
        self.clear()

    def offer(self, model: Model, effect: ScenarioEffect) -> None:
        """A check goes on, or stays in view, for as long as the total is the same."""
        earlier, self._asked = self._asked, (model, effect)
        if earlier is None or earlier[1].key != effect.key:
            self.clear()
            stored = read_checks(QgsProject.instance())
            self._show(next((each for each in stored if each.key == effect.key), None))

    def clear(self) -> None:
        self.job.cancel()
        self._show(None)

    def release(self) -> None:
        self._asked = None
        self.clear()

    def _start(self) -> None:
        if self._asked is not None:
            self._show(None, running=True)
            self.job.ask(partial(_examine, *self._asked))

    def _keep(self, trust: Trust) -> None:
        write_check(QgsProject.instance(), trust)
        self._show(trust)

    def _fail(self, error: Exception) -> None:
        self._show(None)
        self.lines.setText(explanation(error))

    def _show(self, trust: Trust | None, running: bool = False) -> None:
        self.trust = trust
        self.button.setVisible(trust is None and not running)
        self.progress.setValue(0)
        for widget in (self.progress, self.cancel_button):
            widget.setVisible(running)
        self.lines.setText("\n\n".join(trust.lines) if trust else "")
        self.chart.setVisible(trust is not None)
        self.backtest.setVisible(bool(trust and trust.backtest))
        if trust is not None:
            self.chart.need(3, least_height(trust))
            self.chart.show_drawing(draw_trust, trust)
            if trust.backtest is not None:
                self.backtest.show_drawing(draw_backtest, trust.backtest)


def _examine(model: Model, effect: ScenarioEffect, control: Control) -> Trust:
    return model.trust(effect, **watched(control))
