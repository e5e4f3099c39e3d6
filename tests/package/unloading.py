"""Run by desktop QGIS for tests/plugin/test_loading.py: unloads the plugin while it is in use."""

import gc
import json
import os
import sys
import time
import traceback
from pathlib import Path

import processing
from processing.gui.AlgorithmDialog import AlgorithmDialog
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from processing.modeler.ModelerDialog import ModelerDialog
from qgis import utils
from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelParameter,
    QgsProcessingParameterString,
    QgsProject,
    QgsProxyProgressTask,
    QgsSettings,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QApplication, QDialog, QPushButton, QTextEdit, QToolButton

PLUGIN = "spatial_whatif"
FOLDER = Path(os.environ["FOLDER"])
FIT = {"TARGET": "illness", "INPUTS": ["poverty", "greenery"], "PREVIEW": True, "CHAINS": 1}
FIT["INPUT"] = str(FOLDER / "areas.gpkg")
window, project = utils.iface.mainWindow(), QgsProject.instance()
seen = {"errors": []}


def until(condition=lambda: True):
    deadline = time.monotonic() + 200  # only so that a hang ends
    yield
    while not condition():
        assert time.monotonic() < deadline
        yield


def unload():
    assert utils.unloadPlugin(PLUGIN)
    gc.collect()
    yield from until()


def load():
    assert utils.loadPlugin(PLUGIN) and utils.startPlugin(PLUGIN)
    return utils.plugins[PLUGIN].desktop


def log_of(dialog):
    return dialog.findChild(QTextEdit, "txtLog").toPlainText()


def run(dialog):
    dialog.clearLog()
    dialog.showParameters()
    [button] = [each for each in dialog.findChildren(QPushButton) if each.text() == "Run"]
    button.click()
    yield from until(button.isEnabled)
    for task in QgsApplication.taskManager().activeTasks():
        if task.inherits("QgsProxyProgressTask"):  # QGIS 3.22 leaves a failed batch's running
            sip.cast(task, QgsProxyProgressTask).finalize(False)
    return log_of(dialog)


def run_all(dialogs):
    logs = {}
    for name, dialog in dialogs.items():
        logs[name] = yield from run(dialog)
    return logs


def model_of_ours(layer):
    model = QgsProcessingModelAlgorithm("ours", "tests")
    model.setProvider(QgsApplication.processingRegistry().providerById("model"))
    note = QgsProcessingParameterString("NOTE", "Note", "any")
    model.addModelParameter(note, QgsProcessingModelParameter("NOTE"))
    step = QgsProcessingModelChildAlgorithm("whatif:fit")
    for name, value in {**FIT, "INPUT": layer.id()}.items():
        step.addParameterSources(
            name, [QgsProcessingModelChildParameterSource.fromStaticValue(value)]
        )
    model.addChildAlgorithm(step)
    return model


def batch(algorithm):
    dialog = BatchAlgorithmDialog(algorithm, window)
    dialog.show()
    return dialog


def offered():
    ours = [a for a in QgsApplication.processingRegistry().algorithms() if "whatif:" in a.id()]
    return sum(not each.flags() & each.Flag.FlagHideFromToolbox for each in ours)


def processing_windows(layer):
    desktop, registry = utils.plugins[PLUGIN].desktop, QgsApplication.processingRegistry()
    desktop.open_algorithm("derivatives", layer)
    plain = {
        "toolbar": desktop.algorithm_dialog,
        "toolbox": processing.createAlgorithmDialog("whatif:fit", FIT),
        "batch": batch(registry.createAlgorithmById("whatif:derivatives")),
    }
    plain["toolbox"].show()
    yield from unload()
    assert registry.providerById("whatif") is None
    seen["unloaded"] = yield from run_all(plain)

    load()
    model = model_of_ours(layer)
    modeller = ModelerDialog.create(model)
    modeller.show()
    models = {
        "model": processing.createAlgorithmDialog(model),
        "model batch": batch(model.create()),
    }
    models["model"].show()

    def with_modeller():
        modeller.repaintModel()
        opened.append(
            AlgorithmDialog(modeller.model().create(), parent=modeller)
        )  # as its Run does
        opened[-1].show()
        return {**models, "modeller": opened[-1]}

    opened = [*plain.values(), *models.values()]
    yield from unload()
    seen["unloaded"].update((yield from run_all(with_modeller())))
    seen["offered"] = {"unloaded": offered()}
    load()
    seen["reloaded"] = yield from run_all({**plain, **with_modeller()})
    gc.collect()
    seen["offered"]["reloaded"] = offered()
    modeller.setDirty(False)
    for each in (*opened, modeller):
        each.close()


def background_task():
    output = FOLDER / "never.gpkg"
    slow = {**FIT, "PREVIEW": False, "CHAINS": 4, "OUTPUT": str(output)}
    dialog = processing.createAlgorithmDialog("whatif:fit", slow)
    dialog.show()
    dialog.runButton().click()
    yield from until(lambda: "rows are used" in log_of(dialog))
    assert not dialog.runButton().isEnabled()
    utils.reloadPlugin(PLUGIN)
    yield from until(dialog.runButton().isEnabled)
    seen["task"], seen["task wrote"] = log_of(dialog), output.exists()
    dialog.close()


def questions(layer):
    """Each waits in an event loop of its own, inside which the plugin is reloaded."""
    asks = {
        "totals": lambda d: d.dock.export_button.click(),
        "expression": lambda d: d.dock.form.expression.findChildren(QToolButton)[-1].click(),
        "area": lambda d: d.tool.dialog.export_button.menu().actions()[0].trigger(),
        "menu": lambda d: d.tool.dialog.export_button.showMenu(),
        "coda": lambda d: d.diagnostics.coda_button.click(),
        "saved model": lambda d: d.fit_dialog.form.saved_model.click(),
    }
    seen["questions"] = {}
    for name, ask in asks.items():
        desktop = utils.plugins[PLUGIN].desktop
        dock = desktop.open_scenarios(layer)
        dock.form.changes.rows[0].value.setEditText("1")
        yield from until(dock.export_button.isEnabled)
        desktop.tool.show_feature(layer, next(layer.getFeatures()))
        desktop.open_diagnostics(layer)
        windows = [dock, desktop.open_fit(), desktop.diagnostics, desktop.tool.dialog]
        asked = []

        def reload(asked=asked):
            asked.append(QApplication.activeModalWidget() or QApplication.activePopupWidget())
            utils.reloadPlugin(PLUGIN)

        QTimer.singleShot(0, reload)
        ask(desktop)
        assert asked[0] is not None, name
        yield from until(lambda windows=windows: all(map(sip.isdeleted, windows)))
        shown = [each for each in window.findChildren(QDialog) if each.isVisible()]
        seen["questions"][name] = [each.windowTitle() for each in shown]


def main():
    # QGIS would show either in a dialog, and wait.
    sys.excepthook = utils.showException = lambda *error, **_: seen["errors"].append(
        "".join(traceback.format_exception(*error[:3]))
    )
    try:
        fitted = processing.run("whatif:fit", {**FIT, "OUTPUT": str(FOLDER / "result.gpkg")})
        layer = project.addMapLayer(QgsVectorLayer(fitted["OUTPUT"], "result"))
        utils.iface.setActiveLayer(layer)
        yield from processing_windows(layer)
        yield from background_task()
        yield from questions(layer)
    except Exception:
        seen["errors"].append(traceback.format_exc())
    (FOLDER / "seen.json").write_text(json.dumps(seen), encoding="utf-8")
    project.setDirty(False)
    QgsSettings().setValue("app/askToSaveMemoryLayers", False)
    utils.iface.actionExit().trigger()


def advance(steps):
    """Each step runs from QGIS's own event loop, as a user's do."""
    for _ in steps:
        QTimer.singleShot(70, lambda: advance(steps))
        break


QTimer.singleShot(0, lambda: advance(main()))
