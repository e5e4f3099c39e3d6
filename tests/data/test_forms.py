"""Each way of writing a column gives the rows that its plain form gives."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from mixexp import InputError
from mixexp.data import cells
from tests.api.samples import COUNT, columns, prepared, same_rows

FLAGS = [True, False, False] * 20
pytestmark = pytest.mark.oldest


def labels(training):
    return [effect.label for effect in training.encoding.effects]


def with_input(column, **options):
    return prepared({**columns(), "c": column}, inputs=["a", "c"], **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1\u2009234.5", 1234.5),
        ("1\xa0234 567,5", 1234567.5),
        ("1\u2019234.5", 1234.5),
        ("\u20135.5", -5.5),
        ("- 5.5", -5.5),
        ("\u200e24.8\u200b", 24.8),
        ("24\xb78", 24.8),
        ("\u0662\u0664\u066b\u0668", 24.8),
        ("₹12,34,567", 1234567),
        ("R$ 1.234,50", 1234.5),
        ("CHF 1'200.50", 1200.5),
        ("12,5 zł", 12.5),
        ("%24,8", 24.8),
        ("3.1‰", 3.1),
        ("($1,200.50)", -1200.5),
        ("$ (12.50)", -12.5),
        ("'12.5", 12.5),
        ('="12.5"', 12.5),
        *((text, np.nan) for text in ["(12.5)", "1.2M", "5 km", "12.5*", "10²", "1/2", "$", "5-"]),
    ],
)
def test_numbers_as_publishers_write_them(text, expected):
    np.testing.assert_equal([cells.number(text, mark) for mark in ".,"], [expected] * 2)


@pytest.mark.parametrize(
    "mark", ["<5", "≤ 3", "x", "-", "—", ":", "[c]", "(D)", "S", "***", "n.d.", "<Null>", "#REF!"]
)
def test_small_counts_stay_numeric_however_many_are_suppressed(mark):
    training = with_input([mark, mark, "5", mark, "6", "7"] * 10)
    assert labels(training) == ["a", "c"]
    if mark[-1].isdigit():
        assert not training.left_out and f"“{mark}”" in training.warnings[0]
    else:
        assert len(training.left_out) == 30 and f"“c” is “{mark}”" in training.left_out[0].reason


def test_many_detection_limits_do_not_make_categories():
    column = [f"<0.{row}" if row % 2 else f"{row}.5" for row in range(COUNT)]
    assert labels(with_input(column)) == ["a", "c"]


@pytest.mark.parametrize(
    "pattern", [["0", "A", "B"], ["1", "2", ">2"], ["+", "-", "++"], ["01", "02", "X"]]
)
def test_letters_and_bands_beside_few_numbers_are_categories(pattern):
    training = with_input(pattern * 20)
    assert set(training.encoding.schema.inputs[1].levels) == set(pattern)


@pytest.mark.parametrize(
    "convert",
    [
        lambda c: c.astype("Float64"),
        lambda c: c.astype("string"),
        lambda c: c.astype(object),
        lambda c: c.astype(pd.SparseDtype(float)),
        lambda c: c.map(lambda value: Decimal(str(value))),
        lambda c: c.astype("Float64").tolist(),
        lambda c: c.astype("Float64").to_numpy(object),
    ],
)
def test_pandas_types_and_their_nulls(convert):
    frame = pd.DataFrame(columns())
    frame.loc[3, "a"] = np.nan
    assert same_rows(prepared({**columns(), "a": convert(frame["a"])}), prepared(frame))


@pytest.mark.parametrize(
    "column",
    [
        np.array(FLAGS),
        pd.array(FLAGS, "boolean"),
        pd.Categorical(FLAGS),
        [str(flag).lower() for flag in FLAGS],
        [str(flag).upper() for flag in FLAGS],
    ],
)
def test_booleans_are_compared_with_false(column):
    assert labels(with_input(column)) == ["a", "c: True vs False"]
    assert same_rows(with_input(column), with_input(np.array(FLAGS, float)))


@pytest.mark.parametrize("words", [("FALSE", "TRUE"), ("no", "Yes"), ("N", "Y"), (False, True)])
def test_a_binomial_target_may_be_words(words):
    training = prepared({**columns(), "y": [words[flag] for flag in FLAGS]}, family="binomial")
    assert training.target.tolist() == FLAGS


@pytest.mark.parametrize("convert", [list, np.array, lambda codes: list(map(str, codes))])
def test_codes_can_be_declared_categories(convert):
    training = with_input(convert([10, 20, 20, -9] * 15), categories=["c"], missing=-9)
    assert labels(training) == ["a", "c: 10 vs 20"] and len(training.left_out) == 15


def test_only_an_input_can_be_declared_a_category():
    with pytest.raises(InputError, match="“b” is declared a category but"):
        with_input(FLAGS, categories="b")


def test_bands_and_declared_dates_are_categories():
    assert labels(with_input(pd.cut([1, 1, 7] * 20, [0, 5, 10])))[1] == "c: (5, 10] vs (0, 5]"
    days = [datetime.date(2021, 3, day) for day in [1, 1, 2] * 20]
    assert labels(with_input(days, categories="c"))[1] == "c: 2021-03-02 vs 2021-03-01"


def test_text_that_looks_the_same_is_one_level():
    training = with_input(["Is\xe8re", "Ise\u0300re", "\u200bIs\xe8re\xa0", "Ain"] * 15)
    assert training.encoding.schema.inputs[1].levels == ("Is\xe8re", "Ain")


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pd.date_range("2021", periods=COUNT), "holds dates"),
        (np.arange(COUNT).astype("datetime64[D]"), "holds dates"),
        (np.arange(COUNT).astype("timedelta64[ns]"), "holds dates or times"),
        (pd.date_range("2021", periods=COUNT).strftime("%d/%m/%Y"), "look like dates"),
        ([f"{row}.5 km" for row in range(COUNT)], "“0.5 km”.* plain numbers"),
        ([f"({row})" if row % 2 else str(row) for row in range(COUNT)], "or brackets"),
        ([f"E0{row}" for row in range(COUNT)], "looks like an ID"),
        ([b"x"] * COUNT, "type bytes"),
    ],
)
def test_what_cannot_be_an_input_says_why(column, message):
    with pytest.raises(InputError, match=f"“c”.*{message}"):
        with_input(column)


def test_a_repeated_index_still_tells_rows_apart():
    frame = pd.DataFrame(columns(), index=[0, 1, 2] * 20)
    frame.iloc[4, 0] = np.nan
    assert [entry.label for entry in prepared(frame).left_out] == ["row 1 (position 4)"]


def test_a_repeated_column_matters_only_if_it_is_used():
    frame = pd.DataFrame(columns())
    assert same_rows(prepared(pd.concat([frame, frame["people"]], axis=1)), prepared(frame))
    with pytest.raises(InputError, match="Several fields are called “a”"):
        prepared(pd.concat([frame, frame["a"]], axis=1))


def test_series_in_different_orders_are_not_paired_by_position():
    frame = pd.DataFrame(columns())
    with pytest.raises(InputError, match="different indexes"):
        prepared({**frame, "a": frame["a"].sort_values()})
