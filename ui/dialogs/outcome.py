"""What the fit dialog says of a finished fit, and what it offers to do next."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import pyqtBoundSignal, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QDialogButtonBox,
    QPlainTextEdit,
    QWidget,
)

from ..layers.result import Result
from ..translation import tr
from .widgets import SUCCESS, WARNING, Banner, Label, add_button, vbox


class Outcome(QWidget):
    continue_wanted = pyqtSignal(QgsVectorLayer)
    neighbours_wanted = pyqtSignal(QgsVectorLayer)
    diagnostics_wanted = pyqtSignal(QgsVectorLayer)

    def __init__(self) -> None:
        super().__init__()
        self._layer_id = ""
        self.verdict = Banner()
        self.summary = Label()
        self.notes = QPlainTextEdit(readOnly=True, maximumHeight=90, tabChangesFocus=True)
        self.notes.setAccessibleName(tr("Notes on the fit"))
        buttons = QDialogButtonBox()
        self.continue_button = add_button(
            buttons, tr("C&ontinue this fit"), lambda: self._ask(self.continue_wanted)
        )
        self.neighbours_button = add_button(
            buttons, tr("Fit with the &neighbours"), lambda: self._ask(self.neighbours_wanted)
        )
        self.diagnostics_button = add_button(
            buttons, tr("&Diagnostics…"), lambda: self._ask(self.diagnostics_wanted)
        )
        vbox(self.verdict, self.summary, self.notes, buttons, parent=self)
        self.hide()

    def show_result(self, result: Result, layer: QgsVectorLayer, file: Path, warning: str) -> None:
        self._layer_id = layer.id()
        layer.willBeDeleted.connect(self._forget_removed_layer)
        diagnostics = result.model.diagnostics
        verdict = f"{diagnostics.verdict}\n{result.to_check}".strip()
        self.verdict.say(verdict, SUCCESS if diagnostics.sound else WARNING)
        summary = result.summary
        if layer.isSpatial() and result.model.inputs:
            summary += " " + tr("Click an area on the map to see its boxplots.")
        summary = f"{summary} {result.spillover}".strip()
        self.neighbours_button.setVisible(bool(result.spillover))
        saved = tr("Saved as {file} in {folder}.").format(file=file.name, folder=file.parent)
        if file.parent == Path(QgsProject.instance().homePath()):
            saved = tr("Saved as {file} in the project's folder.").format(file=file.name)
        self.summary.setText(f"{summary}\n{saved}")
        notes = list(filter(None, [warning, *result.notes]))
        self.notes.setPlainText("\n".join(notes))
        self.notes.setVisible(bool(notes))
        self.continue_button.setVisible(not diagnostics.converged)
        self.show()

    def _forget_removed_layer(self) -> None:
        if self.sender().id() == self._layer_id:
            self.hide()

    def _ask(self, signal: pyqtBoundSignal) -> None:
        signal.emit(QgsProject.instance().mapLayer(self._layer_id))
