"""Switching experts and the variational tree, in the dialogs and in Processing."""

import csv

import numpy as np
import processing
import pytest
from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsVectorLayer

from spatial_whatif.mixexp import methods
from spatial_whatif.ui.layers.link import model_of
from spatial_whatif.ui.toolbox.parameters import prefilled
from tests.plugin.support import (
    QUICK,
    answer_file_dialog,
    choose,
    click_feature,
    column,
    columns,
    drawn,
    fill,
    finish,
    legend,
    make_layer,
    press_preview,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("plugin")


def two_groups(count=140):
    """Whatever its poverty, an area's illness is near either 10 or 20."""
    random = np.random.default_rng(2)
    poverty, noise = random.normal(size=(2, count))
    illness = 10 + 10 * random.integers(2, size=count) + 0.5 * poverty + 0.5 * noise
    names = [f"Area {row}" for row in range(count)]
    return make_layer({"name": names, "illness": illness.tolist(), "poverty": poverty.tolist()})


def test_the_dialog_advises_on_each_way_and_hides_what_it_ignores(desktop, areas):
    form = fill(desktop, areas).form
    rows = {name: row.widget for name, row in form.rows.items()}
    form.advanced.setCollapsed(False)
    assert methods()["blend"].advice in form.advice.text() and form.advice.isVisible()
    wait_until(lambda: True)
    assert form.minimumSizeHint().width() <= form.parentWidget().width()
    choose(rows["mixing"], "switch")
    assert methods()["switch"].advice in form.advice.text()
    choose(rows["mixing"], "blend")
    choose(rows["engine"], "variational")
    assert (
        methods()["variational"].advice in form.advice.text() and form.choices()["mixing"] is None
    )
    assert not any(rows[name].isVisible() for name in ("mixing", "gates", "spatial_field"))


def test_two_groups_are_flagged_and_their_region_has_two_pieces(host, desktop, project, tmp_path):
    dialog = fill(desktop, project.addMapLayer(two_groups()), inputs=["poverty"])
    choose(dialog.form.rows["mixing"].widget, "switch")
    dialog.form.rows["spatial_field"].widget.setChecked(False)
    press_preview(dialog)
    result = finish(dialog)
    peaks = column(result, "n_modes")
    assert peaks.count(2) > 100 and "Areas with several peaks" in dialog.outcome.summary.text()
    result.styleManager().setCurrentStyle("Number of peaks")
    assert [label.startswith("Two peaks") for [label] in drawn(result)] == [n == 2 for n in peaks]
    click_feature(host, result, f"Area {peaks.index(2, 60)}")
    window = desktop.tool.dialog
    window.pages.setCurrentWidget(window.density)
    assert window.density.density.pieces.mean(axis=1) == pytest.approx([10, 20], abs=1.5)
    assert "2 peaks" in window.density.sentence.text()
    wait_until(lambda: True)
    assert window.density.rect().contains(window.density.chart.geometry())
    answer_file_dialog(tmp_path / "density.csv", window.export_button.menu().actions()[2].trigger)
    with (tmp_path / "density.csv").open(encoding="utf-8-sig") as file:
        inside = [int(row["in_region"]) for row in csv.DictReader(file)]
    assert np.count_nonzero(np.diff(inside)) == 4


def test_a_variational_fit_is_labelled_approximate_and_shows_its_tree(
    host, desktop, project, areas, tmp_path
):
    chosen = {**QUICK, "INPUT": areas, "ENGINE": 1, "PREVIEW": False}
    feedback = QgsProcessingFeedback()
    outputs = processing.run(
        "whatif:fit", {**chosen, "OUTPUT": str(tmp_path / "out.gpkg")}, feedback=feedback
    )
    assert outputs["CONVERGED"] and "whatif:continue" not in feedback.textLog()
    result = project.addMapLayer(QgsVectorLayer(outputs["OUTPUT"]))
    assert all(label.endswith("(approximate)") for label in legend(result))
    assert result.fields().field("pred_lo").displayName() == "pred_lo (areas like it, approximate)"
    desktop.start_tool()
    click_feature(host, result, "Area 8")
    assert "approximate" in desktop.tool.dialog.message.text()
    desktop.open_diagnostics(result)
    window = desktop.diagnostics
    assert "lower bound" in window.figures.text() and "R-hat" not in window.figures.text()
    assert window.pages.count() == 2 and not window.continue_button.isVisible()
    assert any("illness" in text.get_text() for text in window.tree.figure.axes[0].texts)
    assert prefilled("validate", result)["ENGINE"] == 1
    sampled = processing.run("whatif:fit", {**QUICK, "INPUT": areas})["OUTPUT"]
    desktop.open_diagnostics(sampled)
    assert window.pages.count() == 1 and model_of(sampled).option == "blend"


def test_validation_compares_every_way(areas):
    outputs = processing.run(
        "whatif:validate", {**QUICK, "INPUT": areas, "FOLDS": 2, "COMPARE": True}
    )
    assert set(column(outputs["OUTPUT"], "method")) == {
        "blend",
        "switch",
        "variational",
        "treed",
        "ols",
    }


def test_a_combination_that_cannot_be_fitted_names_one_that_can(areas):
    with pytest.raises(QgsProcessingException, match=r"cannot blend.*switch"):
        processing.run("whatif:fit", {**QUICK, "INPUT": areas, "ENGINE": 1, "MIXING": 1})


@pytest.mark.oldest
def test_a_large_layer_gets_its_engine_unasked(host, desktop, project, tmp_path):
    chosen = {**QUICK, "INPUT": two_groups(5000), "INPUTS": ["poverty"], "CHAINS": 1}
    outputs = processing.run("whatif:fit", {**chosen, "OUTPUT": str(tmp_path / "out.gpkg")})
    result = project.addMapLayer(QgsVectorLayer(outputs["OUTPUT"]))
    assert model_of(result).option == "large"
    assert np.mean(column(result, "pred_mean")) == pytest.approx(15, abs=0.3)
    desktop.start_tool()
    click_feature(host, result, "Area 70")
    assert desktop.tool.dialog.isVisible()


def test_a_treed_fit_has_its_rules_in_words_on_the_map_and_in_a_click(desktop, host, project):
    table = columns()
    table["illness"] = [y + 9 * (x > 0) for y, x in zip(table["illness"], table["greenery"])]
    dialog = fill(desktop, project.addMapLayer(make_layer(table)))
    dialog.form.rows["engine"].set_value("treed")
    press_preview(dialog)
    layer = finish(dialog)
    layer.styleManager().setCurrentStyle("Rules of the best tree")
    for labels, x in zip(drawn(layer), table["greenery"]):
        assert any(("2: greenery is above" if x > 0 else "1: greenery is at") in t for t in labels)
    desktop.open_diagnostics(layer)
    assert "Rule 2. Where greenery is above" in desktop.diagnostics.rules.text()
    click_feature(host, layer, "Area 9")
    assert "applies here: greenery is" in desktop.tool.dialog.sentence.text()
    found = processing.run("whatif:fit", {**QUICK, "INPUT": make_layer(table), "ENGINE": 4})
    assert column(found["OUTPUT"], "rule") == column(layer, "rule")
