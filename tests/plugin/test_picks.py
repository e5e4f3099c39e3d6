"""Picked areas stay the same areas, whatever becomes of their feature ids."""

import csv
import html
import json
import shutil
from pathlib import Path

import numpy as np
import processing
import pytest
from qgis.core import QgsFeature, QgsGeometry, QgsVectorLayer

from tests.plugin.support import (
    QUICK,
    answer_file_dialog,
    census,
    column,
    finish,
    make_layer,
    press,
    wait_until,
    with_shapes,
)
from tests.plugin.test_scenario_dock import change, total

PICKED = {f"Area {row}" for row in range(20, 40, 2)}
LAYERS = {
    "polygons.shp": lambda: make_layer(census()),
    "polygons.gpkg": lambda: make_layer(census()),
    "stacked.shp": lambda: with_shapes(
        "Point?crs=EPSG:27700", [f"POINT({row % 7}000 {row % 7 % 3}000)" for row in range(49)]
    ),
    "table.gpkg": lambda: make_layer(census(), "None"),
}


def fitted(project, layer, path, **parameters):
    output = processing.run(
        "whatif:fit", {**QUICK, "INPUT": layer, "OUTPUT": str(path), **parameters}
    )
    return project.addMapLayer(QgsVectorLayer(output["OUTPUT"], "result"))


def ids(layer, names):
    return [feature.id() for feature in layer.getFeatures() if feature["name"] in names]


def picking(desktop, layer, chosen):
    dock = desktop.open_scenarios(layer)
    layer.selectByIds(chosen)
    dock.form.areas.setCurrentText("On the map")
    change(dock, "poverty", "Add", "-1")
    return dock


def altered(dock, field="name"):
    assert total(dock) is not None, dock.sentence.text()
    answer = dock.results.answer
    return {answer.originals[row][field] for row in np.flatnonzero(answer.changes.effect.altered)}


def delete(layer, chosen):
    assert layer.startEditing() and layer.deleteFeatures(chosen) and layer.commitChanges()


@pytest.mark.parametrize("file", LAYERS)
def test_picks_last_through_deleting_editing_sorting_and_continuing(
    desktop, project, tmp_path, file
):
    layer = fitted(project, LAYERS[file](), tmp_path / file)
    dock = picking(desktop, layer, ids(layer, PICKED))
    delete(layer, ids(layer, {"Area 0", "Area 1", "Area 21"}))
    assert altered(dock) == PICKED

    layer.startEditing()
    for feature in layer.getFeatures():
        feature["poverty"], feature["greenery"] = feature["greenery"], feature["poverty"] + 1
        layer.updateFeature(feature)
    assert altered(dock) == PICKED
    rows = [QgsFeature(feature) for feature in layer.getFeatures()][::-1]
    layer.deleteFeatures([row.id() for row in rows])
    for row in rows:
        if "fid" in layer.fields().names():
            row["fid"] = None
        layer.addFeature(row)
    assert altered(dock) == PICKED and layer.commitChanges()
    assert column(layer, "name")[0] == "Area 48" and altered(dock) == PICKED

    dialog = desktop.open_fit()
    dialog.form.rows["max_sweeps"].widget.setValue(20)
    dialog.continue_layer(layer)
    assert finish(dialog) is dock.layer is not layer
    assert altered(dock) == PICKED and "Left out" not in dock.sentence.text()
    press(dock.form.pick_button)
    assert {feature["name"] for feature in dock.layer.selectedFeatures()} == PICKED


@pytest.mark.parametrize("file", ["polygons.shp", "stacked.shp"])
def test_areas_that_are_gone_are_counted_beside_every_total(desktop, project, tmp_path, file):
    layer = fitted(project, LAYERS[file](), tmp_path / file)
    dock = picking(desktop, layer, ids(layer, PICKED))
    gone, words = {"Area 20", "Area 22"}, "Left out: 2 of the 10 picked areas"
    delete(layer, ids(layer, gone))
    assert altered(dock) == PICKED - gone and words in dock.sentence.text()
    press(dock.form.pick_button)
    assert altered(dock) == PICKED - gone and words in dock.sentence.text()  # a look forgets none
    report = processing.run("whatif:report", {"INPUT": layer})["OUTPUT"]
    assert words in html.unescape(Path(report).read_text("utf-8"))
    delete(layer, ids(layer, PICKED))
    assert total(dock) is None and "no longer has any area" in dock.sentence.text()


def test_the_export_and_a_comparison_say_that_areas_are_gone(desktop, project, tmp_path):
    layer = fitted(project, make_layer(), tmp_path / "result.gpkg")
    dock = picking(desktop, layer, ids(layer, PICKED))
    delete(layer, ids(layer, {"Area 20"}))
    total(dock)
    answer_file_dialog(tmp_path / "totals", dock.export_button.click)
    with (tmp_path / "totals.csv").open(encoding="utf-8-sig") as file:
        [row] = csv.DictReader(file)
    assert row["areas"] == "9" and "1 of the 10 picked areas" in row["caveat"]
    press(dock.new_button)
    dock.form.areas.setCurrentText("All")
    total(dock)
    assert "1 of the 10 picked areas" in dock.results.comparison.text()


def test_an_area_is_found_after_it_is_moved_renamed_or_first_saved(desktop, project, tmp_path):
    layer = fitted(project, make_layer(), tmp_path / "result.gpkg")
    layer.startEditing()
    new = QgsFeature(layer.fields())
    new["name"], new["poverty"], new["greenery"] = "New", 0.5, 0.25
    new.setGeometry(
        QgsGeometry.fromWkt("POLYGON((384e3 385e3, 385e3 385e3, 385e3 386e3, 384e3 385e3))")
    )
    layer.addFeature(new)
    moved, renamed, _ = chosen = [*ids(layer, {"Area 5", "Area 6"}), *ids(layer, {"New"})]
    dock = picking(desktop, layer, chosen)
    layer.translateFeature(moved, 10, 10)
    layer.changeAttributeValue(renamed, layer.fields().indexOf("name"), "Renamed")
    assert layer.commitChanges()
    assert altered(dock) == {"Area 5", "Renamed", "New"}


def test_a_row_that_a_filter_hid_does_not_pass_for_a_picked_one(desktop, project, tmp_path):
    years = make_layer({**census(), "year": [1] * 49})
    for row in list(years.getFeatures()):
        row["year"], row["poverty"] = 2, row["poverty"] + 1
        years.dataProvider().addFeature(row)
    layer = fitted(project, years, tmp_path / "result.gpkg", AS_IS="several_times")
    layer.setSubsetString("year = 1")
    dock = picking(desktop, layer, ids(layer, PICKED))
    layer.setSubsetString("year = 2")
    assert total(dock) is None
    layer.setSubsetString("")
    assert altered(dock, "year") == {1} and altered(dock) == PICKED


def test_rows_that_are_alike_in_everything_are_never_guessed_at(desktop, project, tmp_path):
    values = {name: cells * 2 for name, cells in census().items()}
    layer = fitted(project, make_layer(values, "None"), tmp_path / "result.gpkg")
    dock = picking(desktop, layer, [52, 5, 54, 7])  # 52 is the twin of 3, and 54 of 5
    delete(layer, [1])
    assert altered(dock, "fid") == {5, 7, 52, 54}
    delete(layer, [5, 7])
    assert altered(dock, "fid") == {52, 54} and "2 of the 4" in dock.sentence.text()


@pytest.fixture
def released(tmp_path):
    return Path(shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "released"))


@pytest.mark.oldest
def test_a_project_of_the_first_release_opens_whole(desktop, project, released):
    assert project.read(str(released / "project.qgz"))
    wait_until(lambda: True)
    assert project.isDirty()
    for name, totals in json.loads((released / "totals.json").read_text()).items():
        [layer] = project.mapLayersByName(name)
        delete(layer, ids(layer, {"Area 0"}))  # before the dock has seen the layer
        dock = desktop.open_scenarios(layer)
        assert dock.names.currentText() == "Picked" and total(dock) == pytest.approx(totals[2])
        assert altered(dock) == {"Area 10", "Area 20", "Area 30"}
        assert ("by row number" in dock.sentence.text()) == (name == "copy")
        assert not dock.form.rebalance.isChecked()
        press(dock.form.pick_button)
        assert total(dock) == pytest.approx(totals[2]) and "row number" not in dock.sentence.text()
        dock.names.activated.emit(1)
        assert total(dock) == pytest.approx(totals[1]) and dock.form.by.currentField() == "ward"
        dock.names.activated.emit(0)
        assert len(altered(dock)) == 48


def test_such_a_project_waits_for_a_layer_whose_file_is_missing(desktop, project, released):
    (released / "copy.shp").rename(released / "away")
    project.read(str(released / "project.qgz"))
    [layer] = project.mapLayersByName("copy")
    assert not layer.isValid()
    (released / "away").rename(released / "copy.shp")
    layer.setDataSource(str(released / "copy.shp"), "copy", "ogr")
    assert altered(desktop.open_scenarios(layer)) == {"Area 10", "Area 20", "Area 30"}
