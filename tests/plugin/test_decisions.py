"""From a scenario to a plan, to wards and to one page, in the panel and in Processing."""

import html
from pathlib import Path

import numpy as np
import processing
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsLayoutItemLabel,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtWidgets import QScrollArea

from spatial_whatif.ui.layers.link import model_of
from spatial_whatif.ui.layers.maps import _diverging
from spatial_whatif.ui.layers.style import DIVERGING, Legend
from spatial_whatif.ui.scenarios.live_map import scratch
from tests.plugin.support import (
    census,
    choose,
    click_feature,
    column,
    drawn,
    legend,
    make_layer,
    press,
    run_fit,
    wait_until,
)
from tests.plugin.test_scenario_dock import cells, change, retype, total

pytestmark = pytest.mark.oldest
PEOPLE, WARDS = np.array(census()["people"]), np.array(census()["ward"])
COUNTING = {"WEIGHTS": "people", "PER": 100}


@pytest.fixture
def result(desktop, project):
    layer = project.addMapLayer(make_layer(census()))
    project.addMapLayer(make_layer(shape="Point")).setName("clinics")
    return run_fit(desktop, layer)


@pytest.fixture
def dock(desktop, result):
    dock = desktop.open_scenarios()
    dock.form.weights.setField("people")
    dock.form.per.setValue(100)
    return dock


def budget(dock, amount="20"):
    """Every area costs the same, so the most populous gain most."""
    dock.pages.setCurrentIndex(1)
    form = dock.form.budget
    choose(form.unit, False)
    retype(form.limit, "-0.5")
    retype(form.amount, amount)
    retype(form.cost, "2 * 2")
    total(dock)
    assert "lower or a higher illness" in dock.sentence.text()
    choose(dock.form.better, True)
    return total(dock)


def test_a_plan_is_mapped_kept_as_a_scenario_and_saved(desktop, dock, project, result):
    planned, layer = budget(dock), scratch(project)
    chosen = np.array(column(layer, "spend")) > 0
    assert sum(column(layer, "spend")) == pytest.approx(20)
    assert (
        PEOPLE[chosen].min() > np.median(PEOPLE) and "than an even spread" in dock.sentence.text()
    )
    assert planned == pytest.approx(2 * PEOPLE @ column(layer, "move") / 100, rel=0.05)
    assert legend(layer)[0] == "Spending" and dock.results.ranking.rowCount() == chosen.sum()
    assert [labels == ["Not chosen"] for labels in drawn(layer)] == (~chosen).tolist()
    assert len(legend(layer)) <= 5 and max(map(len, legend(layer))) < 32
    press(dock.keep_button)
    assert total(dock) == pytest.approx(planned) and dock.names.currentText() == "Plan 1"
    assert "even spread" in dock.results.answer.changes.effect.chosen_by
    retype(dock.form.changes.rows[0].value.lineEdit(), "0.5")
    assert total(dock) == pytest.approx(planned / 2, rel=0.05)
    assert not dock.results.answer.changes.effect.chosen_by
    desktop.open_scenarios(result)  # from the project
    assert total(dock) == pytest.approx(planned / 2, rel=0.05)
    dock.pages.setCurrentIndex(1)
    assert total(dock) == pytest.approx(planned)


def test_a_budget_may_part_its_thousands_and_a_cap_goes_with_its_groups(dock):
    budget(dock, "1,000")
    assert "of the budget of 1,000" in dock.sentence.text()
    dock.form.by.setField("ward")
    retype(dock.form.budget.cap, "2")
    total(dock)
    assert dock.results.answer.changes.allocation.spent == pytest.approx(6)
    dock.pages.setCurrentIndex(0)
    dock.form.by.setField("")
    dock.pages.setCurrentIndex(1)
    assert total(dock) and dock.results.answer.changes.allocation.spent > 50


def test_which_way_is_better_sets_the_ranking_the_chance_and_the_colours(dock, project):
    change(dock, "poverty", "Set to an expression", '"poverty" * 2')
    for lower, outcome, best in ((True, "fall", np.argmin), (False, "rise", np.argmax)):
        choose(dock.form.better, lower)
        total(dock)
        layer = scratch(project)
        first = best(column(layer, "contribution"))
        assert cells(dock.results.ranking)[0].endswith(f"Area {first}")
        assert dock.results.totals.horizontalHeaderItem(3).text().endswith(outcome)
        label = drawn(layer)[best(column(layer, "change"))][0]
        [item] = [each for each in layer.renderer().legendSymbolItems() if each.label() == label]
        assert item.symbol().color().name() == DIVERGING[0]


def test_totals_sort_by_value_and_the_buttons_do_not_scroll(dock):
    dock.form.by.setField("ward")
    change(dock, "poverty", "Add", "-1")
    table, by_size = (
        dock.results.totals,
        sorted(set(WARDS), key=lambda w: -PEOPLE[w == WARDS].sum()),
    )
    table.sort_by(1)
    assert cells(table) == ["All areas", *by_size]
    table.sort_by(1)
    assert cells(table) == ["All areas", *by_size[::-1]]
    assert "poverty goes from" in dock.results.levels.text()
    assert dock.form.changes.rows[0].range.text().startswith("Now from −")
    assert not dock.findChild(QScrollArea).isAncestorOf(dock.report_button)


def test_the_scenarios_map_answers_a_click_and_leaves_the_users_layers_be(
    host, desktop, dock, project, result
):
    change(dock, "poverty", "Add", "-1")
    layer = scratch(project)
    names = [each.name() for each in project.layerTreeRoot().layerOrder()]
    assert names == ["clinics", layer.name(), result.name(), "areas"]
    project.layerTreeRoot().findLayer(result.id()).setItemVisibilityChecked(False)
    click_feature(host, layer, "Area 3")
    window = desktop.tool.dialog
    assert (
        "Here it goes from" in window.scenario.text()
        and ": −2.0" in window.scenario.text().replace("−1.9", "−2.0")
    )
    window.pages.setCurrentWidget(window.why_page)
    assert sum(window.parts[1].values()) == pytest.approx(window.area.pred_mean)
    layer.setRenderer(QgsSingleSymbolRenderer(QgsSymbol.defaultSymbol(layer.geometryType())))
    change(dock, "poverty", "Add", "1")
    budget(dock)
    assert scratch(project) is layer and layer.renderer().type() == "singleSymbol"


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([-5.0] * 3, ["-5.01 to -4.99"]),
        ([10, 12, 14, 16], ["9.9 to 12.0", "12.0 to 14.0", "14.0 to 16.1"]),
        ([-0.1, 3, 7], ["-0.2 to 1.0", "1.0 to 2.9", "2.9 to 4.9", "4.9 to 7.1"]),
    ],
)
def test_a_legend_shows_the_range_of_the_data(areas, values, labels):
    assert [rule[0] for rule in _diverging(areas, "x", np.array(values, float), Legend())] == labels


def test_the_brief_is_a_layout_with_a_map_of_its_own(host, dock, project):
    dock.form.by.setField("ward")
    retype(dock.names.lineEdit(), "Less [% 1 + 1 %]")
    change(dock, "poverty", "Add", "-1")
    press(dock.brief_button)
    layout = project.layoutManager().layoutByName(host.designed)
    texts = {i.id(): i.currentText() for i in layout.items() if isinstance(i, QgsLayoutItemLabel)}
    assert "1 + 1" in texts["Title"] and "Preview" in texts["Trust"]
    assert texts["Total"].removeprefix("We would expect ")[:-1] in dock.sentence.text()
    assert all(layout.itemById(name) for name in ("Legend", "Scale bar", "Top places"))
    boundaries, mapped = layout.itemById("Map").layers()
    assert boundaries.renderer().type() == "mergedFeatureRenderer"
    change(dock, "poverty", "Add", "1")
    assert max(column(mapped, "change")) < 0 and mapped.providerType() == "ogr"


def test_a_plan_from_processing_reaches_the_report_the_wards_and_a_pdf(result, tmp_path):
    given = {"INPUT": result, "FIELD": "poverty", "BUDGET": 20, "COST": 4, "LIMIT": -0.5}
    plan = processing.run(
        "whatif:allocate", {**given, **COUNTING, "OUTPUT": str(tmp_path / "p.gpkg")}
    )
    moves = np.array(column(QgsVectorLayer(plan["OUTPUT"]), "move"))
    assert plan["SPENT"] == pytest.approx(20) and plan["DISTINCT"] and plan["OVER_EVEN"] > 0
    assert plan["TOTAL"] == pytest.approx(2 * PEOPLE @ moves / 100, rel=0.05)
    stored = {"INPUT": result, "SCENARIO": plan["SCENARIO"]}
    page = {
        "INPUT": result,
        "SCENARIO_FILES": [plan["SCENARIO"]],
        "OUTPUT": str(tmp_path / "r.html"),
    }
    text = html.unescape(Path(processing.run("whatif:report", page)["OUTPUT"]).read_text("utf-8"))
    assert plan["SENTENCE"].split(". ")[0] in text and "than an even spread" in text
    wards = processing.run("whatif:summarise", {**stored, "GROUP_BY": "ward"})["OUTPUT"]
    assert sum(column(wards, "total")) == pytest.approx(plan["TOTAL"])
    pdf = processing.run("whatif:brief", {**stored, "OUTPUT": str(tmp_path / "brief.pdf")})[
        "OUTPUT"
    ]
    assert Path(pdf).read_bytes().startswith(b"%PDF")
    with pytest.raises(QgsProcessingException, match="floors add up to 30"):
        processing.run("whatif:allocate", {**given, **COUNTING, "GROUP_BY": "ward", "FLOOR": 10})


def test_a_scenario_for_a_selection_keeps_to_it_in_its_file(result):
    result.selectByIds([3, 4, 30])
    given = {"INPUT": QgsProcessingFeatureSourceDefinition(result.id(), True), **COUNTING}
    found = processing.run("whatif:scenario", {**given, "CHANGES": ["poverty", "add", -1]})
    stored = {"INPUT": result, "SCENARIO": found["SCENARIO"], "GROUP_BY": "ward"}
    wards = processing.run("whatif:summarise", stored)["OUTPUT"]
    assert sum(column(wards, "altered")) == 3
    assert sum(column(wards, "total")) == pytest.approx(found["TOTAL"])


def test_wards_are_dissolved_from_a_field_or_from_boundaries_and_answer_a_click(
    host, desktop, project, result, tmp_path
):
    given = {"INPUT": result, "WEIGHTS": "people"}
    file = processing.run(
        "whatif:summarise", {**given, "GROUP_BY": "ward", "OUTPUT": str(tmp_path / "w.gpkg")}
    )
    wards = QgsVectorLayer(file["OUTPUT"])
    assert [each.geometry().area() / 1e6 for each in wards.getFeatures()] == [14, 21, 14]
    means = np.array(column(result, "pred_mean"))
    expected = [
        np.average(means, weights=PEOPLE * (name == WARDS)) for name in column(wards, "group")
    ]
    assert column(wards, "pred_mean") == pytest.approx(expected)
    assert {"Estimated", "Predicted mean", "Observed"} <= set(wards.listStylesInDatabase()[2])
    degrees = QgsCoordinateReferenceSystem("EPSG:4326")
    moved = wards.materialize(
        QgsFeatureRequest().setDestinationCrs(degrees, project.transformContext())
    )
    again = processing.run("whatif:summarise", {**given, "BOUNDARIES": moved, "NAMES": "group"})
    assert column(again["OUTPUT"], "pred_mean") == pytest.approx(expected)
    project.addMapLayer(wards, False)
    project.layerTreeRoot().insertLayer(0, wards)
    wait_until(lambda: wards in host.canvas.layers())
    click_feature(host, result, "Area 20")
    wait_until(lambda: not desktop.tool.job.busy)
    assert desktop.tool.dialog.heading.text() == "Mid (21 areas)"
    assert desktop.tool.dialog.area.pred_mean == pytest.approx(expected[1])


def test_parts_are_mapped_and_a_result_is_not_added_beneath_others(host, project, result):
    host.setActiveLayer(result)
    processing.runAndLoadResults(
        "whatif:contributions", {"INPUT": result, "OUTPUT": "TEMPORARY_OUTPUT"}
    )
    wait_until(lambda: True)
    order = project.layerTreeRoot().layerOrder()
    [parts] = [layer for layer in order if "Parts of illness" in layer.name()]
    assert order.index(parts) == order.index(result) - 1
    sums = np.sum(
        [column(parts, f"part_{n}") for n in ("baseline", "poverty", "greenery", "place")], 0
    )
    assert sums == pytest.approx(column(result, "pred_mean"))
    assert legend(parts)[0] == "Part: poverty"


def test_aliases_show_in_titles_sentences_and_lists(host, desktop, project):
    layer = project.addMapLayer(make_layer(census()))
    for name, alias in {"illness": "Long-term illness", "poverty": "Poverty score"}.items():
        layer.setFieldAlias(layer.fields().indexOf(name), alias)
    result = run_fit(desktop, layer, inputs=("poverty (Poverty score)", "greenery"))
    assert (
        result.name().endswith("Predicted Long-term illness")
        and model_of(result).target == "illness"
    )
    click_feature(host, result, "Area 3")
    assert desktop.tool.dialog.area.effects == ["Poverty score", "greenery"]
    dock = desktop.open_scenarios()
    change(dock, "Poverty score", "Add", "-1")
    assert "Poverty score 1 lower" in dock.sentence.text()


def test_a_threshold_is_mapped_first_and_named_in_the_legend(result):
    layer = processing.run("whatif:predict", {"INPUT": result, "THRESHOLD": 11.5})["OUTPUT"]
    assert all(label.startswith("Chance above 11.5: ") for label in legend(layer))


def test_a_newcomer_finds_three_buttons_help_and_the_sample(host, desktop, project, result):
    assert [a.text() for a in desktop.toolbar.actions() if a.text()] == [
        "Fit a Model…",
        "Explain an Area",
        "Scenarios",
    ]
    assert desktop.fit_dialog.outcome.isVisible()
    desktop.sample_action.trigger()
    sample = desktop.fit_dialog.form.layer.currentLayer()
    assert "Clarke" in column(sample, "County") and not desktop.fit_dialog.outcome.isVisible()
    desktop.help_action.trigger()
    pages = desktop.help.pages
    assert "Fit a model" in pages.toPlainText()
    assert pages.loadResource(2, QUrl("images/tutorial-fit.png")).width() == 680
