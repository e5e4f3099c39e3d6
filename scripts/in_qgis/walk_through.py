"""Run by desktop QGIS: follows docs/tutorial.md with the mouse, and records what it sees."""

from __future__ import annotations

import os
import sys
import time
from typing import Any

from hands import (
    FOLDER,
    PATIENCE,
    PLAN,
    Steps,
    advance,
    arrange,
    canvas,
    click,
    installed,
    picture,
    project,
    run_algorithm,
    seen,
    settle,
    until,
    window,
    zoom,
)
from qgis.core import (
    QgsLayoutExporter,
)
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QDockWidget
from qgis.utils import iface


def fit(desktop: Any) -> Steps:
    yield from click(desktop.toolbar.widgetForAction(desktop.fit_action))
    yield from until(lambda: desktop.fit_dialog)
    dialog = desktop.fit_dialog
    dialog.setGeometry(window.geometry().right() - 570, 70, 530, 670)
    yield from settle()
    dialog.form.target.setField(PLAN["target"])
    fields = dialog.form.inputs.list
    for name in PLAN["inputs"]:
        [item] = fields.findItems(name, Qt.MatchFlag.MatchExactly)
        fields.scrollToItem(item)
        row = fields.visualItemRect(item)
        yield from click(fields.viewport(), row.center())
    seen["inputs"] = dialog.form.inputs.ticked()
    dialog.form.rows["preview"].set_value(PLAN["preview"])
    started = time.monotonic()
    yield from click(dialog.run_button)
    yield from until(lambda: dialog.worker or dialog.outcome.isVisible())
    yield from until(lambda: not dialog.worker or not dialog.provisional.picture.pixmap().isNull())
    seen["first_map_seconds"] = round(time.monotonic() - started, 1)
    yield from picture("provisional.png")
    yield from until(lambda: dialog.outcome.isVisible() or dialog.message.isVisible(), PATIENCE)
    seen["fit_seconds"] = round(time.monotonic() - started, 1)
    seen["message"] = dialog.message.text()
    seen["verdict"] = dialog.outcome.verdict.text()
    seen["summary"] = dialog.outcome.summary.text()
    seen["layer"] = iface.activeLayer().name()
    yield from picture("fit.png")
    dialog.close()


def explain(desktop: Any) -> Steps:
    layer, dialog = iface.activeLayer(), desktop.tool.dialog
    middle = layer.extent().center()
    features = sorted(layer.getFeatures(), key=lambda feature: -feature.geometry().area())[:14]
    features.sort(key=lambda feature: middle.distance(feature.geometry().centroid().asPoint()))
    seen["clicks"] = []
    for feature in (features[1], features[0]):
        inside = feature.geometry().poleOfInaccessibility(1)[0].asPoint()
        place = canvas.mapSettings().layerToMapCoordinates(layer, inside)
        pixel = canvas.getCoordinateTransform().transform(place)
        before = dialog.area
        yield from click(canvas.viewport(), QPoint(round(pixel.x()), round(pixel.y())))
        yield from until(lambda before=before: dialog.area is not before)
        seen["clicks"].append(
            {
                "visible": dialog.isVisible(),
                "heading": dialog.heading.text(),
                "sentence": dialog.sentence.text(),
                "shown": dialog.area.pred_mean,
                "mapped": feature["pred_mean"],
            }
        )
    yield from picture("boxplots.png")
    tabs = dialog.pages.tabBar()
    yield from click(tabs, tabs.tabRect(1).center())
    goal = dialog.response.goal
    goal.input.setCurrentText(PLAN["curve"])
    QTest.keyClicks(goal.goal, f"{dialog.area.observed - 1:.0f}")
    yield from until(goal.answer.text)
    seen["goal"] = goal.answer.text()
    yield from picture("response.png", dialog)
    yield from click(tabs, tabs.tabRect(3).center())
    yield from picture("why.png", dialog)


def scenario(desktop: Any) -> Steps:
    yield from click(desktop.toolbar.widgetForAction(desktop.scenario_action))
    yield from until(lambda: desktop.dock)
    dock, form = desktop.dock, desktop.dock.form
    yield from settle()
    corner, area = dock.mapToGlobal(QPoint()), desktop.tool.dialog
    seen["panel_is_clear"] = area.frameGeometry().right() <= corner.x()
    area.close()
    window.resizeDocks([dock], [470], Qt.Orientation.Horizontal)
    dock.names.lineEdit().selectAll()
    QTest.keyClicks(dock.names, PLAN["name"])
    form.areas.setCurrentText("By expression")
    form.expression.setExpression(PLAN["where"])
    form.weights.setField(PLAN["population"])
    form.shares.setCheckedItems(PLAN["shares"])
    form.by.setField(PLAN["by"])
    form.better.setCurrentText(PLAN["better"])
    row, (name, operation, value) = form.changes.rows[0], PLAN["change"]
    row.input.setCurrentText(name)
    row.operation.setCurrentText(operation)
    QTest.keyClicks(row.value, value)
    yield from until(lambda: not dock.busy)
    if dock.question.isVisible():  # what the target is
        yield from click(dock.question.buttons[0])
    seen["scenario_seconds"], seen["longest_freeze_seconds"] = [], []
    for typed in ("0.5", "2", value):
        row.value.lineEdit().selectAll()
        started = time.monotonic()
        QTest.keyClicks(row.value, typed)
        ticks = [time.monotonic()]
        for _ in until(lambda: not dock.busy):
            yield
            ticks.append(time.monotonic())
        freezes = (later - earlier for earlier, later in zip(ticks, ticks[1:]))
        seen["longest_freeze_seconds"].append(round(max(freezes), 2))
        yield from settle(0.01)
        seen["scenario_seconds"].append(round(time.monotonic() - started, 2))
    seen["load_average"] = round(os.getloadavg()[0], 1)
    seen["per"], seen["scenario"] = form.per.value(), dock.sentence.text()
    yield from zoom(dock.layer)
    yield from picture("scenario.png")


def budget(desktop: Any) -> Steps:
    dock, (name, limit, amount) = desktop.dock, PLAN["budget"]
    yield from click(dock.pages, dock.pages.tabRect(1).center())
    form = dock.form.budget
    form.input.setCurrentIndex(form.input.findData(name))
    QTest.keyClicks(form.limit, limit)
    QTest.keyClicks(form.amount, amount)
    ticks = [time.monotonic()]
    for _ in until(lambda: not dock.busy, PATIENCE):
        yield
        ticks.append(time.monotonic())
    seen["plan"], seen["plan_seconds"] = dock.sentence.text(), round(ticks[-1] - ticks[0], 1)
    seen["plan_freeze_seconds"] = round(max(b - a for a, b in zip(ticks, ticks[1:])), 2)
    dock.results.setCurrentIndex(1)
    yield from picture("plan.png")
    yield from click(dock.keep_button)
    yield from until(lambda: not dock.busy)
    seen["kept"] = dock.sentence.text()
    yield from click(dock.brief_button)
    yield from until(iface.openLayoutDesigners)
    [designer] = iface.openLayoutDesigners()
    yield from picture("designer.png", designer.window())
    exporter = QgsLayoutExporter(designer.layout())
    exporter.exportToPdf(str(FOLDER / "brief.pdf"), QgsLayoutExporter.PdfExportSettings())
    exporter.renderPageToImage(0, dpi=90).save(str(FOLDER / "brief.png"))
    designer.close()
    yield from settle()


def conclude(desktop: Any) -> Steps:
    buttons = desktop.algorithm_actions
    if PLAN["validate"]:
        quick = {"PREVIEW": True, "FOLDS": 2} if PLAN["preview"] else {}
        yield from run_algorithm(desktop, buttons["validate"], **quick)
    report = str(FOLDER / "report.html")
    yield from run_algorithm(desktop, desktop.dock.report_button, OUTPUT=report)
    seen["report_link"] = " ".join(item.text() for item in iface.messageBar().items())
    for dock in window.findChildren(QDockWidget):
        dock.setVisible(dock.objectName() == "Layers")
    iface.layerTreeView().setCurrentLayer(project.layerTreeRoot().layerOrder()[-1])
    yield from run_algorithm(desktop, buttons["derivatives"])
    [layer] = [x for x in project.mapLayers().values() if "Derivatives of" in x.name()]
    seen["derivatives_show"] = canvas.layers()[0] is layer
    layer.styleManager().setCurrentStyle(f"Derivative: {PLAN['curve']}")
    yield from zoom(layer)
    yield from picture("derivatives.png")


def walk() -> Steps:
    yield from settle(1)
    desktop = installed()
    yield from arrange()
    yield from fit(desktop)
    yield from explain(desktop)
    desktop.diagnostics_action.trigger()
    yield from until(desktop.diagnostics.isVisible)
    yield from picture("diagnostics.png", desktop.diagnostics)
    desktop.diagnostics.close()
    yield from scenario(desktop)
    yield from budget(desktop)
    yield from conclude(desktop)
    desktop.help_action.trigger()
    yield from picture("help.png", desktop.help)
    desktop.help.close()
    seen["threadpoolctl"] = [name for name in sys.modules if name.endswith("threadpoolctl")]
    # QGIS is left to quit in the middle of a fit.
    desktop.open_fit().form.rows["preview"].set_value(False)
    desktop.fit_dialog.run_button.click()
    yield from until(desktop.fit_dialog.progress.value)
    seen["fitting_at_exit"] = desktop.fit_dialog.worker.isRunning()


advance(walk())
