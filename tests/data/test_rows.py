"""Rows that would count someone twice, and places that are not where the rows are."""

import json

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely

import mixexp
from tests.api.samples import read_table, reader_of, same_rows
from tests.data.georgia import counted, georgia, left_out, read, stacked, stopped, summed, table

PEOPLE = 6_478_216
RANDOM = np.random.default_rng(0)
pytestmark = pytest.mark.quick


def points(data):
    return data.set_geometry(data.centroid)


def regions():
    return pd.qcut(georgia().centroid.y, 4, labels=False)


FORMS = pytest.mark.parametrize("form", [lambda data: data, points, table])


@FORMS
@pytest.mark.parametrize("again", [range(159), [5, 5, 9]])
def test_repeated_rows_count_once(form, again):
    clean, data = georgia(), stacked(georgia(), georgia().iloc[list(again)])
    data = form(data.assign(fid=data.index))
    training = read(data)
    assert same_rows(training, read(form(clean))) and "repeated" in training.warnings[0]
    assert counted(training, data) == PEOPLE
    assert counted(training, data, data.index >= 159) == clean.TotPop90[list(set(again))].sum()
    assert counted(training, data, as_is=["repeated_rows"]) == data.TotPop90.sum()


def test_a_doubled_layer_of_coarse_values_is_only_halved():
    data = {"x": RANDOM.integers(0, 6, 300), "y": RANDOM.integers(0, 4, 300)}
    assert mixexp.check(data, "y", ["x"]).rows_used == 300
    assert mixexp.check({k: np.tile(v, 2) for k, v in data.items()}, "y", ["x"]).rows_used == 300


def test_an_area_with_a_row_for_each_island_counts_once_at_its_mainland():
    islands = georgia().iloc[[24] * 40]
    islands.geometry = shapely.buffer(shapely.points(1.1e6 + 2e3 * np.arange(40), 3.5e6), 400)
    data = stacked(islands, georgia())
    training = read(data)
    assert same_rows(training, read(georgia())) and counted(training, data) == PEOPLE
    assert read_table(training, data)[1].predictable.all()


def test_a_join_that_copied_areas_stops():
    data = stacked(georgia(school="first"), georgia(school="second")[:60])
    once, apart = stopped(data, "possible_repeats", "row 159")
    assert same_rows(once, read(georgia())) and not apart.left_out
    assert counted(once, data) == PEOPLE


@pytest.mark.parametrize("form", [lambda data: data, points])
def test_flats_and_repeat_sales_go_through(form):
    homes = form(georgia(flat=0, year=2001 + np.arange(159) % 9))
    block = homes.assign(flat=np.arange(159), geometry=homes.geometry[0])[:60]
    twins = block.iloc[[1, 2]].assign(flat=[61, 62])
    resold = homes[70:100].assign(year=2020, PctBach=lambda d: d.PctBach + np.arange(30) % 5)
    for data in (
        stacked(block, homes[60:]),
        stacked(block, twins, homes[60:]),
        stacked(homes, resold),
    ):
        training = read(data, weights=None)
        assert not training.left_out and not training.warnings


def test_people_of_one_village_may_be_alike():
    data = points(georgia()).iloc[RANDOM.integers(0, 30, 400)].reset_index(drop=True)
    data["ill"] = RANDOM.integers(0, 2, 400)
    assert not read(data, target="ill", family="binomial", weights=None).left_out


@FORMS
@pytest.mark.parametrize("levels", [["state"], ["region"], ["state", "region"]])
def test_totals_among_the_areas_are_left_out(form, levels):
    groups = {"state": np.zeros(159), "region": regions()}
    totals = stacked(*(summed(georgia(), groups[level]) for level in levels))
    data = form(stacked(totals, georgia()))
    if levels == ["region"] and form is not FORMS.args[1][0]:
        data = form(stacked(summed(georgia(), np.arange(159) % 3), georgia()))
    count = len(data) - 159
    training = read(data)
    assert same_rows(training, read(form(georgia()))) and left_out(training) == list(range(count))
    assert counted(training, data) == PEOPLE
    assert counted(training, data, data.index == 0) == data.TotPop90[0]


def test_a_total_shows_in_a_field_that_the_model_does_not_use():
    data = table(stacked(georgia(), summed(georgia(), np.zeros(159))))
    assert left_out(read(data, weights=None)) == [159]


def test_a_total_is_found_though_a_row_is_missing():
    data = table(stacked(georgia().drop(3), summed(georgia(), np.zeros(159))))
    assert left_out(read(data)) == [158]


def test_old_and_new_boundaries_stop():
    nine = georgia().centroid.distance(georgia().centroid[59]).nsmallest(9).index
    data = stacked(georgia(), summed(georgia().loc[nine], np.arange(9) % 3))
    smaller, larger, both = stopped(data, "overlaps", "row 159, row 160 and row 161")
    assert same_rows(smaller, read(georgia())) and left_out(larger) == sorted(nine)
    assert counted(smaller, data) == counted(larger, data) == PEOPLE and not both.left_out
    with pytest.raises(mixexp.Stop, match="covered twice"):
        counted(read(georgia()), data)


def test_buffers_and_a_town_drawn_on_its_county_go_through():
    assert not read(georgia().set_geometry(georgia().centroid.buffer(40_000))).left_out
    town = georgia()[:1].assign(PctBach=20, TotPop90=5000)
    assert not read(stacked(georgia(), town.set_geometry(town.centroid.buffer(3000)))).left_out


@FORMS
@pytest.mark.parametrize(("name", "times"), [("year", [1990, 2000]), ("t", ["2019/20", "2020/21"])])
def test_the_same_areas_at_several_times_stop(form, name, times):
    name = "period" if form is table else name
    earlier = georgia(**{name: times[0]}, PctBach=georgia().PctBach.to_numpy()[::-1])
    data = form(stacked(earlier, georgia(**{name: times[1]})))
    followed, latest, every = stopped(data, "several_times", f"“{name}”", f"Use only {times[1]}")
    assert followed.encoding.schema.time.levels == tuple(map(str, times))
    assert same_rows(latest, read(form(georgia()))) and not every.left_out
    assert counted(latest, data) == counted(latest, data, data[name] == times[0]) == PEOPLE
    with pytest.raises(mixexp.Stop, match="same areas"):
        counted(read(form(georgia())), data)


def test_areas_stacked_with_no_field_of_time_stop():
    data = stacked(georgia(), georgia(PctBach=georgia().PctBach + 1))
    stopped(data, "several_times", "Each area has 2 rows")


@pytest.mark.parametrize("rows", [[3], list(range(0, 159, 6))])
def test_failed_geocodes_have_no_place(rows):
    data = points(georgia()).to_crs(4326)
    data.loc[rows, "geometry"] = shapely.Point(0, 0)
    training = read(data)
    assert same_rows(training, read(data.drop(rows))) and left_out(training) == rows
    assert np.flatnonzero(~read_table(training, data)[1].predictable).tolist() == rows
    assert left_out(stopped(data.to_crs(5070), "far_places", f"row {rows[0]}")[0]) == rows


def test_a_grid_may_start_at_the_origin():
    grid = geopandas.points_from_xy(np.arange(159) % 13, np.arange(159) // 13, crs=27700)
    training = read(georgia().set_geometry(grid))
    assert not training.left_out and read_table(training, georgia().set_geometry(grid))[2] == []


def test_an_area_in_parts_is_placed_on_the_largest_if_its_centroid_is_off_it():
    data = georgia()
    x, y = data.centroid[0].coords[0]
    parts = [shapely.box(x, y, x + 2000, y + 2000), shapely.box(x + 9000, y, x + 10_000, y + 1000)]
    data.loc[0, "geometry"] = shapely.MultiPolygon(parts)
    np.testing.assert_allclose(read(data).values.coordinates[0], [x + 1000, y + 1000])


def test_no_tidy_layer_is_stopped_or_altered(shared_data):
    families = {"categorical": "classes", "binary": "binomial"}
    found = {}
    for name, about in json.loads((shared_data / "datasets.json").read_text()).items():
        if not about.get("target") or name == "ny_leukaemia":
            continue
        path = shared_data / (about.get("file") or f"{name}.gpkg")
        data = pd.read_csv(path) if ".csv" in path.name else geopandas.read_file(path)
        options = {
            "target": about["target"],
            "inputs": about["inputs"],
            "family": families.get(about["kind"], about["kind"]),
            "weights": about.get("weight"),
            "exposure": about.get("exposure"),
            "coords": ("easting", "northing") if ".csv" in path.name else None,
            "crs": 27700 if ".csv" in path.name else None,
        }
        try:
            training = read(data, **options)
        except mixexp.Stop as stop:
            found[name] = stop.name
            continue
        reader = reader_of(training)
        reading = reader.read(data)
        size = options["weights"] or options["exposure"]
        counting = reader.count(data, reading, size, np.ones(len(data), bool))
        assert not (reading.far.any() or counting.copies.any() or counting.reasons)
        assert all("has no value" in entry.reason for entry in training.left_out)
        if training.warnings or reader.findings.notes:
            found[name] = training.encoding.schema.derived
    assert found == {
        "clearwater_landslides": (("CosAspct", "AbsSouth"),),
        **dict.fromkeys(
            ["glasgow_years", "us_states_years", "manchester_2011_2021"], "several_times"
        ),
    }


@FORMS
def test_a_copy_in_single_precision_counts_once(form):
    data = georgia()[["PctBach", "PctFB", "PctRural", "PctPov", "TotPop90", "geometry"]]
    single = data.astype({name: "float32" for name in data if "Pct" in name})
    assert left_out(read(form(stacked(data, single)))) == list(range(159, 318))


def test_a_few_polygons_copied_with_new_ids_stop_without_weights():
    data = stacked(georgia(), georgia()[:8]).assign(id=range(167))
    assert len(stopped(data, "possible_repeats", weights=None)[0].values) == 159


@FORMS
def test_a_patchy_panel_stops(form):
    data = georgia(name=[f"county {row}" for row in range(159)], year=2020)
    earlier = data[::3].assign(year=2010, PctBach=data.PctBach - 1)
    followed, latest, _ = stopped(form(stacked(data, earlier)), "several_times", "“year”")
    assert len(latest.values) == 159 and len(followed.values) == 159 + 53


def test_a_country_round_all_the_areas_stops():
    country = summed(georgia(), np.zeros(159))
    country = country.set_geometry(country.centroid.buffer(2e6)).assign(TotPop90=2.5e8)
    for weights in (None, "TotPop90"):
        data = stacked(georgia(), country)
        assert left_out(stopped(data, "overlaps", weights=weights)[0]) == [159]


@pytest.mark.parametrize("form", [points, table])
def test_a_subtotal_of_some_rows_is_known_by_its_name(form):
    data = georgia(name=[f"county {row}" for row in range(159)])
    subtotal = summed(data[:20], np.zeros(20)).assign(name="South, total")
    whole = form(stacked(data, subtotal))
    assert left_out(stopped(whole, "total_rows", "“South, total”")[0]) == [159]
    assert counted(read(form(data)), whole, fix="total_rows") == PEOPLE
    assert not read(form(georgia(brand=["Total", "Shell", "BP"] * 53))).warnings


def test_many_places_that_lost_one_axis_stop():
    data = table(georgia(east=georgia().centroid.x, north=georgia().centroid.y + 1e7))
    data.loc[:24, "north"] = 0
    without, _ = stopped(data, "far_places", coords=("east", "north"), crs="EPSG:26916")
    assert left_out(without) == list(range(25))


def test_small_counts_may_add_up_to_a_multiple_of_the_largest():
    counts = [*range(1, 12), *[1] * 18, 28]
    assert not read(table(georgia()[:30]).assign(deaths=counts), weights=None).warnings
