"""Rows to be predicted, after another program or file format has had them."""

import geopandas
import numpy as np
import pytest

from mixexp import InputError, Table
from mixexp.data.names import stand_ins
from tests.api.samples import columns, prepared, read_table, reader_of

NAN = float("nan")
LONG = {"a": "pct_no_qualifications", "b": "densité_médiane", "y": "pct_illness"}
pytestmark = pytest.mark.quick


def reread(fitted, new):
    training = prepared({**columns(), "c": fitted}, inputs=["c"], coords=None)
    _, values, doubts = read_table(training, {"c": new})
    return values.inputs[:, 0], doubts


@pytest.mark.parametrize(
    ("fitted", "new", "expected"),
    [
        ([False, True], [1, "0", "T", "f", "true", 2], [1, 0, 1, 0, 1, NAN]),
        (["01", "02"], [1, 2.0, "2.0", "02", 3], [0, 1, 1, 1, NAN]),
        (["01", "1"], ["01", 1, "001"], [0, 1, NAN]),
        (["north", "south"], ["south ", "west"], [1, NAN]),
    ],
)
def test_levels_survive_a_change_of_type_and_new_ones_are_named(fitted, new, expected):
    codes, (doubt,) = reread(fitted * 30, new)
    np.testing.assert_equal(codes, expected)
    assert f"did not see “{new[-1]}” in “c”" in doubt


def test_doubtful_numbers_are_named_but_suppressed_ones_are_not():
    a = columns()["a"]
    assert reread(a, ["*", "[c]", None, 12])[1] == []
    assert "holds “high”, so those rows have no" in reread(a, ["high", 12])[1][0]
    assert "“c” is -9999 in row 1" in reread(a, [12, -9999, 14])[1][0]
    assert reread(list(map(str, a)), ["24,8", "13,615"])[0].tolist() == [24.8, 13.615]


@pytest.mark.filterwarnings("ignore:Column names longer", "ignore:Normalized/laundered")
def test_a_shapefile_of_the_fitted_layer_reads_the_same(tmp_path):
    pytest.importorskip("pyogrio", reason="fiona cannot write a name that is cut within a letter")
    data = columns()
    points = geopandas.points_from_xy(data["east"], data["north"], crs=27700)
    layer = geopandas.GeoDataFrame(data, geometry=points).rename(columns=LONG)
    training = prepared(layer, LONG["y"], [LONG["a"], LONG["b"]], coords=None, crs=None)
    layer.to_file(tmp_path / "short.shp")
    short = geopandas.read_file(tmp_path / "short.shp")
    _, values, (doubt,) = read_table(training, short)
    np.testing.assert_allclose(values.inputs, training.values.inputs)
    assert "“pct_no_qua” for “pct_no_qualifications”" in doubt
    np.testing.assert_allclose(reader_of(training).observed(short), data["y"])
    np.testing.assert_allclose(reader_of(training).numbers(short, LONG["a"], "weight"), data["a"])
    table = Table(short.to_dict("list"), values.coordinates, training.encoding.schema.crs)
    for rows in (short, table):
        np.testing.assert_allclose(
            reader_of(training).row(rows, 7).values.inputs, values.inputs[7:8]
        )
    with pytest.raises(InputError, match="not certain that “pct_no_qua” is the same"):
        read_table(training, short.assign(pct_no_q_1=0))


@pytest.mark.parametrize(
    ("wanted", "available", "expected"),
    [
        (["PctPov"], ["pctpov"], {"PctPov": "pctpov"}),
        (["pct_no_qualifications"], ["PCT_NO_QUA"], {"pct_no_qualifications": "PCT_NO_QUA"}),
        (["PctPov"], ["pctpov", "PCTPOV"], {}),
        (["y"], ["X", "Y"], {}),
        (["population", "population_density"], ["population"], {}),
        (["pct_employed", "pct_employers"], ["pct_employ"], {}),
        (["pct_no_car_change"], ["pct_no_car", "a_name_too_long_for_a_shapefile"], {}),
    ],
)
def test_a_name_stands_in_only_where_it_is_certain(wanted, available, expected):
    assert stand_ins(wanted, available) == expected


def test_a_table_in_another_crs_is_refused():
    table = Table({"a": [1], "b": [1]}, [[0, 0]], "EPSG:3857")
    with pytest.raises(InputError, match=r"in EPSG:3857\. Transform them to EPSG:27700"):
        read_table(prepared(columns()), table)
