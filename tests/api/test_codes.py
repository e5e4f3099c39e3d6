"""Codes and names stay apart, and as they were written, wherever they are read."""

from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import mixexp
from mixexp import Change, Scenario
from mixexp.data.fields import CategoryField, ClassField
from mixexp.data.reader import read_names
from tests.api.known import bent, known_model
from tests.api.samples import columns, prepared

LONG = [2**60 + 1, 2**60 + 2, 2**60 + 3]
SIXTEEN = [10**15 + 1, 10**15 + 2, 10**15 + 3]
SINGLE = [1.1, 2.3, 10000.1]
NAMES = ["Nan", "Nana", "Null"]
FORMS = {  # the codes, and what holds them
    "int64": (LONG, pd.Series),
    "array": (LONG, np.array),
    "list": (LONG, list),
    "nullable": (LONG, lambda codes: pd.Series([*codes[:-1], None], dtype="Int64")),
    "category": (
        LONG,
        lambda codes: pd.Series([*codes[:-1], None], dtype="Int64").astype("category"),
    ),
    "decimal": (LONG, lambda codes: list(map(Decimal, codes))),
    "double": (SIXTEEN, lambda codes: np.array(codes, float)),
    "float32": (SINGLE, lambda codes: pd.Series(codes, dtype="float32")),
    "widened": (SINGLE, lambda codes: np.float32(codes).tolist()),
    "exact": ([1048576.25, 1048576.125, 0.5], list),
    "province": (NAMES, list),
}


@pytest.mark.parametrize(("codes", "form"), FORMS.values(), ids=FORMS)
def test_groups_names_categories_and_classes_keep_each_code(codes, form):
    data, names = {**columns(), "code": form(codes * 20)}, list(map(str, codes))
    lower = Scenario("Lower", [Change("a", "add", -2)])
    assert set(known_model(data, bent).what_if(data, lower, by="code").groups) >= set(names)
    assert read_names(data, "code")[:3] == names

    training = prepared(data, inputs=["a", "code"], categories=["code"])
    levels = training.encoding.schema.inputs[1].levels
    assert [levels[int(code)] for code in training.values.inputs[:3, 1]] == names
    labels = prepared(data, "code", family="classes").encoding.schema.target.labels
    assert labels == sorted(codes)


def test_a_scenario_sets_the_very_code():
    data = {**columns(), "code": LONG * 20}
    known = known_model(data, lambda noise, *_: noise, ["a", "code"], categories=["code"])
    scenario = Scenario.from_json(Scenario("Set", [Change("code", "set", LONG[1])]).to_json())
    assert set(known.apply(scenario, data)["code"]) == {str(LONG[1])}
    assert scenario.description == f"code set to {LONG[1]}"


def test_what_programs_write_for_no_value_is_still_missing():
    assert set(read_names({"n": ["nan", "NaN", "NULL", "null", "n/a"]}, "n")) == {"(no value)"}
    data = {**columns(), "b": ["Nan", "NAN", "Null", "Nan", *["1", "2"] * 28]}
    assert mixexp.check(data, "y", ["a", "b"]).rows_used == 56


def test_levels_of_format_1_still_match_their_rows():
    field = CategoryField("code", ("1.10000002384186", "1.15292150460685e+18", "1e+15"))
    rows = [np.float32(1.1), 1.100000023841858, LONG[0], float(LONG[0]), 10**15, 7]
    np.testing.assert_equal(field.read(rows, ()), [0, 0, 1, 1, 2, np.nan])
    assert np.isnan(replace(field, levels=("1.1",)).read(rows[:1], field.levels[:1]))
    classes = ClassField("code", field.levels, "number")
    assert classes.read(classes.labels, ()).tolist() == [0, 1, 2]
