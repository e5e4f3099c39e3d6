"""Reading, checking and encoding, with no fit."""

import datetime
from decimal import Decimal

import numpy as np
import pytest

from mixexp import InputError, Table
from mixexp.data import cells
from tests.api.samples import COUNT, columns, prepared, read_table, same_rows

NAN = float("nan")
pytestmark = pytest.mark.oldest


def changed(name, replacements):
    values = columns()[name].tolist()
    for row, value in replacements.items():
        values[row] = value
    return {**columns(), name: values}


@pytest.mark.parametrize(
    ("text", "with_point", "with_comma"),
    [
        (" 24.80%", 24.8, 24.8),
        ("24,80 %", 24.8, 24.8),
        ("3,615", 3615, 3.615),
        ("3.615", 3.615, 3615),
        ("0,615", 0.615, 0.615),
        ("1,234,567.5", 1234567.5, 1234567.5),
        ("1.234.567,5", 1234567.5, 1234567.5),
        ("12,34,567", 1234567, 1234567),
        ("1\u202f234,5 €", 1234.5, 1234.5),
        ("1'234.5", 1234.5, 1234.5),
        ("-£1,200.00", -1200, -1200),
        ("£-5", -5, -5),
        ("\u22120.5", -0.5, -0.5),
        (".5", 0.5, 0.5),
        ("1,5E-3", 0.0015, 0.0015),
        *((text, NAN, NAN) for text in ["", "-", "..", "<5", "1-2", "1.2.3", "1_0", "e5", "--1"]),
    ],
)
def test_numbers_as_people_write_them(text, with_point, with_comma):
    np.testing.assert_equal([cells.number(text, mark) for mark in ".,"], [with_point, with_comma])


@pytest.mark.parametrize(
    "write",
    [
        lambda value: f" {value:.2f}%",
        lambda value: f"{value:.2f}".replace(".", ","),
        lambda value: Decimal(str(value)),
        lambda value: str(value) if value > 20 else value,
    ],
)
@pytest.mark.parametrize("name", ["a", "y", "east"])
def test_text_gives_the_same_rows_as_numbers(name, write):
    training = prepared({**columns(), name: [write(value) for value in columns()[name].tolist()]})
    assert same_rows(training, prepared(columns()))
    assert training.warnings == ()


def test_ambiguous_text_stops_until_the_mark_is_given():
    data = {**columns(), "a": [f"{value:,.0f}" for value in columns()["people"]]}
    people = columns()["people"]
    for mark, expected in [(".", people), (",", people / 1000)]:
        table = Table(data, crs="EPSG:27700", locale_decimal=mark)
        with pytest.raises(InputError, match=r"“a”, “6,360” can be read as 6360 or as 6\.36"):
            prepared(table, crs=None)
        declared = prepared(data, decimal=mark)
        np.testing.assert_allclose(declared.values.inputs[:, 0], expected)
        assert same_rows(declared, prepared(table, crs=None, as_is=True)) and not declared.warnings


def test_a_reading_is_kept_for_rows_that_do_not_show_it():
    data = {**columns(), "a": [f"{value:.2f}".replace(".", ",") for value in columns()["a"]]}
    _, values, doubts = read_table(
        prepared(data), {"a": ["3,615"], "b": [1], "east": [1], "north": [1]}
    )
    assert values.inputs[0, 0] == 3.615 and doubts == []


@pytest.mark.parametrize("name", ["a", "y", "people", "north"])
def test_missing_values_are_listed_and_no_row_shifts(name):
    gaps = {3: None, 5: NAN, 8: -np.inf, 13: "*", 21: "N/A", 34: "[c]", 35: " ", 55: -9999}
    training = prepared(changed(name, gaps), weights="people", missing=-9999)
    assert [(entry.row, entry.label) for entry in training.left_out] == [
        (row, f"row {row}") for row in gaps
    ]
    assert all(f"“{name}”" in entry.reason for entry in training.left_out)
    assert "“[c]”" in training.left_out[5].reason and "declared" in training.left_out[7].reason
    complete = {key: np.delete(value, list(gaps)) for key, value in columns().items()}
    assert same_rows(training, prepared(complete, weights="people"))


def test_a_mostly_suppressed_field_stays_numeric():
    training = prepared(changed("a", dict.fromkeys(range(40), "suppressed")))
    assert [effect.label for effect in training.encoding.effects] == ["a", "b"]
    assert len(training.left_out) == 40


def test_masked_and_pandas_nulls_are_missing():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(columns(), index=np.arange(COUNT) + 100).convert_dtypes()
    frame.loc[103, "a"] = pandas.NA
    masked = {**columns(), "a": np.ma.array(columns()["a"], mask=np.arange(COUNT) == 3)}
    assert same_rows(prepared(frame), prepared(masked))
    (entry,) = prepared(frame).left_out
    assert (entry.row, entry.label) == (3, "row 103")


def test_an_ordinary_99_is_not_a_missing_code():
    assert prepared(changed("a", {3: 99, 4: 70})).warnings == ()


def test_weights_must_be_positive_and_are_relative_to_the_median():
    training = prepared(changed("people", {3: 0, 4: -5}), weights="people")
    assert [entry.row for entry in training.left_out] == [3, 4]
    assert "above zero" in training.left_out[0].reason
    assert np.median(training.rows.sizes) == pytest.approx(1)


@pytest.mark.parametrize("constant", [[1990] * COUNT, ["x"] * COUNT, [0.3, 0.1 + 0.2] * 30])
def test_a_constant_input_keeps_its_slot(constant):
    training = prepared({**columns(), "year": constant}, inputs=["a", "year", "b"])
    slots = [(effect.label, effect.column) for effect in training.encoding.effects]
    assert slots == [("a", 0), ("year", None), ("b", 1)]
    assert "“year” is constant" in training.warnings[0]
    assert same_rows(training, prepared(columns()))


@pytest.mark.parametrize(
    ("pattern", "labels"),
    [
        (["north", " south", "south ", "east"], ["c: east vs south", "c: north vs south"]),
        ([True, True, False, True], ["c: True vs False"]),
        (["1", "2", "2", "3+"], ["c: 1 vs 2", "c: 3+ vs 2"]),
        (["01", "02", "02", "10"], ["c: 01 vs 02", "c: 10 vs 02"]),
        (["1", "2", "2", "3"], ["c"]),
        (["0", "1", "NA", "#DIV/0!"], ["c"]),
        (["EU", "EU", "NA", "AS"], ["c: AS vs EU", "c: NA vs EU"]),
    ],
)
def test_categories_become_contrasts_with_the_commonest_level(pattern, labels):
    training = prepared({**columns(), "c": pattern * 15}, inputs=["c"])
    assert [effect.label for effect in training.encoding.effects] == labels
    np.testing.assert_allclose(training.rows.inputs.std(axis=0), 1)


def test_pandas_categories_may_be_numbers_and_match_plain_ones_later():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({**columns(), "c": pandas.Categorical([1, 2, 2] * 20, [1, 2, 3])})
    training = prepared(frame, inputs=["c"], coords=None, crs=None)
    _, values, doubts = read_table(training, {"c": [2.0, "1", 3, None]})
    np.testing.assert_equal(values.inputs[:, 0], [0, 1, NAN, NAN])
    assert "did not see “3” in “c”" in doubts[0]


def test_a_level_found_only_in_rows_left_out_is_no_effect():
    data = {**changed("y", {0: None}), "c": ["odd", "p"] + ["p", "q"] * 29}
    assert [effect.label for effect in prepared(data, inputs=["c"]).encoding.effects] == [
        "c: q vs p"
    ]


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_units_do_not_reach_the_engine(factor):
    scaled = {name: values * factor for name, values in columns().items()}
    assert same_rows(prepared(scaled, weights="people"), prepared(columns(), weights="people"))


WIDE = {f"x{n}": np.random.default_rng(n).normal(size=COUNT) for n in range(101)}


@pytest.mark.parametrize(
    ("extra", "options", "message"),
    [
        ({}, {"inputs": ["a", "People"]}, "no field called “People”. Did you mean “people”"),
        ({}, {"weights": "zzz"}, "no field called “zzz”. The fields are “a”"),
        ({}, {"inputs": [], "coords": None}, "no inputs"),
        ({"w": list("pqr") * 20}, {"inputs": [], "coords": None, "groups": "w"}, "no inputs"),
        ({}, {"inputs": [], "gates_on": "inputs"}, "no inputs for the gates"),
        ({}, {"inputs": [], "experts": "radial"}, "made from inputs"),
        ({}, {"inputs": ["a", "y"]}, "“y” is also an input"),
        ({}, {"inputs": ["a", "a"]}, "“a” is listed more than once"),
        ({}, {"weights": np.ones(COUNT)}, "Name each field with text"),
        ({}, {"coords": ["east"]}, "two fields"),
        ({}, {"decimal": ";"}, "decimal"),
        ({}, {"crs": "nonsense"}, "CRS 'nonsense' is not known"),
        ({}, {"crs": 4326}, "not a longitude and a latitude"),
        ({"y": ["low", "high"] * 30}, {}, "target “y” is not numeric"),
        ({"y": [2] * COUNT}, {}, "target “y” is constant"),
        ({"a": [None] * COUNT}, {}, "“a” has no values"),
        ({"a": [1, 2, 3] + [None] * 57}, {}, "too few rows: 3 .*row 3 .“a” has no value"),
        ({"a": [1, 2]}, {}, "one value for each row"),
        ({"a": 1}, {}, "“a” must be a list or array"),
        ({"a": [1] * COUNT}, {"inputs": ["a"]}, "Every input is constant"),
        ({"a": [datetime.date(2020, 1, 1)] * COUNT}, {}, "“a” holds dates or times"),
        ({"a": [f"E{n}" for n in range(COUNT)]}, {}, "“a” has 60 categories"),
        (WIDE, {"inputs": list(WIDE)}, "101 inputs.*limit is 100"),
        (WIDE, {"inputs": list(WIDE)[:59]}, "too few rows: 60 .* at least 62"),
    ],
)
def test_bad_input_names_its_cause(extra, options, message):
    with pytest.raises(InputError, match=message):
        prepared({**columns(), **extra}, **options)


@pytest.mark.parametrize("data", [None, "areas.gpkg", np.zeros((60, 3))])
def test_only_tables_are_data(data):
    with pytest.raises(InputError, match="must be a GeoDataFrame"):
        prepared(data)


def test_spaces_in_a_header_and_full_width_numbers_change_nothing():
    data = columns()
    wide = {ord(character): ord(character) + 0xFEE0 for character in "-.0123456789"}
    untidy = {f" {name}": column for name, column in data.items()}
    untidy[" b"] = [str(value).translate(wide) for value in data["b"]]
    assert same_rows(prepared(untidy), prepared(data))


@pytest.mark.parametrize(
    ("header", "cause"),
    [(["a;b;y"], "separator"), (["a\tb\ty"], "separator"), (["Title", "Unnamed: 1"], "first line")],
)
def test_a_misread_file_is_named_as_the_cause(header, cause):
    with pytest.raises(InputError, match=cause):
        prepared({name: [1, 2] for name in header})
