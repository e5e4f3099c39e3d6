"""Counts, cases out of a total and classes, in the dialogs and in Processing."""

import html
from pathlib import Path

import numpy as np
import processing
import pytest
from qgis.core import QgsExpression, QgsProcessingException, QgsVectorLayer
from qgis.PyQt.QtTest import QTest

from spatial_whatif import mixexp
from spatial_whatif.ui.jobs.applying import explain_area
from spatial_whatif.ui.layers.link import forget_models, model_of
from spatial_whatif.ui.layers.read import Source
from spatial_whatif.ui.layers.style import WARM, Legend, classes
from spatial_whatif.ui.options import keywords, offered
from spatial_whatif.ui.toolbox.parameters import prefilled
from tests.plugin.support import (
    RESULTS,
    census,
    choose,
    click_feature,
    column,
    drawn,
    fill,
    finish,
    legend,
    make_layer,
    press_preview,
    wait_until,
)

LOW, MIDDLE, HIGH = "<b>low</b> [% 1 + 1 %]", 'it\'s "mid"', 'IT\'S "TOP"'
QUICK = {"INPUTS": ["poverty", "greenery"], "PREVIEW": True, "SPATIAL_FIELD": False, "CHAINS": 1}


def outcomes():
    """Each rises with poverty."""
    values, random = census(), np.random.default_rng(5)
    poverty, people = np.array(values["poverty"]), np.array(values["people"])
    noisy = poverty + 0.3 * random.normal(size=len(poverty))
    return {
        **values,
        "residents": (1000 * people).tolist(),
        "expected": (people / 50).tolist(),
        "deaths": random.poisson(people / 50 * np.exp(0.5 * poverty)).tolist(),
        "ill": random.binomial(people, 1 / (1 + np.exp(1.5 - 0.5 * poverty))).tolist(),
        "flooded": (noisy > 0).astype(int).tolist(),
        "band": [[LOW, MIDDLE, HIGH][band] for band in np.digitize(noisy, [-0.5, 0.5])],
    }


def preview(desktop, layer, target, family=None, exposure=""):
    dialog = fill(desktop, layer, target)
    if family:
        choose(dialog.form.rows["family"].widget, family)
    dialog.form.rows["exposure"].widget.setField(exposure)
    dialog.form.rows["spatial_field"].widget.setChecked(False)
    dialog.form.rows["chains"].widget.setValue(1)
    press_preview(dialog)
    return finish(dialog)


def less_poverty(desktop):
    dock = desktop.open_scenarios()
    row = dock.form.changes.rows[0]
    row.input.setCurrentText("poverty")
    QTest.keyClicks(row.value.lineEdit(), "-1")
    return dock


def effect_in(dock):
    wait_until(lambda: not dock.busy)
    assert dock.results.answer, dock.sentence.text()
    return dock.results.answer.changes.effect


def every_style_draws_each_area_once(layer):
    for style in layer.styleManager().styles():
        layer.styleManager().setCurrentStyle(style)
        colours = [[label for label in each if "Dotted" not in label] for each in drawn(layer)]
        assert set(map(len, colours)) == {1}, style


@pytest.fixture
def layer(plugin, project):
    return project.addMapLayer(make_layer(outcomes()))


def test_every_choice_of_the_engine_is_offered_at_its_permanent_position():
    assert {name: list(o.choices) for name, o in offered().items() if o.kind == "choice"} == {
        "family": ["continuous", "binomial", "count", "classes", "positive"],
        "experts": ["linear", "constant", "quadratic", "basis", "radial"],
        "gates": ["radial", "logistic"],
        "gates_on": ["both", "inputs", "location"],
        "engine": ["rjmcmc", "variational", None, "large", "treed"],
        "mixing": [None, "blend", "switch"],
        "decimal": [None, ".", ","],
    }


def test_the_dialog_suggests_a_family_shows_what_applies_and_remembers(plugin, layer):
    dialog = fill(plugin.desktop, layer)
    form, rows = dialog.form, {name: row.widget for name, row in dialog.form.rows.items()}
    form.advanced.setCollapsed(False)
    for target, family in (("band", "classes"), ("illness", "continuous"), ("flooded", "binomial")):
        form.target.setField(target)
        assert rows["family"].currentData() == family
        assert (
            rows["exposure"].isVisible()
            == rows["overdispersion"].isVisible()
            == (target == "flooded")
        )
        assert rows["weights"].isVisible() == (target == "illness")
    rows["weights"].setField("people")
    form.target.setField("ill")
    choose(rows["family"], "binomial")
    rows["exposure"].setField("people")
    rows["overdispersion"].setChecked(False)
    choose(rows["gates"], "logistic")
    rows["prior_max_experts"].setValue(3)
    chosen = form.choices()
    assert (chosen["exposure"], chosen["weights"]) == ("people", None)
    assert keywords(chosen)["priors"] == mixexp.Priors(max_experts=3)
    press_preview(dialog)
    result = finish(dialog)
    assert result.name() == "[preview] Predicted probability of ill"
    options = model_of(result).options
    assert (options["gates"], options["priors"].max_experts) == ("logistic", 3)
    np.testing.assert_allclose(column(result, "pred_cases"), outcomes()["ill"], rtol=0.3, atol=10)
    plugin.unload()
    plugin.initGui()
    form = plugin.desktop.open_fit().form
    assert form.choices() == chosen
    form.target.setField("flooded")
    assert form.choices()["exposure"] is None


def test_a_rare_rate_is_readable_and_its_scenario_is_in_cases(host, desktop, project, layer):
    result = preview(desktop, layer, "deaths", "count", "residents")
    assert all(" per 100,000" in label.replace("100000", "100,000") for label in legend(result))
    every_style_draws_each_area_once(result)
    feature = click_feature(host, result, "Area 8")
    assert desktop.tool.dialog.area.pred_mean == pytest.approx(feature["pred_mean"])
    shown = desktop.tool.dialog.values.text()
    predicted = float(shown.split("predicted ")[1].split()[0])
    assert "per 100,000" in shown and predicted == pytest.approx(
        1e5 * feature["pred_mean"], rel=0.1
    )
    assert not desktop.tool.dialog.classes.isVisible()
    dock = less_poverty(desktop)
    total = effect_in(dock).total.mean
    assert total == pytest.approx(sum(outcomes()["deaths"]) * (np.exp(-0.5) - 1), rel=0.3)
    assert dock.results.totals.horizontalHeaderItem(1).text() == "Cases"
    assert not dock.form.per.isVisible()
    changes = {"INPUT": result, "CHANGES": ["poverty", "add", -1]}
    assert processing.run("whatif:scenario", changes)["TOTAL"] == pytest.approx(total)


@pytest.mark.oldest
def test_classes_are_mapped_explained_and_reopened(host, desktop, project):
    values = outcomes()
    values["poverty"][3] = None
    result = preview(desktop, project.addMapLayer(make_layer(values)), "band")
    assert result.name() == "[preview] Predicted band"
    likeliest = column(result, "pred_class")
    assert likeliest[3] is None and np.mean(np.array(likeliest) == values["band"]) > 0.7
    shown = [QgsExpression.replaceExpressionText(label, None) for [label] in drawn(result)]
    expected = [f"{label} (preview)" if label else "No prediction" for label in likeliest]
    assert [label.replace("\N{WORD JOINER}", "") for label in shown] == expected
    assert f"Probability of {HIGH}" in result.styleManager().styles()
    every_style_draws_each_area_once(result)

    feature, dialog = click_feature(host, result, "Area 8"), desktop.tool.dialog
    for label, field in ((LOW, f"p_{LOW}"), (HIGH, f"p_{HIGH}"), (MIDDLE, f"p_{MIDDLE}")):
        choose(dialog.classes, label)
        assert (
            dialog.area.pred_mean == pytest.approx(feature[field]) and label in dialog.area.target
        )
    dialog.pages.setCurrentIndex(1)
    assert MIDDLE in dialog.response.response.target

    dock = less_poverty(desktop)
    choose(dock.form.classes, HIGH)
    assert effect_in(dock).total.hi < 0
    choose(dock.form.classes, LOW)
    total = effect_in(dock).total
    assert total.lo > 0 and f"areas where band is {LOW}" in dock.sentence.text()
    file = project.fileName()
    assert project.write()
    project.clear()
    forget_models()
    assert project.read(file)
    assert effect_in(desktop.dock).total == total


def test_classes_that_differ_only_in_capitals_get_a_field_each(plugin, tmp_path):
    names = {LOW: "low", MIDDLE: "mid", HIGH: "MID"}
    layer = make_layer({**outcomes(), "band": [names[band] for band in outcomes()["band"]]})
    chosen = {**QUICK, "INPUT": layer, "TARGET": "band", "FAMILY": 3, "PRIOR_MAX_EXPERTS": 2}
    chosen.update(AS_IS="category_twins", OUTPUT=str(tmp_path / "twins.gpkg"))
    result = QgsVectorLayer(processing.run("whatif:fit", chosen)["OUTPUT"])
    feature, model = result.getFeature(9), model_of(result)
    for label, field in (("low", "p_low"), ("MID", "p_MID"), ("mid", "p_mid_2")):
        area, _ = explain_area(Source(result), feature, model.of_class(label))
        assert area.pred_mean == pytest.approx(feature[field])


@pytest.mark.parametrize(
    ("target", "family", "exposure"), [("flooded", 1, None), ("deaths", 2, "expected")]
)
def test_every_algorithm_takes_cases(layer, project, tmp_path, target, family, exposure):
    chosen = {"TARGET": target, "FAMILY": family, "EXPOSURE": exposure, "PRIOR_MAX_EXPERTS": 2}
    chosen.update(QUICK, INPUT=layer, GATES_ON=1, OUTPUT=str(tmp_path / "fit.gpkg"))
    fit = processing.run("whatif:fit", chosen)
    result = project.addMapLayer(QgsVectorLayer(fit["OUTPUT"]))
    assert set(RESULTS) < set(result.fields().names())
    ranges = result.renderer().ranges()
    if exposure:
        assert ranges[3].lowerValue() < 1 < ranges[3].upperValue()
    else:
        assert (ranges[0].lowerValue(), ranges[-1].upperValue()) == (0, 1)
    given = {"INPUT": layer, "MODEL": fit["MODEL"]}
    predicted = processing.run("whatif:predict", {**given, "THRESHOLD": 0.5})["OUTPUT"]
    assert column(predicted, "pred_mean") == pytest.approx(column(result, "pred_mean"))
    every_style_draws_each_area_once(predicted)
    assert min(column(processing.run("whatif:derivatives", given)["OUTPUT"], "d_poverty")) > 0
    validation = {**prefilled("validate", result), "PREVIEW": True, "FOLDS": 2}
    validation = processing.run("whatif:validate", validation)
    assert "glm" in column(validation["OUTPUT"], "method")
    report = Path(processing.run("whatif:report", given)["OUTPUT"]).read_text("utf-8")
    assert validation["VERDICT"].split(". ")[0] in html.unescape(report)
    with pytest.raises(QgsProcessingException, match="has no classes"):
        processing.run("whatif:derivatives", {**given, "CLASS": "1"})


def test_every_algorithm_takes_classes_held_as_codes(plugin, project, tmp_path):
    values = outcomes()
    values["band"] = [10 * (1 + [LOW, MIDDLE, HIGH].index(band)) for band in values["band"]]
    layer = project.addMapLayer(make_layer(values))
    chosen = {**QUICK, "INPUT": layer, "TARGET": "band", "FAMILY": 3, "PRIOR_MAX_EXPERTS": 2}
    given = {"INPUT": layer, "MODEL": processing.run("whatif:fit", chosen)["MODEL"]}
    later = {**given, "MAX_SWEEPS": 20, "OUTPUT": str(tmp_path / "later.shp")}
    result = QgsVectorLayer(processing.run("whatif:continue", later)["OUTPUT"])
    assert result.fields().names()[-6:-1] == ["pred_class", "pred_prob", "p_10", "p_20", "p_30"]
    assert [label.split()[0] for [label] in drawn(result)] == column(result, "pred_class")
    assert set(column(processing.run("whatif:predict", given)["OUTPUT"], "pred_class")) > {"10"}
    for label, sign in (("10", -1), (None, 1)):
        slopes = processing.run("whatif:derivatives", {**given, "CLASS": label})["OUTPUT"]
        assert sign * np.mean(column(slopes, "d_poverty")) > 0
    changes = {**given, "CHANGES": ["poverty", "add", -1]}
    totals = [processing.run("whatif:scenario", {**changes, "CLASS": c}) for c in (10, 20, 30)]
    assert sum(total["TOTAL"] for total in totals) == pytest.approx(0, abs=1e-3)
    processing.run("whatif:validate", {**chosen, "FOLDS": 2})
    report = Path(processing.run("whatif:report", given)["OUTPUT"]).read_text("utf-8")
    assert "band is 10" in report and "band is 30" in report
    with pytest.raises(QgsProcessingException, match=r"no class “40”\. Its classes are “10”"):
        processing.run("whatif:scenario", {**changes, "CLASS": "40"})
    with pytest.raises(QgsProcessingException, match="threshold"):
        processing.run("whatif:predict", {**given, "THRESHOLD": 0.5})


@pytest.mark.parametrize("cases", [-1, 5000])
def test_impossible_cases_are_named_by_field_and_feature(desktop, project, cases):
    values = outcomes()
    values["ill"] = [*map(float, values["ill"][:-1]), float(cases)]
    layer = project.addMapLayer(make_layer(values))
    assert preview(desktop, layer, "ill", "binomial", "people") is None
    assert f"“ill” is {cases} in feature 49" in desktop.fit_dialog.message.text()


def test_a_model_with_basis_functions_says_that_it_needs_python(layer, tmp_path):
    table, path = mixexp.Table(census()), tmp_path / "own.mixexp"
    options = {"basis": lambda inputs: inputs["poverty"] ** 3, "preview": True, "chains": 1}
    mixexp.fit(table, "illness", ["poverty"], **options).save(path)
    with pytest.raises(QgsProcessingException, match=r"basis functions.*Open it in Python"):
        processing.run("whatif:predict", {"INPUT": layer, "MODEL": str(path)})


@pytest.mark.parametrize(
    ("size", "base", "first"),
    [
        (0.1, 1, "0.10 to 0.20"),
        (1e-3, 1000, "1.0 to 2.0 per 1000"),
        (1e-9, 10**9, "1.0 to 2.0 per 1000000000"),
    ],
)
def test_small_rates_are_put_per_thousand_or_more(size, base, first):
    found = classes(size * np.array([1.01, 2, 3, 4]), WARM, Legend(base=base))
    assert next(found)[-1].replace(",", "") == first
