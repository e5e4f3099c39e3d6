"""Inputs from the map, and scenarios that are drawn on it."""

import numpy as np
import processing
import pytest
from qgis.core import (
    QgsAnnotationLayer,
    QgsCoordinateReferenceSystem,
    QgsProcessingException,
    QgsRasterRange,
    QgsVectorLayer,
)
from qgis.gui import QgsRubberBand
from qgis.PyQt.QtCore import QEvent, QPoint, QPointF, Qt
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtWidgets import QApplication

from spatial_whatif import mixexp
from spatial_whatif.ui.dialogs import map_input
from spatial_whatif.ui.layers.link import model_of
from spatial_whatif.ui.scenarios.live_map import scratch
from spatial_whatif.ui.scenarios.store import read_book
from tests.plugin.support import (
    QUICK,
    choose,
    click_feature,
    column,
    fill,
    finish,
    legend,
    press,
    press_preview,
    save_layer,
    wait_until,
)
from tests.plugin.town import CENTRES, CLINICS, PEOPLE, at, distances, points, raster, town

LEFT, RIGHT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.MouseButton.NoButton
COUNTING = {"WEIGHTS": "people", "PER": 100}


def run(name, **parameters):
    return processing.run(f"whatif:{name}", parameters)


def fitted(project, tmp_path, areas, **more):
    output = run("fit", **{**QUICK, "INPUT": areas, "OUTPUT": str(tmp_path / "fit.gpkg"), **more})
    return project.addMapLayer(QgsVectorLayer(output["OUTPUT"], "result"))


@pytest.fixture
def result(desktop, project, tmp_path):
    return fitted(project, tmp_path, town(), DISTANCE_TO=[points("clinics", CLINICS)])


@pytest.fixture
def dock(desktop, host, result):
    dock, canvas = desktop.open_scenarios(result), host.mapCanvas()
    dock.form.weights.setField("people")
    dock.form.per.setValue(100)
    host.mainWindow().resize(1200, 800)
    wait_until(lambda: not dock.busy)
    canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    canvas.setExtent(canvas.mapSettings().layerExtentToOutputExtent(result, result.extent()))
    yield dock
    host.mainWindow().resize(800, 600)


def mouse(host, result, *places, button=LEFT):
    """Presses at the first place, and lets go at the last."""
    canvas, kinds = host.mapCanvas(), QEvent.Type
    steps = [(kinds.MouseButtonPress, places[0], button, button)]
    steps += [(kinds.MouseMove, place, NONE, button) for place in places[1:]]
    for kind, place, *buttons in [*steps, (kinds.MouseButtonRelease, places[-1], button, NONE)]:
        spot = canvas.mapSettings().layerToMapCoordinates(result, at(place))
        pixel = canvas.getCoordinateTransform().transform(spot)
        pixel = QPointF(QPoint(round(pixel.x()), round(pixel.y())))
        event = QMouseEvent(kind, pixel, *buttons, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(canvas.viewport(), event)


def total(dock):
    wait_until(lambda: not dock.busy)
    assert dock.results.answer is not None, dock.sentence.text()
    return dock.results.answer.changes.effect.total.mean


def truth(*clinics):
    return pytest.approx(PEOPLE @ (distances(*clinics) - distances(*CLINICS)) / 100, rel=0.12)


def marks(host):
    return [item for item in host.mapCanvas().scene().items() if isinstance(item, QgsRubberBand)]


@pytest.mark.oldest
def test_a_clinic_is_added_dragged_and_removed_with_the_mouse(host, dock, project, result):
    [clinics], drawing = project.mapLayersByName("clinics"), dock.form.drawing
    before = [each.geometry().asWkt() for each in clinics.getFeatures()]
    press(drawing.draw_button)
    mouse(host, result, (3.5, 3.5))
    assert total(dock) == truth(*CLINICS, (3.5, 3.5))
    assert "1 more site for km_to_clinics, reaching" in dock.sentence.text()
    mouse(host, result, (3.5, 3.5), (4, 4), (5.2, 5.5))
    assert total(dock) == truth(*CLINICS, (5.2, 5.5))
    assert column(scratch(project), "altered")[-1] == 1
    mouse(host, result, CLINICS[0], (2, 2), (3, 2.6))
    moved = total(dock)
    assert moved == truth(*CLINICS[1:], (3, 2.6), (5.2, 5.5))
    assert drawing.status.text().startswith("2 added, 1 removed.")
    assert run("scenario", INPUT=result, STORED="Scenario 1")["TOTAL"] == pytest.approx(moved)
    for place in ((3, 2.6), CLINICS[0]):
        mouse(host, result, place, button=RIGHT)
    assert total(dock) == truth(*CLINICS, (5.2, 5.5))
    assert before == [each.geometry().asWkt() for each in clinics.getFeatures()]
    press(dock.brief_button)
    [printed] = [x for x in project.mapLayers().values() if isinstance(x, QgsAnnotationLayer)]
    assert len(printed.items()) == 1
    kept, layer_id = total(dock), result.id()
    assert project.write() and project.read()
    assert dock.layer.id() == layer_id and total(dock) == pytest.approx(kept)
    assert len(marks(host)) == 1 and not drawing.draw_button.isChecked()
    project.clear()
    assert not marks(host)


def test_lines_areas_and_a_layer_of_proposals(host, dock, project, result):
    drawing = dock.form.drawing
    press(drawing.draw_button)
    choose(drawing.shape, 2)
    for place in ((4.1, 4.1), (6.9, 4.1), (6.9, 6.9), (4.1, 6.9)):
        mouse(host, result, place)
    mouse(host, result, (4.1, 6.9), button=RIGHT)
    assert total(dock) == truth(*CLINICS, *np.clip(CENTRES, 4.1, 6.9))
    drawing.more_button.menu().aboutToShow.emit()
    drawing.more_button.menu().actions()[-1].trigger()
    wait_until(lambda: not dock.busy)
    assert not read_book(project, result.id()).plans[0].drawn
    drawing.take_layer(points("none", []), "added")
    assert drawing.status.text() == "“none” has no features."
    proposals = points("proposals", [(5, 5), (3, 6), (0, 0)], "EPSG:3857")
    proposals.selectByIds([1, 2])
    drawing.more_button.menu().aboutToShow.emit()
    choices = drawing.more_button.menu().actions()[0].menu().actions()
    next(each for each in choices if each.text() == "proposals (selected)").trigger()
    assert total(dock) == truth(*CLINICS, (5, 5), (3, 6))


@pytest.mark.oldest
def test_processing_takes_proposals_and_finds_sites(project, result, tmp_path):
    places = [(1, 1), (5, 5), (3, 3), (2, 6.5), (6, 3)]
    file = save_layer(points("proposals", places), tmp_path / "proposals.gpkg")
    changes = ["km_to_clinics", "add_features", file]
    assert run("scenario", INPUT=result, CHANGES=changes, **COUNTING)["TOTAL"] == truth(
        *CLINICS, *places
    )
    with pytest.raises(QgsProcessingException, match="proposals"):
        run("scenario", INPUT=result, CHANGES=changes, AREAS=file)
    found = run(
        "sites",
        INPUT=result,
        FIELD="km_to_clinics",
        CANDIDATES=file,
        COUNT=1,
        OUTPUT=str(tmp_path / "sites.gpkg"),
        **COUNTING,
    )
    sites = QgsVectorLayer(found["OUTPUT"])
    assert column(sites, "chosen") == [0, 1, 0, 0, 0] and found["TOTAL"] == truth(*CLINICS, (5, 5))
    assert column(sites, "gain")[1] == pytest.approx(-found["TOTAL"]) and "Chosen" in legend(sites)
    assert run("scenario", INPUT=result, STORED=found["SCENARIO"])["TOTAL"] == pytest.approx(
        found["TOTAL"]
    )
    anywhere = run("sites", INPUT=result, FIELD="km_to_clinics", COUNT=2, **COUNTING)
    assert anywhere["OUTPUT"].featureCount() == 49 and anywhere["TOTAL"] < found["TOTAL"]


def add_input(dialog, kind, **boxes):
    press(dialog.form.inputs.map_button)
    [window] = [w for w in dialog.findChildren(map_input.MapInputDialog) if w.isVisible()]
    window.kind.setCurrentText(kind)
    for name, set_up in boxes.items():
        set_up(getattr(window, name))
    window.accept()
    return window


@pytest.mark.oldest
def test_the_dialog_makes_each_kind_of_input_and_a_click_agrees(desktop, host, project, tmp_path):
    areas, clinics = town(), points("clinics", CLINICS)
    cells = np.random.default_rng(5).uniform(1, 9, (14, 14))
    cells[0, 0], cells[0, 1] = -1, 77
    height = raster(tmp_path / "height.tif", cells, 500)
    height.dataProvider().setUserNoDataValue(1, [QgsRasterRange(77, 77)])
    dialog = fill(desktop, areas)
    add_input(dialog, map_input.DISTANCE, layer=lambda box: box.setLayer(clinics))
    more = {"km": lambda box: box.setValue(2.5), "field": lambda box: box.setField("beds")}
    add_input(dialog, map_input.WITHIN, layer=lambda box: box.setLayer(clinics), **more)
    add_input(dialog, map_input.AROUND, count=lambda box: box.setValue(0))
    add_input(dialog, map_input.RASTER)
    clash = add_input(dialog, map_input.RASTER, name=lambda box: box.setText("Ward"))
    assert "“Ward” is taken" in clash.message.text()
    clash.reject()
    wait_until(lambda: not dialog.summary.busy)
    assert "the kilometres to the nearest of 3 features" in dialog.summary.toPlainText()
    press_preview(dialog)
    result = finish(dialog)
    assert column(result, "km_to_clinics") == pytest.approx(distances(*CLINICS), rel=1e-3)
    near = np.linalg.norm(CENTRES[:, None] - CLINICS, axis=2) <= 2.5
    assert column(result, "beds_within_2_5km") == (10 * near.sum(axis=1)).tolist()
    poverty = np.array(column(areas, "poverty"))
    assert column(result, "poverty_around")[8] == pytest.approx(poverty[[1, 7, 9, 15]].mean())
    cells[0, :2] = np.nan
    means = np.nanmean(cells[::-1].reshape(7, 2, 7, 2), axis=(1, 3)).ravel()
    assert column(result, "height") == pytest.approx(means)
    dialog.close()
    feature = click_feature(host, result, "Area 8")
    assert desktop.tool.dialog.area.pred_mean == pytest.approx(feature["pred_mean"])
    model = tmp_path / "predicted_illness.mixexp"
    for layer in (areas, result):
        again = run("predict", INPUT=layer, MODEL=str(model))["OUTPUT"]
        assert (
            again.fields().names().count("height") == 1 and "height_2" not in again.fields().names()
        )
        assert column(again, "pred_mean") == pytest.approx(column(result, "pred_mean"))
    model_of(result).share(tmp_path / "shared.mixexp")
    assert mixexp.load(tmp_path / "shared.mixexp").recipes["height"].raster == "height.tif"


def test_the_neighbours_are_one_click_away_and_recipes_carry_over(desktop, project, monkeypatch):
    monkeypatch.setattr(mixexp.analysis.state, "spilling_inputs", lambda *_: ("poverty",))
    dialog, clinics = fill(desktop, town()), points("clinics", CLINICS)
    add_input(dialog, map_input.DISTANCE, layer=lambda box: box.setLayer(clinics))
    press_preview(dialog)
    finish(dialog)
    project.removeMapLayer(clinics)
    assert "neighbours' poverty would explain" in dialog.outcome.summary.text()
    press(dialog.outcome.neighbours_button)
    result = finish(dialog)
    kinds = {name: recipe.kind for name, recipe in model_of(result).recipes.items()}
    assert kinds == {"km_to_clinics": "distance", "poverty_around": "neighbours"}
    found = run("scenario", INPUT=result, CHANGES=["poverty", "add", 1], WHERE="name = 'Area 24'")
    assert column(found["OUTPUT"], "areas") == [9, 1, 8]


def test_layers_that_cannot_serve_are_named(desktop, project, tmp_path):
    areas = town()
    for parameters, message in [
        ({"DISTANCE_TO": [points("none", [])]}, "“km_to_none” has no features"),
        ({"WITHIN": [points("a", CLINICS)], "WITHIN_FIELD": "bed"}, "no field called “bed”"),
        (
            {"RASTERS": [raster(tmp_path / "far.tif", np.eye(9), 100, 0)]},
            "“far” has no value at any",
        ),
        ({"NEIGHBOURS": ["illness"]}, "averages the target"),
    ]:
        with pytest.raises(QgsProcessingException, match=message):
            run("fit", **QUICK, INPUT=areas, **parameters)


def test_a_moved_clinic_keeps_its_beds_and_a_new_one_has_the_median(
    desktop, host, project, tmp_path
):
    clinics = [points("clinics", CLINICS, beds=[60.0, 10.0, 20.0])]
    summing = {"WITHIN": clinics, "WITHIN_KM": 2, "WITHIN_FIELD": "beds"}
    result = fitted(project, tmp_path, town(), DISTANCE_TO=clinics, **summing)
    drawing = desktop.open_scenarios(result).form.drawing
    wait_until(lambda: not desktop.dock.busy)
    host.mapCanvas().setDestinationCrs(result.crs())
    host.mapCanvas().setExtent(result.extent())
    press(drawing.draw_button)
    mouse(host, result, CLINICS[0], (2, 2), (3, 3))
    mouse(host, result, (6, 6))
    assert [each["properties"] for each in drawing.drawings()[0].added] == [
        {"beds": 60},
        {"beds": 20},
    ]
    assert run("sites", INPUT=result, FIELD="km_to_clinics")["TOTAL"] < 0
