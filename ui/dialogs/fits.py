"""The window with the project's fits in one table."""

from __future__ import annotations

from functools import partial
from typing import Any

from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QDialog, QProgressBar, QWidget

from ...mixexp import Loo
from ..branding import NAME
from ..jobs.comparing import compare, fits_among
from ..scenarios.store import read_validations
from ..translation import tr
from .figures import Cell, Figures
from .widgets import Banner, Label, add_button, close_box, vbox
from .worker import LatestJob

HEADERS = [tr("Fit"), tr("Target"), tr("Score"), tr("Behind the best"), tr("Verdict")]
ABOUT = tr(
    "The score says how well a fit predicts each area without having seen it, and higher is "
    "better. ± is one standard error. A better score does not make a what-if more believable."
)


class FitsDialog(QDialog):
    vary_wanted = pyqtSignal(QgsVectorLayer)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, windowTitle=tr("Compare Fits – {plugin}").format(plugin=NAME))
        self._scores: dict[str, Loo] = {}
        self.rows: list[dict[str, Any]] = []
        self.table, self.details, self.message, about = Figures(), Label(), Banner(), Label()
        about.setText(ABOUT)
        self.progress, self.job, buttons = QProgressBar(), LatestJob(self), close_box(self)
        self.vary_button = add_button(buttons, tr("&Change one thing…"), self._vary)
        self.vary_button.setToolTip(tr("Open Fit a Model with the settings of this fit"))
        self.job.answered.connect(self._show_rows)
        self.job.failed.connect(self._fail)
        self.job.progressed.connect(lambda done: self.progress.setValue(round(100 * done.fraction)))
        self.table.itemSelectionChanged.connect(self._show_details)
        self.finished.connect(self.job.cancel)
        parts = about, self.message, (self.table, 1), self.details, self.progress, buttons
        vbox(*parts, parent=self, margins=True)
        self.resize(820, 380)

    def refresh(self) -> None:
        project = QgsProject.instance()
        self._fits = fits_among(project.mapLayers().values())
        self._warnings: list[str] = []
        asked = self._fits, read_validations(project), self._scores, self._warnings.append
        self._show_rows([])
        self.progress.setValue(0)
        self.progress.show()
        self.job.ask(partial(compare, *asked))

    def _show_rows(self, rows: list[dict[str, Any]]) -> None:
        self.rows = rows
        self.progress.hide()
        self.message.say("\n".join(self._warnings))
        self.table.fill(HEADERS, list(map(_cells, rows)))
        self.table.selectRow(0)
        self._show_details()

    def _fail(self, error: Exception) -> None:
        self._show_rows([])
        if not self._warnings:
            self.message.fail(error)

    def _show_details(self) -> None:
        number, lines = self.table.chosen(), []
        if number is not None:
            row = self.rows[number]
            lines = [
                tr("Inputs: {inputs}. Family: {family}. Scored by {method}.").format(**row),
                tr("It has not converged.") * (not row["converged"]),
                row["validation"],
            ]
        self.details.setText(" ".join(filter(None, lines)))
        self.vary_button.setEnabled(number is not None)

    def _vary(self) -> None:
        if (number := self.table.chosen()) is not None:
            layer_id = self._fits[self.rows[number]["name"]].layer_id
            if (layer := QgsProject.instance().mapLayer(layer_id)) is None:
                self.refresh()
            else:
                self.vary_wanted.emit(layer)


def _cells(row: dict[str, Any]) -> list[Cell]:
    score, behind = row["score"], -row["difference"]
    return [
        (row["name"], row["name"]),
        (row["target"], row["target"]),
        (f"{score:.3f} ± {row['score_se']:.3f}".replace("-", "−"), score),
        (f"{behind:.3f} ± {row['difference_se']:.3f}" if behind else "", behind),
        (row["verdict"], row["verdict"]),
    ]
