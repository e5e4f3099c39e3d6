"""What is said, or refused, before a fit."""

import numpy as np
import pytest

from mixexp import InputError, check
from mixexp.data import limits
from tests.api.samples import COUNT, PLACES, columns


@pytest.mark.filterwarnings("error")
def test_a_summary_gives_rows_reasons_readings_and_doubts():
    data = {name: column.tolist() for name, column in columns().items()}
    data |= {"fid": list(range(COUNT)), "soil": [1, 2, 3] * 20, "zone": [7, 7, 8, 7] * 15}
    data["a"][3] = data["a"][9] = "*"
    data["y"][5] = None
    inputs = ["a", "fid", "soil", "zone"]
    for name in ["y", *inputs]:
        data[name][59] = None
    summary = check(data, "y", inputs, categories=["zone"], **PLACES)
    assert (summary.rows, summary.rows_used) == (60, 56)
    assert [entry.row for entry in summary.left_out] == [3, 5, 9, 59]
    assert str(summary).splitlines() == [
        "56 of 60 rows are used.",
        "Left out because “a” is “*”, which is not a number: row 3 and row 9.",
        "Left out because “y” has no value: row 5.",
        "Left out because it has no values: row 59.",
        "“soil” has only 3 values, and is read as an amount. If they are codes, declare it a "
        "category.",
        "“zone” is read as categories: “8” compared with “7”.",
        "The input “fid” looks like an ID. Remove it unless it measures something.",
    ]


def test_clean_data_takes_a_line_and_a_lack_of_places_is_said():
    assert check(columns(), "y", ["a"], **PLACES).lines == ["All 60 rows are used."]
    assert check(columns(), "y", ["a"]).lines[1:] == ["The model does not use location."]


def test_a_summary_stays_short_however_much_is_wrong():
    a = [f"<{row}" + "0" * 5000 if row % 2 else row + 0.5 for row in range(COUNT)]
    summary = check({**columns(), "a": a}, "y", ["a"], **PLACES)
    assert len(str(summary)) < 1200 and summary.lines[-1].endswith("and 19 more.")


def test_an_unknown_family_is_refused():
    with pytest.raises(InputError, match="Set family"):
        check(columns(), "y", ["a"], family="poisson")


@pytest.mark.parametrize("rows", [limits.MAX_ROWS + 1, 10**15])
def test_too_many_rows_are_refused_before_any_is_read(rows):
    with pytest.raises(InputError, match=f"{rows:,} rows, and the limit for a fit is 1,000,000"):
        check({"y": range(rows), "a": range(rows)}, "y", ["a"])


def coded(*levels):
    random = np.random.default_rng(0)
    data = {f"c{n}": random.permutation(600) % count for n, count in enumerate(levels)}
    return check({**data, "y": random.normal(size=600)}, "y", list(data), categories=list(data))


def test_levels_and_columns_are_taken_up_to_their_limits():
    assert coded(100, 2).rows_used == 600
    with pytest.raises(InputError, match=r"“c0” has 101 categories.* the limit is 100"):
        coded(101)
    with pytest.raises(InputError, match="101 columns, counting categories, and the limit is 100"):
        coded(100, 3)
    data = {
        "c": list(range(100)) * 3,
        **{name: np.arange(300.0) ** len(name) for name in ("y", "aa", "bbb")},
    }
    with pytest.raises(InputError, match="101 columns"):
        check(data, "y", ["c", "aa", "bbb"], categories="c", as_is=True)
