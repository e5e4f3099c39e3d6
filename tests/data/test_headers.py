"""Tables as offices publish them, read by pandas."""

import io
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest

import mixexp
from mixexp.data.headers import find_header, notes_below

SAMPLE = Path(__file__).parents[2] / "resources" / "sample" / "georgia.gpkg"
FIELDS = ("PctBach", ["PctFB", "PctRural"])
QUICK = {"chains": 1, "preview": True, "seed": 1}
BODY = [[f"Area {n}", 3.5 + n, 40 + n, 7 * n] for n in range(12)]
UNNAMED = ["Field1", "Field2", "Field3", "Field4"]


@pytest.fixture(scope="module")
def clean():
    return pd.DataFrame(geopandas.read_file(SAMPLE)[["PctBach", "PctFB", "PctRural"]][:40])


@pytest.mark.parametrize("header", [0, None])
def test_titles_and_footnotes_change_no_result_and_shift_no_row(clean, header):
    text = f"Table 1,,\nBy county,,\n,,\n{clean.to_csv(index=False)},,\nSource: Census,,\n"
    frame = pd.read_csv(io.StringIO(text), header=header)
    before, first = frame.copy(), 3 if header == 0 else 4
    model = mixexp.fit(frame, *FIELDS, **QUICK)
    found = model.predict(frame)["pred_mean"]
    expected = mixexp.fit(clean, *FIELDS, **QUICK).predict(clean)["pred_mean"]
    assert len(found) == len(frame) and np.isnan([*found[:first], *found[-2:]]).all()
    np.testing.assert_allclose(found[first:-2], expected)
    assert model.explain(frame, row=first).sentence == model.explain(clean, row=0).sentence
    assert f"row {first - 1} (the header)" in [row.label for row in model.left_out]
    assert frame.equals(before)


@pytest.mark.parametrize(
    ("above", "names"),
    [
        ([["Area", "a", "b", "c"]], "Area a b c"),
        ([["Title", None, None, None], [None, "a", "b", "c"]], "Field1 a b c"),
        ([["Area", 2019, 2020, 2021]], "Area 2019 2020 2021"),
        ([["Area", "Men", "Women", 65]], "Area Men Women 65"),
        ([["Area", "0-15", "16-64", "65+"]], "Area 0-15 16-64 65+"),
        ([["Area", "Men", None, "Women"], ["Name", "Ill", "Old", "All"]], "Name Ill Old All"),
        ([["Area", "Ill", "Old", "All"], [None, "%", "%", "people"]], "Area Ill Old All"),
    ],
)
def test_a_header_that_is_unmistakable(above, names):
    header = find_header(UNNAMED, [*above, *BODY])
    assert (" ".join(header.names), header.start) == (names, len(above))


@pytest.mark.parametrize(
    "above",
    [
        [],
        [["Area 99", "*", "..", "[c]"]],
        [["Area", "Count", "Share", "Count"]],
        [["Code", "V1", "V2", "V3"], ["Area", "Ill", "Old", "All"]],
    ],
)
def test_a_header_in_doubt_is_not_guessed(above):
    assert find_header(UNNAMED, [*above, *BODY]) is None
    with pytest.raises(mixexp.InputError, match="one line of distinct names"):
        mixexp.check(pd.DataFrame([*above, *BODY]), "Ill", ["Old"])


@pytest.mark.parametrize(
    ("below", "count"),
    [
        ([["Isles of Scilly", None, None, None]], 0),
        ([["Isles of Scilly", None, None, None], ["Source: Census", 2021, None, None]], 1),
        ([[None] * 4, ["Provisional", None, None, None]], 2),
        ([["* Starred", 1, 2, 3]], 0),
    ],
)
def test_an_area_without_values_is_no_footnote(below, count):
    assert notes_below(reversed([*BODY, *below])) == count
