"""Wrote the other files here, with release 0.1.0 in QGIS 3.22. They must not be made again.

In a checkout of that release: copy this to tests/plugin/test_make.py and run it with FOLDER set.
"""

import json
import os
from pathlib import Path

import processing
from qgis.core import QgsVectorLayer

from tests.plugin.support import census, make_layer, press, run_fit
from tests.plugin.test_scenario_dock import change, retype


def test_make(desktop, project):
    folder = Path(os.environ["FOLDER"])
    project.setFileName(str(folder / "project.qgz"))
    areas = project.addMapLayer(make_layer(census()))
    fitted = run_fit(desktop, areas)
    project.removeMapLayer(areas)
    copy = processing.run("whatif:predict", {"INPUT": fitted, "OUTPUT": str(folder / "copy.shp")})
    totals = {}
    for layer in (fitted, project.addMapLayer(QgsVectorLayer(copy["OUTPUT"], "copy"))):
        dock = desktop.open_scenarios(layer)
        dock.form.weights.setField("people")
        dock.form.per.setValue(100)
        dock.form.by.setField("ward")
        totals[layer.name()] = [change(dock, "greenery", "Add", "1")]
        press(dock.new_button)
        dock.form.areas.setCurrentText("By expression")
        dock.form.expression.setExpression("ward = 'Mid'")
        totals[layer.name()].append(change(dock, "poverty", "Multiply by", "0.5"))
        press(dock.new_button)
        retype(dock.names.lineEdit(), "Picked")
        layer.selectByExpression("name IN ('Area 10', 'Area 20', 'Area 30')")
        dock.form.areas.setCurrentText("On the map")
        totals[layer.name()].append(change(dock, "poverty", "Add", "-1"))
    dock.choose(None)
    for layer in list(project.mapLayers().values()):
        if layer.providerType() == "memory":
            project.removeMapLayer(layer)
    assert project.write()
    (folder / "totals.json").write_text(json.dumps(totals) + "\n")
