"""Times as people write them, and wide tables."""

import datetime

import numpy as np
import pandas as pd
import pytest

import mixexp
from mixexp import InputError, InputWarning
from mixexp.data.stacking import layout_of
from mixexp.data.times import Times, periods

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    "ordered",
    [
        [1960, 1970.0, "1990"],
        ["1999/00", "2000/01", "2011/12", "2019/20"],
        ["2010-11", "2011-12", "2012-13"],
        ["2011-02", "2011-11", "2012-01"],
        ["Q4 2019", "2020 Q1", "2020-Q3"],
        ["Dec 2019", "January 2020", "Apr 2020"],
        ["31/12/2019", "01/02/2020", "02/02/2020"],
        ["12/31/2019", "01/02/2020", "02/01/2020"],
        [datetime.date(2019, 12, 31), datetime.datetime(2020, 1, 1), "2020-01-01T12:00:00"],
        ["Dec-99", "Jan-19", "Feb-19"],
        ["Wave 2", "Wave 10", "Wave 11"],
        [-2, 0, 1.5],
    ],
    ids=lambda ordered: str(ordered[0]),
)
def test_times_are_put_in_order(ordered):
    column = [*ordered[::-1], None, *ordered]
    times = Times.of("when", column, ())
    codes = times.read(mixexp.Table({"when": column}), (), None, None)
    count = list(range(len(ordered)))
    np.testing.assert_equal(codes, [*count[::-1], np.nan, *count])


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["01/02/2020", "02/01/2020"], "day or the month first"),
        (["before", "after"], "“before” and “after”, which cannot be put in order"),
        (["FY98", "FY99", "FY00"], "“FY98” and “FY00”, whose order"),
        (["Spring 2019", "Autumn 2019"], "whose order is not certain"),
        (list(range(1700, 1901)), "201 times, and the limit is 200"),
    ],
)
def test_times_in_no_certain_order_are_refused(column, message):
    with pytest.raises(InputError, match=message):
        Times.of("when", column, ())


def test_each_time_lasts_until_the_next():
    starts, ends = periods(np.array([2021, 2011, np.nan]))
    assert starts == ["2021-01-01T00:00:00", "2011-01-01T00:00:00", ""]
    assert ends == ["2021-12-31T23:59:59", "2020-12-31T23:59:59", ""]
    assert periods(np.array([1.0, 2])) is None


def test_ages_are_not_taken_for_years():
    layout = layout_of(
        ["name", "HR60", "HR70", "UE60", "UE70", "under_16", "over_65", "GI59", "GI69"]
    )
    assert layout.times == ["1960", "1970"] and layout.lasting == ["name", "under_16", "over_65"]
    assert layout.varying["GI"] == ["GI59", "GI69"] and "a year out" in layout.notes[0]
    with pytest.raises(InputError, match="two or more times"):
        layout_of(["age_16", "age_65", "income"])


def test_no_field_is_lost_without_a_word():
    names = [
        "ill_2011",
        "Ill_2016",
        "ill_2021",
        "a_2011",
        "a_2021",
        "b_2011",
        "b_2021",
        "to_11",
        "to_21",
    ]
    layout = layout_of(names)
    assert layout.varying["ill"] == names[:3] and layout.lasting == names[-2:]
    assert "“Ill_2016”" in layout_of(names, [2011, 2021]).notes[0]
    with pytest.raises(InputError, match="Give a DataFrame"):
        mixexp.stack([pd.DataFrame(), pd.DataFrame()])


def test_a_wide_table_and_a_table_for_each_year_stack_alike():
    wide = pd.DataFrame(
        {"code": ["a", "b"], "ill_2011": [1, 2], "ill_2021": [3, 4], "car 2021": [5, 6]}
    )
    long = mixexp.stack(wide)
    each = {
        "2011": wide[["code", "ill_2011"]],
        "2021": wide[["code", "ill_2021", "car 2021"]],
    }
    pd.testing.assert_frame_equal(mixexp.stack(each), long.drop(columns="area"), check_like=True)
    assert long["ill"].tolist() == [1, 2, 3, 4] and long["area"].tolist() == [1, 2, 1, 2]
    np.testing.assert_equal(long["car"].to_numpy(), [np.nan, np.nan, 5, 6])


def test_the_homicide_layer_stacks(shared_data):
    wide = pytest.importorskip("geopandas").read_file(shared_data / "us_homicide_wide.gpkg")
    with pytest.warns(InputWarning, match="a year out"):
        long = mixexp.stack(wide)
    assert long["time"].unique().tolist() == ["1960", "1970", "1980", "1990"]
    np.testing.assert_equal(long["HR"][long["time"] == "1980"].to_numpy(), wide["HR80"].to_numpy())
    assert long.crs == wide.crs
