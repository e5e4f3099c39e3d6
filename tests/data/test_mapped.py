"""Distances, counts and neighbours, against shapely, pyproj and plain loops."""

import geopandas
import numpy as np
import pyproj
import pytest
import shapely
from shapely import LineString, MultiPoint, Point, Polygon, box

import mixexp
from mixexp import Distance, InputError, Neighbours, Stop, Within
from mixexp.data.mapped.features import Features
from tests.api.mapped import CRS, EAST, NORTH, grid, layer, made

pytestmark = [pytest.mark.quick, pytest.mark.filterwarnings("ignore::mixexp.InputWarning")]
FEET = "+proj=utm +zone=30 +datum=WGS84 +units=ft"
SCALE = 6e-4  # the National Grid's own error


def shapes():
    """Of every kind, with a hole, an overlap, one long line and several parts."""
    x, y = EAST, NORTH
    ring = box(x + 1200, y + 1200, x + 5900, y + 5900).difference(
        box(x + 2200, y + 2200, x + 4800, y + 4900)
    )
    return [
        Point(x + 7300, y + 600, 12),
        MultiPoint([(x + 9100, y + 9000), (x + 9300, y + 8600)]),
        LineString([(x - 30_000, y + 6100), (x + 40_000, y + 8300)]),
        LineString(
            np.column_stack([x + 6600 + np.arange(50) * 40, y + 3000 + np.arange(50) % 2 * 60])
        ),
        ring,
        Polygon([(x + 5000, y + 5000), (x + 8200, y + 5300), (x + 5400, y + 6800)]),
        None,
    ]


@pytest.mark.parametrize("systems", [(CRS, CRS), (4326, 3857), (3857, 4326), (FEET, CRS)])
def test_distances_and_counts_are_true_in_any_crs(systems):
    areas, features = grid(), layer(shapes(), beds=[1, 2, 4, 8, 16, 32, None])
    gaps = shapely.distance(np.array(areas.centroid)[:, None], np.array(shapes()[:-1])) / 1000
    drawn = features.set_geometry(features.segmentize(500)).to_crs(systems[1])
    recipes = Distance("km", drawn), Within("n", drawn, 1.27), Within("sum", drawn, 0.1, "beds")
    found = made(areas.to_crs(systems[0]), *recipes)
    assert (gaps.min(axis=1) == 0).sum() > 10
    assert found["km"] == pytest.approx(gaps.min(axis=1), rel=SCALE, abs=1e-3)
    assert found["n"].tolist() == (gaps <= 1.27).sum(axis=1).tolist()
    assert found["sum"].tolist() == ((gaps <= 0.1) @ 2 ** np.arange(6)).tolist()


def test_a_long_line_is_straight_in_its_own_crs():
    areas, line = grid(), shapes()[2]
    found = made(areas, Distance("km", layer([line])))["km"]
    assert found == pytest.approx(areas.centroid.distance(line) / 1000, rel=SCALE, abs=1e-3)


def test_distances_cross_the_date_line_and_a_continent():
    rng = np.random.default_rng(0)
    x, y = (rng.uniform(160, 200, 40) + 180) % 360 - 180, rng.uniform(40, 70, 40)
    points = geopandas.points_from_xy(x, y, crs=4326)
    areas = geopandas.GeoDataFrame({"a": rng.random(40), "y": rng.random(40)}, geometry=points)
    found = made(areas, Distance("km", geopandas.GeoSeries([Point(179.5, 55)], crs=4326)))["km"]
    true = pyproj.Geod(ellps="WGS84").inv(x, y, np.full(40, 179.5), np.full(40, 55))[2] / 1000
    assert found == pytest.approx(true, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "features"), [("meuse", "meuse_river"), ("ny_leukaemia", "ny_waste_sites")]
)
def test_real_distances_agree_with_shapely(shared_data, name, features):
    areas, features = (geopandas.read_file(shared_data / f"{n}.gpkg") for n in (name, features))
    rng = np.random.default_rng(0)
    areas = areas[areas.is_valid & (areas.geom_type != "MultiPolygon")][["geometry"]]
    areas = areas.assign(a=rng.random(len(areas)), y=rng.random(len(areas)))
    true = areas.centroid.distance(shapely.union_all(features.to_crs(areas.crs).geometry)) / 1000
    assert made(areas, Distance("km", features))["km"] == pytest.approx(true, rel=1e-3, abs=1e-5)


def test_neighbours_share_a_border_or_are_the_nearest():
    areas = grid()
    found = made(areas, Neighbours("border", "a"), Neighbours("near", "b", count=8), inputs=())
    a, b = (areas[name].to_numpy().reshape(10, 10) for name in "ab")
    assert found["border"][44] == pytest.approx((a[3, 4] + a[5, 4] + a[4, 3] + a[4, 5]) / 4)
    assert found["border"][0] == pytest.approx((a[0, 1] + a[1, 0]) / 2)
    assert found["near"][44] == pytest.approx((b[3:6, 3:6].sum() - b[4, 4]) / 8)


def test_an_island_takes_the_nearest_area_and_is_named():
    areas = grid()
    areas.loc[99, "geometry"] = box(EAST + 11_000, NORTH, EAST + 12_000, NORTH + 1000)
    assert made(areas, Neighbours("around", "a"))["around"][99] == areas.a[9]
    summary = mixexp.check(areas, "y", ["a", Neighbours("around", "a")])
    assert "With no shared border, the nearest area is used: row 99." in summary.warnings


@pytest.mark.parametrize("count", [None, 4])
def test_codes_and_repeats_are_not_averaged(count):
    clean, recipe = grid(), Neighbours("around", "b", count)
    clean.loc[44, "b"] = np.nan
    untidy = clean.fillna({"b": -9999}).iloc[[*range(100), *range(50)]].reset_index(drop=True)
    wanted = made(clean, recipe)["around"]
    assert wanted[45] == pytest.approx(clean.b[[35, 46, 55]].mean())
    assert made(untidy, recipe)["around"] == pytest.approx(np.r_[wanted, wanted[:50]])


def test_a_count_is_not_taken_for_a_districts_figure():
    areas = grid(20)
    sites = layer(
        [Point(EAST + 2500 * n, NORTH + 7000 * n % 20_000) for n in range(9)],
        beds=2 ** np.arange(9),
    )
    counts = made(areas, Within("n", sites, 6, "beds"))["n"]
    assert "district" in str(mixexp.check(areas.assign(n=counts), "y", ["a", "n"]))
    assert "district" not in str(mixexp.check(areas, "y", ["a", Within("n", sites, 6, "beds")]))


def test_features_last_through_geojson():
    features = Features.read(layer(shapes(), beds=["1", "2", "4", "8", "16", "1,200.5", None]), "")
    again = Features.from_geojson(features.to_geojson())
    assert again == features and again.columns["beds"][5] == 1200.5
    assert again.take([4, 1]).to_geojson() == [features.to_geojson()[n] for n in (4, 1)]


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (lambda: Distance("km", layer([])), "“km” has no features"),
        (lambda: Within("n", layer([None]), 1), "“n” has no features"),
        (lambda: Distance("km", geopandas.GeoSeries([Point(1, 2)])), "no CRS for the features"),
        (lambda: Distance("km", [Point(1, 2)]), "GeoDataFrame or a GeoSeries, not a list"),
        (
            lambda: Distance("km", geopandas.GeoSeries(shapes()[:1], crs=4326)),
            "nowhere on the Earth",
        ),
        (lambda: Within("n", layer(shapes()), 0), "km to a number above zero"),
        (lambda: Within("n", layer(shapes()[:2], beds=[3, -9999]), 1, "beds"), "at position 1"),
        (lambda: Within("n", layer(shapes()[:1], beds=[3]), 1, "bed"), "numbers are: “beds”"),
        (lambda: Neighbours("around", "a", 0), "from 1 to 100"),
        (lambda: Neighbours("around", "y"), "averages the target"),
        (lambda: Neighbours("around", "c"), "no field called “c”"),
        (lambda: Neighbours("around", "kind"), "“kind” is a category"),
        (lambda: Neighbours("a", "b"), "listed more than once"),
    ],
)
def test_a_recipe_that_cannot_work_says_why(recipe, message):
    with pytest.raises(InputError, match=message):
        mixexp.check(grid().assign(kind=["p", "q"] * 50), "y", ["a", recipe()])


def test_rows_that_cannot_serve_say_why():
    areas, near = grid(), Distance("km", layer(shapes()))
    with pytest.raises(InputError, match="not polygons"):
        mixexp.check(areas.set_geometry(areas.centroid), "y", [Neighbours("around", "a")])
    with pytest.raises(InputError, match="need places"):
        mixexp.check(areas.drop(columns="geometry"), "y", ["a", near])
    with pytest.raises(InputError, match="rows have no CRS"):
        bare = geopandas.GeoDataFrame(areas.drop(columns="geometry"), geometry=list(areas.geometry))
        mixexp.check(bare, "y", ["a", near])
    with pytest.raises(Stop, match="may have the wrong CRS"):
        mixexp.check(areas.set_crs(32630, allow_override=True), "y", ["a", near])


def test_a_stops_choice_keeps_the_recipes():
    areas, near = grid(), Distance("km", layer(shapes()))
    with pytest.raises(Stop) as stop:
        mixexp.check(areas.assign(copy=areas.y * 2), "y", ["copy", "a", near])
    assert stop.value.choices[0].keywords["inputs"] == ("a", near)
