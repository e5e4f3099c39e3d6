"""Run by desktop QGIS for tests/plugin/test_loading.py: does a job, and records what it sees."""

import gc
import json
import os
import sys
import threading
import traceback
from collections import Counter
from importlib import import_module
from pathlib import Path

import processing
from qgis import utils
from qgis.core import QgsApplication, QgsProject, QgsSettings, QgsVectorLayer
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QCoreApplication, QEvent, QObject, QThread, QTimer
from qgis.PyQt.QtWidgets import QAction, QApplication, QMenu, QMessageBox, QPushButton, QWidget

PLUGIN = "spatial_whatif"
FOLDER = Path(os.environ["FOLDER"])
FIT = {"TARGET": "illness", "INPUTS": ["poverty", "greenery"], "PREVIEW": True, "CHAINS": 1}
window, project = utils.iface.mainWindow(), QgsProject.instance()
seen = {"errors": []}


def settle():
    for _ in range(3):  # deleting one object can schedule another
        QApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()


def is_ours(thing):
    return type(thing).__module__.startswith(PLUGIN)


def is_part(child):
    # QGIS itself keeps, out of sight, the emptied menu of every plugin that it unloads.
    return bool(child.actions()) if isinstance(child, QMenu) else isinstance(child, QWidget)


def census(layer):
    """Counts of all that a reload could leave behind."""
    settle()
    things = [thing for thing in gc.get_objects() if isinstance(thing, QObject)]
    living = [thing for thing in things if not sip.isdeleted(thing)]
    canvas, application = utils.iface.mapCanvas(), QgsApplication.instance()
    return {
        "providers": [each.id() for each in application.processingRegistry().providers()],
        "shown": Counter(
            action.text()
            for widget in window.findChildren(QWidget)
            for action in widget.actions()
            if PLUGIN in action.objectName() or "What-If" in action.text()
        ),
        "windows": Counter(type(child).__name__ for child in filter(is_part, window.children())),
        "objects": Counter(type(thing).__name__ for thing in living if is_ours(thing)),
        "slots": {
            type(sender).__name__: slots_on(sender)
            for sender in (project, application, canvas, utils.iface, layer)
        },
        "threads": [thread.name for thread in threading.enumerate() if "Dummy" not in thread.name],
        "workers": sum(isinstance(each, QThread) and is_ours(each) for each in living),
        "canvas items": len(canvas.scene().items()),
    }


def slots_on(sender):
    signals = [name for name in dir(type(sender)) if is_signal(getattr(type(sender), name, None))]
    return {name: sender.receivers(getattr(sender, name)) for name in signals}


def is_signal(member):
    return type(member).__name__ == "pyqtSignal"


def use_everything():
    """The ZIP alone, in a QGIS that has nothing optional."""
    root = Path(sys.modules[PLUGIN].__file__).parent
    for path in root.rglob("*.py"):
        import_module(".".join([PLUGIN, *path.relative_to(root).with_suffix("").parts]))
    source = str(FOLDER / "areas.gpkg")
    output = str(FOLDER / "result.gpkg")
    fitted = processing.run("whatif:fit", {**FIT, "INPUT": source, "OUTPUT": output})
    given = {"MODEL": fitted["MODEL"], "INPUT": source}
    processing.run("whatif:report", {**given, "OUTPUT": str(FOLDER / "report.html")})
    seen["r_squared"] = fitted["R_SQUARED"]
    return project.addMapLayer(QgsVectorLayer(output, "result"))


def reload_ten_times():
    layer = use_everything()
    seen["censuses"], seen["fitting"] = [], []
    for reloads in range(1, 11):
        desktop = utils.plugins[PLUGIN].desktop
        utils.iface.setActiveLayer(layer)
        desktop.open_scenarios()
        desktop.start_tool()
        dialog = desktop.open_fit()
        dialog.continue_layer(layer)
        seen["fitting"].append(dialog.worker.isRunning())
        del desktop, dialog
        utils.reloadPlugin(PLUGIN)
        if reloads in (1, 10):
            seen["censuses"].append(census(layer))
    seen["label"] = utils.plugins[PLUGIN].desktop.fit_action.text()
    utils.unloadPlugin(PLUGIN)
    seen["unloaded"] = census(layer)
    seen["label_unloaded"] = QCoreApplication.translate("@default", os.environ["LABEL"])


def ask_for_advice():
    utils.reloadPlugin(PLUGIN)
    settle()
    seen["active"] = PLUGIN in utils.active_plugins
    messages = [item for item in utils.iface.messageBar().items() if "What-If" in item.text()]
    seen["messages"] = [message.text() for message in messages]
    seen["buttons"] = [a.text() for a in window.findChildren(QAction) if is_ours(a.parent())]
    messages[0].findChild(QPushButton).click()
    settle()
    seen["advice"] = [box.text() for box in window.findChildren(QMessageBox) if box.isVisible()]


def main():
    # QGIS would show either in a dialog, and wait.
    sys.excepthook = utils.showException = lambda *error, **_: seen["errors"].append(
        "".join(traceback.format_exception(*error[:3]))
    )
    try:
        {"reload": reload_ten_times, "advice": ask_for_advice}[os.environ["JOB"]]()
    except Exception:
        seen["errors"].append(traceback.format_exc())
    (FOLDER / "seen.json").write_text(json.dumps(seen), encoding="utf-8")
    project.setDirty(False)
    QgsSettings().setValue("app/askToSaveMemoryLayers", False)
    utils.iface.actionExit().trigger()


QTimer.singleShot(0, main)
