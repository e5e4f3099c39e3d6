"""The window for those who want to see why a fit got its verdict."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QDialog, QFileDialog, QTabWidget, QWidget

from ... import mixexp
from ...mixexp.plots.diagnostics import draw_diagnostics
from ...mixexp.plots.tree import draw_tree, least_size
from ..branding import NAME
from ..layers.files import MODEL_SUFFIX, safe_name, unused_paths
from ..translation import tr
from .export import ask_where_to_save
from .widgets import SUCCESS, WARNING, Banner, Chart, Label, add_button, close_box, scrolling, vbox


class DiagnosticsDialog(QDialog):
    continue_wanted = pyqtSignal(QgsVectorLayer)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.verdict, self.figures, self.message = Banner(), Label(), Banner()
        self.chart, self.tree = Chart(), Chart()
        self.pages = QTabWidget(documentMode=True)
        self.pages.addTab(self.chart, tr("C&hains"))
        self.rules, page = Label(), QWidget()
        vbox(self.rules, self.tree, parent=page, margins=True).addStretch()
        self._tree_page = scrolling(page)
        self.chart.setMinimumSize(840, 400)
        buttons = close_box(self)
        self.continue_button = add_button(buttons, tr("C&ontinue this fit"), self._continue)
        self.coda_button = add_button(buttons, tr("&Export CODA files…"), self._export_coda)
        self.share_button = add_button(buttons, tr("Export for &sharing…"), self._share)
        self.share_button.setToolTip(tr("A copy of the model without the rows that were fitted"))
        parts = self.verdict, self.figures, (self.pages, 1), self.message, buttons
        vbox(*parts, parent=self, margins=True)
        self.resize(980, 720)

    def show_model(self, model: mixexp.Model, layer: QgsVectorLayer) -> None:
        self._model, self._layer_id = model, layer.id()
        diagnostics = model.diagnostics
        self.setWindowTitle(
            tr("Diagnostics of {layer} – {plugin}").format(layer=layer.name(), plugin=NAME)
        )
        self.verdict.say(diagnostics.verdict, SUCCESS if diagnostics.sound else WARNING)
        length = tr("Sweeps after warm-up: {sweeps:,}.").format(sweeps=diagnostics.sweeps)
        self.figures.setText("\n".join([diagnostics.rule, *diagnostics.findings, length]))
        self.message.say("")
        self.continue_button.setVisible(not (diagnostics.converged or model.shared))
        self.coda_button.setVisible(not model.shared)
        self.chart.show_drawing(draw_diagnostics, diagnostics)
        self.pages.removeTab(1)
        if (tree := model.best_tree) is not None:
            self.pages.addTab(self._tree_page, tr("Best &tree"))
            self.rules.setText("\n".join(tree.lines))
            self.tree.need(*least_size(tree))
            self.tree.setMaximumHeight(self.tree.minimumHeight())
            self.tree.show_drawing(draw_tree, tree)

    def _continue(self) -> None:
        layer = QgsProject.instance().mapLayer(self._layer_id)
        if layer is None:
            self.message.say(tr("This fit's layer has been removed. Add it again to continue."))
            return
        self.hide()
        self.continue_wanted.emit(layer)

    def _share(self) -> None:
        try:
            name, kind = f"shared_{self._model.target}", tr("Spatial What-If models")
            if path := ask_where_to_save(self, name, MODEL_SUFFIX[1:], kind):
                self._model.share(path)
                text = tr("Saved as {file}, without the rows that were fitted.")
                self.message.say(text.format(file=path), SUCCESS)
        except mixexp.InputError as error:
            self.message.fail(error)

    def _export_coda(self) -> None:
        chosen = QFileDialog.getExistingDirectory(self, tr("Export CODA Files"))
        if not chosen:
            return
        [folder] = unused_paths(Path(chosen), f"coda_{safe_name(self._model.target)}", [""])
        try:
            self._model.to_coda(folder)
        except (mixexp.InputError, OSError) as error:
            self.message.fail(error)
        else:
            self.message.say(
                tr("Saved in {folder}, for R's coda::read.coda.").format(folder=folder), SUCCESS
            )
