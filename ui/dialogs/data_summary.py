"""The part of the fit dialog that says, before the fit, what it would make of the data."""

from __future__ import annotations

from qgis.PyQt.QtCore import QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import QPlainTextEdit

from ... import mixexp
from ...mixexp import Stop
from ..jobs import fitting
from ..translation import tr
from .fit_form import FitForm
from .widgets import INFO, WARNING, explanation, tinted
from .worker import LatestJob

PAUSE = 400  # milliseconds without an edit before the layer is read
MOST_LINES = 8  # beyond them it scrolls


class SummaryBox(QPlainTextEdit):
    stopped = pyqtSignal(object)  # in place of a summary

    def __init__(self, form: FitForm) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(tr("Summary of the data"))
        self._form = form
        self.job = LatestJob(self)
        self.job.answered.connect(self._show_summary)
        self.job.failed.connect(self._show_failure)
        self.pause = QTimer(self, singleShot=True, interval=PAUSE, timeout=self._check)
        self.document().documentLayout().documentSizeChanged.connect(self._fit_text)
        form.edited.connect(self.schedule)
        self.hide()

    @property
    def busy(self) -> bool:
        return self.pause.isActive() or self.job.busy

    def schedule(self) -> None:
        self.job.cancel()
        self.setEnabled(False)
        self.pause.start()

    def dismiss(self) -> None:
        self.pause.stop()
        self.job.cancel()
        self.hide()

    def _check(self) -> None:
        try:
            source, choices = self._form.source(), self._form.choices()
        except mixexp.InputError:  # the form is unfinished, which Run explains
            self.hide()
            return
        if self.window().isVisible():
            self.job.ask(lambda control: fitting.check(source, choices, control))

    def _show_summary(self, summary: mixexp.DataSummary) -> None:
        self._say(summary.lines, WARNING if summary.left_out or summary.warnings else INFO)

    def _show_failure(self, error: Exception) -> None:
        if isinstance(error, Stop):
            self.hide()
            self.stopped.emit(error)
        else:
            self._say([explanation(error)], WARNING)

    def _say(self, lines: list[str], tint: str) -> None:
        self.setStyleSheet(f"QPlainTextEdit {{ border: none; {tinted(tint)} }}")
        self.setPlainText("\n".join(lines))
        self.setEnabled(True)
        self.show()

    def _fit_text(self) -> None:
        lines = min(round(self.document().size().height()), MOST_LINES)
        self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 22)
