"""District effects, through the public API."""

import json
import zipfile

import numpy as np
import pytest
from scipy.special import expit

import mixexp
from mixexp import Change, InputError, Scenario, Table
from mixexp.model.terms.districts import Districts
from tests.api.samples import PLACES
from tests.api.test_sharing import contents, entries, unlisted

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {"chains": 1, "preview": True, **PLACES}
SIDE, COUNT = 4, 200
ALONE = COUNT - 1  # this row is a district of its own


@pytest.fixture(scope="module")
def areas():
    """`figure` does nothing, and the districts' effects are three times the noise."""
    rng = np.random.default_rng(0)
    places = rng.random((COUNT, 2))
    district = (places * SIDE).astype(int) @ [1, SIDE]
    district[ALONE] = SIDE**2
    a, effects = rng.normal(size=COUNT), rng.normal(0, 0.9, SIDE**2 + 1)
    linear, people = 0.5 * a + effects[district], rng.integers(50, 200, COUNT)
    choices = np.outer(linear, [3, -3, 0]) + rng.gumbel(size=(COUNT, 3))
    return {
        "a": a,
        "figure": rng.uniform(3, 9, SIDE**2 + 1).round(4)[district],
        "ward": np.array([f"Ward {number}" for number in range(SIDE**2)] + ["Smith"])[district],
        "linear": linear,
        "y": linear + rng.normal(0, 0.3, COUNT),
        "people": people,
        "visits": rng.poisson(people * np.exp(linear - 2)),
        "ill": rng.binomial(people, expit(linear - 1)),
        "flooded": rng.random(COUNT) < expit(3 * linear),
        "grade": np.array(["high", "low", "middle"])[choices.argmax(axis=1)],
        "east": 380_000 + 10_000 * places[:, 0],
        "north": 380_000 + 10_000 * places[:, 1],
    }


@pytest.fixture(scope="module")
def found(areas):
    return mixexp.fit(areas, "y", ["a", "figure"], chains=1, max_sweeps=100, **PLACES)


@pytest.fixture(scope="module")
def named(areas):
    return mixexp.fit(areas, "y", ["a"], groups="ward", **QUICK)


def moved(areas, by=1.0):
    return {**areas, "east": areas["east"] + by}


def without(areas, name):
    return {key: column for key, column in areas.items() if key != name}


def test_a_district_input_is_as_uncertain_as_a_regression_on_the_districts_means(areas, found):
    assert any("each block gets an effect" in line for line in found.data_summary.lines)
    figures, members = np.unique(areas["figure"], return_inverse=True)
    means = np.bincount(members, areas["y"] - 0.5 * areas["a"]) / np.bincount(members)
    error = np.sqrt(np.polyfit(figures, means, 1, cov=True)[1][0, 0])
    slopes = found.derivative_draws(areas)[0, :, :, 1].mean(axis=1)
    assert 0.7 < slopes.std() / error < 1.6
    # Drawn in turn, the slope and the effects would creep along their ridge.
    assert np.corrcoef(slopes[1:], slopes[:-1])[0, 1] < 0.4
    assert np.std(found.predict(areas)["pred_mean"] - areas["linear"]) < 0.15


KINDS = {
    "switch": ("y", {"mixing": "switch"}),
    "count": ("visits", {"family": "count", "exposure": "people"}),
    "binomial": ("ill", {"family": "binomial", "exposure": "people"}),
    "0/1": ("flooded", {"family": "binomial"}),
    "classes": ("grade", {"family": "classes"}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_model_learns_the_effects(areas, kind):
    target, options = KINDS[kind]
    plain = {"spatial_field": False, "gates_on": "inputs"}
    model = mixexp.fit(areas, target, ["a"], groups="ward", **options, **plain, **QUICK)
    model = model.of_class("high") if kind == "classes" else model
    means = model.predict({**areas, "a": np.zeros(COUNT)})["pred_mean"]
    effects = areas["linear"] - 0.5 * areas["a"]
    assert np.corrcoef(means if kind == "switch" else np.log(means), effects)[0, 1] > 0.8


def test_a_scenario_keeps_each_row_in_its_district(areas, found, tmp_path):
    found.share(tmp_path / "shared")
    step, more = 1e-3, {**areas, "figure": areas["figure"] + 1e-3}
    for model in (found, mixexp.load(tmp_path / "shared")):
        expected = step * model.derivative_draws(areas)[..., 1].sum(axis=-1)
        for changed in (Scenario("More", [Change("figure", "add", step)]), more):
            draws = model.what_if(areas, changed, weights=None, per=1).total_draws
            np.testing.assert_allclose(draws, expected, atol=1e-3)


def test_a_fitted_place_keeps_its_district_when_its_figure_is_edited(areas, found):
    edited = {**areas, "figure": np.roll(areas["figure"], 1)}  # to other districts' figures
    change = (found.mean_draws(edited) - found.mean_draws(areas)).sum(axis=-1)
    np.testing.assert_allclose(change, found.what_if(areas, edited, per=1).total_draws, atol=1e-6)


def test_new_rows_find_their_districts(areas, found, named):
    nearby = {**moved(areas), "figure": areas["figure"].astype(np.float32)}
    for model, data in [(found, nearby), (named, nearby), (named, without(areas, "ward"))]:
        np.testing.assert_allclose(model.mean_draws(data), model.mean_draws(areas), atol=0.01)
        assert not model.inspect(data).notes


def test_a_row_in_no_known_district_has_a_wider_interval_and_a_note(areas, found, named):
    for model, data in [
        (named, {**areas, "ward": np.char.add("New ", areas["ward"])}),
        (named, without(moved(areas), "ward")),
        (found, {**moved(areas), "figure": areas["figure"] + 0.01}),
    ]:
        known, new = (np.median(model.predict(each)["pred_sd"]) for each in (areas, data))
        assert new > 3 * known
        assert "200 rows are in no district" in " ".join(model.inspect(data).notes)
        alone = model.mean_draws({name: column[7:8] for name, column in data.items()})
        np.testing.assert_allclose(alone[..., 0], model.mean_draws(data)[..., 7], atol=1e-9)


def test_the_mean_rate_of_a_new_district_is_the_mean_over_districts(areas):
    options = {"spatial_field": False, "priors": mixexp.Priors(max_experts=1), **PLACES}
    model = mixexp.fit(
        areas,
        "visits",
        ["a"],
        groups="ward",
        chains=1,
        max_sweeps=100,
        **KINDS["count"][1],
        **options,
    )
    new = {**areas, "a": np.zeros(COUNT), "ward": [f"New {row}" for row in range(COUNT)]}
    logs = np.log(model.mean_draws(new)[0])
    effects = np.unique((areas["linear"] - 0.5 * areas["a"]).round(9))
    assert logs.std(axis=1).mean() == pytest.approx(effects.std(ddof=1), rel=0.2)
    # A typical district's rate would be a quarter lower.
    expected = np.exp(effects.mean() - 2 + effects.var(ddof=1) / 2)
    assert model.predict(new)["pred_mean"].mean() == pytest.approx(expected, rel=0.12)


def test_a_model_saves_loads_and_continues(areas, tmp_path):
    bands = np.random.default_rng(1).normal(size=12)[np.arange(COUNT) % 12]
    data = {**areas, "band": bands}  # its blocks cross the wards
    model = mixexp.fit(data, "y", ["a", "band"], groups="ward", **QUICK)
    assert [term.name for term in model._state.run.spec.terms].count(Districts.name) == 2
    model.save(tmp_path / "model")
    loaded, new = mixexp.load(tmp_path / "model"), without(moved(data), "ward")
    np.testing.assert_equal(loaded.predict(new), model.predict(new))
    first, second = (each.resume(max_sweeps=20).mean_draws(data) for each in (loaded, model))
    np.testing.assert_equal(first, second)
    assert loaded.options["groups"] == "ward"


def test_a_shared_model_says_nothing_of_a_district_of_one_row(areas, found, named, tmp_path):
    for model, secret in [(named, "Smith"), (found, f"{areas['figure'][ALONE]}")]:
        model.save(tmp_path / "full")
        model.share(tmp_path / "shared")
        with zipfile.ZipFile(tmp_path / "full") as archive:
            assert secret in archive.read("model.json").decode()
        header, arrays = contents(tmp_path / "shared")
        assert secret not in json.dumps(header)
        assert not unlisted({key for key, _ in entries(header) if key}, "Header key")
        effects = arrays["run/draws0.district0.npy"]
        assert effects[..., :-1].all() and not effects[..., -1].any()
        full, shared = (m.predict(areas) for m in (model, mixexp.load(tmp_path / "shared")))
        np.testing.assert_equal(shared["pred_mean"][:ALONE], full["pred_mean"][:ALONE])
        assert shared["pred_sd"][ALONE] > 1.5 * full["pred_sd"][ALONE]


def test_validation_holds_out_whole_districts_honestly(areas):
    validation = mixexp.validate(
        Table(areas), "y", ["a", "figure"], folds=2, preview=True, **PLACES
    )
    random, spatial = (s for s in validation.scores if s.method == validation.method)
    assert random.rmse < 0.5 < spatial.rmse
    assert 0.75 < spatial.coverage <= 1


def test_the_fingerprint_tells_a_fit_with_districts_from_one_without(areas, found):
    plain = mixexp.fit(areas, "y", ["a", "figure"], as_is=["district_input"], **QUICK)
    assert Districts.name not in [term.name for term in plain._state.run.spec.terms]
    assert plain.options["as_is"] == ("district_input",)
    assert plain.data_fingerprint != found.data_fingerprint


@pytest.mark.parametrize(
    ("groups", "inputs", "message"),
    [
        ("wards", ["a"], "no field called “wards”"),
        ("town", ["a"], "“town” has only the value “Leeds”"),
        ("empty", ["a"], "“empty” has no values"),
        ("east", ["a"], "“east” is different in every row"),
        ("y", ["a"], "The target “y” also names the districts"),
        ("ward", ["a", "ward"], "“ward” names the districts and is also an input"),
    ],
)
def test_a_field_that_makes_no_districts_is_refused(areas, groups, inputs, message):
    data = {**areas, "town": ["Leeds"] * COUNT, "empty": [None] * COUNT}
    with pytest.raises(InputError, match=message):
        mixexp.check(data, "y", inputs, groups=groups, **PLACES)
