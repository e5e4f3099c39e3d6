"""The window for those who want to see why a fit got its verdict."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QVBoxLayout, QWidget

from ... import mixexp
from ...mixexp.analysis.convergence import MAX_RHAT, MIN_ESS, SHARE, Mixing
from ...mixexp.plots.diagnostics import draw_diagnostics
from ..branding import NAME
from ..layers.files import safe_name, unused_paths
from .widgets import DOUBT, GOOD, Banner, Chart, Text, add_button

RULE = (
    f"A fit has converged when {SHARE:.0%} of its predictions, and {SHARE:.0%} of its "
    f"derivatives, have R-hat ≤ {MAX_RHAT} and an effective sample size (ESS) ≥ {MIN_ESS}."
)


class DiagnosticsDialog(QDialog):
    continue_wanted = pyqtSignal(QgsVectorLayer)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.verdict, self.figures, self.message = Banner(), Text(), Banner()
        self.chart = Chart()
        self.chart.setMinimumSize(640, 400)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        self.continue_button = add_button(buttons, "C&ontinue this fit", self._continue)
        self.coda_button = add_button(buttons, "&Export CODA files…", self._export_coda)
        layout = QVBoxLayout(self)
        layout.addWidget(self.verdict)
        layout.addWidget(self.figures)
        layout.addWidget(self.chart, 1)
        layout.addWidget(self.message)
        layout.addWidget(buttons)
        self.resize(980, 720)

    def show_model(self, model: mixexp.Model, layer: QgsVectorLayer) -> None:
        self._model, self._layer_id = model, layer.id()
        diagnostics = model.diagnostics
        self.setWindowTitle(f"Diagnostics of {layer.name()} – {NAME}")
        self.verdict.say(diagnostics.verdict, GOOD if diagnostics.converged else DOUBT)
        self.figures.setText(
            f"{RULE}\nPredictions: {_mixing(diagnostics.predictions)}"
            f"\nDerivatives: {_mixing(diagnostics.derivatives)}"
        )
        self.message.say("")
        self.continue_button.setVisible(not diagnostics.converged)
        self.chart.show_drawing(
            lambda figure, theme: draw_diagnostics(figure, diagnostics, theme=theme)
        )

    def _continue(self) -> None:
        layer = QgsProject.instance().mapLayer(self._layer_id)
        if layer is None:
            self.message.say("This fit's layer has been removed. Add it again to continue.")
            return
        self.hide()
        self.continue_wanted.emit(layer)

    def _export_coda(self) -> None:
        chosen = QFileDialog.getExistingDirectory(self, "Export CODA Files")
        if not chosen:
            return
        [folder] = unused_paths(Path(chosen), f"coda_{safe_name(self._model.target)}", [""])
        try:
            self._model.to_coda(folder)
        except (mixexp.InputError, OSError) as error:
            self.message.fail(error)
        else:
            self.message.say(f"Saved in {folder}, for R's coda::read.coda.", GOOD)


def _mixing(mixing: Mixing) -> str:
    # Rounded down, so that a near miss never reads as a pass.
    return (
        f"{int(1000 * mixing.passing) / 10}% pass. R-hat {mixing.rhat:.3f} (95th percentile); "
        f"bulk ESS {mixing.bulk_ess:,.0f} and tail ESS {mixing.tail_ess:,.0f} (5th percentiles)."
    )
