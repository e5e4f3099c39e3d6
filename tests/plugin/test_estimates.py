"""This area and areas like it, ratios, and the kinds of fit that change what is on screen."""

import csv
from pathlib import Path

import numpy as np
import processing
import pytest
from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsVectorLayer

from spatial_whatif import mixexp
from spatial_whatif.ui.dialogs.area_export import export_area, export_ratios
from spatial_whatif.ui.dialogs.map_tool import ALL
from spatial_whatif.ui.dialogs.widgets import WARNING
from spatial_whatif.ui.layers.link import model_of
from spatial_whatif.ui.layers.maps import EXCESS, EXCESS_CHANCE, MEAN, OWN
from tests.plugin.support import (
    ESTIMATES,
    FITTED,
    census,
    choose,
    click_feature,
    column,
    drawn,
    legend,
    make_layer,
    wait_until,
)

QUICK = {"INPUTS": ["poverty", "greenery"], "PREVIEW": True, "CHAINS": 1}
DEATHS = {"TARGET": "deaths", "FAMILY": 2, "EXPOSURE": "expected"}
PRICE = {"TARGET": "price", "FAMILY": 4}


def table():
    """Deaths and prices rise with poverty, but the poorest area has few deaths."""
    values, random = census(), np.random.default_rng(6)
    poverty, expected = np.array(values["poverty"]), np.array(values["people"]) / 10 + 40
    risks = np.exp(0.3 * poverty + random.normal(0, 0.2, len(poverty)))
    risks[poverty.argmax()] = 0.6
    return {
        **values,
        "expected": expected.tolist(),
        "deaths": random.poisson(expected * risks).tolist(),
        "price": random.gamma(50, 20 * np.exp(0.3 * poverty)).tolist(),
    }


POOREST = int(np.argmax(table()["poverty"]))


class Log(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.warnings = []

    def pushWarning(self, text):
        self.warnings.append(text)


@pytest.fixture
def fit(plugin, project, tmp_path):
    def fit(values=None, **chosen):
        given = {"INPUT": make_layer(values or table()), "OUTPUT": str(tmp_path / "fit.gpkg")}
        output = processing.run("whatif:fit", {**QUICK, **given, **chosen})["OUTPUT"]
        plugin.desktop.start_tool()
        return project.addMapLayer(QgsVectorLayer(output))

    return fit


def label_in(layer, style, row):
    layer.styleManager().setCurrentStyle(style)
    return drawn(layer)[row]


@pytest.mark.oldest
def test_a_disease_map_shows_each_areas_own_risk_first(host, desktop, fit):
    result = fit(**DEATHS)
    assert result.renderer().classAttribute() == "est_mean"
    assert all(label.startswith("This area: ") for label in legend(result))
    assert (
        result.attributeAlias(result.fields().indexOf("pred_mean")) == "pred_mean (areas like it)"
    )
    feature = click_feature(host, result, f"Area {POOREST}")
    assert feature["est_hi"] < 1 < feature["pred_lo"] and feature["p_excess"] < 0.05
    dialog = desktop.tool.dialog
    assert vars(dialog.area.own) == pytest.approx({name: feature[name] for name in ESTIMATES})
    assert "\nThis area: observed 0." in dialog.values.text()
    assert "\nAreas like it: predicted 1." in dialog.values.text()


@pytest.mark.oldest
def test_the_algorithm_gives_the_fits_fields_and_styles(fit):
    result = fit(TARGET="illness", WEIGHTS="people")
    assert all(label.startswith("Areas like it: ") for label in legend(result))
    own = processing.run("whatif:estimate", {"INPUT": result})["OUTPUT"]
    assert own.fields().names() == result.fields().names()
    for name in FITTED:
        assert column(own, name) == pytest.approx(column(result, name))
    assert own.styleManager().currentStyle() == OWN
    highest = int(np.argmax(column(own, "excess")))
    assert label_in(own, EXCESS, highest)[0] == legend(own)[7]
    for style in (MEAN, OWN, EXCESS, EXCESS_CHANCE):
        own.styleManager().setCurrentStyle(style)
        colours = [[label for label in each if "Dotted" not in label] for each in drawn(own)]
        assert set(map(len, colours)) == {1}, style


def test_what_has_no_estimate_is_refused_but_a_fit_is_never_lost(fit):
    result = fit(**DEATHS)
    model = str(Path(result.source()).with_suffix(".mixexp"))
    bare = make_layer({name: values for name, values in table().items() if name != "deaths"})
    given = {"INPUT": bare, "MODEL": model}
    with pytest.raises(QgsProcessingException, match="“deaths”"):
        processing.run("whatif:estimate", given)
    later = processing.run("whatif:continue", {**given, "MAX_SWEEPS": 20})["OUTPUT"]
    assert "pred_mean" in later.fields().names() and "est_mean" not in later.fields().names()
    classes = processing.run("whatif:fit", {**QUICK, "INPUT": bare, "TARGET": "ward", "FAMILY": 3})
    with pytest.raises(QgsProcessingException, match="holds classes"):
        processing.run("whatif:estimate", {"INPUT": bare, "MODEL": classes["MODEL"]})


@pytest.mark.parametrize(
    ("chosen", "key", "style"),
    [(DEATHS, "ratio", "Rate ratio"), (PRICE, "percent", "Difference in per cent")],
    ids=["deaths", "price"],
)
def test_ratios_reach_the_window_the_layer_and_the_log(
    host, desktop, fit, tmp_path, chosen, key, style
):
    result, dialog = fit(**chosen), desktop.tool.dialog
    click_feature(host, result, "Area 8")
    dialog.pages.setCurrentIndex(3)
    found = processing.run("whatif:derivatives", {"INPUT": result})
    ratios, layer = dialog.area.ratios, found["OUTPUT"]
    assert column(layer, f"{key}_poverty")[8] == pytest.approx(ratios.median[0])
    assert column(layer, "step_poverty")[8] == ratios.steps[0]
    assert all(label_in(layer, f"{style}: poverty", row) for row in range(49))
    choose(dialog.scope, ALL)
    wait_until(lambda: dialog.area is not None)
    assert dialog.pages.currentWidget() is dialog.ratio_page and dialog.area.own is None
    figures = dialog.ratios.figure.axes[0].texts[0].get_text()
    assert figures.replace("(", "(90% interval: ") in found["RATIOS"]
    export_ratios(dialog.area, dialog.area.ratios, "All", tmp_path / "ratios.csv", "csv")
    first, _ = csv.DictReader((tmp_path / "ratios.csv").read_text("utf-8-sig").splitlines())
    assert float(first["median"]) == pytest.approx(dialog.area.ratios.median[0])


@pytest.mark.oldest
def test_a_model_with_no_inputs_maps_explains_and_reports(host, desktop, fit, tmp_path):
    result, dialog = fit(**DEATHS, INPUTS=[]), desktop.tool.dialog
    feature = click_feature(host, result, "Area 8")
    assert (
        "typical level" in dialog.values.text() and dialog.pages.currentWidget() is dialog.density
    )
    assert [tab for tab in range(dialog.pages.count()) if dialog.pages.isTabEnabled(tab)] == [2]
    export_area(dialog.area, "Eight", tmp_path / "area.csv", "csv", per_sd=False)
    [row] = csv.DictReader((tmp_path / "area.csv").read_text("utf-8-sig").splitlines())
    assert float(row["est_mean"]) == pytest.approx(feature["est_mean"])
    choose(dialog.scope, ALL)
    wait_until(lambda: dialog.area is not None)
    desktop.open_diagnostics(result)
    assert "has no inputs" in desktop.open_scenarios().sentence.text()
    for name, more in (("derivatives", {}), ("scenario", {"CHANGES": ["poverty", "add", 1]})):
        with pytest.raises(QgsProcessingException, match="has no inputs"):
            processing.run(f"whatif:{name}", {"INPUT": result, **more})
    report = processing.run("whatif:report", {"INPUT": result})["OUTPUT"]
    assert "Areas that stand out" in Path(report).read_text("utf-8")


@pytest.mark.parametrize("kind", ["censored", "fractional", "districts", "price"])
def test_everything_after_a_fit_works(host, desktop, fit, kind):
    values, chosen = table(), PRICE if kind == "price" else DEATHS
    if kind == "censored":
        values["deaths"] = ["<60" if cases < 60 else str(cases) for cases in values["deaths"]]
    if kind == "fractional":
        values["deaths"] = [cases + 1 / 3 for cases in values["deaths"]]
    result = fit(values, **chosen, GROUPS="ward" if kind == "districts" else None)
    assert None not in column(result, "est_mean")
    assert (None in column(result, "residual")) == (kind == "censored")
    row, dialog = values["deaths"].index("<60") if kind == "censored" else 8, desktop.tool.dialog
    feature = click_feature(host, result, f"Area {row}")
    assert dialog.area.own.est_mean == pytest.approx(feature["est_mean"])
    assert ("to 59 cases" in dialog.values.text()) == (kind == "censored")
    for page in range(4):
        dialog.pages.setCurrentIndex(page)
    assert dialog.density.density is not None
    total = processing.run(
        "whatif:scenario", {"INPUT": result, "CHANGES": ["poverty", "add", -0.5]}
    )
    assert total["TOTAL_HI"] < 0
    assert ("lower on average" if kind == "price" else "fewer cases") in total["SENTENCE"]
    assert (
        np.mean(
            column(processing.run("whatif:derivatives", {"INPUT": result})["OUTPUT"], "d_poverty")
        )
        > 0
    )
    report = Path(processing.run("whatif:report", {"INPUT": result})["OUTPUT"]).read_text("utf-8")
    assert "More than its inputs" in report and ">nan" not in report and "unknown" not in report


def test_areas_with_no_cases_do_not_wash_out_the_maps(fit):
    values = table()
    values["deaths"] = [cases * (row % 3 > 0) for row, cases in enumerate(values["deaths"])]
    own = processing.run("whatif:estimate", {"INPUT": fit(values, **DEATHS)})["OUTPUT"]
    ranges = own.renderer().ranges()
    assert column(own, "est_mean")[0] < 0.01 and drawn(own)[0] == legend(own)[:1]
    assert len(ranges) == 7 and 0.5 < ranges[3].lowerValue() < 1 < ranges[3].upperValue() < 2
    assert label_in(own, EXCESS, 0) == legend(own)[1:2] and len(legend(own)) == 9


def test_a_misfit_is_a_warning_even_when_the_chains_converged(desktop, fit, monkeypatch):
    values = table()
    # Far more spread than the Poisson that it is fitted with.
    factors = np.random.default_rng(0).integers(1, 20, len(values["deaths"]))
    values["deaths"] = (factors * values["deaths"]).tolist()
    monkeypatch.setattr(mixexp.engines.diagnostics.Diagnostics, "converged", True)
    rigid = {"OVERDISPERSION": False, "SPATIAL_FIELD": False, "PRIOR_MAX_EXPERTS": 1}
    result, log = fit(values, **DEATHS, **rigid, PREVIEW=False, MAX_SWEEPS=20), Log()
    diagnostics = model_of(result).diagnostics
    assert diagnostics.misfits
    desktop.open_diagnostics(result)
    banner = desktop.diagnostics.verdict
    assert banner.text() == diagnostics.verdict and WARNING in banner.styleSheet()
    report = processing.run("whatif:report", {"INPUT": result}, feedback=log)["OUTPUT"]
    assert diagnostics.verdict in log.warnings
    assert "does not match its own data" in Path(report).read_text("utf-8").split("<main>")[0]


def test_a_result_layer_of_the_release_can_be_estimated(plugin, tmp_path):
    for file in (Path(__file__).parent / "format_1").glob("predicted_illness.*"):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    old = QgsVectorLayer(str(tmp_path / "predicted_illness.gpkg"))
    new = processing.run("whatif:estimate", {"INPUT": old})["OUTPUT"]
    assert column(new, "pred_mean") == pytest.approx(column(old, "pred_mean"))
    assert new.fields().names()[-15:] == FITTED
