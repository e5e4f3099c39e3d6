"""Stops, as buttons in the dialogs and as parameters in Processing."""

import json

import pytest
from qgis.core import QgsProcessingException, QgsSettings, QgsVectorLayer
from qgis.PyQt.QtCore import Qt

from spatial_whatif import mixexp
from spatial_whatif.mixexp.data.findings import Findings, keeping
from spatial_whatif.mixexp.errors import Choice, Stop
from spatial_whatif.ui.dialogs.fit_form import SETTING
from spatial_whatif.ui.layers.link import model_of
from spatial_whatif.ui.toolbox.parameters import prefilled, stop_text
from tests.plugin.offices import INPUTS, TARGET, run, sample
from tests.plugin.support import (
    choose,
    column,
    fill,
    finish,
    press,
    press_preview,
    run_fit,
    wait_until,
)


def changed(field, values):
    """The sample, with new values in the first rows."""
    layer = sample()
    index = layer.fields().indexOf(field)
    layer.dataProvider().changeAttributeValues({n: {index: v} for n, v in enumerate(values, 1)})
    return layer


def doubtful():
    return changed("PctPov", [-1234.5, -2871.2, -640.3, -4410.9, -905.1, -3300.4])


def checked(desktop, layer):
    dialog = fill(desktop, layer, TARGET, INPUTS)
    return settled(dialog)


def settled(dialog):
    wait_until(lambda: not dialog.summary.busy)
    return dialog


def test_a_stop_is_asked_answered_undone_and_held_by_the_model(desktop, project):
    dialog = checked(desktop, project.addMapLayer(doubtful()))
    assert "PctPov" in dialog.question.problem.text() and not dialog.summary.isVisible()
    label = dialog.question.buttons[0].text()
    press(dialog.question.buttons[0])
    assert "153 of 159" in settled(dialog).summary.toPlainText()
    assert label in dialog.form.answers.text.text() and not dialog.question.isVisible()
    press(dialog.form.answers.undo_button)
    press_preview(dialog)  # before the summary has had time to ask
    assert finish(dialog) is None
    press(dialog.question.buttons[0])
    press_preview(dialog)
    result = finish(dialog)
    assert model_of(result).rows_used == 153
    given = prefilled("validate", result)
    assert given["FIX"] and given["FIX"] not in QgsSettings().value(SETTING)
    press(dialog.outcome.continue_button)
    assert finish(dialog) is not None
    assert column(run("derivatives", INPUT=result)["OUTPUT"], "d_PctFB")[:6] == [None] * 6


@pytest.mark.parametrize("edit", ["layer", "target", "input"])
def test_answers_end_with_their_layer_and_fields(desktop, project, edit):
    other = project.addMapLayer(sample())
    form = checked(desktop, project.addMapLayer(sample())).form
    form.rows["missing"].widget.setText("-9")
    form.answers.give(Choice("Mend", {"missing": [-1.0], "as_is": ["wild_value"], "decimal": ","}))
    form.inputs.tick(INPUTS[:2])
    assert form.rows["missing"].widget.text() == "-9; -1" and form.source().answers.as_is == (
        "wild_value",
    )
    form.remember()
    stored = json.loads(QgsSettings().value(SETTING))["choices"]
    assert (stored["missing"], stored.get("decimal")) == (["-9"], None)
    {
        "layer": lambda: form.layer.setLayer(other),
        "target": lambda: form.target.setField("PctEld"),
        "input": lambda: form.inputs.tick([*INPUTS, "PctEld"]),
    }[edit]()
    assert (form.rows["missing"].widget.text(), form.rows["decimal"].widget.currentIndex()) == (
        "-9",
        0,
    )
    assert not form.source().answers.as_is and not form.answers.isVisible()


@pytest.mark.parametrize(
    "keywords",
    [
        {"family": "count", "exposure": "TotPop90"},
        {"weights": "TotPop90", "per": 100_000},
        {"inputs": ("PctFB", "PctPov")},
        {"categories": ["PctFB"]},
    ],
)
def test_a_choice_is_made_in_the_form_and_can_be_undone(desktop, project, keywords):
    form = checked(desktop, project.addMapLayer(sample())).form
    before = form.choices()
    form.answers.give(Choice("Do so", keywords))
    for name, value in keywords.items():
        assert form.choices()[name] == (list(value) if name == "inputs" else value)
    press(form.answers.undo_button)
    assert form.choices() == before


def test_a_certain_finding_can_be_overruled(desktop, project):
    dialog = checked(desktop, project.addMapLayer(changed("PctPov", [-9999.0])))
    assert "158 of 159" in dialog.summary.toPlainText()
    choose(dialog.form.as_given, "missing_code")
    dialog.form.as_given.activated.emit(dialog.form.as_given.currentIndex())
    assert "All 159" in settled(dialog).summary.toPlainText()


def test_what_the_target_is_goes_into_the_model_and_to_no_other_target(desktop, project):
    dialog = checked(desktop, project.addMapLayer(sample()))
    assert dialog.form.choices()["per"] is None
    choose(dialog.form.rows["per"].widget.kind, 100)
    press_preview(dialog)
    assert prefilled("validate", finish(dialog))["PER"] == 100
    dialog.form.target.setField("PctEld")
    assert dialog.form.choices()["per"] is None
    assert mixexp.load(run("fit", INPUT=sample(), PER=1000)["MODEL"]).per == 1000


def test_names_in_a_stop_stay_text(desktop):
    box = desktop.open_fit().question
    box.ask(Stop("wild_value", "<b>R&D</b>", [keeping("Keep “R&D”", "wild_value")]))
    assert box.problem.textFormat() == Qt.TextFormat.PlainText
    assert box.buttons[0].shortcut().isEmpty()


def test_the_area_window_asks_too(desktop, project, monkeypatch):
    result = run_fit(desktop, project.addMapLayer(sample()), target=TARGET, inputs=INPUTS)
    explain = mixexp.Model.explain

    def doubting(model, row):
        Findings(row.answers).unclear("far_field", "Far.", keeping("Go on", "far_field"))
        return explain(model, row)

    monkeypatch.setattr(mixexp.Model, "explain", doubting)
    desktop.tool.show_feature(result, next(result.getFeatures()))
    window = desktop.tool.dialog
    press(window.question.buttons[0])
    assert window.area is not None and not window.question.isVisible()


@pytest.mark.parametrize("algorithm", ["fit", "validate"])
def test_each_choice_that_processing_names_works(plugin, algorithm):
    layer, more = doubtful(), {"FOLDS": 2} if algorithm == "validate" else {}
    with pytest.raises(QgsProcessingException, match="AS_IS=") as stop:
        run(algorithm, INPUT=layer, **more)
    for line in str(stop.value).splitlines()[1:]:
        name, value = line.rpartition(": ")[2].split("=")
        assert run(algorithm, INPUT=layer, **more, **{name: value})["VERDICT"]


@pytest.mark.parametrize("as_is", [True, "all", "far_field, far_map", ["far_field", "far_map"]])
def test_a_result_layer_keeps_the_answers_that_made_it(plugin, tmp_path, as_is):
    model = run("fit", INPUT=sample(), OUTPUT=str(tmp_path / "fit.gpkg"))["MODEL"]
    layer = changed("PctPov", [1000 * value for value in column(sample(), "PctPov")])
    with pytest.raises(QgsProcessingException, match="AS_IS=far_field"):
        run("predict", INPUT=layer, MODEL=model)
    output = str(tmp_path / "far.gpkg")
    run("predict", INPUT=layer, MODEL=model, AS_IS=as_is, OUTPUT=output)
    assert run("derivatives", INPUT=QgsVectorLayer(output))["REGIMES"]


def test_a_misspelt_name_is_refused(plugin):
    with pytest.raises(QgsProcessingException, match="Did you mean “wild_value”"):
        run("fit", INPUT=sample(), AS_IS="wild_values")


def test_a_choice_is_spelt_as_processing_takes_it():
    keywords = {"as_is": ["overlaps"], "missing": [-1.0], "family": "count", "decimal": ","}
    keywords |= {"inputs": ("a", "b"), "per": 100_000.0, "exposure": None}
    stop = Stop("overlaps", "Odd.", [Choice("Go on", keywords)])
    assert stop_text(stop, {"as_is": ["wild_value"], "missing": ["-9"]}).endswith(
        "AS_IS=wild_value,overlaps, MISSING=-9;-1, FAMILY=2, DECIMAL=2, INPUTS=a;b, PER=100000, "
        "leave EXPOSURE empty"
    )
