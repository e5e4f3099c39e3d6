"""What the dialog and Processing make of layers as people hold them, up to the sampling."""

from dataclasses import dataclass

import numpy as np
import processing
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)

from spatial_whatif import mixexp
from spatial_whatif.mixexp import api
from spatial_whatif.mixexp.data import limits
from spatial_whatif.ui.layers.values import new_field
from tests.plugin.support import (
    census,
    columns,
    fill,
    finish,
    make_layer,
    press,
    save_layer,
    wait_until,
    with_shapes,
)

CLEAN = columns()
TABLE = np.column_stack([CLEAN[name] for name in ("illness", "poverty", "greenery")])
CENTRES = 385_500 + 1000 * np.column_stack(np.divmod(np.arange(49), 7)[::-1])
INPUTS = ["poverty", "greenery"]
pytestmark = pytest.mark.oldest


@dataclass
class Reading:
    table: np.ndarray
    places: np.ndarray
    planar: np.ndarray  # the places as the engine sees them
    summary: str


@pytest.fixture
def read(desktop, project, monkeypatch):
    """Runs both front ends until they would sample, and checks that they agree."""
    trainings = []

    def stop(training, *_):
        trainings.append(training)
        raise mixexp.Cancelled

    def read(layer, inputs=INPUTS, *, selected=False, missing="", categories=(), weights=""):
        project.addMapLayer(layer)
        trainings.clear()
        dialog = fill(desktop, layer, inputs=inputs)
        dialog.form.selected.setChecked(selected)
        dialog.form.rows["missing"].widget.setText(missing)
        dialog.form.rows["categories"].widget.setCheckedItems(list(categories))
        dialog.form.rows["weights"].widget.setField(weights)
        wait_until(lambda: not dialog.summary.busy)
        summary = dialog.summary.toPlainText()
        assert dialog.summary.isVisible()
        press(dialog.run_button)
        finish(dialog)
        source = QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=selected)
        parameters = {"INPUT": source, "TARGET": "illness", "INPUTS": inputs, "MISSING": missing}
        parameters.update(CATEGORIES=list(categories), WEIGHTS=weights)
        feedback = QgsProcessingFeedback()
        processing.run("whatif:fit", parameters, feedback=feedback)
        assert all(line in feedback.textLog() for line in summary.splitlines())
        first, second = (training.values for training in trainings)
        np.testing.assert_equal(vars(first), vars(second))
        table = np.column_stack([first.target, first.inputs])
        return Reading(table, first.coordinates, trainings[0].rows.places, summary)

    monkeypatch.setattr(api, "sample_and_check", stop)
    monkeypatch.setattr("spatial_whatif.ui.dialogs.data_summary.PAUSE", 0)
    return read


def box(west, south, east, north):
    return f"(({west} {south},{east} {south},{east} {north},{west} {north},{west} {south}))"


def test_text_suppressed_values_nulls_and_empty_areas(read):
    values = census()
    values["poverty"] = [f" {value!r}%" for value in values["poverty"]]
    values["greenery"] = [repr(value).replace(".", ",") for value in values["greenery"]]
    values["poverty"][3], values["greenery"][10], values["illness"][20] = "*", "N/A", None
    values["people"][30] = 0
    found = read(make_layer(values), weights="people")
    np.testing.assert_equal(found.table, np.delete(TABLE, [3, 10, 20, 30], axis=0))
    assert "45 of 49 rows" in found.summary
    assert all(f"feature {number}." in found.summary for number in (4, 11, 21, 31))


def test_a_missing_code_is_left_out_whether_or_not_it_is_declared(read):
    values = columns()
    values["poverty"][3] = -9999.0
    for missing in ("", "-1; -9999"):
        found = read(make_layer(values), missing=missing)
        assert "“poverty”" in found.summary and "feature 4" in found.summary
        np.testing.assert_equal(found.table, np.delete(TABLE, 3, axis=0))


def test_an_ambiguous_comma_is_asked_about_and_not_left_to_the_locale(desktop, project):
    layer = make_layer({**columns(), "income": [f"3,{615 + row * 7 % 90}" for row in range(49)]})
    dialog = fill(desktop, project.addMapLayer(layer), inputs=[*INPUTS, "income"])
    wait_until(lambda: not dialog.summary.busy)
    assert "“income”" in dialog.question.problem.text()
    press(dialog.question.buttons[0])
    wait_until(lambda: not dialog.summary.busy)
    assert "All 49 rows" in dialog.summary.toPlainText()


def test_constants_shares_booleans_and_codes_are_explained(read):
    extra = {
        "year": [2021] * 49,
        "rest": [100 - value for value in CLEAN["greenery"]],
        "coastal": [row % 3 == 0 for row in range(49)],
        "soil": [10 * (row % 4) for row in range(49)],
    }
    layer, inputs = make_layer({**columns(), **extra}), [*INPUTS, *extra]
    summary = read(layer, inputs).summary
    assert "“year”" in summary and "“rest”" in summary
    assert "“coastal” is read as categories" in summary and "If they are codes" in summary
    assert "“soil” is read as categories" in read(layer, inputs, categories=["soil"]).summary


@pytest.mark.parametrize("cached", [False, True])
def test_a_joined_csv_and_a_virtual_field(read, project, tmp_path, cached):
    table = make_layer({name: CLEAN[name][:0:-1] for name in ("name", "poverty")}, "None")
    table = project.addMapLayer(QgsVectorLayer(save_layer(table, tmp_path / "more.csv"), "more"))
    layer = make_layer({name: CLEAN[name] for name in ("name", "illness", "greenery")})
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(table)
    join.setJoinFieldName("name")
    join.setTargetFieldName("name")
    join.setUsingMemoryCache(cached)
    assert layer.addJoin(join)
    layer.addExpressionField('"greenery" * $area / 1e6', new_field("green_km", "f"))
    found = read(layer, ["more_poverty", "green_km"])
    np.testing.assert_allclose(found.table, TABLE[1:], atol=1e-5)
    assert "feature 1." in found.summary


def test_a_filter_a_selection_and_unsaved_edits(read, tmp_path):
    layer = QgsVectorLayer(save_layer(make_layer(), tmp_path / "areas.gpkg"), "areas")
    saved = TABLE.round(5)
    layer.setSubsetString("fid <= 40")
    np.testing.assert_equal(read(layer).table, saved[:40])
    layer.selectByIds(list(range(40, 10, -1)))
    np.testing.assert_equal(read(layer, selected=True).table, saved[10:40])
    layer.startEditing()
    layer.addFeature(QgsFeature(layer.getFeature(1)))
    layer.deleteFeature(1)
    layer.changeAttributeValue(2, layer.fields().indexOf("illness"), 12.5)
    expected = saved[:40].copy()
    expected[1, 0] = 12.5
    assert sorted(read(layer).table.tolist()) == sorted(expected.tolist())
    layer.rollBack()


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        ("PointZM", lambda x, y: f"PointZM({x} {y} 80 2)"),
        ("MultiPoint", lambda x, y: f"MultiPoint({x - 9} {y},{x + 9} {y})"),
        ("LineStringM", lambda x, y: f"LineStringM({x} {y - 9} 1,{x} {y + 9} 2)"),
        (
            "CurvePolygon",
            lambda x, y: f"CurvePolygon(CircularString({x - 9} {y},{x + 9} {y},{x - 9} {y}))",
        ),
        (
            "Polygon",
            lambda x, y: (
                f"Polygon(({x - 9} {y - 9},{x + 9} {y + 9},{x + 9} {y - 9},{x - 9} {y + 9}))"
            ),
        ),
        (
            "MultiPolygon",
            lambda x, y: (
                f"MultiPolygon({box(x - 9, y - 9, x + 9, y + 9)},{box(x + 400, y, x + 409, y + 9)})"
            ),
        ),
    ],
)
def test_any_shape_is_placed_at_its_centre(read, kind, shape):
    layer = with_shapes(f"{kind}?crs=EPSG:27700", [shape(*centre) for centre in CENTRES])
    np.testing.assert_allclose(read(layer).places, CENTRES, atol=0.01, rtol=0)


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_a_layer_across_the_date_line_keeps_its_shape(read, project, crs):
    systems = [QgsCoordinateReferenceSystem(name) for name in ("EPSG:4326", crs)]

    def grid(middle):
        shapes = []
        for column, row in (CENTRES - 388_500) / 1000:
            west, south = (middle + column - 0.5 + 180) % 360 - 180, row - 17
            parts = [box(west, south, min(west + 1, 180), south + 1)]
            parts += [box(-180, south, west - 359, south + 1)] * int(west + 1 > 180)
            shape = QgsGeometry.fromWkt(f"MultiPolygon({','.join(parts)})")
            shape.transform(QgsCoordinateTransform(*systems, project))
            shapes.append(shape.asWkt())
        return with_shapes(f"MultiPolygon?crs={crs}", shapes)

    np.testing.assert_allclose(read(grid(180)).planar, read(grid(20)).planar, atol=1e-6)


def test_a_layer_with_no_crs_and_a_table_say_how_they_are_placed(read):
    layer = make_layer()
    layer.setCrs(QgsCoordinateReferenceSystem())
    found = read(layer)
    assert "no CRS" in found.summary and found.places.tolist() == CENTRES.tolist()
    assert "does not use location" in read(make_layer(shape="None")).summary


def test_the_summary_follows_the_selection(desktop, areas):
    dialog = fill(desktop, areas)
    dialog.form.selected.setChecked(True)
    for count in (20, 30):
        areas.selectByIds(list(range(1, count + 1)))
        wait_until(lambda: not dialog.summary.busy)
        assert f"All {count} rows" in dialog.summary.toPlainText()


def test_what_would_be_refused_is_said_before_run(desktop, areas, monkeypatch):
    areas.addExpressionField("make_date(2020, 1, 1 + $id % 28)", date_field())
    dialog = fill(desktop, areas, inputs=["day"])
    wait_until(lambda: not dialog.summary.busy)
    assert "“day” holds dates" in dialog.summary.toPlainText()
    dialog.form.selected.setChecked(True)
    press(dialog.run_button)
    assert "No feature is selected" in dialog.message.text()
    monkeypatch.setattr(limits, "MAX_ROWS", 48)
    monkeypatch.setattr("spatial_whatif.ui.layers.read.Source.read", None)
    with pytest.raises(QgsProcessingException, match="49 rows, and the limit"):
        processing.run("whatif:fit", {"INPUT": areas, "TARGET": "illness", "INPUTS": INPUTS})


def date_field():
    return QgsVectorLayer("None?field=day:date", "", "memory").fields().at(0)
