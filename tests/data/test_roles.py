"""Whether the target, the exposure and each input are what the model takes them for."""

import numpy as np
import pandas as pd
import pytest

import mixexp
from tests.api.samples import FAMILIES, outcomes, prepared, read_table, same_rows
from tests.data.georgia import COUNTS, INPUTS, cases, georgia, read, stopped

POV, FB, BACH = (georgia()[name] for name in ("PctPov", "PctFB", "PctBach"))
NOISE = np.random.default_rng(0).normal(size=159)
SHUFFLED = np.random.default_rng(2).permutation(159)


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("PctPov2", POV**2),
        ("c", np.log(POV)),
        ("pov_sq", ((POV - 20) ** 2).round(1)),
        ("c", POV / 7),
        ("band", pd.cut(POV, [0, 15, 25, 99], labels=["low", "middle", "high"])),
        ("poor", (POV > 20).astype(int)),
    ],
)
def test_a_function_of_another_input_is_dropped(name, column, first):
    training = read(georgia(**{name: column}), inputs=[name, *INPUTS] if first else [*INPUTS, name])
    assert same_rows(training, read(georgia())) and "function of “PctPov”" in training.warnings[0]
    with pytest.raises(mixexp.InputError, match="Change “PctPov” instead"):
        training.encoding.schema.position(name)


def test_the_square_of_an_input_with_few_values_is_dropped():
    rooms = 3 + SHUFFLED % 7
    training = read(georgia(rooms=rooms, c=(rooms - 5) ** 2), inputs=["PctPov", "c", "rooms"])
    assert training.encoding.schema.derived == (("c", "rooms"),)


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("c", POV + NOISE),
        ("c", np.where(SHUFFLED < 2, 1, 0)),
        ("c", SHUFFLED % 4),
        ("c", BACH + NOISE),
        ("humid", (5000 + 2000 * NOISE).round()),
    ],
)
def test_a_related_or_rare_input_stays(name, column):
    assert not read(georgia(**{name: column}), inputs=[*INPUTS, name]).warnings


@pytest.mark.parametrize("column", [POV + FB, (POV * FB).round(2), POV / FB])
def test_an_input_made_of_two_others_stops(column):
    options = {"inputs": [*INPUTS, "c"]}
    choices = stopped(georgia(c=column), "dependent_inputs", "“c”", "“PctFB”", **options)
    assert any(same_rows(each, read(georgia())) for each in choices)


def test_shares_of_a_whole_are_all_kept():
    urban = 100 - georgia().PctRural + NOISE / 50
    training = read(georgia(PctUrban=urban), inputs=[*INPUTS, "PctUrban"])
    schema = training.encoding.schema
    assert not schema.dropped and schema.wholes[0].names == ("PctRural", "PctUrban")


@pytest.mark.parametrize("column", [np.log(BACH), -BACH / 100])
def test_a_copy_of_the_target_stops(column):
    without, _ = stopped(georgia(c=column), "copy_of_target", "“c”", inputs=[*INPUTS, "c"])
    assert same_rows(without, read(georgia()))


@pytest.mark.parametrize(
    ("target", "copy"),
    [
        ("ill", lambda d: d["ill"]),
        ("ill", lambda d: 100 * d["ill"] / d["people"]),
        ("flooded", lambda d: np.where(d["flooded"], "wet", "dry")),
        ("grade", lambda d: [{"low": 1, "middle": 2, "high": 3}[grade] for grade in d["grade"]]),
    ],
)
def test_a_copy_of_any_kind_of_target_stops(target, copy):
    with pytest.raises(mixexp.Stop, match="“c” is all but a copy"):
        prepared({**outcomes(), "c": copy(outcomes())}, target, ["a", "c"], **FAMILIES[target])


@pytest.mark.parametrize(
    ("name", "column", "note"),
    [
        ("GEOID10", 6_001_400_000 + 1000 * SHUFFLED, "like an ID"),
        ("c", 13001 + 2 * SHUFFLED, "like an ID"),
        ("c", [f"{code % 30:02}" for code in SHUFFLED], "looks like a code"),
        ("c", [["1", "2", "3", "refused"][n % 4] for n in SHUFFLED], "because it holds “refused”"),
    ],
)
def test_a_harmless_oddity_is_a_note(name, column, note):
    (warning,) = read(georgia(**{name: column}), inputs=[*INPUTS, name]).warnings
    assert f"“{name}”" in warning and note in warning


def test_a_continuous_target_of_two_values_stops():
    binomial, _ = stopped(georgia(PctBach=SHUFFLED % 2), "two_values", "“PctBach”")
    assert binomial.encoding.schema.family == "binomial"


@pytest.mark.parametrize(
    ("name", "log", "of"),
    [("log_expected", np.log, "expected"), ("e", np.log, "expected"), ("n", np.log10, "TotPop90")],
)
def test_a_logged_exposure_stops(name, log, of):
    data = cases().assign(**{name: log(cases()[of])})
    fixed, _ = stopped(data, "logged_exposure", f"“{name}”", **{**COUNTS, "exposure": name})
    assert same_rows(fixed, read(cases(), **{**COUNTS, "exposure": of}))
    np.testing.assert_allclose(read_table(fixed, data)[1].sizes, data[of])


@pytest.mark.parametrize("rate", [1e-5, 1e-4, 1e-2])
def test_real_counts_go_through(rate):
    data = cases(rate).rename(columns={"cases": "cases_per_year"})
    options = {**COUNTS, "target": "cases_per_year"} if rate > 1e-3 else COUNTS
    assert not read(data.assign(cases=data.cases_per_year), **options).warnings


@pytest.mark.parametrize(
    ("name", "exposure"), [("deaths_per_100k", "TotPop90"), ("deaths", "TotPop90"), ("rate", None)]
)
def test_a_rate_given_as_a_count_stops(name, exposure):
    data = georgia(**{name: (1e5 * cases(1e-2).cases / georgia().TotPop90).round()})
    options = {**COUNTS, "target": name, "exposure": exposure, "as_is": ["no_exposure"]}
    rate, _ = stopped(data, "rate_as_count", f"“{name}”", **options)
    assert rate.encoding.schema.family == "continuous"


def test_nulls_for_no_cases_stop():
    data = cases().assign(cases=lambda d: d.cases.where(d.cases > 0))
    zeros, unknown = stopped(data, "blank_counts", "“cases”", "NULL may mean 0", **COUNTS)
    assert same_rows(zeros, read(cases(), **COUNTS))
    assert len(unknown.left_out) == data.cases.isna().sum()
    assert len(read(cases().assign(cases=lambda d: d.cases.drop(3)), **COUNTS).left_out) == 1


def test_a_count_without_its_likely_exposure_stops():
    options = {**COUNTS, "exposure": None}
    first, *_ = stopped(cases(), "no_exposure", "“expected”", "“TotPop90”", **options)
    assert same_rows(first, read(cases(), **COUNTS))
    assert not read(cases().drop(columns=["expected", "TotPop90"]), **options).warnings


@pytest.mark.parametrize("column", [np.log(POV).round(1), pd.qcut(POV, 20, labels=False)])
def test_a_coarsely_rounded_function_is_dropped(column):
    assert same_rows(read(georgia(c=column), inputs=[*INPUTS, "c"]), read(georgia()))


def test_near_copies_of_rows_do_not_make_one_input_a_function_of_another():
    nudged = georgia(**{name: georgia()[name] * 1.00001 for name in ("PctBach", *INPUTS)})
    data = pd.concat([georgia(), nudged], ignore_index=True).drop(columns="geometry")
    assert not read(pd.DataFrame(data)).encoding.schema.dropped


@pytest.mark.parametrize(
    "column", [(POV - POV.mean()) * (FB - FB.mean()), (POV * FB).round(), (FB / POV).round(3)]
)
def test_a_centred_or_rounded_interaction_stops(column):
    stopped(georgia(c=column), "dependent_inputs", "“c”", inputs=[*INPUTS, "c"])


def like_sized():
    """As census areas are."""
    random = np.random.default_rng(0)
    people = random.integers(1200, 1900, 159)
    return georgia(expected=people, cases=random.poisson(people * POV / 100))


@pytest.mark.parametrize("log", [np.log, np.log10])
def test_a_rounded_logarithm_of_like_exposures_stops(log):
    data = like_sized()
    data["cases"] = np.random.default_rng(1).poisson(data.expected / 5)
    undone, _ = stopped(
        data.assign(expected=log(data.expected).round(3)), "logged_exposure", **COUNTS
    )
    assert np.allclose(undone.values.sizes, data.expected, rtol=0.01)


def test_a_rate_of_like_exposures_is_known_by_its_cases():
    data = like_sized()
    data["ill"] = (1000 * data.cases / data.expected).round()
    stopped(data, "rate_as_count", "“cases” divided by", **{**COUNTS, "target": "ill"})
    assert not read(data.assign(copy=data.cases), **COUNTS).warnings
