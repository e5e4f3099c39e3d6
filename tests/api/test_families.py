"""What a fitted model of each family gives, and on what scale."""

import numpy as np
import pytest

import mixexp
from mixexp.wording.numbers import rounded
from tests.api.samples import FAMILIES

MORE_A = mixexp.Scenario("More a", [mixexp.Change("a", "add", 1)])
EVERY_FAMILY = pytest.mark.parametrize("target", FAMILIES)


def without(data, *names):
    return {name: column for name, column in data.items() if name not in names}


def first(data, count=4):
    return {name: column[:count].copy() for name, column in data.items()}


def test_quantities_are_named(fits):
    assert [model.quantity for model in (*fits.values(), fits["grade"].of_class("low"))] == [
        "probability of ill",
        "visits per unit of people",
        "probability of flooded",
        "probability of each class of grade",
        "probability that grade is low",
    ]


@pytest.mark.parametrize("target", ["ill", "visits"])
def test_means_are_rates_and_cases_are_rates_times_exposure(fits, cases, target):
    model, rates = fits[target], cases[target] / cases["people"]
    result = model.predict(cases)
    assert (model.exposure, model.weights, model.classes) == ("people", None, [])
    np.testing.assert_equal(model.observed(cases), rates)
    np.testing.assert_equal(model.output_fields(cases), result)
    np.testing.assert_allclose(result["pred_cases"], result["pred_mean"] * cases["people"])
    assert result["pred_cases"].sum() == pytest.approx(cases[target].sum(), rel=0.06)
    assert np.mean((result["obs_lo"] <= rates) & (rates <= result["obs_hi"])) > 0.85
    ends = result["obs_hi"] * cases["people"]
    np.testing.assert_allclose(ends, ends.round())
    assert model.r_squared > 0.6 and model.explain(cases, 3).observed == rates[3]


def test_a_mean_needs_no_exposure_but_an_observation_does(fits, cases):
    model, rows = fits["visits"], first(cases)
    means = model.predict(rows)["pred_mean"]
    np.testing.assert_equal(model.predict(without(rows, "people"))["pred_mean"], means)
    rows["people"][:2] = 0, np.nan
    result = model.predict(rows, threshold=0.05)
    np.testing.assert_equal(result["pred_mean"], means)
    np.testing.assert_equal(result["pred_cases"][:2], [0, np.nan])
    for column in (result["obs_lo"], result["p_obs_above"], model.log_density(rows)):
        assert np.isnan(column).tolist() == [True, True, False, False]
    with pytest.raises(mixexp.InputError, match="need the exposure “people”"):
        model.what_if(without(rows, "people"), MORE_A)


@pytest.mark.parametrize(
    ("target", "values"),
    [
        ("ill", range(31)),
        ("visits", range(99)),
        ("flooded", [0, 1]),
        ("grade", ["high", "low", "middle"]),
    ],
)
def test_masses_add_up_to_one(fits, cases, target, values):
    rows = {name: np.repeat(column[0], len(values)) for name, column in cases.items()}
    rows.update({target: list(values), "people": np.full(len(values), 30)})
    assert np.exp(fits[target].log_density(rows)).sum() == pytest.approx(1, abs=1e-4)


def test_small_rates_are_written_without_exponents():
    assert [rounded(rate) for rate in (2.24e-5, -1e-7, 0)] == ["0.000022", "−0.0000001", "0"]


def test_an_impossible_count_has_no_density(fits, cases):
    with pytest.raises(mixexp.InputError, match="“ill” is 777 in row 1"):
        fits["ill"].log_density({**first(cases, 2), "ill": [1, 777]}, as_is=True)


@EVERY_FAMILY
def test_derivatives_are_slopes_of_the_mean_in_the_users_units(fits, cases, target):
    model, rows = fits[target], first(cases)
    up, down = (model.mean_draws({**rows, "b": rows["b"] + step}) for step in (1e-3, -1e-3))
    slopes = model.derivative_draws(rows)
    np.testing.assert_allclose(slopes[:, :, :, 1], (up - down) / 2e-3, rtol=1e-3, atol=1e-7)
    np.testing.assert_allclose(model.derivatives(rows)["median"], np.median(slopes, axis=(0, 1)))


def test_classes_have_a_last_axis_and_flat_fields(fits, cases):
    model, rows = fits["grade"], first(cases, 40)
    rows["a"][0] = np.nan
    result, fields = model.predict(rows), model.output_fields(rows)
    assert model.classes == ["high", "low", "middle"]
    assert model.derivative_draws(rows).shape[2:] == (40, 2, 3)
    np.testing.assert_allclose(result["pred_mean"].sum(axis=1), [np.nan] + [1] * 39)
    assert list(fields) == [
        "pred_class",
        "pred_prob",
        "p_high",
        "p_low",
        "p_middle",
        "far_from_fit",
    ]
    assert fields["pred_class"].tolist() == result["pred_class"].tolist()
    assert fields["pred_class"][0] is None and np.mean(fields["pred_class"] == rows["grade"]) > 0.45
    np.testing.assert_allclose(fields["p_low"], result["pred_mean"][:, 1])
    assert fields["pred_prob"][1] == fields[f"p_{fields['pred_class'][1]}"][1]
    np.testing.assert_equal(model.observed(rows), rows["grade"][:, None] == model.classes)
    with pytest.raises(mixexp.InputError, match="threshold"):
        model.output_fields(rows, threshold=0.5)


def test_one_class_is_a_binomial_model(fits, cases):
    whole = fits["grade"]
    low, rows = whole.of_class("low"), first(cases, 10)
    assert (low.family, low.classes) == ("binomial", [])
    np.testing.assert_equal(low.mean_draws(rows), whole.mean_draws(rows)[..., 1])
    np.testing.assert_equal(low.observed(rows), rows["grade"] == "low")
    chance = low.predict(rows)["pred_mean"]
    expected = np.where(rows["grade"] == "low", chance, 1 - chance)
    np.testing.assert_allclose(np.exp(low.log_density(rows)), expected)
    sentence = low.explain_group(cases).sentence
    assert (
        "the probability that grade is low tends to be" in sentence and "lower where a" in sentence
    )
    curve = low.response(rows, "a")
    assert curve.target == low.quantity and curve.mean[0] > curve.mean[-1]
    assert low.regimes(rows).regime.shape == (10,)
    assert low.resume(max_sweeps=20).quantity == low.quantity


def test_a_question_about_one_mean_asks_for_a_class(fits, cases):
    for method, arguments in {
        "explain": (),
        "explain_group": (),
        "regimes": (),
        "response": ("a",),
        "goal_seek": ("a", 0.5),
    }.items():
        with pytest.raises(mixexp.InputError, match=rf"of_class\('middle'\)\.{method}"):
            getattr(fits["grade"], method)(cases, *arguments)
    with pytest.raises(mixexp.InputError, match=r"no class “top”\. Its classes are “high”"):
        fits["grade"].of_class("top")
    with pytest.raises(mixexp.InputError, match="has no classes"):
        fits["ill"].of_class(1)


def test_goals_are_on_the_scale_of_the_mean(fits, cases):
    assert fits["ill"].goal_seek(cases, "a", 0.1).start == cases["ill"][0] / cases["people"][0]
    start = fits["flooded"].goal_seek(cases, "a", 0.5).start
    assert start == pytest.approx(fits["flooded"].mean_draws(first(cases, 1)).mean())
    with pytest.raises(mixexp.InputError, match="from 0 to 1"):
        fits["ill"].goal_seek(cases, "a", 10)


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("ill", "more cases counted in ill"),
        ("visits", "more cases counted in visits"),
        ("flooded", "more areas where flooded is 1"),
        ("grade", "fewer areas where grade is low"),
    ],
)
def test_totals_are_numbers_of_cases(fits, cases, target, words):
    model = fits[target]
    effect = model.what_if(cases, MORE_A)
    changes = model.mean_draws({**cases, "a": cases["a"] + 1}) - model.mean_draws(cases)
    weighted = changes * (cases["people"] if model.exposure else 1)
    np.testing.assert_allclose(effect.total_draws, weighted.sum(axis=2), atol=1e-9)
    np.testing.assert_allclose(effect.areas["change"], changes.mean(axis=(0, 1)), atol=1e-12)
    assert words in effect.sentence and not effect.flags["impossible"].any()
    with pytest.raises(mixexp.Stop, match="per=1"):
        model.what_if(first(cases), MORE_A, per=100)
    divided = model.what_if(cases, MORE_A, per=100, as_is="per_of_cases")
    np.testing.assert_allclose(divided.total_draws, effect.total_draws / 100)
    assert words not in divided.sentence


def test_totals_of_classes_are_written_and_picked_by_class(fits, cases, tmp_path):
    effects = fits["grade"].what_if(cases, MORE_A)
    assert (
        effects.of_class("low").total == fits["grade"].of_class("low").what_if(cases, MORE_A).total
    )
    effects.to_csv(tmp_path / "totals.csv")
    names = [
        line.split(",")[0] for line in (tmp_path / "totals.csv").read_text("utf-8").splitlines()
    ]
    assert names[1:] == ["More a: high", "More a: low", "More a: middle"]


@EVERY_FAMILY
def test_every_family_survives_a_file(fits, cases, target, tmp_path):
    model, rows = fits[target], first(cases)
    model.save(tmp_path / "m")
    loaded = mixexp.load(tmp_path / "m")
    for method in ("predict", "derivative_draws", "log_density", "observed"):
        np.testing.assert_equal(getattr(loaded, method)(rows), getattr(model, method)(rows))
    for name in ("family", "exposure", "classes", "quantity"):
        assert getattr(loaded, name) == getattr(model, name)


def test_classes_are_exported(fits, cases, tmp_path):
    model, rows = fits["grade"], first(cases, 2)
    assert "derivative[1,0_a,2_middle] " in model.to_coda(tmp_path, rows)[0].read_text()
    pytest.importorskip("arviz")
    slopes = model.to_arviz(rows).posterior["derivative"].sel({"class": "low"})
    np.testing.assert_equal(slopes.values, model.derivative_draws(rows)[..., 1])


@pytest.mark.parametrize(
    ("target", "phrases"),
    [
        ("visits", ["visits per unit of people", "cases counted in visits", "overdispersion"]),
        ("grade", ["Likeliest class", "What goes with the probability that grade is low"]),
    ],
)
def test_reports_speak_of_the_quantity(fits, cases, target, phrases, tmp_path):
    model, rows = fits[target], first(cases, 20)
    model.report(tmp_path / "r.html", rows, scenarios=[model.what_if(rows, MORE_A)])
    page = (tmp_path / "r.html").read_text("utf-8")
    assert [phrase for phrase in phrases if phrase not in page] == []
