"""whatif:surface, and a click on its cells."""

import numpy as np
import processing
import pytest
from osgeo import gdal
from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsRasterLayer,
    QgsVectorLayer,
)

from spatial_whatif.ui.layers import grid
from tests.plugin.support import QUICK, column, make_layer, wait_until
from tests.plugin.test_drawing import fitted, mouse, run
from tests.plugin.town import CLINICS, GRID, bands, distances, points, raster, town


def squares(layer, name):
    return np.array(column(layer, name), float).reshape(7, 7)[::-1]


@pytest.fixture
def result(desktop, project, tmp_path):
    return fitted(project, tmp_path, town(), DISTANCE_TO=[points("clinics", CLINICS)])


@pytest.fixture
def asked(result, tmp_path, monkeypatch):
    """Greenery is on a finer grid, and poverty has a hole."""
    monkeypatch.setattr(grid, "TILE", 4)
    poverty, greenery = squares(result, "poverty"), squares(result, "greenery")
    poverty[2, 3] = -1
    ripples = np.kron(greenery, np.ones((2, 2))) + np.tile([[0.5, -0.5], [-0.5, 0.5]], (7, 7))
    rasters = (
        raster(tmp_path / "a_poverty.tif", poverty, 1000),
        raster(tmp_path / "greenery.tif", ripples, 500),
    )
    return {
        "MODEL": str(tmp_path / "fit.mixexp"),
        "RASTERS": list(rasters),
        "OUTPUT": str(tmp_path / "out.tif"),
    }


@pytest.mark.oldest
def test_a_surface_is_the_prediction_at_each_cell(asked, desktop, host, project, result):
    found = processing.runAndLoadResults("whatif:surface", {**asked, "THRESHOLD": 12})
    surface, points = bands(found["OUTPUT"]), run("predict", INPUT=result, THRESHOLD=12)["OUTPUT"]
    assert list(surface)[:5] == ["pred_mean", "pred_sd", "pred_lo", "pred_hi", "p_mean_above"]
    for name in list(surface)[:5]:
        wanted = squares(points, name)
        wanted[2, 3] = np.nan
        assert surface[name] == pytest.approx(wanted, rel=1e-4, nan_ok=True)
    assert found["CELLS"] == 48 and found["HECTARES"] == pytest.approx(4800, rel=1e-3)
    assert found["ABOVE"] == pytest.approx(100 * np.nansum(surface["p_mean_above"]), rel=1e-3)
    assert found["ABOVE_LO"] <= found["ABOVE_HI"] == pytest.approx(found["ABOVE"], abs=200)
    [layer] = project.mapLayersByName("[preview] Surface of illness")
    for each in (layer, QgsRasterLayer(found["OUTPUT"])):
        assert each.renderer().type() == "singlebandpseudocolor" and each.renderer().band() == 1
    assert "Uncertainty" in layer.styleManager().styles()
    project.layerTreeRoot().findLayer(result.id()).setItemVisibilityChecked(False)
    canvas = host.mapCanvas()
    wait_until(lambda: layer in canvas.layers() and result not in canvas.layers())
    canvas.setDestinationCrs(GRID)
    canvas.setExtent(result.extent())
    desktop.start_tool()
    mouse(host, result, (1.3, 1.6))
    window = desktop.tool.dialog
    assert window.heading.text().startswith("The cell at") and len(window.area.effects) == 3
    assert window.area.pred_mean == pytest.approx(column(result, "pred_mean")[8], rel=1e-5)
    project.removeMapLayer(layer)
    assert not window.isVisible()


@pytest.mark.oldest
def test_a_scenarios_surface_and_its_hectares(asked, result):
    west = make_layer().materialize(QgsFeatureRequest().setFilterFids([1, 2, 8]))
    changes = ["poverty", "add", -1, "km_to_clinics", "add_features", points("new", [(5, 5)]).id()]
    found = run("surface", **asked, CHANGES=changes, MASK=west, THRESHOLD=12)
    true = distances(*CLINICS, (5, 5)) - distances(*CLINICS) - 2 * np.isin(range(49), [0, 1, 7])
    true = true.reshape(7, 7)[::-1]
    true[2, 3] = np.nan
    assert bands(found["OUTPUT"])["change"] == pytest.approx(true, abs=0.4, nan_ok=True)
    assert found["ABOVE_AFTER_HI"] < found["ABOVE_LO"] and "The change is −" in found["SENTENCE"]


def test_a_raster_in_another_crs_is_aligned(asked, tmp_path):
    slope = raster(tmp_path / "slope.tif", np.tile(np.linspace(-0.99, 1, 70), (70, 1)), 100)
    gdal.Warp(
        str(tmp_path / "degrees.tif"), slope.source(), dstSRS="EPSG:4326", resampleAlg="bilinear"
    )
    means = []
    for name in ("slope", "degrees"):
        rasters = [asked["RASTERS"][0], str(tmp_path / f"{name}.tif")]
        found = run("surface", **{**asked, "RASTERS": rasters}, FIELDS=["poverty", "greenery"])
        means.append(bands(found["OUTPUT"])["pred_mean"])
    assert means[1] == pytest.approx(means[0], abs=0.03, nan_ok=True)


def test_inputs_from_the_map_need_no_raster(desktop, project, tmp_path):
    fitted(project, tmp_path, town(), INPUTS=[], DISTANCE_TO=[points("clinics", CLINICS)])
    found = run("surface", MODEL=str(tmp_path / "fit.mixexp"), CELL_SIZE=300)
    assert found["CELLS"] == 21**2 == np.isfinite(bands(found["OUTPUT"])["pred_mean"]).sum()


def test_what_cannot_work_is_refused_and_leaves_no_file(asked, tmp_path):
    far = raster(tmp_path / "far_greenery.tif", np.eye(9), 100, 0)
    percent = raster(tmp_path / "x_greenery.tif", np.arange(49).reshape(7, 7) * 50, 1000)
    for changed, message in [
        ({"CELL_SIZE": 1}, "49,000,000 cells, and the limit is 25,000,000"),
        ({"RASTERS": asked["RASTERS"][:1]}, "needs a raster for “greenery”"),
        ({"RASTERS": [asked["RASTERS"][0], far]}, "“greenery” has no values on this grid"),
        ({"RASTERS": [asked["RASTERS"][0], percent]}, "may be in other units"),
        ({"CELL_SIZE": 9000}, "larger than the whole grid, whose CRS is in meters"),
        ({"FIELDS": "poverty"}, "one input for each raster"),
        ({"OUTPUT": asked["RASTERS"][0].source()}, "a raster"),
        ({"OUTPUT": str(tmp_path / "out.asc")}, "ends in .tif"),
    ]:
        with pytest.raises(QgsProcessingException, match=message):
            run("surface", **{**asked, **changed})
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda percent: percent > 30 and feedback.cancel())
    processing.run("whatif:surface", asked, feedback=feedback)
    assert not [*tmp_path.glob("out*"), *tmp_path.glob(".*")]


def test_zincs_surface_agrees_with_the_predictions_at_its_grid(desktop, shared_data, tmp_path):
    names, model = ["dist", "soil", "ffreq"], str(tmp_path / "zinc.mixexp")
    options = {"TARGET": "zinc", "INPUTS": names, "CATEGORIES": names[1:], "FAMILY": 4}
    run("fit", **{**QUICK, **options}, INPUT=str(shared_data / "meuse.gpkg"), MODEL=model)
    rasters = [str(shared_data / f"meuse_{name}.tif") for name in names]
    surface = QgsRasterLayer(run("surface", MODEL=model, RASTERS=rasters)["OUTPUT"])
    cells = run("predict", INPUT=QgsVectorLayer(str(shared_data / "meuse_grid.gpkg")), MODEL=model)
    places = [each.geometry().centroid().asPoint() for each in cells["OUTPUT"].getFeatures()]
    found = [surface.dataProvider().sample(place, 1)[0] for place in places]
    assert len(found) == 3103
    assert found == pytest.approx(column(cells["OUTPUT"], "pred_mean"), rel=1e-4)


def test_coarse_cells_average_what_is_known_and_cover_no_more(asked, result, tmp_path):
    fine = np.kron(squares(result, "greenery"), np.ones((4, 4)))
    fine[::4, ::4], fine[1::4, 1::4], fine[2::4, 2::4] = (
        np.nan,
        fine[::4, ::4] + 1,
        fine[::4, ::4] - 1,
    )
    fine[:, 1:4] = np.nan
    rasters = [asked["RASTERS"][0], raster(tmp_path / "fine_greenery.tif", fine, 250, nodata=None)]
    found = bands(run("surface", **{**asked, "RASTERS": rasters})["OUTPUT"])
    assert np.isnan(found["pred_mean"][:, 0]).all()
    assert found["greenery"][3:, 1:] == pytest.approx(squares(result, "greenery")[3:, 1:], abs=1e-6)
