"""The algorithms that use a saved model, and validation."""

import csv
import re
import shutil
from pathlib import Path

import numpy as np
import processing
import pytest
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsVectorLayer,
)
from qgis.PyQt import sip

from spatial_whatif import mixexp
from spatial_whatif.ui.jobs.applying import explain
from spatial_whatif.ui.layers.maps import regime_map
from spatial_whatif.ui.layers.style import Legend
from tests.plugin.support import RESULTS, census, column, drawn, make_layer, save_layer, wait_until

pytestmark = [pytest.mark.oldest, pytest.mark.usefixtures("plugin")]
QUICK = {"TARGET": "illness", "INPUTS": ["poverty", "greenery"], "PREVIEW": True}
LESS_POVERTY = {"CHANGES": ["poverty", "add", -1], "WEIGHTS": "people", "PER": 100}
NEEDS = {"predict": {}, "derivatives": {}, "scenario": LESS_POVERTY, "report": {}}


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    """Saved in Python, with an input that has no bearing on the target."""
    rows = np.arange(49)
    places = {"x": 385_500 + 1000 * (rows % 7), "y": 385_500 + 1000 * (rows // 7)}
    table = mixexp.Table(census(), np.column_stack(list(places.values())), "EPSG:27700")
    model = mixexp.fit(table, "illness", ["poverty", "greenery", "people"], preview=True, chains=2)
    path = tmp_path_factory.mktemp("model") / "illness.mixexp"
    model.save(path)
    return str(path)


@pytest.fixture
def run(model_file):
    def run(name, layer=None, feedback=None, **parameters):
        layer = make_layer(census()) if layer is None else layer
        given = {"INPUT": layer, "MODEL": model_file, **NEEDS[name], **parameters}
        return processing.run(f"whatif:{name}", given, feedback=feedback)

    return run


def test_predictions_are_the_same_in_another_crs_and_without_the_target(run):
    values = census()
    truth = np.array(values.pop("illness"))
    plain = run("predict", THRESHOLD=10)["OUTPUT"]
    request = QgsFeatureRequest().setDestinationCrs(
        QgsCoordinateReferenceSystem("EPSG:4326"), plain.transformContext()
    )
    moved = run("predict", make_layer(values).materialize(request))["OUTPUT"]
    assert moved.crs().authid() == "EPSG:4326" and moved.fields().names()[-8:] == RESULTS
    np.testing.assert_allclose(column(moved, "pred_mean"), column(plain, "pred_mean"), atol=1e-4)
    above = np.array(column(plain, "p_obs_above"))
    assert (above[truth > 11] > 0.95).all() and (above[truth < 9] < 0.05).all()
    plain.styleManager().setCurrentStyle("Chance of exceeding the threshold")
    assert all(drawn(plain))
    feature = next(moved.getFeatures())
    assert explain(moved, feature).pred_mean == pytest.approx(feature["pred_mean"])


def test_a_threshold_of_zero_is_a_threshold(run):
    assert min(column(run("predict", THRESHOLD=0)["OUTPUT"], "p_mean_above")) == 1


@pytest.mark.parametrize("output", ["TEMPORARY_OUTPUT", "slopes.shp"])
def test_derivatives_are_mapped_and_dotted_where_unclear(run, tmp_path, output):
    values = census()
    values["poverty"][3] = None
    feedback, path = QgsProcessingFeedback(), str(tmp_path / output) if "." in output else output
    outputs = run("derivatives", make_layer(values), feedback, OUTPUT=path)
    layer = QgsVectorLayer(path) if "." in output else outputs["OUTPUT"]
    assert "no result for 1 feature" in feedback.textLog() and outputs["REGIMES"] == 1
    assert drawn(layer)[3] == ["No prediction"] and len(drawn(layer)[0]) == 1
    assert np.median(np.delete(column(layer, "d_poverty"), 3)) == pytest.approx(2, abs=0.1)
    if "." not in output:
        layer.styleManager().setCurrentStyle("Derivative: people")
        dotted = ["Dotted: direction not clear" in labels for labels in drawn(layer)]
        assert dotted == [p is not None and 0.05 < p < 0.95 for p in column(layer, "p_people")]
        assert sum(dotted) > 24
        layer.styleManager().setCurrentStyle("Regimes")
        assert drawn(layer)[0] == ["Regime 1 (preview)"]


def test_no_rule_of_a_map_is_made_by_python():
    """Such a rule corrupts the heap when its style is replaced, and QGIS crashes later."""
    renderer = regime_map(make_layer(), np.array([1, 2]), "regime", "certainty", Legend())
    rules = [renderer.rootRule(), *renderer.rootRule().children()]
    assert [sip.ispycreated(rule) for rule in rules] == [False] * 4
    assert len({rule.ruleKey() for rule in rules}) == 4


def test_a_scenario_is_totalled_in_people_overall_and_by_group(run, tmp_path):
    values, table = census(), tmp_path / "totals.csv"
    outputs = run("scenario", WHERE="ward != 'North'", GROUP_BY="ward", OUTPUT=str(table))
    chosen = np.array(values["ward"]) != "North"
    assert outputs["TOTAL"] == pytest.approx(-2 * (chosen @ values["people"]) / 100, rel=0.05)
    assert outputs["TOTAL_LO"] < outputs["TOTAL"] < outputs["TOTAL_HI"] and outputs["P_FALL"] == 1
    with table.open(encoding="utf-8-sig") as file:
        totals = {row["group"]: float(row["change"]) for row in csv.DictReader(file)}
    assert totals["North"] == 0 and totals["'=South"] + totals["Mid"] == pytest.approx(totals[""])
    areas = outputs["AREAS"]
    assert column(areas, "altered") == chosen.tolist()
    assert sum(column(areas, "contribution")) == pytest.approx(outputs["TOTAL"])
    assert [labels == ["Not changed"] for labels in drawn(areas)] == (~chosen).tolist()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"CHANGES": ["poverty", "add"]}, "an input, an operation and a value"),
        ({"CHANGES": ["ward", "add", 1]}, "“ward” is not an input"),
        ({"CHANGES": ["poverty", "add", "two"]}, "not “two”"),
        ({"CHANGES": ["poverty", "lower", 1]}, "no operation called “lower”"),
        ({"CHANGES": ["poverty", "copy", "planned"]}, "no field called “planned”"),
        ({"WHERE": "wart = 'Mid'"}, "wart"),
        ({"WHERE": "ward = "}, "does not work"),
        ({"WHERE": "ward = 'East'"}, "No area matches"),
        ({"PER": 0}, "per"),
        ({"SHARES": ["poverty"]}, "share a sum"),
    ],
)
def test_a_faulty_scenario_is_explained(run, parameters, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("scenario", **parameters)


@pytest.mark.parametrize("name", NEEDS)
def test_wrong_files_and_missing_fields_are_explained_and_cancel_writes_nothing(
    run, tmp_path, name
):
    values = census()
    source = save_layer(make_layer(values), tmp_path / "areas.gpkg")
    with pytest.raises(QgsProcessingException, match=r"areas\.gpkg.*model"):
        run(name, MODEL=source)
    with pytest.raises(QgsProcessingException, match="Choose a model file"):
        run(name, MODEL=None)
    with pytest.raises(QgsProcessingException, match="holds the input layer"):
        run(name, source, OUTPUT=source)
    values["greenry"] = values.pop("greenery")
    with pytest.raises(QgsProcessingException, match=r"“greenery”\. Did you mean “greenry”"):
        run(name, make_layer(values))
    feedback, output = QgsProcessingFeedback(), tmp_path / "out.csv"
    output = output.with_suffix(".html") if name == "report" else output
    feedback.cancel()
    run(name, feedback=feedback, OUTPUT=str(output))
    assert not output.exists()


def test_an_output_may_not_replace_the_model_or_another_output(run, model_file, tmp_path):
    file = str(tmp_path / "both.gpkg")
    with pytest.raises(QgsProcessingException, match="named twice"):
        run("scenario", OUTPUT=file, AREAS=file)
    copy = str(shutil.copyfile(model_file, tmp_path / "model.html"))
    with pytest.raises(QgsProcessingException, match="holds the model"):
        run("report", MODEL=copy, OUTPUT=copy)


@pytest.mark.parametrize("name", [*NEEDS, "validate"])
def test_batch_mode(host, project, model_file, tmp_path, name):
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"whatif:{name}")
    dialog = BatchAlgorithmDialog(algorithm, host.window)
    panel, context = dialog.mainWidget(), processing.createContext()
    row = {"MODEL": model_file, **NEEDS[name]} if name in NEEDS else {**QUICK, "FOLDS": 2}
    wrappers = {w.parameterDefinition().name(): w for w in panel.wrappers[0] if w}
    for key, value in {"INPUT": project.addMapLayer(make_layer(census())).id(), **row}.items():
        wrappers[key].setParameterValue(value, context)
    output = tmp_path / ("out.html" if name == "report" else "out.gpkg")
    panel.tblParameters.cellWidget(1, panel.parameter_to_column["OUTPUT"]).setValue(str(output))
    dialog.show()
    dialog.runButton().click()
    wait_until(lambda: dialog.runButton().isEnabled())
    if name == "report":
        assert "In brief" in output.read_text(encoding="utf-8")
    else:
        assert QgsVectorLayer(str(output)).featureCount() == {"scenario": 1, "validate": 4}.get(
            name, 49
        )
    dialog.close()


def test_a_validation_reaches_the_report_through_the_project_or_a_file(project, areas):
    fitted = processing.run("whatif:fit", {"INPUT": areas, **QUICK})["OUTPUT"]

    def report(**parameters):
        path = processing.run("whatif:report", {"INPUT": fitted, **parameters})["OUTPUT"]
        return Path(path).read_text(encoding="utf-8")

    validated = processing.run("whatif:validate", {"INPUT": areas, **QUICK, "FOLDS": 2})
    scores = validated["OUTPUT"]
    assert column(scores, "method") == ["mixture", "ols"] * 2
    assert max(column(scores, "rmse")) < 0.5 and "straight line" in validated["VERDICT"]
    page = report(TITLE="<b>Ours</b>")
    assert "For areas held out at random" in page and "&lt;b&gt;Ours" in page
    project.removeEntry("spatial_whatif", "validations")
    assert "has not been tested" in report()
    assert "For areas held out at random" in report(VALIDATION=validated["VALIDATION"])


def test_a_model_chains_a_fit_into_a_scenario(project):
    source = QgsProcessingModelChildParameterSource
    layer, model = project.addMapLayer(make_layer(census())), QgsProcessingModelAlgorithm("m", "g")
    for name, values in (("fit", QUICK), ("scenario", LESS_POVERTY)):
        child = QgsProcessingModelChildAlgorithm(f"whatif:{name}")
        child.setChildId(name)
        for key, value in {"INPUT": layer.id(), **values}.items():
            child.addParameterSources(key, [source.fromStaticValue(value)])
        if name == "scenario":
            child.addParameterSources("MODEL", [source.fromChildOutput("fit", "MODEL")])
        model.addChildAlgorithm(child)
    sentence = processing.run(model, {})["CHILD_RESULTS"]["scenario"]["SENTENCE"]
    assert re.search(r"about \d+ fewer people", sentence)
