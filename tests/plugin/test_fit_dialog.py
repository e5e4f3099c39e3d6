import threading
from dataclasses import replace

import numpy as np
import pytest
from qgis.core import QgsApplication, QgsVectorLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QDialog, QToolBar

from spatial_whatif import mixexp
from spatial_whatif.mixexp import fitted
from spatial_whatif.ui.layers.link import layer_file, model_of
from tests.plugin.support import (
    FITTED,
    answer_file_dialog,
    column,
    columns,
    fill,
    finish,
    legend,
    make_layer,
    press,
    press_preview,
    run_fit,
    save_layer,
    wait_until,
)


def start_fit(desktop, layer):
    dialog = fill(desktop, layer)
    press(dialog.run_button)
    wait_until(dialog.progress.value)
    assert dialog.worker.isRunning()
    return dialog


def test_run_adds_a_converged_geopackage_and_leaves_the_users_file_alone(
    desktop, project, tmp_path
):
    source = tmp_path / "mine.gpkg"
    layer = project.addMapLayer(QgsVectorLayer(save_layer(make_layer(), source), "mine"))
    before = source.read_bytes()
    dialog = fill(desktop, layer, max_sweeps=20_000)
    dialog.form.rows["chains"].widget.setValue(4)
    statuses = []
    dialog.progress.valueChanged.connect(lambda: statuses.append(dialog.status.text()))
    press(dialog.run_button)
    result = finish(dialog)
    assert result.name() == "Predicted illness"
    assert layer_file(result) == tmp_path / "predicted_illness.gpkg"
    assert result.fields().names() == [*layer.fields().names(), *FITTED]
    np.testing.assert_allclose(column(result, "pred_mean"), columns()["illness"], atol=0.4)
    assert "fit converged" in dialog.outcome.verdict.text()
    assert not dialog.outcome.continue_button.isVisible()
    assert any("left" in status for status in statuses)
    assert source.read_bytes() == before


@pytest.mark.oldest
def test_a_preview_says_so_and_continues_to_a_new_layer(desktop, result):
    dialog = desktop.fit_dialog
    assert "preview" in dialog.outcome.verdict.text()
    assert "preview" in result.name() and all("preview" in label for label in legend(result))
    earlier = layer_file(result).with_suffix(".mixexp").read_bytes()
    press(dialog.outcome.continue_button)
    later = finish(dialog)
    # Twenty sweeps of one chain cannot reach an effective sample size of 200.
    assert "not converged" in later.name()
    assert all("not converged" in label for label in legend(later))
    assert "not converged" in dialog.outcome.verdict.text()
    assert later.fields().names() == result.fields().names()
    assert column(later, "pred_mean") != column(result, "pred_mean")
    assert layer_file(later).name == "predicted_illness_2.gpkg"
    assert layer_file(result).with_suffix(".mixexp").read_bytes() == earlier


def test_each_style_comes_back_as_it_was(result):
    manager, shown = result.styleManager(), legend(result)
    assert manager.styles() == [
        "Chance of more than its inputs suggest",
        "More than its inputs suggest",
        "Predicted mean",
        "Residuals",
        "This area's own estimate",
        "Uncertainty",
    ]
    manager.setCurrentStyle("Residuals")
    assert legend(result) != shown
    manager.setCurrentStyle("Predicted mean")
    assert legend(result) == shown


def test_a_saved_model_can_be_continued(desktop, project, areas, result):
    file = layer_file(result).with_suffix(".mixexp")
    project.removeMapLayer(result)
    dialog = fill(desktop, areas)
    assert not dialog.outcome.isVisible()
    dialog.form.advanced.setCollapsed(False)
    answer_file_dialog(file, dialog.form.saved_model.click)
    assert not model_of(finish(dialog)).diagnostics.preview


def test_choices_are_remembered(plugin, project, areas):
    project.addMapLayer(make_layer({"other": [1.0]})).setName("another")
    dialog = fill(plugin.desktop, areas, inputs=["greenery"])
    dialog.form.rows["seed"].widget.setValue(7)
    dialog.form.rows["spatial_field"].widget.setChecked(False)
    dialog.form.rows["missing"].widget.setText("-9999; -1")
    chosen = dialog.form.choices()
    press(dialog.run_button)
    plugin.unload()
    plugin.initGui()
    form = plugin.desktop.open_fit().form
    assert form.layer.currentLayer() is areas
    assert form.choices() == chosen


def test_a_number_shows_at_its_least(desktop, areas):
    rows = fill(desktop, areas, max_sweeps=0).form.rows
    assert (rows["chains"].widget.text(), rows["max_sweeps"].widget.text()) == ("1", "Automatic")


def test_no_layer_is_explained(desktop):
    dialog = desktop.open_fit()
    press(dialog.run_button)
    assert "Add a vector layer" in dialog.message.text()


@pytest.mark.parametrize(
    ("rows", "target", "inputs", "words"),
    [
        (49, "", ["poverty"], "Choose a target"),
        (49, "name", ["poverty"], "“name”"),
        (49, "illness", ["illness", "poverty"], "“illness”"),
        (3, "illness", ["poverty"], "too few rows"),
    ],
)
def test_bad_input_is_explained(desktop, project, tmp_path, rows, target, inputs, words):
    dialog = fill(desktop, project.addMapLayer(make_layer(columns(rows))), target, inputs)
    press(dialog.run_button)
    assert finish(dialog) is None
    assert dialog.message.isVisible() and words in dialog.message.text()
    assert "Unexpected" not in dialog.message.text()
    assert dialog.run_button.isEnabled() and not list(tmp_path.iterdir())


def test_an_unusable_folder_is_found_before_the_fit(desktop, areas, tmp_path):
    (tmp_path / "file").touch()
    dialog = fill(desktop, areas)
    dialog.form.folder.setFilePath(str(tmp_path / "file" / "results"))
    press(dialog.run_button)
    assert dialog.worker is None and "Check that the folder exists" in dialog.message.text()


def test_a_bug_in_the_worker_is_reported_and_logged(desktop, areas, monkeypatch):
    monkeypatch.setattr(mixexp, "fit", lambda *_, **__: 1 / 0)
    logged = []
    QgsApplication.messageLog().messageReceived.connect(lambda text, *_: logged.append(text))
    dialog = fill(desktop, areas)
    press(dialog.run_button)
    assert finish(dialog) is None
    assert "ZeroDivisionError" in dialog.message.text()
    assert any("Traceback" in text for text in logged)


def test_null_rows_are_listed_and_no_row_shifts(desktop, project):
    values = columns()
    values["poverty"][3] = values["illness"][20] = None
    result = run_fit(desktop, project.addMapLayer(make_layer(values)))
    notes = desktop.fit_dialog.outcome.notes.toPlainText().splitlines()
    assert any("feature 4" in note and "poverty" in note for note in notes)
    assert any("feature 21" in note and "illness" in note for note in notes)
    assert column(result, "name") == values["name"]
    expected = columns()["illness"]
    expected[3] = np.nan
    np.testing.assert_allclose(np.array(column(result, "pred_mean"), float), expected, atol=0.4)
    assert legend(result)[-1] == "No prediction"


def test_cancel_saves_nothing_and_allows_another_run(desktop, areas, tmp_path):
    dialog = start_fit(desktop, areas)
    press(dialog.cancel_button)
    assert finish(dialog) is None
    assert "Cancelled" in dialog.message.text() and not list(tmp_path.iterdir())
    assert run_fit(desktop, areas).isValid()


def test_the_fit_survives_losing_its_layer_and_its_dialog(host, desktop, project, areas):
    dialog = fill(desktop, areas)
    press_preview(dialog)
    project.removeMapLayer(areas)
    dialog.close()
    assert finish(dialog).featureCount() == 49
    assert "preview" in host.messageBar().currentItem().text()


def test_unloading_during_a_fit_leaves_nothing_behind(host, plugin, project, areas):
    worker = start_fit(plugin.desktop, areas).worker
    plugin.unload()
    assert worker.isFinished()
    wait_until(lambda: True)
    assert list(project.mapLayers().values()) == [areas]
    assert host.window.findChildren((QToolBar, QDialog)) == [] and host.menu.actions() == []
    assert QgsApplication.processingRegistry().providerById("whatif") is None
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("mixexp")]


def test_inputs_can_be_found_and_ticked_from_the_keyboard(desktop, areas):
    dialog = desktop.open_fit()
    inputs = dialog.form.inputs
    QTest.qWaitForWindowActive(dialog)
    QTest.keyClicks(inputs.search, "GREEN")
    inputs.list.setFocus()
    QTest.keyClick(inputs.list, Qt.Key.Key_Space)
    assert inputs.ticked() == ["greenery"] and inputs.count.text() == "1 ticked"


def test_the_areas_that_the_verdict_says_to_check_are_named(desktop, areas, monkeypatch):
    real = fitted.outlook_of
    monkeypatch.setattr(fitted, "outlook_of", lambda *given: replace(real(*given), rows=(4, 0)))
    dialog = fill(desktop, areas)
    press(dialog.run_button)
    finish(dialog)
    said = dialog.outcome.verdict.text()
    assert "another run would move" in said
    assert said.endswith("The areas to check: Area 4 (feature 5), Area 0 (feature 1).")
