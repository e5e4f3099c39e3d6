import shutil

import numpy as np
import processing
import pytest
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from qgis.core import (
    QgsApplication,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsRenderContext,
    QgsVectorLayer,
)

from spatial_whatif.ui.jobs.applying import explain
from spatial_whatif.ui.layers.features import title_of
from spatial_whatif.ui.layers.link import forget_models, model_of
from tests.plugin.support import (
    FITTED,
    QUICK,
    column,
    columns,
    legend,
    make_layer,
    save_layer,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("plugin", "windows")


def fit(layer, feedback=None, **parameters):
    return processing.run("whatif:fit", {"INPUT": layer, **QUICK, **parameters}, feedback=feedback)


def fit_to(path, layer, **parameters):
    return QgsVectorLayer(fit(layer, OUTPUT=str(path), **parameters)["OUTPUT"])


def click_agrees_with_map(layer, field="pred_mean"):
    feature = list(layer.getFeatures())[8]
    return explain(layer, feature).pred_mean == pytest.approx(feature[field])


def test_processing_gives_the_dialogs_result_and_a_verdict(areas, result):
    feedback = QgsProcessingFeedback()
    outputs = fit(areas, feedback)
    assert column(outputs["OUTPUT"], "pred_mean") == column(result, "pred_mean")
    assert outputs["CONVERGED"] is False and outputs["R_SQUARED"] > 0.95
    assert outputs["VERDICT"] in feedback.textLog() and "whatif:continue" in feedback.textLog()
    assert click_agrees_with_map(outputs["OUTPUT"])


@pytest.mark.parametrize("name", ["TEMPORARY_OUTPUT", "out.gpkg"])
def test_a_loaded_result_is_named_styled_and_linked(project, areas, tmp_path, name):
    output = str(tmp_path / name) if "." in name else name
    processing.runAndLoadResults("whatif:fit", {"INPUT": areas, **QUICK, "OUTPUT": output})
    [layer] = project.mapLayersByName("[preview] Predicted illness")
    manager = layer.styleManager()
    shown = {"Uncertainty": "pred_sd", "Residuals": "residual", "Predicted mean": "pred_mean"}
    shown["This area's own estimate"] = "est_mean"
    assert manager.currentStyle() == "Predicted mean" and set(manager.styles()) > set(shown)
    for style, field in shown.items():
        manager.setCurrentStyle(style)
        assert layer.renderer().classAttribute() == field
        assert len(set(legend(layer))) >= 5 and click_agrees_with_map(layer)


@pytest.mark.parametrize("unit", [1e-7, 1, 1e9])
def test_every_feature_has_a_class_whatever_the_units(unit):
    values = columns()
    values["illness"] = [unit * value for value in values["illness"]]
    values["poverty"][3] = None
    layer = fit(make_layer(values))["OUTPUT"]
    for style in layer.styleManager().styles():
        layer.styleManager().setCurrentStyle(style)
        renderer, context = layer.renderer(), QgsRenderContext()
        renderer.startRender(context, layer.fields())
        keys = []
        for feature in layer.getFeatures():
            context.expressionContext().setFeature(feature)
            keys.append(renderer.legendKeysForFeature(feature, context))
        renderer.stopRender(context)
        assert all(keys) and keys.count(keys[3]) == 1
        assert len(set(legend(layer))) == len(legend(layer)) >= 6


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
def test_a_file_result_keeps_its_model_when_the_folder_moves(tmp_path, suffix):
    values = columns()
    values["percentage_in_poverty"] = values.pop("poverty")
    inputs = ["percentage_in_poverty", "greenery"]
    fit(make_layer(values), INPUTS=inputs, OUTPUT=str(tmp_path / "old" / f"out{suffix}"))
    shutil.move(tmp_path / "old", tmp_path / "new")
    forget_models()
    assert click_agrees_with_map(QgsVectorLayer(str(tmp_path / "new" / f"out{suffix}")))


def test_the_users_fields_keep_their_values_whatever_their_names(tmp_path):
    values = columns()
    mine = {
        "pred_mean": values.pop("poverty"),
        "fid": [row % 5 for row in range(49)],
        "geom": list(range(49)),
        "NAME": list(range(49)),
    }
    layer = make_layer({**values, **mine})
    result = fit_to(tmp_path / "out.gpkg", layer, INPUTS=["pred_mean", "greenery"])
    for written, original in zip(["pred_mean", "fid_2", "geom_2", "NAME_2"], mine.values()):
        assert column(result, written) == original
    assert result.renderer().classAttribute() == "pred_mean_2"
    assert click_agrees_with_map(result, "pred_mean_2")


def test_bad_geometry_neither_stops_the_fit_nor_loses_a_row(areas):
    bow_tie = "Polygon((386000 385000,387000 386000,387000 385000,386000 386000,386000 385000))"
    areas.dataProvider().changeGeometryValues({2: QgsGeometry.fromWkt(bow_tie), 5: QgsGeometry()})
    feedback = QgsProcessingFeedback()
    predicted = column(fit(areas, feedback)["OUTPUT"], "pred_mean")
    assert [row for row, value in enumerate(predicted) if value is None] == [4]
    assert len(predicted) == 49 and ": feature 5." in feedback.textLog()


def test_a_table_with_text_numbers_and_a_missing_code(tmp_path):
    values = columns()
    values["illness"] = [f"{value:.4f}".replace(".", ",") for value in values["illness"]]
    values["poverty"][3] = -9999.0
    result = fit_to(tmp_path / "out.gpkg", make_layer(values, "None"), MISSING="-9999")
    residuals = np.array(column(result, "residual"), float)
    assert np.flatnonzero(np.isnan(residuals)).tolist() == [3] and np.nanmax(residuals) < 0.4
    assert model_of(result).rows_used == 48


def test_selected_features_only(areas):
    areas.selectByIds(list(range(1, 36)))
    outputs = fit(QgsProcessingFeatureSourceDefinition(areas.id(), selectedFeaturesOnly=True))
    assert sorted(column(outputs["OUTPUT"], "name")) == sorted(columns()["name"][:35])


def test_continue_replaces_the_earlier_results(areas, tmp_path):
    first = fit(areas, OUTPUT=str(tmp_path / "first.gpkg"))
    parameters = {"MODEL": first["MODEL"], "INPUT": first["OUTPUT"], "MAX_SWEEPS": 20}
    later = processing.run("whatif:continue", {**parameters, "OUTPUT": str(tmp_path / "next.gpkg")})
    layer = QgsVectorLayer(later["OUTPUT"])
    assert "not converged" in later["VERDICT"] and "not converged" in legend(layer)[0]
    assert layer.fields().names() == ["fid", *columns(), *FITTED]
    assert later["OUTPUT_MODEL"] == str(tmp_path / "next.mixexp")
    lacking = make_layer({"poverty": columns()["poverty"]})
    with pytest.raises(QgsProcessingException, match="greenery"):
        processing.run("whatif:continue", {**parameters, "INPUT": lacking})
    foreign = tmp_path / "foreign.mixexp"
    foreign.write_text("not a model")
    with pytest.raises(QgsProcessingException, match=r"foreign\.mixexp"):
        processing.run("whatif:continue", {**parameters, "MODEL": str(foreign)})


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"TARGET": "name"}, "“name”"),
        ({"TARGET": "ilness"}, "Did you mean “illness”"),
        ({"INPUTS": ["poverty", "illness"]}, "“illness”"),
    ],
)
def test_bad_input_is_an_error_without_a_traceback(areas, change, words):
    with pytest.raises(QgsProcessingException, match=words) as caught:
        fit(areas, **change)
    assert "Traceback" not in str(caught.value)


@pytest.mark.parametrize("form", ["{}", "ogr:dbname='{}' table=\"mine\" (geom)"])
def test_the_input_file_is_never_an_output(tmp_path, form):
    source = tmp_path / "mine.gpkg"
    save_layer(make_layer(), source)
    with pytest.raises(QgsProcessingException, match="holds the input layer"):
        fit(str(source), OUTPUT=form.format(source))
    assert QgsVectorLayer(str(source)).fields().names() == ["fid", *columns()]


def test_an_earlier_result_survives_a_cancel_and_is_replaced_with_a_warning(areas, tmp_path):
    files = {"OUTPUT": str(tmp_path / "out.gpkg"), "MODEL": str(tmp_path / "out.mixexp")}
    fit(areas, **files)
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(feedback.cancel)
    assert fit(areas, feedback, SEED=2, **files) == {}
    assert "out.gpkg exists" in feedback.textLog() and "out.mixexp exists" in feedback.textLog()
    assert click_agrees_with_map(QgsVectorLayer(files["OUTPUT"]))


@pytest.mark.parametrize(
    ("extra", "title"),
    [
        ({"code": list(range(100, 149)), "place": columns()["name"]}, "Area 8"),
        ({"code": list(range(100, 149)), "ward_name": ["North"] * 49}, "code 108"),
        ({}, "Feature 9"),
    ],
)
def test_an_area_is_titled_by_a_field_that_identifies_it(tmp_path, extra, title):
    values = {**columns(), "pct_born_abroad": columns()["poverty"], **extra}
    del values["name"]
    layer = fit_to(tmp_path / "out.gpkg", make_layer(values))
    assert title_of(layer, layer.getFeature(9)) == title


def test_batch_mode_fits_each_row_and_loads_its_result(host, project, areas, tmp_path):
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("whatif:fit")
    dialog = BatchAlgorithmDialog(algorithm, host.window)
    panel, context = dialog.mainWidget(), processing.createContext()
    panel.checkLoadLayersOnCompletion.setChecked(True)
    panel.addRow()
    rows = [
        {**QUICK, "INPUT": areas.id(), "TARGET": target, "INPUTS": ["greenery", other]}
        for target, other in (("illness", "poverty"), ("poverty", "illness"))
    ]
    for number, (row, wrappers) in enumerate(zip(rows, panel.wrappers), 1):
        by_name = {wrapper.parameterDefinition().name(): wrapper for wrapper in wrappers if wrapper}
        for name, value in row.items():
            by_name[name].setParameterValue(value, context)
        for name, suffix in (("OUTPUT", "gpkg"), ("MODEL", "mixexp")):
            cell = panel.tblParameters.cellWidget(number, panel.parameter_to_column[name])
            cell.setValue(str(tmp_path / f"{number}.{suffix}"))
    dialog.runButton().click()
    wait_until(lambda: len(project.mapLayers()) == 3)
    for row in rows:
        [layer] = project.mapLayersByName(f"[preview] Predicted {row['TARGET']}")
        assert click_agrees_with_map(layer)


def test_an_earlier_result_that_is_fitted_again_keeps_the_field_it_models(areas):
    first = fit(areas)["OUTPUT"]
    second = fit(first, TARGET="residual")["OUTPUT"]
    assert column(second, "residual") == column(first, "residual")
    assert click_agrees_with_map(second)
