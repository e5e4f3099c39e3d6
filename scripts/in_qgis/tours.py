"""Run by desktop QGIS: the parts of the manual that the tutorial does not reach."""

from __future__ import annotations

import subprocess
import time
from pathlib import Path
from typing import Any

import processing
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
    seen,
    settle,
    until,
    window,
    zoom,
)
from qgis.core import QgsPointXY, QgsVectorLayer
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtWidgets import QDialog, QScrollArea

DATA = Path(PLAN["shared"])


def fitted(name: str, kind: str = "fit", /, **parameters: object) -> Any:
    file = FOLDER / f"{name}_{kind}.gpkg"
    parameters.update(INPUT=str(DATA / f"{name}.gpkg"), OUTPUT=str(file))
    processing.runAndLoadResults("whatif:fit", parameters)
    [layer] = [each for each in project.mapLayers().values() if str(file) in each.source()]
    project.setCrs(layer.crs())
    return layer


def afresh(desktop: Any) -> Steps:
    project.removeAllMapLayers()
    for each in filter(None, (desktop.dock, desktop.fit_dialog)):
        each.close()
    yield from settle()


def pixel(across: float, down: float) -> QPoint:
    return QPoint(round(across * canvas.width()), round(down * canvas.height()))


def drag(start: QPoint, end: QPoint) -> Steps:
    for point, action in (
        (start, ["mousedown", "1"]),
        ((start + end) / 2, []),
        (end, ["mouseup", "1"]),
    ):
        spot = canvas.viewport().mapToGlobal(point)
        subprocess.run(["xdotool", "mousemove", str(spot.x()), str(spot.y()), *action], check=True)
        yield


def drawing(desktop: Any) -> Steps:
    """Stockport, with clinics that are made up."""
    areas = QgsVectorLayer(str(DATA / "stockport.gpkg"))
    some = {"INPUT": areas, "EXPRESSION": "$id % 120 = 7", "OUTPUT": "memory:"}
    chosen = processing.run("native:extractbyexpression", some)["OUTPUT"]
    clinics = processing.run("native:centroids", {"INPUT": chosen, "OUTPUT": "memory:"})["OUTPUT"]
    clinics.setName("clinics")
    options = {"DISTANCE_TO": [clinics], "NEIGHBOURS": ["pct_employed"], "NEIGHBOUR_COUNT": 0}
    layer = fitted("stockport", TARGET=PLAN["target"], INPUTS=PLAN["inputs"], PER=100, **options)
    dock = desktop.open_scenarios(layer)
    dock.form.weights.setField("population")
    yield from zoom(layer)
    yield from click(dock.form.drawing.draw_button)
    places = [pixel(0.3 + 0.1 * step, 0.55) for step in range(5)]
    yield from click(canvas.viewport(), places[0])
    seen["drag_seconds"] = []
    for start, end in zip(places, places[1:]):
        yield from until(lambda: not dock.busy)
        yield from drag(start, end)
        started = time.monotonic()
        yield from until(lambda: not dock.busy)
        yield from settle(0.01)
        seen["drag_seconds"].append(round(time.monotonic() - started, 2))
    seen["dragged"] = dock.form.drawing.status.text(), dock.sentence.text()


def waste_sites(desktop: Any) -> Steps:
    sites = project.addMapLayer(QgsVectorLayer(str(DATA / "ny_waste_sites.gpkg"), "waste site"))
    desktop.open_fit().form.inputs.map_button.click()
    yield from settle()
    [asking] = [each for each in desktop.fit_dialog.findChildren(QDialog) if each.isVisible()]
    yield from picture("map-input.png")
    asking.reject()
    desktop.fit_dialog.close()
    layer = fitted("ny_leukaemia", **PLAN["leukaemia"], DISTANCE_TO=[sites])
    project.removeMapLayer(sites)
    dock = desktop.open_scenarios(layer)
    window.resizeDocks([dock], [470], Qt.Orientation.Horizontal)
    dock.names.lineEdit().setText("Clean up three sites")
    dock.form.better.setCurrentText("Lower")
    yield from zoom(layer)
    yield from click(dock.form.drawing.draw_button)
    tool, to_map = dock.form.drawing.tool, canvas.mapSettings()
    sites = QgsVectorLayer(str(DATA / "ny_waste_sites.gpkg"))
    places = [
        to_map.layerToMapCoordinates(sites, f.geometry().asPoint()) for f in sites.getFeatures()
    ]
    for place in sorted(places, key=QgsPointXY.y)[-3:]:
        spot = canvas.viewport().mapToGlobal(tool.toCanvasCoordinates(place))
        subprocess.run(
            ["xdotool", "mousemove", str(spot.x()), str(spot.y()), "click", "3"], check=True
        )
        yield from settle()
    yield from until(lambda: not dock.busy, PATIENCE)
    seen["cleaned"] = dock.sentence.text()
    yield from picture("drawn.png")


def surface(desktop: Any) -> Steps:
    names = ["dist", "soil", "ffreq"]
    points = fitted("meuse", TARGET="zinc", FAMILY=4, INPUTS=names, CATEGORIES=names[1:])
    project.removeMapLayer(points)
    asked = {"MODEL": str(FOLDER / "meuse_fit.mixexp"), "OUTPUT": str(FOLDER / "zinc.tif")}
    rasters = [str(DATA / f"meuse_{name}.tif") for name in names]
    found = processing.runAndLoadResults(
        "whatif:surface", {**asked, "RASTERS": rasters, "THRESHOLD": 500}
    )
    seen["surface"] = found["SENTENCE"]
    [layer] = project.mapLayers().values()
    project.layerTreeRoot().findLayer(layer.id()).setExpanded(True)
    yield from zoom(layer)
    canvas.setCenter(canvas.getCoordinateTransform().toMapCoordinates(pixel(0.78, 0.5)))
    desktop.start_tool()
    yield from click(canvas.viewport(), pixel(0.2, 0.55))
    yield from picture("surface.png")
    desktop.tool.dialog.close()


def checked(desktop: Any, layer: Any, name: str, change: str) -> Steps:
    """With the Trust page of a scenario in view."""
    dock = desktop.open_scenarios(layer)
    window.resizeDocks([dock], [500], Qt.Orientation.Horizontal)
    row, page = dock.form.changes.rows[0], dock.results.trust
    dock.form.weights.setField("population")
    row.input.select(name)
    row.value.setEditText(change)
    yield from zoom(layer)
    yield from until(lambda: not dock.busy)
    dock.results.setCurrentWidget(page.parentWidget())
    yield from settle()
    started = time.monotonic()
    page.button.click()
    yield from until(lambda: not page.job.busy, PATIENCE)
    seen[f"trust in {name}"] = dock.sentence.text(), page.lines.text(), time.monotonic() - started
    yield from settle()
    bar = dock.findChild(QScrollArea).verticalScrollBar()
    bar.setValue(dock.results.y())


def years(desktop: Any) -> Steps:
    inputs = ["pct_no_qualifications", "pct_no_car", "pct_social_rent", "pct_under_16"]
    panel = {"AREA": "lsoa_code", "TIME": "year", "WEIGHTS": "population", "PER": 100}
    layer = fitted("manchester_2011_2021", TARGET="pct_illness", INPUTS=inputs, **panel)
    yield from zoom(layer)
    desktop.start_tool()
    yield from click(canvas.viewport(), pixel(0.4, 0.5))
    yield from picture("years.png")
    desktop.tool.dialog.pages.setCurrentWidget(desktop.tool.dialog.over_time)
    yield from picture("path.png")
    desktop.tool.dialog.close()
    yield from checked(desktop, layer, inputs[0], "-1")
    yield from picture("backtest.png")


def rules(desktop: Any) -> Steps:
    inputs = ["pct_no_qualifications", "pct_no_car", "pct_employed"]
    asked = {"TARGET": PLAN["target"], "INPUTS": inputs, "PER": 100}
    usual = fitted("stockport", **asked)
    usual.setName("Blended experts")
    yield from checked(desktop, usual, "pct_employed", "2")
    yield from picture("trust.png")
    desktop.dock.close()
    project.removeMapLayers([n for n, each in project.mapLayers().items() if each is not usual])
    layer = fitted("stockport", "treed", **{**asked, "INPUTS": inputs[1:]}, ENGINE=4)
    layer.styleManager().setCurrentStyle("Rules of the best tree")
    project.layerTreeRoot().findLayer(layer.id()).setExpanded(True)
    yield from picture("rule-map.png")
    desktop.open_diagnostics(layer)
    desktop.diagnostics.pages.setCurrentIndex(1)
    yield from picture("rules.png")
    desktop.diagnostics.close()
    fits = desktop.open_fits()
    yield from until(lambda: not fits.job.busy, PATIENCE)
    yield from picture("fits.png")
    fits.close()


def tour() -> Steps:
    yield from settle(1)
    desktop = installed()
    yield from arrange()
    for name in PLAN["tours"]:
        yield from afresh(desktop)
        yield from globals()[name](desktop)


advance(tour())
