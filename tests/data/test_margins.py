"""Published margins of error, and what is mistaken for them."""

from dataclasses import replace

import numpy as np
import pytest

import mixexp
from mixexp.data.summary import DataSummary
from tests.api.samples import read_table
from tests.data.georgia import COUNTS, cases, georgia, read, stopped

ERRORS = 150 / np.sqrt(georgia().TotPop90.to_numpy())


def in_units(training, values=None):
    encoding = replace(training.encoding, smoothing=None)
    rows = encoding.rows(training.values if values is None else values)
    return rows.errors[:, 0] * encoding.target.spread


@pytest.mark.parametrize("family", ["continuous", "positive"])
@pytest.mark.parametrize(
    ("name", "times", "said"),
    [
        ("B19095_001M", 1.645, "90% margin"),
        ("moe_1995", 1.645, "90% margin"),
        ("moe95", 1.96, "95% margin"),
        ("bach_se", 1, "standard error"),
        ("StdError", 1, "standard error"),
    ],
)
def test_the_name_gives_the_level(name, times, said, family):
    training = read(georgia(**{name: times * ERRORS}), margin=name, family=family)
    np.testing.assert_allclose(in_units(training), ERRORS)
    assert said in str(DataSummary.of(training))


def test_published_forms_and_gaps_keep_their_rows():
    margins = ["±3.29", "+/- 3.29", "*****", -555555555, -222222222, "**", None, *ERRORS[7:]]
    data = georgia(moe=margins)
    training = read(data, margin="moe")
    expected = [2, 2, 0, 0, np.nan, np.nan, np.nan]
    assert not training.left_out and "not known in 3 of" in str(DataSummary.of(training))
    for errors in (in_units(training), in_units(training, read_table(training, data)[1])):
        np.testing.assert_allclose(errors[:7], expected)


def test_later_data_need_not_have_it():
    training = read(georgia(moe=ERRORS), margin="moe")
    values = read_table(training, georgia())[1]
    assert values.predictable.all() and np.isnan(in_units(training, values)).all()


@pytest.mark.parametrize("name", ["moe", "PopMOE", "bach_se", "B15003_022M", "MP_NOHSDP"])
def test_a_margin_given_as_weights_stops(name):
    margin, weights = stopped(georgia(**{name: ERRORS}), "margin_as_weights", name, weights=name)
    assert margin.encoding.schema.weights is None and margin.rows.errors.size
    assert weights.encoding.schema.margin is None


def test_so_does_one_with_a_neutral_name():
    random = np.random.default_rng(0)
    errors = random.lognormal(0, 0.8, 159)
    data = georgia(PctBach=30 + georgia().PctFB + random.normal(0, errors), m=1.645 * errors)
    stopped(data, "margin_as_weights", "noisier where it is larger", weights="m")
    assert read(data.assign(m=errors**-2), weights="m").encoding.schema.weights


@pytest.mark.parametrize("name", ["pop_se", "inv_se2", "households"])
def test_populations_and_precisions_are_weights(name):
    assert not read(georgia(**{name: georgia().TotPop90}), weights=name).warnings


def test_the_margin_of_a_count_beside_a_percentage_stops():
    stopped(georgia(moe=ERRORS * georgia().TotPop90 / 100), "margin_units", "“moe”", margin="moe")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({**COUNTS, "margin": "PctEld"}, "no use for a margin"),
        ({"margin": "PctBach"}, "both the margin of error and the target"),
        ({"margin": "TotPop90"}, "both the margin of error and the weights"),
        ({"margin": "nothing"}, "“nothing” is never above zero"),
        ({"margin": "words"}, "margin of error “words” is not numeric"),
    ],
)
def test_unusable_margins_are_refused(options, message):
    with pytest.raises(mixexp.InputError, match=message):
        read(cases().assign(nothing=None, words="wide"), **options)


def test_the_shared_line_does_not_give_away_a_row_alone_in_its_category():
    data = georgia(moe=ERRORS, kind=["island"] + 158 * ["mainland"])
    data.loc[0, "PctBach"] = 30.0
    training = read(data, inputs=["PctFB", "kind"], margin="moe", as_is=True)
    level, *slopes = training.encoding.smoothing.line
    assert training.encoding.target.restore(level + training.rows.inputs[0] @ slopes) < 15
