"""The plugin's toolbar and menu, and the windows that they open."""

from __future__ import annotations

import html
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from qgis.core import Qgis, QgsApplication, QgsMapLayer, QgsMessageLog, QgsProject, QgsVectorLayer
from qgis.gui import QgisInterface, QgsMapTool
from qgis.PyQt.QtCore import QObject, Qt, QThread, QTimer
from qgis.PyQt.QtWidgets import QAction, QDialog, QMenu, QToolButton, QWidget

from ..mixexp import InputError
from .branding import NAME, icon
from .dialogs.diagnostics import DiagnosticsDialog
from .dialogs.fit import FitDialog
from .dialogs.fits import FitsDialog
from .dialogs.help import HelpDialog
from .dialogs.map_tool import ExplainTool, result_layers
from .dialogs.scenario_dock import ScenarioDock
from .dialogs.worker import LatestJob
from .jobs.saving import UNSAVED, rescue
from .layers.link import forget_models, is_prediction, link_of, model_of
from .layers.tree import FRESH, add_above
from .options import Values
from .scenarios.live_map import mapped_layer
from .scenarios.store import upgrade_book
from .toolbox.parameters import prefilled
from .translation import tr

ALGORITHMS = {
    "derivatives": tr("Map Derivatives and Regimes…"),
    "contributions": tr("Map Why Areas Are High or Low…"),
    "summarise": tr("Summarise by Ward or Borough…"),
    "predict": tr("Predict, or Map the Chance of Exceeding a Value…"),
    "surface": tr("Predict a Surface…"),
    "stack": tr("Stack Years…"),
    "validate": tr("Validate…"),
    "report": tr("Write a Report…"),
}
SAMPLE = Path(__file__).parents[1] / "resources" / "sample" / "georgia.gpkg"


class Desktop(QObject):
    def __init__(self, iface: QgisInterface) -> None:
        super().__init__(iface.mainWindow())
        self._iface = iface
        self.toolbar = iface.addToolBar(NAME)
        self.toolbar.setObjectName("SpatialWhatIfToolbar")
        self._actions: list[QAction] = []
        self.fit_action = self._add_action("fit", tr("Fit a Model…"), self.open_fit)
        self.explain_action = self._add_action("explain", tr("Explain an Area"), self._explain)
        self.explain_action.setCheckable(True)
        self.scenario_action = self._add_action("scenario", tr("Scenarios"), self.open_scenarios)
        self.toolbar.addActions(self._actions)
        self.diagnostics_action = self._add_action(
            "diagnostics", tr("Diagnostics…"), self._diagnose
        )
        self.fits_action = self._add_action("fits", tr("Compare Fits…"), self.open_fits)
        self.algorithm_actions = {
            name: self._add_action(name, label, partial(self.open_algorithm, name))
            for name, label in ALGORITHMS.items()
        }
        self.sample_action = self._add_action("sample", tr("Open the Sample"), self.open_sample)
        self.help_action = self._add_action("help", tr("Help"), self.open_help)
        more = QToolButton(text=tr("More"), popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        more.addActions(self._actions[len(self.toolbar.actions()) :])
        self.toolbar.addWidget(more)

        self.tool = ExplainTool(iface)
        self.tool.dialog.placed.connect(self._make_way)
        self.tool.setAction(self.explain_action)
        self.tool.missed.connect(self._tell)
        self.diagnostics = DiagnosticsDialog(iface.mainWindow())
        self.diagnostics.continue_wanted.connect(self._continue)
        self.fit_dialog: FitDialog | None = None
        self.dock: ScenarioDock | None = None
        self.algorithm_dialog: QWidget | None = None
        self.help: HelpDialog | None = None
        self.fits: FitsDialog | None = None
        QgsProject.instance().layersAdded.connect(self._notice_results)
        QgsProject.instance().readProject.connect(self._restore_scenarios)
        QgsApplication.instance().aboutToQuit.connect(self._stop)
        self._upgrade_scenarios()

    def remove(self) -> None:
        QgsApplication.instance().aboutToQuit.disconnect(self._stop)
        QgsProject.instance().readProject.disconnect(self._restore_scenarios)
        QgsProject.instance().layersAdded.disconnect(self._notice_results)
        self._stop()
        if self.dock is not None:
            self.dock.remove()
            self._iface.removeDockWidget(self.dock)
        self.tool.clear_highlight()
        self._iface.mapCanvas().unsetMapTool(self.tool)
        for action in self._actions:
            self._iface.removePluginMenu(NAME, action)
        self._iface.mainWindow().removeToolBar(self.toolbar)
        windows = [self.dock, self.fit_dialog, self.diagnostics, self.tool.dialog]
        dispose_of([each for each in (*windows, self.help, self.fits) if each is not None])
        for part in (self.tool, self.toolbar, self):
            part.deleteLater()
        forget_models()
        self._rescue_unsaved()

    def open_fit(self) -> FitDialog:
        if self.fit_dialog is None:
            # Made late, so that the remembered layer is looked for in the user's open project.
            iface = self._iface
            self.fit_dialog = FitDialog(iface.mainWindow(), iface.mapCanvas(), iface.activeLayer())
            self.fit_dialog.fitted.connect(self._present)
            self.fit_dialog.failed.connect(self._tell_if_dialog_closed)
            self.fit_dialog.outcome.diagnostics_wanted.connect(self.open_diagnostics)
        self.fit_dialog.refresh()
        _bring_up(self.fit_dialog)
        return self.fit_dialog

    def open_scenarios(self, layer: QgsMapLayer | None = None) -> ScenarioDock:
        if self.dock is None:
            self.dock = ScenarioDock(self._iface)
            self.dock.algorithm_wanted.connect(self.open_algorithm)
            self._iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        self.dock.choose(self._predictions() if layer is None else layer)
        self.dock.setUserVisible(True)
        QTimer.singleShot(0, self._make_way)  # once the window has made room for it
        return self.dock

    def open_algorithm(
        self, name: str, layer: QgsMapLayer | None = None, given: Values | None = None
    ) -> None:
        import processing  # QGIS's own plugin, which may load after this one

        if name == "stack":  # which comes before any fit
            layer = self._iface.activeLayer()
        try:
            parameters = prefilled(name, self._predictions() if layer is None else layer)
            parameters.update(given or {})
        except (InputError, OSError) as error:
            self._tell(str(error))
        else:
            self.algorithm_dialog = processing.createAlgorithmDialog(f"whatif:{name}", parameters)
            if name == "report":
                self.algorithm_dialog.algorithmFinished.connect(self._link_to_report)
            _bring_up(self.algorithm_dialog)

    def open_sample(self) -> None:
        layer = QgsVectorLayer(str(SAMPLE), tr("Counties of Georgia"), "ogr")
        metadata = layer.metadata()
        metadata.setRights([tr("Source: 1990 US Census, by way of libpysal.")])
        layer.setMetadata(metadata)
        layer.setReadOnly(True)
        self._iface.setActiveLayer(QgsProject.instance().addMapLayer(layer))
        canvas = self._iface.mapCanvas()
        canvas.setExtent(canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent()))
        self.open_fit().form.layer.setLayer(layer)

    def open_fits(self) -> FitsDialog:
        if self.fits is None:
            self.fits = FitsDialog(self._iface.mainWindow())
            self.fits.vary_wanted.connect(lambda layer: self.open_fit().vary(layer))
        self.fits.refresh()
        _bring_up(self.fits)
        return self.fits

    def open_help(self) -> None:
        self.help = self.help or HelpDialog(self._iface.mainWindow())
        _bring_up(self.help)

    def start_tool(self) -> None:
        self._iface.mapCanvas().setMapTool(self.tool)
        self.explain_action.setChecked(True)

    def open_diagnostics(self, layer: QgsMapLayer) -> None:
        try:
            self.diagnostics.show_model(model_of(layer), layer)
        except (InputError, OSError) as error:
            self._tell(str(error))
        else:
            _bring_up(self.diagnostics)

    def _add_action(self, name: str, label: str, respond: Callable[[], object]) -> QAction:
        action = QAction(icon(name), label, self)
        action.setObjectName(f"spatial_whatif_{name}")
        action.triggered.connect(lambda: respond())
        self._actions.append(action)
        self._iface.addPluginToMenu(NAME, action)
        return action

    def _make_way(self) -> None:
        if self.dock is not None:
            self.tool.dialog.make_way(self.dock)

    def _notice_results(self, layers: list[QgsMapLayer]) -> None:
        if any(layer.property(FRESH) for layer in layers):
            QTimer.singleShot(0, self._raise_results)  # once Processing has placed them

    def _raise_results(self) -> None:
        project = QgsProject.instance()
        for layer in project.mapLayers().values():
            if source_id := layer.property(FRESH):
                layer.setProperty(FRESH, None)
                if project.layerTreeRoot().findLayer(layer.id()) is not None:
                    add_above(project, layer, source_id)

    def _predictions(self) -> QgsMapLayer | None:
        """The result of a fit that the user most likely means."""
        project = QgsProject.instance()
        in_dock = None if self.dock is None else self.dock.layer
        layers = [self._iface.activeLayer(), in_dock, *project.layerTreeRoot().layerOrder()]
        return next(filter(is_prediction, [*layers, *project.mapLayers().values()]), None)

    def _link_to_report(self, succeeded: bool, results: dict[str, str]) -> None:
        if succeeded and results.get("OUTPUT"):
            address = html.escape(Path(results["OUTPUT"]).resolve().as_uri())
            link = tr("<a {link}>Open the report</a> in your browser.").format(
                link=f'href="{address}"'
            )
            self._iface.messageBar().pushMessage(NAME, link, Qgis.MessageLevel.Success, 0)

    def _upgrade_scenarios(self) -> None:
        project = QgsProject.instance()
        if sum(upgrade_book(project, layer_id) for layer_id in project.mapLayers()):
            QTimer.singleShot(0, self._ask_for_saving)  # QGIS has yet to call the project clean

    def _ask_for_saving(self) -> None:
        QgsProject.instance().setDirty(True)

    def _restore_scenarios(self) -> None:
        self._upgrade_scenarios()
        layer = mapped_layer(QgsProject.instance())
        if layer is not None:
            self.open_scenarios(layer)

    def _explain(self) -> None:
        self.start_tool()
        # A selection is the way in without a mouse, and for a table, which has nothing to click.
        layers = self._results()
        if layers and layers[0].selectedFeatureCount():
            self.tool.show_selection(layers[0])

    def _results(self) -> list[QgsVectorLayer]:
        active = self._iface.activeLayer()
        return [active] if link_of(active) else result_layers(self._iface)

    def _diagnose(self) -> None:
        layers = self._results()
        if layers:
            self.open_diagnostics(layers[0])
        else:
            self._tell(tr("Select a result layer in the Layers panel, or fit a model first."))

    def _continue(self, layer: QgsVectorLayer) -> None:
        self.open_fit().continue_layer(layer)

    def _present(self, layer: QgsVectorLayer) -> None:
        # Someone who has gone on to digitise during the fit keeps their tool and their layer.
        busy = self._iface.mapCanvas().mapTool()
        if busy is None or not busy.flags() & QgsMapTool.Flag.EditTool:
            self._iface.setActiveLayer(layer)
            self.start_tool()
        if self.dock is not None and self.dock.isVisible():
            self.dock.choose(layer)
        if self.fits is not None and self.fits.isVisible():
            self.fits.refresh()
        self._tell_if_dialog_closed(model_of(layer).diagnostics.verdict.split("\n\n")[0])

    def _tell_if_dialog_closed(self, text: str) -> None:
        if self.fit_dialog is not None and not self.fit_dialog.isVisible():
            self._tell(text, seconds=0)

    def _tell(self, text: str, seconds: int = 6) -> None:
        bar = self._iface.messageBar()
        bar.pushMessage(NAME, html.escape(text, False), Qgis.MessageLevel.Info, seconds)

    def _rescue_unsaved(self) -> None:
        while UNSAVED:
            result, waiting = UNSAVED.pop(), len(UNSAVED)
            text = tr("The fit of “{target}” had not been saved.").format(
                target=result.model.target
            )
            fate = rescue(result)
            if len(UNSAVED) > waiting:  # put back, but no dialog is left to offer it
                UNSAVED.pop()
                fate = tr(
                    "It is lost: neither your QGIS profile nor the temporary folder had room."
                )
            QgsMessageLog.logMessage(html.escape(f"{text} {fate}", False), NAME)
            self._tell(f"{text} {fate}", seconds=0)

    def _stop(self) -> None:
        if self.fit_dialog is not None:
            self.fit_dialog.stop()
        owners: list[QObject] = [self.tool, self.tool.dialog, self.dock, self.fits]
        for owner in filter(None, owners):
            for job in owner.findChildren(LatestJob):
                job.stop()


def dispose_of(windows: Sequence[QWidget]) -> None:
    for window in windows:
        children = window.findChildren((QDialog, QMenu))
        questions = [c for c in children if c.isVisible() and (isinstance(c, QMenu) or c.isModal())]
        for question in reversed(questions):
            question.close()
        window.hide()
        if questions:
            _delete_below(window, QThread.currentThread().loopLevel())
        else:
            window.deleteLater()


def _bring_up(window: QWidget) -> None:
    if hasattr(window, "showWidget"):  # Processing's, which from QGIS 4.2 sits in a dock or a frame
        window.showWidget()
    else:
        window.show()
        window.raise_()
        window.activateWindow()


def _delete_below(window: QWidget, level: int) -> None:
    """The code that asked is still waiting in its own event loop, and needs its window."""

    def look() -> None:
        if QThread.currentThread().loopLevel() < level:
            window.deleteLater()

    QTimer(window, timeout=look).start(50)
