"""Caps, margins of error, districts and fits with no inputs, in the dialog and in Processing."""

import processing
import pytest
from qgis.core import QgsProcessingException, QgsSettings

from spatial_whatif.ui.dialogs.fit_form import SETTING
from spatial_whatif.ui.layers.link import model_of
from spatial_whatif.ui.toolbox.parameters import prefilled
from tests.plugin.support import (
    QUICK,
    census,
    choose,
    column,
    fill,
    finish,
    make_layer,
    press,
    press_preview,
    wait_until,
)

CAP = 11.5


def survey(shape="Polygon"):
    values = census()
    capped = [min(value, CAP) for value in values["illness"]]
    return make_layer(
        {**values, "capped": capped, "moe": [3 / n**0.5 for n in values["people"]]}, shape
    )


def settled(dialog):
    wait_until(lambda: not dialog.summary.busy)
    return dialog


def fitted(**parameters):
    return processing.run("whatif:fit", {**QUICK, "INPUT": survey(), **parameters})["OUTPUT"]


def test_a_button_declares_the_cap_which_is_not_remembered(desktop, project):
    layer = project.addMapLayer(survey())
    dialog = settled(fill(desktop, layer, "capped"))
    form = dialog.form
    assert "at least 11.5" in dialog.question.buttons[0].text()
    press(dialog.question.buttons[0])
    assert "only a bound" in settled(dialog).summary.toPlainText()
    press(form.answers.undo_button)
    assert form.values()["censored"] is None
    press(settled(dialog).question.buttons[0])
    press_preview(dialog)
    result = finish(dialog)
    assert prefilled("validate", result)["CENSORED"] == ";11.5"
    lacking = [residual is None for residual in column(result, "residual")]
    assert lacking == [value == CAP for value in column(layer, "capped")]
    assert "censored" not in QgsSettings().value(SETTING)


def test_a_cap_and_a_margin_end_with_their_target(desktop, project):
    dialog = fill(desktop, project.addMapLayer(survey()))
    form = dialog.form
    form.rows["margin"].widget.setField("moe")
    form.rows["censored"].widget.ends[0].setText("six")
    assert "Set censored to a low and a high number" in settled(dialog).summary.toPlainText()
    form.rows["censored"].widget.ends[0].setText("6,5")
    assert form.values()["censored"] == (6.5, None)
    form.target.setField("capped")
    assert (form.values()["censored"], form.values()["margin"]) == (None, None)


def test_advanced_opens_with_the_rows_that_suit_the_family(desktop, project):
    form = fill(desktop, project.addMapLayer(survey())).form
    for family, shown in [
        ("count", [False, True]),
        ("classes", [False] * 2),
        ("positive", [True] * 2),
    ]:
        form.advanced.setCollapsed(True)
        choose(form.rows["family"].widget, family)
        form.advanced.setCollapsed(False)
        assert [form.rows[name].widget.isVisible() for name in ("margin", "censored")] == shown
        assert not form.rows["prior_spread"].widget.isVisible()


def test_a_button_turns_weights_into_a_margin(desktop, project):
    dialog = fill(desktop, project.addMapLayer(survey()))
    dialog.form.rows["weights"].widget.setField("moe")
    press(settled(dialog).question.buttons[0])
    press_preview(dialog)
    options = model_of(finish(dialog)).options
    assert (options["margin"], options["weights"]) == ("moe", None)


def test_districts_with_no_inputs(desktop, project):
    dialog = fill(desktop, project.addMapLayer(survey()), inputs=())
    dialog.form.rows["groups"].widget.setField("ward")
    assert "no inputs" in settled(dialog).summary.toPlainText()
    press_preview(dialog)
    result = finish(dialog)
    assert None not in column(result, "pred_mean") and not model_of(result).inputs
    assert prefilled("validate", result)["GROUPS"] == "ward"


def test_processing_says_how_to_declare_a_cap(plugin):
    with pytest.raises(QgsProcessingException, match=r"CENSORED=;11\.5"):
        fitted(TARGET="capped")


@pytest.mark.parametrize("caps", [";11.5", "None, 11.5", ";11,5", [None, 11.5]])
def test_processing_takes_caps(plugin, caps):
    options = model_of(fitted(TARGET="capped", CENSORED=caps, MARGIN="moe")).options
    assert (options["censored"], options["margin"]) == ((None, CAP), "moe")


@pytest.mark.parametrize("caps", ["11.5", "5;x", "1,000;", "9;5"])
def test_processing_refuses_unclear_caps(plugin, caps):
    with pytest.raises(QgsProcessingException, match="Set censored to a low"):
        fitted(CENSORED=caps)


def test_processing_smooths_without_inputs_only_where_there_are_places(plugin):
    assert None not in column(fitted(INPUTS=None), "pred_mean")
    with pytest.raises(QgsProcessingException, match="no inputs, and no places"):
        fitted(INPUTS=[], INPUT=survey("None"))
