"""For scripts that desktop QGIS runs: the mouse, waiting, pictures, and a record of the run."""

from __future__ import annotations

import json
import os
import subprocess
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyplugin_installer
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProject,
    QgsSettings,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QPoint, Qt, QTimer
from qgis.PyQt.QtWidgets import QAction, QApplication, QDockWidget, QToolBar, QWidget
from qgis.utils import iface, plugins

PLAN = json.loads(os.environ["PLAN"])
FOLDER = Path(PLAN["folder"])
PATIENCE = 600  # seconds

Steps = Iterator[None]  # each yield lets QGIS's event loop run
seen: dict[str, Any] = {}
window, canvas, project = iface.mainWindow(), iface.mapCanvas(), QgsProject.instance()


def until(condition: Callable[[], object], patience: float = 30) -> Steps:
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("QGIS never reached the expected state.")
        yield


def settle(seconds: float = 0.3) -> Steps:
    end = time.monotonic() + seconds
    yield from until(lambda: time.monotonic() > end and not canvas.isDrawing())


def click(widget: QWidget, point: QPoint | None = None) -> Steps:
    spot = widget.mapToGlobal(widget.rect().center() if point is None else point)
    subprocess.run(["xdotool", "mousemove", str(spot.x()), str(spot.y()), "click", "1"], check=True)
    yield from settle(0.15)


def picture(name: str, widget: QWidget = window) -> Steps:
    subprocess.run(["xdotool", "mousemove", "0", "0"], check=True)
    yield from settle(0.6)
    frame = widget.frameGeometry()
    QApplication.primaryScreen().grabWindow(0, *frame.getRect()).save(str(FOLDER / name))


def arrange() -> Steps:
    window.showNormal()
    window.setGeometry(QApplication.primaryScreen().geometry().adjusted(1, 20, -1, -5))
    kept = ("mFileToolBar", "mMapNavToolBar", "mAttributesToolBar", "SpatialWhatIfToolbar")
    for toolbar in window.findChildren(QToolBar):
        if toolbar.parent() is window and toolbar.objectName() not in kept:
            toolbar.hide()
    for dock in window.findChildren(QDockWidget):
        dock.setVisible(dock.objectName() == "Layers")
    layer = project.addMapLayer(QgsVectorLayer(PLAN["data"], Path(PLAN["data"]).stem, "ogr"))
    yield from settle(1)
    project.setCrs(QgsCoordinateReferenceSystem(PLAN["crs"]))
    project.write(str(FOLDER / "example.qgz"))
    yield from settle()
    # The map goes on the left, to leave room for the dialogs.
    extent = canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent())
    extent.scale(1.04)
    extent.setXMaximum(extent.xMinimum() + extent.width() * canvas.width() / (canvas.width() - 630))
    canvas.setExtent(extent)
    canvas.refresh()
    iface.messageBar().clearWidgets()
    yield from settle()


def zoom(layer: QgsVectorLayer) -> Steps:
    for node in project.layerTreeRoot().children()[1:]:
        node.setExpanded(False)
    window.resizeDocks([window.findChild(QDockWidget, "Layers")], [330], Qt.Orientation.Horizontal)
    iface.messageBar().clearWidgets()
    yield from settle()
    canvas.setExtent(canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent()))
    canvas.zoomByFactor(1.05)


def run_algorithm(desktop: Any, button: QWidget | QAction, **changed: object) -> Steps:
    before = desktop.algorithm_dialog
    if isinstance(button, QAction):
        button.trigger()
    else:
        yield from click(button)
    yield from until(lambda: desktop.algorithm_dialog is not before)
    dialog = desktop.algorithm_dialog
    if changed:
        dialog.setParameters({**dialog.createProcessingParameters(), **changed})
    yield from settle()
    yield from click(dialog.runButton())
    yield from until(dialog.wasExecuted, PATIENCE)
    seen.update({key: value for key, value in dialog.results().items() if key == "VERDICT"})
    dialog.close()
    yield from settle()


def installed() -> Any:
    """The plugin's Desktop, from its ZIP."""
    pyplugin_installer.instance().installFromZipFile(PLAN["zip"])
    return plugins["spatial_whatif"].desktop


def advance(steps: Steps) -> None:
    try:
        next(steps)
    except StopIteration:
        finish()
    except Exception:
        seen["failure"] = traceback.format_exc()
        QApplication.primaryScreen().grabWindow(0).save(str(FOLDER / "failure.png"))
        finish()
    else:
        QTimer.singleShot(30, lambda: advance(steps))


def finish() -> None:
    (FOLDER / "seen.json").write_text(json.dumps(seen), encoding="utf-8")
    project.setDirty(False)
    QgsSettings().setValue("app/askToSaveMemoryLayers", False)  # asked of files under /tmp too
    iface.actionExit().trigger()
