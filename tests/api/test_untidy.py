"""Georgia as people really hold it: what reaches the engine, and what the user is told."""

import numpy as np
import pytest

from tests.api.samples import prepared, same_rows

geopandas = pytest.importorskip("geopandas")

INPUTS = ["PctFB", "PctRural", "PctPov"]


@pytest.fixture
def georgia(shared_data):
    def read(name, inputs=INPUTS, **options):
        data = geopandas.read_file(shared_data / "untidy" / name)
        return prepared(data, "PctBach", inputs, **{"coords": None, "crs": None, **options})

    return read


@pytest.mark.parametrize(
    ("name", "added", "left_out", "warning"),
    [
        ("clean.gpkg", [], [], None),
        ("suppressed.gpkg", [], [3, 40, 90], None),
        ("nulls.gpkg", [], [3, 40, 90], None),
        ("missing_code.gpkg", [], [3], "“PctPov” is -9999 in row 3"),
        ("constant_input.gpkg", ["Year"], [], "“Year” is constant"),
        ("shares_sum_to_100.gpkg", ["PctUrban"], [], "“PctRural” and “PctUrban” add up to 100"),
        ("regional_category.gpkg", ["Region"], [], None),
        ("zero_population.gpkg", [], [3], None),
        ("bad_geometry.gpkg", [], [3], None),
        ("lon_lat.gpkg", [], [], None),
        ("decimal_commas.gpkg", [], [], None),
        ("stacked_points.gpkg", [], [], None),
        ("repeated_fid.shp", [], [], None),
    ],
)
def test_rows_left_out_and_warnings(georgia, name, added, left_out, warning):
    training = georgia(name, INPUTS + added, weights="TotPop90")
    assert [entry.row for entry in training.left_out] == left_out
    assert [warning in text for text in training.warnings] == ([True] if warning else [])


@pytest.mark.parametrize("name", ["numbers_as_text.gpkg", "decimal_commas.gpkg"])
def test_text_is_the_same_as_clean(georgia, name):
    assert same_rows(georgia(name, weights="TotPop90"), georgia("clean.gpkg", weights="TotPop90"))


def test_degrees_give_nearly_the_same_places(georgia):
    degrees, metres = (georgia(name).rows.places for name in ("lon_lat.gpkg", "clean.gpkg"))
    # The two projections differ by a small rotation, which keeps distances from the centre.
    np.testing.assert_allclose(np.hypot(*degrees.T), np.hypot(*metres.T), atol=0.01)


def test_a_csv_read_as_text_needs_only_coords(georgia):
    training = georgia("table.csv", coords=("X", "Y"), crs=26916)
    np.testing.assert_equal(training.rows.inputs, georgia("clean.gpkg").rows.inputs)
    assert training.rows.places.shape == (159, 2)


def test_a_top_code_is_at_least_its_number(georgia):
    values, clean = (
        georgia(n, weights="TotPop90").values for n in ("top_coded.gpkg", "clean.gpkg")
    )
    assert np.array_equal(values.censored, clean.target >= 18) and values.censored.sum() == 14
    assert (values.bounds[values.censored] == (18, np.inf)).all()


def test_hidden_counts_are_0_to_4(shared_data):
    data = geopandas.read_file(shared_data / "untidy" / "small_counts_hidden.gpkg")
    options = {"family": "count", "exposure": "expected", "coords": None, "crs": None}
    values = prepared(data, "cases", ["aff10"], **options).values
    assert len(values) == 56 and values.bounds[values.censored].tolist() == [[0, 4]] * 14
