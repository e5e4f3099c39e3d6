"""Which inputs are taken for a district's figure, and how rows find their districts."""

import json

import geopandas
import numpy as np
import pytest
from scipy.spatial import KDTree

from mixexp.data.checks.joins import Layout
from tests.api.samples import prepared, read_table

COUNT = 600
RNG = np.random.default_rng(0)
POINTS = RNG.random((COUNT, 2))
EAST, NORTH = POINTS.T
WARDS = (POINTS * 5).astype(int) @ [1, 5]
STREETS = (POINTS * 10).astype(int) @ [1, 10]  # four in each ward
PARISHES = KDTree(RNG.random((30, 2))).query(POINTS)[1]  # they cross the wards
HEIGHT = np.sin(4 * EAST) + NORTH**2


def noise(seed, count=COUNT):
    return np.random.default_rng([1, seed]).normal(size=count)


def counts(mean):
    return np.random.default_rng(2).poisson(mean, COUNT)


def figure(members, seed=0):
    return 6 + 1.5 * noise(seed, members.max() + 1)[members]


def table(**inputs):
    east, north = 380_000 + 10_000 * POINTS.T
    return {"y": noise(9), "ward": WARDS, "east": east, "north": north, **inputs}


def training(inputs, **options):
    return prepared(table(**inputs), inputs=tuple(inputs), **options)


def same_blocks(first, second):
    return len({*zip(first, second)}) == len({*first}) == len({*second})


JOINED = {
    "exact": figure(WARDS),
    "rounded": figure(WARDS).round(),
    "small districts": figure(STREETS).round(1),
    "with a trend": np.bincount(WARDS, HEIGHT)[WARDS] / np.bincount(WARDS)[WARDS],
    "scattered": figure(np.arange(COUNT) % 25),
}
OWN = {
    "rounded": noise(0).round(1),
    "rooms": 1 + counts(np.exp(1.2 + 0.4 * HEIGHT)),
    "log of rooms": np.log(1 + counts(6)).round(2),
    "year built": (1960 + 20 * HEIGHT + 4 * noise(0)).round(),
    "contours": (8 * HEIGHT).round(),
    "flag": WARDS % 2,
    "zones": WARDS % 4,
    "mostly zero": np.maximum(0, HEIGHT - 1).round(2),
    "piled at both ends": np.clip(300 * HEIGHT - 200, 0, 100).round(),
    "people per room": ((1 + counts(1.5)) / (2 + counts(3)[::-1])).round(2),
    "bands": np.array([2.5, 7.5, 12.5, 17.5, 25, 35, 45, 62.5, 87.5, 125])[counts(50) % 10],
}


@pytest.mark.parametrize("name", JOINED)
def test_a_joined_figure_is_found(name):
    found = training({"a": noise(1), "x": JOINED[name]})
    assert [grouping.inputs for grouping in found.encoding.schema.groupings] == [("x",)]
    assert any("“x” is constant within each of" in note for note in found.warnings)


@pytest.mark.parametrize("placed", [True, False])
@pytest.mark.parametrize("name", OWN)
def test_a_rows_own_value_is_left_alone(name, placed):
    options = {} if placed else {"coords": (), "crs": None}
    assert not training({"a": noise(1), "x": OWN[name]}, **options).encoding.schema.groupings


def test_a_figure_is_found_without_a_map():
    found = training({"x": figure(WARDS)}, coords=(), crs=None)
    assert same_blocks(found.values.groups[:, 0], WARDS)


def test_a_category_is_left_alone():
    assert not training({"x": WARDS % 12}, categories=("x",)).encoding.schema.groupings


def test_distances_on_a_grid_are_left_alone():
    places = np.indices((30, 30)).reshape(2, -1).T - 14.5
    layout, distances = Layout(places, noise(0, 900)[:, None]), np.hypot(*places.T)
    for column in (distances, places[:, 0]):
        assert not layout.in_patches(column) and not layout.in_scattered_blocks(column)


def test_copies_of_rows_are_not_districts():
    layout = Layout(np.tile(POINTS, (3, 1)), np.tile(noise(0), 3)[:, None])
    column = np.tile(noise(1), 3)
    assert not layout.in_patches(column) and not layout.in_scattered_blocks(column)


@pytest.mark.parametrize("shape", ["stacked", "on a line"])
def test_awkward_places(shape):
    members = WARDS if shape == "stacked" else (25 * EAST).astype(int)
    data = table(x=figure(members))
    data["east"] = 1000.0 * (WARDS % 5 if shape == "stacked" else EAST)
    data["north"] = 1000.0 * (WARDS // 5) * (shape == "stacked")
    found = prepared(data, inputs=("x",))
    assert same_blocks(found.values.groups[:, 0], members)


def test_districts_that_round_to_one_figure_are_told_apart_on_the_map():
    figures = figure(np.arange(25))
    figures[[2, 12, 24]] = figures[0]
    assert same_blocks(training({"x": figures[WARDS]}).values.groups[:, 0], WARDS)


def test_the_same_blocks_share_effects_and_others_have_their_own():
    inputs = {
        "spending": (2 * figure(WARDS)).round(),
        "crime": figure(WARDS, 1).round(1),
        "trees": figure(STREETS, 2),
        "rate": figure(PARISHES, 3),
    }
    found = training(inputs)
    groupings = found.encoding.schema.groupings
    assert [each.inputs for each in groupings] == [("trees",), ("rate",), ("crime", "spending")]
    assert all(map(same_blocks, found.values.groups.T, [STREETS, PARISHES, WARDS]))
    named = training(inputs, groups="ward").encoding.schema.groupings
    assert [each.name for each in named] == ["ward", "trees", "rate"]


def test_the_order_of_rows_and_inputs_does_not_matter():
    data = table(x=figure(STREETS).round(), z=figure(WARDS, 1))
    first = prepared(data, inputs=("x", "z"))
    second = prepared({name: column[::-1] for name, column in data.items()}, inputs=("z", "x"))
    np.testing.assert_equal(first.values.groups, second.values.groups[::-1])


def test_the_same_figure_in_another_region_is_another_district():
    data = table(x=figure(WARDS))
    found, away = prepared(data, inputs=("x",)), {**data, "east": data["east"] + 12_000}
    groups = read_table(found, away, as_is=True)[1].groups[:, 0]
    assert (groups < 0).all() and same_blocks(groups, WARDS)


def test_names_are_tidied_and_blanks_are_one_district():
    names = np.array([f"Ward {number}" for number in WARDS], object)
    names[:20] = [name.upper() for name in names[:20]]
    names[WARDS == 3] = None
    found = prepared({**table(a=noise(1)), "ward": names}, inputs=("a",), groups="ward")
    assert same_blocks(found.values.groups[:, 0], WARDS)
    assert any("no value in “ward”" in note for note in found.warnings)


def test_no_input_of_a_sample_layer_is_taken_for_a_districts_figure(shared_data):
    layers = json.loads((shared_data / "datasets.json").read_text("utf-8"))
    for name in ("stockport", "georgia", "meuse", "scotland_lip", "dublin_voter"):
        frame = geopandas.read_file(shared_data / f"{name}.gpkg")
        inputs = frame[layers[name]["inputs"]].select_dtypes("number").fillna(0).to_numpy(float)
        layout = Layout(frame.centroid.get_coordinates().to_numpy(), inputs)
        assert not any(layout.in_patches(c) or layout.in_scattered_blocks(c) for c in inputs.T)
