import csv
import shutil
import threading
from pathlib import Path

import numpy as np
import processing
import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer, edit
from qgis.PyQt.QtTest import QTest

from spatial_whatif import mixexp
from spatial_whatif.ui.layers.link import forget_models
from tests.plugin.support import (
    answer_file_dialog,
    census,
    click_feature,
    column,
    drawn,
    finish,
    make_layer,
    press,
    run_fit,
    wait_until,
)

PEOPLE, WARDS = np.array(census()["people"]), np.array(census()["ward"])
pytestmark = pytest.mark.oldest


@pytest.fixture
def dock(desktop, project, tmp_path):
    (tmp_path / "old").mkdir()
    project.setFileName(str(tmp_path / "old" / "project.qgz"))
    run_fit(desktop, project.addMapLayer(make_layer(census())))
    press(desktop.toolbar.widgetForAction(desktop.scenario_action))
    desktop.dock.form.weights.setField("people")
    desktop.dock.form.per.setValue(100)
    return desktop.dock


def change(dock, name, operation, value, row=0):
    widgets = dock.form.changes.rows[row]
    widgets.input.setCurrentText(name)
    widgets.operation.setCurrentText(operation)
    retype(widgets.value.lineEdit(), value)
    return total(dock)


def retype(editor, text):
    editor.selectAll()
    QTest.keyClicks(editor, text)


def total(dock):
    wait_until(lambda: not dock.busy)
    return dock.results.answer and dock.results.answer.changes.effect.total.mean


def cells(table, column=0):
    return [table.item(row, column).text() for row in range(table.rowCount())]


def scenario_map(project):
    [layer] = [x for x in project.mapLayers().values() if "change in illness" in x.name()]
    return layer


def test_totals_and_the_map_follow_the_changes_and_the_areas(dock, project, monkeypatch):
    threads, what_if = set(), mixexp.Model.what_if

    def watched(*arguments, **options):
        threads.add(threading.current_thread())
        return what_if(*arguments, **options)

    monkeypatch.setattr(mixexp.Model, "what_if", watched)
    assert change(dock, "poverty", "Add", "-1") == pytest.approx(-PEOPLE.sum() / 50, rel=0.05)
    assert "fewer people" in dock.sentence.text() and "beyond the range" in dock.notes.text()
    assert threads and threading.main_thread() not in threads
    press(dock.form.changes.add_button)
    assert change(dock, "greenery", "Add", "1", 1) == pytest.approx(-0.03 * PEOPLE.sum(), rel=0.05)

    dock.form.areas.setCurrentText("By expression")
    dock.form.expression.setExpression("ward = 'Mid'")
    dock.form.by.setField("ward")
    assert total(dock) == pytest.approx(-0.03 * PEOPLE[WARDS == "Mid"].sum(), rel=0.05)
    assert cells(dock.results.totals) == ["All areas", "Mid"]

    dock.form.areas.setCurrentText("On the map")
    assert total(dock) is None and "Pick some" in dock.sentence.text()
    assert project.mapLayersByName("No scenario")[0].featureCount() == 0
    dock.layer.selectByExpression("name IN ('Area 3', 'Area 40')")
    dock.layer.removeSelection()
    assert total(dock) == pytest.approx(-0.03 * PEOPLE[[3, 40]].sum(), rel=0.05)
    layer = scenario_map(project)
    assert np.flatnonzero(column(layer, "change")).tolist() == [3, 40]
    assert drawn(layer)[0] == ["Not changed"]
    low, _, high, _ = drawn(layer)[3][0].split()
    changed = np.take(column(layer, "change"), [3, 40])
    assert float(low) <= changed.min() <= changed.max() <= float(high) < 0


def reopened(desktop, project):
    assert project.write()
    name = project.fileName()
    project.clear()
    assert project.read(name)
    return total(desktop.dock)


def test_the_dock_asks_once_what_the_target_is(desktop, dock, project):
    dock.form.per.setValue(0)
    assert change(dock, "poverty", "Add", "-1") is None and not dock.sentence.isVisible()
    assert "could be a percentage" in dock.question.problem.text()
    with pytest.raises(QgsProcessingException, match="waits for an answer"):
        processing.run("whatif:report", {"INPUT": dock.layer})
    press(dock.question.buttons[0])
    answered = total(dock)
    assert answered == pytest.approx(-PEOPLE.sum() / 50, rel=0.05) and dock.form.per.value() == 100
    assert reopened(desktop, project) == answered and not dock.question.isVisible()


def test_leave_to_give_an_impossible_total_is_for_that_total_alone(desktop, dock, project):
    assert change(dock, "poverty", "Add", "-90") is None
    press(dock.question.buttons[0])
    given = total(dock)  # every area falls to 0%, and no further
    assert -PEOPLE.sum() < given < 0 and "than is possible" in dock.notes.text()
    report = processing.run("whatif:report", {"INPUT": dock.layer})["OUTPUT"]
    assert "than is possible" in Path(report).read_text("utf-8")
    assert reopened(desktop, project) == given
    press(dock.forget_button)
    assert total(dock) is None
    press(dock.question.buttons[0])
    assert change(dock, "poverty", "Add", "-95") is None and dock.question.isVisible()


def test_with_no_population_the_sentence_table_map_and_processing_agree(dock, project):
    dock.form.weights.setField("")
    change(dock, "poverty", "Add", "-1")
    [shown] = cells(dock.results.totals, 1)
    assert f"about {shown[1:]} lower on average" in dock.sentence.text()
    outputs = processing.run(
        "whatif:scenario", {"INPUT": dock.layer, "CHANGES": ["poverty", "add", -1]}
    )
    assert outputs["TOTAL"] == pytest.approx(-float(shown[1:]), abs=0.01)
    assert column(outputs["OUTPUT"], "change") == [outputs["TOTAL"]]
    assert sum(column(scenario_map(project), "contribution")) == pytest.approx(outputs["TOTAL"])


@pytest.mark.parametrize("file", ["areas.gpkg", "areas.shp"])
def test_areas_left_out_are_in_every_output(dock, project, tmp_path, file):
    layer = dock.layer
    with edit(layer):
        for feature in layer.getFeatures("ward = 'North'"):
            layer.changeAttributeValue(feature.id(), layer.fields().indexOf("people"), None)
    dock.form.by.setField("ward")
    change(dock, "poverty", "Add", "-1")
    assert cells(dock.results.totals, 4) == ["35 of 49", "14", "21", "0 of 14"]
    asked = {"CHANGES": ["poverty", "add", -1], "WEIGHTS": "people", "PER": 100}
    outputs = processing.run(
        "whatif:scenario", {"INPUT": layer, "AREAS": str(tmp_path / file), **asked}
    )
    assert outputs["LEFT_OUT"] == 14 and column(outputs["OUTPUT"], "left_out") == [14]
    assert "“people” has no value" in outputs["NOTES"] and "Preview" in outputs["SENTENCE"]
    for areas in (scenario_map(project), QgsVectorLayer(outputs["AREAS"])):
        assert column(areas, "left_out") == (WARDS == "North").tolist()
        assert column(areas, "caveat")[-1].startswith("Left out: “people” has no value. Preview")
        assert "leave out 14 areas" in column(areas, "notes")[0]


def test_two_scenarios_are_ranked_compared_and_exported(dock, tmp_path):
    first = change(dock, "poverty", "Add", "-1")
    press(dock.new_button)
    retype(dock.names.lineEdit(), "Twice as far")
    assert change(dock, "poverty", "Add", "-2") == pytest.approx(2 * first, rel=0.05)
    results = dock.results
    assert "“Twice as far” rather than “Scenario 1”" in results.comparison.text()
    rows = [int(name.split()[-1]) for name in cells(results.ranking)]
    assert np.corrcoef(PEOPLE[rows], range(49))[0, 1] < -0.95
    dock.form.better.setCurrentText("Higher")
    total(dock)
    assert int(cells(results.ranking)[0].split()[-1]) == rows[-1]

    results.ranking.selectRow(5)
    assert f"Area {rows[-6]}." in results.area.text()
    for goal, words in (("10.5", "goes with poverty about"), ("90", "out of reach"), ("x", "“x”")):
        retype(results.goal.goal, goal)
        wait_until(lambda: not results.goal.job.busy)
        assert words in results.goal.answer.text()

    answer_file_dialog(tmp_path / "totals", dock.export_button.click)
    with (tmp_path / "totals.csv").open(encoding="utf-8-sig") as file:
        [row] = csv.DictReader(file)
    assert row["scenario"] == "Twice as far" and float(row["change"]) == pytest.approx(total(dock))
    press(dock.delete_button)
    assert total(dock) == first and dock.names.count() == 1


def test_scenarios_survive_styles_continuing_and_moving_the_project(
    desktop, dock, project, tmp_path
):
    dock.layer.selectByExpression("ward = 'North'")
    dock.form.areas.setCurrentText("On the map")
    retype(dock.names.lineEdit(), "<i>North</i> & co")
    change(dock, "poverty", "Multiply by", "0.5")
    press(desktop.fit_dialog.outcome.continue_button)
    continued = finish(desktop.fit_dialog)
    assert dock.layer is continued
    continued.styleManager().setCurrentStyle("Residuals")
    before = total(dock)
    assert project.write()
    project.clear()
    forget_models()
    assert dock.layer is None and not dock.results.isVisible()
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert project.read(str(tmp_path / "new" / "project.qgz"))
    assert total(dock) == before and dock.names.currentText() == "<i>North</i> & co"
    assert column(scenario_map(project), "altered") == (WARDS == "North").tolist()
    assert not project.isDirty()
    report = processing.run("whatif:report", {"INPUT": dock.layer})["OUTPUT"]
    assert "&lt;i&gt;North&lt;/i&gt; &amp; co" in Path(report).read_text(encoding="utf-8")


def test_shares_of_a_whole_are_rebalanced_and_a_category_set(desktop, project):
    shares = 100 * np.random.default_rng(1).dirichlet([9, 9, 9], 49)
    values = {**census(), **dict(zip(("own", "rent", "other"), shares.T.tolist()))}
    run_fit(
        desktop, project.addMapLayer(make_layer(values)), inputs=["own", "rent", "other", "ward"]
    )
    dock = desktop.open_scenarios()
    change(dock, "own", "Add", "5")
    assert "offset in" in dock.sentence.text() and "impossible" not in dock.notes.text()
    assert dock.form.rebalance.isVisible() and dock.form.rebalance.isChecked()
    given = {"INPUT": dock.layer, "CHANGES": ["own", "add", 5], "OUTPUT": "memory:"}
    assert "offset in rent and other" in processing.run("whatif:scenario", given)["SENTENCE"]
    assert (
        "offset" not in processing.run("whatif:scenario", {**given, "REBALANCE": False})["SENTENCE"]
    )
    dock.form.shares.setCheckedItems(["rent", "other"])  # no change names either
    total(dock)
    assert "offset in rent and other" in dock.sentence.text()
    change(dock, "own", "Add", "-30")
    assert f"limited in {sum(shares[:, 0] < 30)} areas" in dock.notes.text()
    dock.form.rebalance.click()
    total(dock)
    assert "offset" not in dock.sentence.text() and "impossible" in dock.notes.text()
    change(dock, "ward", "Set to", "Mid")
    assert not dock.form.rebalance.isVisible()
    assert f"ward set to Mid in {sum(WARDS != 'Mid')} areas" in dock.sentence.text()


def test_the_dock_copes_with_bad_values_and_with_losing_its_layer(desktop, dock, project):
    assert change(dock, "poverty", "Add", "1,5") is None and "“1,5”" in dock.sentence.text()
    retype(dock.form.changes.rows[0].value.lineEdit(), "1")
    wait_until(lambda: not dock.pause.isActive())
    project.removeMapLayer(dock.layer)
    assert total(dock) is None and not dock.report_button.isEnabled()
    assert "Fit a model first" in desktop.open_scenarios().sentence.text()


def test_the_area_window_has_a_response_curve_and_boxplots_for_groups(
    host, desktop, dock, tmp_path
):
    layer, tool, dialog = dock.layer, desktop.tool, desktop.tool.dialog
    dock.close()
    feature = click_feature(host, layer, "Area 8")
    dialog.pages.setCurrentIndex(1)
    dialog.response.goal.input.setCurrentText("greenery")
    curve = dialog.response.response
    assert curve.current == feature["greenery"]
    assert np.polyfit(curve.values, curve.mean, 1)[0] == pytest.approx(-1, abs=0.1)
    answer_file_dialog(tmp_path / "curve", dialog.export_button.menu().actions()[2].trigger)
    assert "greenery" in (tmp_path / "curve.csv").read_text(encoding="utf-8")

    means = np.array(column(layer, "pred_mean"))
    dialog.scope.setCurrentText("Areas with this ward")
    wait_until(lambda: not tool.job.busy)
    assert dialog.area.pred_mean == pytest.approx(means[feature["ward"] == WARDS].mean())
    assert dialog.pages.currentIndex() == 0 and feature["ward"] in dialog.heading.text()
    dialog.scope.setCurrentText("Selected areas")
    assert dialog.area is None and "Select some areas" in dialog.message.text()
    dialog.close()
    layer.selectByIds([1, 2, 3])
    press(desktop.toolbar.widgetForAction(desktop.explain_action))
    wait_until(lambda: not tool.job.busy)
    assert dialog.area.pred_mean == pytest.approx(means[:3].mean())
