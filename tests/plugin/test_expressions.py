"""What a scenario's expression can see, and that the dock follows all that a scenario reads."""

import csv
import time

import processing
import pytest
from qgis.core import (
    Qgis,
    QgsExpressionContextUtils,
    QgsField,
    QgsProcessingException,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelParameter,
    QgsProcessingParameterString,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from qgis.PyQt.QtTest import QTest

from tests.plugin.support import QUICK, answer_file_dialog, census, choose, make_layer
from tests.plugin.test_scenario_dock import change, total

MID = "ward = 'Mid'"
WORKING = [
    "WARD = 'Mid' AND @layer_name = 'result' AND @project_path IS NOT NULL",
    "with_variable('w', 'Mid', ward = @w)",
    "array_filter(array(ward), @element = 'Mid')[0] = 'Mid'",
    "array_foreach(array(ward), lower(@element))[0] IN ('mid')",
    "aggregate('targets', 'count', zone, zone = attribute(@parent, 'ward') AND aim = 2) > 0",
    "aggregate(layer:=@layer, aggregate:='count', expression:=name, filter:=ward='Mid') = 21 AND "
    + MID,
    "count(name, group_by:=ward) = 21",
    "attribute(get_feature('targets', 'zone', ward), 'aim') = 2",
    "CASE WHEN $id > 0 AND area($geometry) > 0 THEN attribute('ward') ELSE '' END = 'Mid'",
]
if Qgis.QGIS_VERSION_INT >= 32800:
    WORKING.append("@id > 0 AND area(@geometry) > 0 AND attribute(@feature, 'ward') = 'Mid'")
MISSPELT = {
    f"{MID} OR wrad = 'North'": "wrad",
    "TRUE OR wrad = 1": "wrad",
    f"{MID} OR ward = @wanted": "@wanted",
    f"{MID} OR ward IN ('a', wrad)": "wrad",
    f"{MID} OR array(wrad)[0] = 1": "wrad",
    f"{MID} OR CASE WHEN people < 0 THEN wrad END": "wrad",
    f"{MID} OR attribute('wrad') = 1": "wrad",
    f"{MID} OR attribute($currentfeature, 'wrad') = 1": "wrad",
    "with_variable('w', 'Mid', ward = @w) OR ward = @w": "@w",
    f"{MID} OR people > mean(people, filter:=wrad = 1)": "wrad",
    f"{MID} OR aggregate(@layer, 'count', name, wrad = 1) > 0": "wrad",
    f"{MID} OR aggregate('targets', 'count', zone, people > 1) > 0": "people",
}
if Qgis.QGIS_VERSION_INT >= 32800:
    MISSPELT[f"{MID} OR attribute(@feature, 'wrad') = 1"] = "wrad"


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    return tmp_path_factory.mktemp("fit") / "fit.mixexp"


@pytest.fixture
def layer(plugin, project, model_file, tmp_path):
    given = {"INPUT": make_layer(census()), "MODEL": str(model_file)}
    if not model_file.exists():
        processing.run("whatif:fit", {**QUICK, **given})
    output = processing.run("whatif:predict", {**given, "OUTPUT": str(tmp_path / "result.gpkg")})
    return project.addMapLayer(QgsVectorLayer(output["OUTPUT"], "result"))


@pytest.fixture
def targets(project):
    table = make_layer({"zone": ["=South", "Mid", "North"], "aim": [1.0, 2.0, 3.0]}, "None")
    table.setName("targets")
    return project.addMapLayer(table)


def changed(layer, where):
    given = {"INPUT": layer, "CHANGES": ["poverty", "add", "1"], "WHERE": where}
    return next(processing.run("whatif:scenario", given)["OUTPUT"].getFeatures())["areas"]


def test_names_that_have_a_meaning_work_and_any_other_is_named(layer, targets):
    assert {where: changed(layer, where) for where in WORKING} == dict.fromkeys(WORKING, 21)
    for where, name in MISSPELT.items():
        with pytest.raises(QgsProcessingException, match=f"called “{name}”"):
            changed(layer, where)


def test_where_sees_the_inputs_and_variables_of_a_model(layer):
    model = QgsProcessingModelAlgorithm("wards", "tests")
    model.addModelParameter(
        QgsProcessingParameterString("wanted"), QgsProcessingModelParameter("wanted")
    )
    model.setVariables({"least": 500})
    step = QgsProcessingModelChildAlgorithm("whatif:scenario")
    step.setChildId("step")
    where = "ward = @wanted AND people > @least AND @layer_name = 'result'"
    given = {"INPUT": layer.id(), "CHANGES": ["poverty", "add", "1"], "WHERE": where}
    for name, value in given.items():
        step.addParameterSources(
            name, [QgsProcessingModelChildParameterSource.fromStaticValue(value)]
        )
    model.addChildAlgorithm(step)
    sentence = processing.run(model, {"wanted": "Mid"})["CHILD_RESULTS"]["step"]["SENTENCE"]
    assert f"in {changed(layer, MID + ' AND people > 500')} areas" in sentence


def test_the_dock_names_an_unknown_field_and_follows_variables(desktop, project, layer):
    dock = desktop.open_scenarios(layer)
    dock.form.areas.setCurrentText("By expression")
    dock.form.expression.setExpression(f"{MID} OR wrad = 'North'")
    assert change(dock, "poverty", "Add", "1") is None and "“wrad”" in dock.sentence.text()
    dock.form.expression.setExpression("ward = @wanted")
    assert total(dock) is None and "“@wanted”" in dock.sentence.text()
    QgsExpressionContextUtils.setProjectVariable(project, "wanted", "Mid")
    assert total(dock) and "in 21 areas" in dock.sentence.text()
    QgsExpressionContextUtils.setLayerVariable(layer, "wanted", "North")
    QTest.qWait(300)  # QGIS has no signal for this
    assert total(dock) and "in 14 areas" in dock.sentence.text()


def add_virtual(layer, formula):
    field = QgsField(layer.fields().field("poverty"))
    field.setName("targets_aim")
    return layer.addExpressionField(formula, field)


def add_join(layer, targets):
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(targets)
    join.setJoinFieldName("zone")
    join.setTargetFieldName("ward")
    join.setUsingMemoryCache(True)
    assert layer.addJoin(join)


READERS = {
    "lookup": lambda x, _: add_virtual(x, "attribute(get_feature('targets', 'zone', ward), 'aim')"),
    "aggregate": lambda x, _: add_virtual(
        x, "aggregate('targets', 'max', aim, zone = attribute(@parent, 'ward'))"
    ),
    "join": add_join,
}


@pytest.mark.parametrize("reader", READERS)
def test_the_dock_follows_the_layer_behind_a_field(desktop, layer, targets, tmp_path, reader):
    READERS[reader](layer, targets)
    dock = desktop.open_scenarios(layer)
    row = dock.form.changes.rows[0]
    choose(row.operation, "copy")
    row.value.setCurrentText("targets_aim")
    first = total(dock)
    step = pytest.approx(first + 2 * 21, abs=3)
    targets.startEditing()
    targets.changeAttributeValue(2, 1, 3.0)
    assert not dock.export_button.isEnabled() and not dock.results.ranking.isEnabled()
    assert total(dock) == step
    targets.rollBack()
    assert total(dock) == first
    targets.setSubsetString("zone = 'Mid'")
    assert total(dock) != first
    targets.setSubsetString("")
    assert total(dock) == first

    targets.dataProvider().changeAttributeValues({2: {1: 3.0}})  # of which QGIS says nothing
    answer_file_dialog(tmp_path / "totals", dock.export_button.click)
    with (tmp_path / "totals.csv").open(encoding="utf-8-sig") as file:
        average = next(csv.DictReader(file))
        assert float(average["change"]) * int(average["areas"]) == step
    assert total(dock) == step


def test_the_dock_follows_definitions_and_what_its_expression_reads(
    desktop, project, layer, targets
):
    index = add_virtual(layer, "1")
    dock = desktop.open_scenarios(layer)
    dock.form.weights.setField("targets_aim")
    dock.form.per.setValue(1)
    first = change(dock, "poverty", "Add", "1")
    layer.updateExpressionField(index, "2")
    QTest.qWait(300)  # QGIS has no signal for this
    assert total(dock) == pytest.approx(2 * first)
    dock.form.areas.setCurrentText("By expression")
    dock.form.expression.setExpression(
        "is_selected('targets', get_feature('targets', 'zone', ward))"
    )
    assert total(dock) is None
    targets.selectByIds([2])
    assert total(dock) and "in 21 areas" in dock.sentence.text()
    project.removeMapLayer(targets)
    assert total(dock) is None


def test_unloading_does_not_hang_on_a_job_that_waits_for_another_layer(plugin, layer, targets):
    dock = plugin.desktop.open_scenarios(layer)
    dock.form.areas.setCurrentText("By expression")
    dock.form.expression.setExpression("get_feature('targets', 'zone', ward) IS NOT NULL")
    change(dock, "poverty", "Add", "1")
    dock.pause.timeout.emit()
    time.sleep(0.5)  # with no event loop, so the job gets no further
    assert dock.job.busy
    plugin.unload()
