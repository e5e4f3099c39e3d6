"""Geometries and coordinate systems, with no fit."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from mixexp import InputError, Table
from tests.api.samples import COUNT, columns, prepared, read_table, same_rows

geopandas = pytest.importorskip("geopandas")
pyproj = pytest.importorskip("pyproj")
shapely = pytest.importorskip("shapely")

GEOMETRY = {"coords": None, "crs": None}
pytestmark = pytest.mark.oldest


def layer(crs="EPSG:27700"):
    data = columns()
    squares = shapely.buffer(shapely.points(data["east"], data["north"]), 50, cap_style="square")
    return geopandas.GeoDataFrame(data, geometry=squares, crs=crs)


def test_geometry_coords_and_table_agree():
    expected = prepared(columns())
    table = Table(columns(), np.column_stack([columns()["east"], columns()["north"]]), "EPSG:27700")
    for data in (layer(), layer().rename_geometry("shape"), table):
        training = prepared(data, **GEOMETRY)
        assert same_rows(training, expected)
        assert training.encoding.schema.crs == "EPSG:27700" and training.warnings == ()
    np.testing.assert_allclose(expected.rows.places.mean(axis=0), 0, atol=1e-12)
    assert np.mean(expected.rows.places**2) == pytest.approx(1)


@pytest.mark.parametrize(("longitude", "latitude"), [(-2, 53), (180, -17), (30, 86)])
def test_degrees_keep_their_distances(longitude, latitude):
    random = np.random.default_rng(0)
    east = (longitude + random.uniform(-5, 5, COUNT) + 180) % 360 - 180
    north = latitude + random.uniform(-3, 3, COUNT)
    places = prepared({**columns(), "east": east, "north": north}, crs=4326).rows.places
    i, j = np.triu_indices(COUNT, 1)
    ratio = pdist(places) / pyproj.Geod(ellps="WGS84").inv(east[i], north[i], east[j], north[j])[2]
    assert ratio.max() / ratio.min() < 1.01


def test_a_shape_cut_by_the_date_line_stays_there():
    data = layer().to_crs(4326)
    halves = [shapely.box(178, 0, 180, 1), shapely.box(-180, 0, -179, 1)]
    data.loc[0, "geometry"] = shapely.MultiPolygon(halves)
    before = data.geometry.to_wkt().tolist()
    training = prepared(data, as_is="far_places", **GEOMETRY)
    np.testing.assert_allclose(training.values.coordinates[0], [179.5, 0.5])
    assert data.geometry.to_wkt().tolist() == before


def test_a_layer_in_another_crs_is_moved_to_the_models():
    training = prepared(layer(), **GEOMETRY)
    for crs in (4326, 3857):
        _, values, doubts = read_table(training, layer().to_crs(crs))
        np.testing.assert_allclose(
            values.coordinates, training.values.coordinates, rtol=0, atol=0.1
        )
        assert doubts == []


def test_no_crs_is_planar_with_a_warning():
    training = prepared(layer(None), **GEOMETRY)
    assert same_rows(training, prepared(columns())) and "no CRS" in training.warnings[0]
    assert prepared(layer(None), coords=None, crs=27700).warnings == ()
    assert "no CRS" in read_table(prepared(layer(), **GEOMETRY), layer(None))[2][0]
    with pytest.raises(InputError, match="different CRS"):
        prepared(layer(), coords=None, crs=3857)


def test_rows_without_geometry_are_listed_and_a_bow_tie_is_used():
    data = layer()
    data.loc[3, "geometry"], data.loc[4, "geometry"] = None, shapely.Polygon()
    data.loc[7, "geometry"] = shapely.Polygon([(0, 0), (10, 10), (10, 0), (0, 10.01)])
    training = prepared(data, as_is="far_places", **GEOMETRY)
    assert [(entry.row, entry.reason) for entry in training.left_out] == [
        (3, "it has no geometry"),
        (4, "it has no geometry"),
    ]
    np.testing.assert_allclose(training.values.coordinates[5], [5, 5], atol=0.1)


@pytest.mark.parametrize("shape", [None, shapely.Point(3, 4)])
def test_places_that_say_nothing_give_a_model_without_them(shape):
    training = prepared(layer().set_geometry([shape] * COUNT, crs=27700), **GEOMETRY)
    assert training.rows.places.shape == (COUNT, 0) and "not spatial" in training.warnings[0]


def test_a_spatial_model_needs_places():
    training = prepared(columns())
    with pytest.raises(InputError, match="geometry or the fields “east” and “north”"):
        read_table(training, {"a": [1], "b": [1]})
    _, values, _ = read_table(training, layer().drop(columns=["east", "north"]))
    np.testing.assert_allclose(values.coordinates[:, 0], columns()["east"])


def test_a_merge_that_lost_its_class_keeps_its_places():
    merged = layer()[["a"]].merge(layer().drop(columns="a"), left_index=True, right_index=True)
    assert not isinstance(merged, geopandas.GeoDataFrame)
    training = prepared(merged, **GEOMETRY)
    assert same_rows(training, prepared(columns())) and training.warnings == ()


@pytest.mark.parametrize(
    "template",
    [
        "POINT Z ({x} {y} 9)",
        "POINT ZM ({x} {y} 9 4)",
        "MULTIPOINT (({w} {y}), ({e} {y}))",
        "LINESTRING Z ({w} {y} 0, {e} {y} 500)",
        "LINESTRING ({x} {y}, {x} {y})",
        "MULTILINESTRING (({w} {y}, {x} {y}), ({x} {y}, {e} {y}))",
        "POLYGON (({w} {y}, {e} {y}, {x} {y}, {w} {y}))",
        "GEOMETRYCOLLECTION (POINT EMPTY, LINESTRING ({w} {y}, {e} {y}))",
    ],
)
def test_any_shape_stands_at_its_centre(template):
    pairs = zip(columns()["east"], columns()["north"])
    shapes = shapely.from_wkt([template.format(x=x, y=y, w=x - 8, e=x + 8) for x, y in pairs])
    assert same_rows(
        prepared(layer().set_geometry(shapes, crs=27700), **GEOMETRY), prepared(columns())
    )


def pacific():
    east = (180 + (columns()["east"] - 390_000) / 2000 + 180) % 360 - 180
    shapes = shapely.points(east, columns()["north"] / 1000 - 430)
    shapes[0] = shapely.MultiPoint([(179, -45), (-179.5, -45)])
    return layer().set_geometry(shapes, crs=4326)


@pytest.mark.parametrize("crs", [3857, "ESRI:102100", pyproj.CRS(3857).to_wkt("WKT1_ESRI")])
def test_web_mercator_gives_the_places_of_degrees_across_the_date_line(crs):
    training = prepared(pacific().to_crs(crs), **GEOMETRY)
    assert same_rows(training, prepared(pacific(), **GEOMETRY)) and training.warnings == ()


def test_another_world_map_split_by_the_date_line_is_doubted():
    (warning,) = prepared(pacific().iloc[1:].to_crs(8857), **GEOMETRY).warnings
    assert "opposite edges" in warning


@pytest.mark.parametrize("half_width", [100, 180])
def test_a_wide_shape_is_not_taken_for_a_cut_one(half_width):
    data = pacific()
    data.loc[0, "geometry"] = shapely.box(-half_width, 0, half_width, 2)
    training = prepared(data, as_is=True, **GEOMETRY)
    np.testing.assert_allclose(training.values.coordinates[0], [0, 1])


def test_places_round_a_pole_keep_their_distances_from_it():
    east, away = np.tile([-180, -90, 0, 90], 15), np.repeat(np.arange(15), 4) / 3
    places = prepared({**columns(), "east": east, "north": away - 90}, crs=4326).rows.places
    radii = np.hypot(*places.T)
    np.testing.assert_allclose(radii / radii.max(), away / away.max(), atol=1e-9)


def test_a_place_off_the_globe_is_named():
    data = pacific()
    data.loc[3, "geometry"] = shapely.Point(-45, 179)
    with pytest.raises(InputError, match="row 3 is at -45, 179"):
        prepared(data, **GEOMETRY)


def test_a_site_grid_cannot_be_moved_to_the_models_crs():
    with pytest.raises(InputError, match="cannot be transformed"):
        read_table(
            prepared(columns()),
            layer('LOCAL_CS["site",UNIT["metre",1]]')[["a", "b", "geometry"]],
        )
