"""Results of untidy layers, and in formats that change names and types, still answer a click."""

import processing
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsProcessingFeedback,
    QgsVectorLayer,
    QgsVectorLayerUtils,
)

from spatial_whatif.ui.jobs.applying import explain
from spatial_whatif.ui.layers.values import new_field
from spatial_whatif.ui.toolbox.parameters import prefilled
from tests.plugin.support import (
    QUICK,
    click_feature,
    column,
    columns,
    drawn,
    make_layer,
    run_fit,
    save_layer,
    with_shapes,
)

pytestmark = [pytest.mark.oldest, pytest.mark.usefixtures("plugin")]


def clicks_agree(layer, field="pred_mean"):
    features = list(layer.getFeatures())[-3:]
    shown = [explain(layer, feature).pred_mean for feature in features]
    return shown == pytest.approx([feature[field] for feature in features])


def fit_to(path, layer, **parameters):
    parameters = {**QUICK, "INPUT": layer, "OUTPUT": str(path), **parameters}
    feedback = QgsProcessingFeedback()
    output = processing.run("whatif:fit", parameters, feedback=feedback)["OUTPUT"]
    assert "could not" not in feedback.textLog()
    return QgsVectorLayer(output)


def test_a_shapefile_whose_short_names_collide(host, desktop, project, tmp_path):
    values = columns()
    values["percentage_poor"], values["percentage"] = values.pop("poverty"), values.pop("greenery")
    values["größe_der_fläche"] = [row % 2 == 0 for row in range(49)]
    values["pred_mean"] = [0.0] * 49
    inputs = ["percentage_poor", "percentage", "größe_der_fläche"]
    result = project.addMapLayer(fit_to(tmp_path / "out.shp", make_layer(values), INPUTS=inputs))
    assert column(result, "pred_mean") == [0] * 49 and len({a for [a] in drawn(result)}) >= 5
    desktop.start_tool()
    feature = click_feature(host, result, "Area 8")
    assert desktop.tool.dialog.area.pred_mean == pytest.approx(feature["pred_mean_"])
    slopes = {"INPUT": result, "OUTPUT": str(tmp_path / "slopes.shp")}
    slopes = QgsVectorLayer(processing.run("whatif:derivatives", slopes)["OUTPUT"])
    assert all(drawn(slopes)) and explain(slopes, slopes.getFeature(8)).pred_mean == pytest.approx(
        feature["pred_mean_"]
    )
    assert set(prefilled("validate", result)["INPUTS"]) < set(result.fields().names())


def test_a_model_finds_its_fields_in_any_shapefile(tmp_path):
    values = columns()
    values["percentage_poor"] = values.pop("poverty")
    layer, feedback = make_layer(values), QgsProcessingFeedback()
    fitted = fit_to(tmp_path / "out.gpkg", layer, INPUTS=["percentage_poor", "greenery"])
    given = {"INPUT": save_layer(layer, tmp_path / "a.shp"), "MODEL": str(tmp_path / "out.mixexp")}
    result = processing.run("whatif:predict", given, feedback=feedback)["OUTPUT"]
    assert column(result, "pred_mean") == pytest.approx(column(fitted, "pred_mean"), abs=1e-4)
    assert "“percentage” for “percentage_poor”" in feedback.textLog() and clicks_agree(result)


def test_unsaved_and_virtual_values_reach_the_result_and_stay_unsaved(desktop, project, tmp_path):
    layer = QgsVectorLayer(save_layer(make_layer(), tmp_path / "areas.gpkg"), "areas")
    project.addMapLayer(layer).addExpressionField('"poverty" / 3', new_field("third", "f"))
    layer.startEditing()
    for _ in range(2):
        values = {1: "New", 2: 10.0, 3: 0.0, 4: 0.0}
        shape = layer.getFeature(1).geometry()
        layer.addFeature(QgsVectorLayerUtils.createFeature(layer, shape, values))
    result = run_fit(desktop, layer, inputs=["third", "greenery"])
    assert column(result, "name") == column(layer, "name") and result.featureCount() == 51
    assert column(result, "third") == column(layer, "third") and clicks_agree(result)
    assert layer.isModified()
    layer.rollBack()


@pytest.mark.parametrize("shape", ["None", "Point"])
def test_a_selected_row_is_explained_without_a_map_or_a_crs(host, desktop, project, shape):
    layer = make_layer(shape=shape)
    layer.setCrs(QgsCoordinateReferenceSystem())
    result = run_fit(desktop, project.addMapLayer(layer))
    result.selectByIds([9])
    desktop.explain_action.trigger()
    dialog = desktop.tool.dialog
    assert dialog.heading.text() == "Area 8"
    assert dialog.area.pred_mean == pytest.approx(result.getFeature(9)["pred_mean"])


def test_lines_with_heights_and_mixed_shapes_are_written(tmp_path):
    lines = [
        f"LineStringZM({row % 7} {row // 7} 5 1,{row % 7} {row // 7}.5 6 2)" for row in range(49)
    ]
    result = fit_to(tmp_path / "lines.gpkg", with_shapes("LineStringZM?crs=EPSG:27700", lines))
    assert result.getFeature(1).geometry().equals(QgsGeometry.fromWkt(lines[0]))
    assert all(drawn(result)) and clicks_agree(result)
    mixed = with_shapes("GeometryCollection", [f"GeometryCollection({line})" for line in lines])
    assert clicks_agree(fit_to(tmp_path / "mixed.gpkg", mixed))
