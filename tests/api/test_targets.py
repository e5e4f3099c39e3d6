"""Targets that are refused, doubted or awkward, and the family that a column suggests."""

import datetime

import numpy as np
import pandas as pd
import pytest

import mixexp
from tests.api.samples import FAMILIES, outcomes, prepared

TAILED = np.random.default_rng(0).lognormal(1, 0.7, 200)


def altered(name, value, row=3):
    data = outcomes()
    data[name][row] = value
    return data


@pytest.mark.parametrize(
    ("target", "change", "message"),
    [
        ("visits", ("visits", -2), "“visits” is -2 in row 3, but .* negative"),
        ("flooded", ("flooded", 0.5), "“flooded” is 0.5 in row 3, .* 0 or 1"),
        ("visits", ("visits", 1e30), "row 3, which is too large"),
        ("ill", ("ill", 500), "“ill” is 500 in row 3, .* denominator “people”"),
        ("ill", ("people", 300.5), "“people” is 300.5 in row 3"),
        ("ill", ("ill", -1, slice(3, 5)), "The same goes for row 4"),
        ("flooded", ("flooded", 2), "“flooded” is 2 in row 3, .* 0 or 1"),
        ("flooded", ("flooded", 1, ...), "“flooded” has only one class"),
        ("grade", ("grade", "low", ...), "“grade” has only one class: it is “low”"),
        ("grade", ("grade", np.arange(150), ...), "150 classes"),
        ("visits", ("visits", 0, ...), "“visits” is constant: it is 0"),
    ],
)
def test_impossible_targets_are_refused(target, change, message):
    with pytest.raises(mixexp.InputError, match=message):
        mixexp.fit(altered(*change), target, ["a"], as_is=True, **FAMILIES[target])


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("ill", {"family": "count", "weights": "people"}, "Give “people” as the exposure"),
        ("grade", {"family": "classes", "weights": "people"}, "no use for weights"),
        ("ill", {"exposure": "people"}, "give “people” as the weights"),
        ("grade", {"family": "classes", "exposure": "people"}, "no use for an exposure"),
        ("ill", {"family": "count", "exposure": "ill"}, "also the exposure"),
        ("grade", {"family": "binomial"}, "or the classes family"),
        ("ill", {"family": "poisson"}, "Set family to one of"),
    ],
)
def test_options_that_do_not_suit_the_family_are_refused(target, options, message):
    with pytest.raises(mixexp.InputError, match=message):
        mixexp.fit(outcomes(), target, ["a"], **options)


@pytest.mark.parametrize("target", ["ill", "visits"])
def test_zero_exposure_is_left_out_and_listed(target):
    (entry,) = prepared(altered("people", 0), target, **FAMILIES[target]).left_out
    assert (entry.row, entry.reason) == (3, "“people” is 0, and an exposure must be above zero")


def test_arithmetic_does_not_make_a_count_fractional():
    assert prepared(altered("ill", 0.07 * 100), "ill", **FAMILIES["ill"]).target[3] == 7


def test_expected_counts_make_a_relative_risk():
    data = outcomes()
    data["people"] *= data["visits"].sum() / data["people"].sum()
    schema = prepared(data, "visits", **FAMILIES["visits"]).encoding.schema
    assert schema.quantity == "relative risk of visits"


@pytest.mark.parametrize("labels", [[2, 10, 30], [False, True], ["01", "02"], ["a", "b", "c"]])
def test_labels_stay_as_the_data_held_them(labels):
    data = {**outcomes(), "grade": [None, *(labels[::-1] * 75)[1:150]]}
    training = prepared(data, "grade", family="classes")
    assert repr(training.encoding.schema.target.labels) == repr(labels)
    assert [labels[int(number)] for number in training.target] == data["grade"][1:]


def test_a_class_with_no_usable_row_is_not_a_class():
    data = altered("grade", "extra")
    assert "“extra” only in row 3" in prepared(data, "grade", family="classes").warnings[0]
    data["a"][3] = np.nan
    assert prepared(data, "grade", family="classes").classes == 3


AWKWARD = {
    "many zeros": ("visits", lambda d: np.where(d["a"] > 29, d["visits"], 0)),
    "huge counts": ("visits", lambda d: (d["visits"] + 1) * 1e11),
    "all or none": ("ill", lambda d: d["people"] * (d["a"] > 20)),
    "separation": ("flooded", lambda d: d["a"] > 20),
    "rare class": ("grade", lambda d: ["rare", *np.where(d["a"][1:] > 20, "high", "low")]),
}


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::mixexp.InputWarning")
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_targets_fit(name):
    (target, make), data = AWKWARD[name], outcomes(80)
    data[target] = make(data)
    model = mixexp.fit(data, target, ["a", "b"], chains=1, preview=True, **FAMILIES[target])
    result = model.predict({**data, "a": np.r_[1e6, data["a"][1:]]})
    numbers = [column for field, column in result.items() if field != "pred_class"]
    assert np.isfinite(numbers).all() and np.isfinite(model.log_density(data)).all()
    assert np.all(model.derivative_draws(data).mean(axis=(0, 1, 2))[0].flat[0] > 0)


@pytest.mark.parametrize(
    ("values", "family"),
    [
        (["Bush", "Kerry", None] * 9, "classes"),
        (pd.Series([10, 20, 30], dtype="category"), "classes"),
        ([1, 2, 3] * 9, "classes"),
        ([0, 1, None, 1.0], "binomial"),
        (np.array([True, False]), "binomial"),
        (["0", "1", "N/A"], "binomial"),
        ([0, 0, 1, 4, 2, 0, 17], "count"),
        ([4, 31, 58, 77, 126, 1213], "count"),
        ([95_000, 120_000, 180_500, 749_999], "continuous"),
        ([0, 35, 48, 62, 71, 100], "continuous"),
        (range(1990, 2020), "continuous"),
        (["24.8%", "3.1%"], "continuous"),
        ([datetime.date(2021, 3, 21)], "continuous"),
        ([], "continuous"),
        (["yes", "No", None], "binomial"),
        ([0, 0, 1, 4, 2, 0, 17, -9999], "count"),
        (pd.Series([23, 54, 76, 96, 213], name="observed"), "count"),
        (pd.Series([23, 54, 76, 96, 213], name="TotalDeaths21"), "count"),
        (pd.Series([23, 54, 76, 96, 213], name="county_lead"), "continuous"),
        (pd.Series([0, 0, 1, 4, 2, 0, 17], name="deaths_per_1000"), "continuous"),
        (pd.Series([2.5, 54, 76], name="observed"), "continuous"),
        (pd.Series([2.5, 54, 76], name="cases"), "count"),
        (TAILED, "positive"),
        (pd.Series(TAILED, name="pct_flooded"), "continuous"),
        (TAILED - 1, "continuous"),
        (pd.Series(np.arange(21_000, 39_000, 731), name="median_income"), "positive"),
        (pd.Series(np.log(np.arange(21_000, 39_000, 731)), name="log_income"), "continuous"),
    ],
)
def test_a_family_is_suggested(values, family):
    assert mixexp.suggest_family(values) == family
