"""Areas over time, checks of a total, and the project's fits side by side."""

from pathlib import Path

import numpy as np
import processing
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDateTimeRange,
    QgsExpressionContextUtils,
    QgsFeatureRequest,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProcessingException,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QSize, QTime

from spatial_whatif.ui.layers.link import model_of
from spatial_whatif.ui.scenarios.live_map import scratch
from tests.plugin.support import (
    QUICK,
    SIDE,
    census,
    choose,
    click_feature,
    column,
    fill,
    finish,
    make_layer,
    press,
    press_preview,
    run_fit,
    save_layer,
    wait_until,
)
from tests.plugin.test_scenario_dock import cells, change, total

pytestmark = pytest.mark.oldest
YEARS, COUNT = (2011, 2016, 2021), SIDE**2


def wide():
    """Within an area illness rises by 1 for each point of poverty, and between areas by 3."""
    rng, base = np.random.default_rng(1), census()
    table = {"name": base["name"], "people": base["people"], "greenery": base["greenery"]}
    for step, year in enumerate(YEARS):
        poverty = 10 + np.array(base["poverty"]) + 0.4 * rng.standard_normal(COUNT)
        illness = poverty + 2 * np.array(base["poverty"]) + 5 * step + rng.normal(0, 0.1, COUNT)
        table.update({f"poverty_{year}": poverty.tolist(), f"illness_{year}": illness.tolist()})
    return table


def stack(layer, **more):
    return processing.run("whatif:stack", {"INPUT": layer, "OUTPUT": "memory:", **more})["OUTPUT"]


@pytest.fixture
def result(desktop, project):
    dialog = fill(desktop, project.addMapLayer(stack(make_layer(wide()))))
    wait_until(dialog.question.isVisible)
    assert "over “time”" in dialog.question.buttons[0].text()
    press(dialog.question.buttons[0])
    press_preview(dialog)
    layer = finish(dialog)
    assert layer is not None, dialog.message.text()
    return layer


@pytest.fixture
def dock(desktop, result):
    dock = desktop.open_scenarios()
    dock.form.weights.setField("people")
    dock.form.per.setValue(100)
    return dock


def frame(year):
    return QgsDateTimeRange(*(QDateTime(QDate(y, 1, 1), QTime(0, 0)) for y in (year, year + 1)))


def picture(layer, year=None):
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setOutputSize(QSize(70, 70))
    settings.setExtent(QgsRectangle(385_000, 385_000, 392_000, 392_000))
    if year:
        settings.setIsTemporal(True)
        settings.setTemporalRange(frame(year))
    context = settings.expressionContext()
    context.appendScope(QgsExpressionContextUtils.mapSettingsScope(settings))
    settings.setExpressionContext(context)
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    image = job.renderedImage()
    return [
        image.pixelColor(5 + 10 * (n % SIDE), 5 + 10 * (n // SIDE)).name() for n in range(COUNT)
    ]


def test_a_wide_layer_and_a_layer_for_each_year_stack_alike(plugin, project, tmp_path):
    table, layers = wide(), []
    long = stack(save_layer(make_layer(table), tmp_path / "wide.gpkg"), OUTPUT=None)
    assert column(long, "time") == [str(year) for year in YEARS for _ in range(COUNT)]
    assert column(long, "area") == 3 * list(range(1, COUNT + 1))
    truth = [value for year in YEARS for value in table[f"illness_{year}"]]
    assert column(long, "illness") == pytest.approx(truth, abs=1e-4)
    for year, name in zip(YEARS, ("illness", "ILLNESS", "illness_2021")):
        people = table["people"] if year > 2011 else list(map(str, table["people"]))
        layer = make_layer({"name": table["name"], name: table[f"illness_{year}"], "pop": people})
        crs = QgsCoordinateReferenceSystem("EPSG:27700" if year < 2021 else "EPSG:4326")
        request = QgsFeatureRequest().setDestinationCrs(crs, project.transformContext())
        layers.append(layer.materialize(request))
        project.addMapLayer(layers[-1]).setName(f"census {year}")
    other = stack(layers[0], OTHERS=layers)
    assert other.fields().names() == ["name", "illness", "pop", "time"]
    assert column(other, "illness") == pytest.approx(truth, abs=1e-4)
    assert column(other, "pop") == 3 * list(map(str, table["people"]))
    assert other.extent().width() == pytest.approx(7000, abs=1)
    with pytest.raises(QgsProcessingException, match="needs a time of its own"):
        stack(layers[0], OTHERS=layers, TIMES="2011; 2021")
    with pytest.raises(QgsProcessingException, match="two or more times"):
        stack(layers[0])


def test_the_map_shows_the_latest_time_or_the_controllers(result):
    assert column(result, "shown") == [0] * 2 * COUNT + [1] * COUNT
    drawn = {year: picture(result, year) for year in (None, *YEARS)}
    assert drawn[None] == drawn[2021] != drawn[2016] != drawn[2011]
    for year in YEARS:
        result.setSubsetString(f"time = '{year}'")
        assert picture(result, year) == drawn[year] and "#ffffff" not in drawn[year]
    result.setSubsetString("time = '2011'")
    assert set(picture(result)) == {"#ffffff"}


def test_a_click_is_on_the_time_shown_and_has_the_areas_path(desktop, host, result, tmp_path):
    dialog, table = desktop.tool.dialog, wide()
    click_feature(host, result, "Area 9")
    assert dialog.heading.text() == "Area 9, 2021"
    assert dialog.area.observed == pytest.approx(table["illness_2021"][9], abs=1e-4)
    assert "overstates" in dialog.sentence.text() and "greenery" in dialog.sentence.text()
    dialog.pages.setCurrentWidget(dialog.over_time)
    assert dialog.path.times == list(map(str, YEARS))
    assert dialog.path.observed == pytest.approx(
        [table[f"illness_{y}"][9] for y in YEARS], abs=1e-4
    )
    dialog.pages.setCurrentWidget(dialog.response)
    assert dialog.response.goal.input.count() == 1
    try:
        host.canvas.setTemporalRange(frame(2012))
        click_feature(host, result, "Area 9")
        assert dialog.heading.text() == "Area 9, 2011"
        choose(dialog.scope, 2)
        wait_until(lambda: not desktop.tool.job.busy)
        assert dialog.heading.text() == "All 49 areas, 2011"
        assert dialog.area.observed == pytest.approx(np.mean(table["illness_2011"]), abs=1e-4)
    finally:
        host.canvas.setTemporalRange(QgsDateTimeRange(QDateTime(), QDateTime()))


def test_a_total_is_of_one_time_and_rests_on_change(dock, project, result, tmp_path):
    change(dock, "poverty", "add", "-1")
    found = total(dock)
    assert found == pytest.approx(-sum(wide()["people"]) / 100, rel=0.15)
    assert "49 areas in 2021" in dock.sentence.text() and "overstates" in dock.sentence.text()
    choose(dock.form.time, "2011")
    earlier = total(dock)
    assert "49 areas in 2011" in dock.sentence.text()
    layer = scratch(project)
    assert column(layer, "shown") == column(layer, "altered") == [1] * COUNT + [0] * 2 * COUNT
    assert len(set(picture(layer)) - {"#ffffff", "#c9c7c2"}) > 0
    asked = {"INPUT": result, "WEIGHTS": "people", "PER": 100, "CHANGES": ["poverty", "add", -1]}
    assert processing.run("whatif:scenario", {**asked, "TIME": "2011"})["TOTAL"] == earlier
    with pytest.raises(QgsProcessingException, match="No chosen row is of the time “2012”"):
        processing.run("whatif:scenario", {**asked, "TIME": "2012"})
    processing.run("whatif:brief", {"INPUT": result, "SCENARIO": "Scenario 1"})
    change(dock, "greenery", "add", "1")
    total(dock)
    assert "hardly changes within areas" in dock.sentence.text()
    assert "nan" not in str(cells(dock.results.totals)).lower()
    page = processing.run("whatif:report", {"INPUT": result, "TRUST": True})["OUTPUT"]
    assert "hardly changes within areas" in Path(page).read_text("utf-8")


def test_the_other_algorithms_take_a_model_of_several_times(result):
    test = processing.run("whatif:backtest", {"INPUT": result})
    assert test["RATIO"] == pytest.approx(1, abs=0.2) and Path(test["CHART"]).stat().st_size
    slopes = processing.run("whatif:derivatives", {"INPUT": result})["OUTPUT"]
    assert np.median(column(slopes, "d_poverty")) == pytest.approx(1, abs=0.15)
    assert np.median(column(slopes, "between_poverty")) > 2
    assert "d_greenery" not in slopes.fields().names()
    asked = {"INPUT": result, "GROUP_BY": "name", "TIME": "2016"}
    groups = processing.run("whatif:summarise", asked)["OUTPUT"]
    assert sorted(column(groups, "observed")) == pytest.approx(sorted(wide()["illness_2016"]), 1e-4)
    money = {"FIELD": "poverty", "BUDGET": 5, "LIMIT": "-0.5", "WEIGHTS": "people", "PER": 100}
    plan = processing.run("whatif:allocate", {"INPUT": result, **money})["OUTPUT"]
    assert sum(filter(None, column(plan, "spend")[2 * COUNT :])) == pytest.approx(5)
    processing.run("whatif:contributions", {"INPUT": result})


def test_a_check_of_trust_runs_behind_the_panel_and_reaches_the_report(desktop, project):
    result = run_fit(desktop, project.addMapLayer(make_layer(census())))
    dock = desktop.open_scenarios()
    page = dock.results.trust
    change(dock, "poverty", "add", "-1")
    total(dock)
    dock.results.setCurrentWidget(page.parentWidget())
    press(page.button)
    press(page.cancel_button)
    wait_until(lambda: not page.job.busy)
    assert page.trust is None
    press(page.button)
    wait_until(lambda: not page.job.busy)
    lines, answers = page.trust.lines, {a.label: a.mean for a in page.trust.answers}
    assert (
        answers["A straight line"] == pytest.approx(-2, abs=0.1) and "Without greenery" in answers
    )
    report = Path(processing.run("whatif:report", {"INPUT": result})["OUTPUT"])
    assert "How far can I trust this?" in report.read_text("utf-8")
    change(dock, "poverty", "add", "-0.5")
    total(dock)
    assert page.trust is None and not page.lines.text()
    report = Path(processing.run("whatif:report", {"INPUT": result})["OUTPUT"])
    assert "How far can I trust this?" not in report.read_text("utf-8")
    change(dock, "poverty", "add", "-1")
    total(dock)
    assert page.trust.lines == lines
    found = processing.run("whatif:trust", {"INPUT": result, "SCENARIO": "Scenario 1"})
    assert found["VERDICT"].splitlines() == list(lines)
    assert column(found["OUTPUT"], "change") == list(answers.values())


def test_fits_are_named_compared_and_varied(desktop, project, areas):
    for name, inputs in (("Poverty alone", ["poverty"]), ("Both", ["poverty", "greenery"])):
        dialog = fill(desktop, areas, inputs=inputs)
        dialog.form.name.setText(name)
        press_preview(dialog)
        assert finish(dialog).name().endswith(name)
    asked = {**QUICK, "INPUT": areas, "TARGET": "poverty", "INPUTS": ["greenery"]}
    project.addMapLayer(processing.run("whatif:fit", asked)["OUTPUT"])
    window = desktop.open_fits()
    wait_until(lambda: not window.job.busy)
    best, worse, other = window.rows
    assert best["name"].endswith("Both") and worse["verdict"].startswith("Clearly worse")
    assert other["verdict"].startswith("No other fit")
    table = processing.run("whatif:compare", {})["OUTPUT"]
    assert column(table, "score") == [row["score"] for row in window.rows]
    window.table.selectRow(1)
    press(window.vary_button)
    form = desktop.fit_dialog.form
    assert form.inputs.ticked() == ["poverty"]
    assert model_of(form.layer.currentLayer()).inputs == ["poverty"]
    with pytest.raises(QgsProcessingException, match="not the result of a fit"):
        processing.run("whatif:compare", {"FITS": [areas]})
