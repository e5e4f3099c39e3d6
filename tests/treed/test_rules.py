"""A treed fit finds a planted tree, says it in words, and works with all that follows a fit."""

import re
import warnings

import numpy as np
import pytest

import mixexp
from mixexp import Change, InputError, Scenario
from mixexp.plots.tree import tree_figure

PLACES = {"coords": ("east", "north"), "engine": "treed"}
INPUTS = ["no_car", "age", "tenure"]


def truth(data):
    cars = data["no_car"] - 31
    leaf = np.where(cars > 0, 2 + np.isin(data["tenure"], ["<b>", "rented"]), data["east"] > 6000)
    levels, of_age = np.array([[10, 13, 18, 14], [0.2, -0.2, 0, 0]])[:, leaf]
    return leaf, levels + of_age * (data["age"] - 20) + 0.4 * cars * (leaf == 3)


def columns(count=500):
    rng = np.random.default_rng(0)
    data = {
        "no_car": rng.integers(5, 60, count) * 1.0,
        "age": rng.normal(20, 5, count),
        "tenure": rng.choice(["<b>", "owned", "rented", "social"], count),
        "east": rng.uniform(0, 10_000, count),
        "north": rng.uniform(0, 10_000, count),
        "people": rng.integers(300, 900, count) * 1.0,
    }
    mean = truth(data)[1]
    data["y"] = mean + 0.3 * rng.standard_normal(count)
    data["cases"] = rng.poisson(data["people"] * np.exp(mean / 5 - 6) * rng.gamma(100, 0.01, count))
    return data


DATA = columns()


@pytest.fixture(scope="module")
def model():
    return mixexp.fit(DATA, "y", INPUTS, chains=2, **PLACES)


def test_it_finds_the_splits_and_the_slopes(model):
    assert model.diagnostics.converged and not model.diagnostics.caveat
    rules, (leaves, means) = model.predict(DATA)["rule"], truth(DATA)
    assert len(set(zip(rules, leaves))) == len(model.best_tree.leaves) == 4
    slopes = model.derivatives(DATA)["median"]
    for column, name in enumerate(INPUTS[:2]):
        true = (truth({**DATA, name: DATA[name] - 1e-6})[1] - means) / -1e-6
        assert np.quantile(abs(slopes[:, column] - true), 0.98) < 0.02


def test_the_sentences_are_in_the_users_units_and_true_of_their_rows(model):
    tree, rules = model.best_tree, model.predict(DATA)["rule"]
    number = int(rules[truth(DATA)[0] == 3][0])
    said = tree.sentences[number - 1]
    assert "no_car is above 31.5 and tenure is rented or <b>" in said
    slope, low, high = map(
        float, re.search(r"\+(\S+) \(\+(\S+) to \+(\S+)\) for each 1 of no_car", said).groups()
    )
    assert low <= slope <= high and slope == pytest.approx(0.4, abs=0.01)
    average = float(re.search(r"averages (\d+\.\d+)", said)[1])
    assert average == pytest.approx(DATA["y"][rules == number].mean(), abs=0.06)
    cut = float(re.search(r"easting is above ([\d,.]+)", tree.conditions[1])[1].replace(",", ""))
    np.testing.assert_equal(rules == 2, (DATA["no_car"] <= 31.5) & (DATA["east"] > cut))
    row = int(np.argmax(rules == number))
    assert f"rule {number} applies here: no_car is above 31.5" in model.explain(DATA, row).sentence
    boxes = [text.get_text() for text in tree_figure(tree).axes[0].texts if text.get_gid()]
    assert len(boxes) == 7 and "no_car is above 31.5?" in boxes


def test_a_scenario_counts_the_jump_and_a_derivative_does_not(model):
    effect = model.what_if(DATA, Scenario("Cars", [Change("no_car", "add", -5)]))
    true = truth({**DATA, "no_car": DATA["no_car"] - 5})[1] - truth(DATA)[1]
    assert effect.total.mean == pytest.approx(true.sum(), rel=0.05)
    assert np.quantile(abs(effect.areas["change"] - true), 0.98) < 0.4 < 3 < abs(true).max()
    moved = {**DATA, "age": DATA["age"] + 1e-5}
    differences = (model.mean_draws(moved) - model.mean_draws(DATA)) / 1e-5
    np.testing.assert_allclose(model.derivative_draws(DATA)[..., 1], differences, atol=1e-5)


def test_everything_after_a_fit_works(model, tmp_path):
    for write in (model.save, model.share):
        write(tmp_path / "model")
        copy = mixexp.load(tmp_path / "model")
        np.testing.assert_equal(copy.predict(DATA), model.predict(DATA))
        assert copy.best_tree.lines == model.best_tree.lines
    found, means = model.predict(DATA), truth(DATA)[1]
    assert np.mean((found["obs_lo"] < DATA["y"]) & (DATA["y"] < found["obs_hi"])) > 0.85
    assert np.median(abs(model.estimate(DATA)["est_mean"] - means)) < 0.3
    np.testing.assert_allclose(sum(model.contributions(DATA).values()), found["pred_mean"])
    assert model.regimes(DATA).count > 1 and model.loo().score > -0.5
    plan = model.allocate(DATA, "no_car", 40, limit=-2, weights="people", per=100)
    assert np.median(plan.moves[DATA["no_car"] == 32]) < -0.9  # across the whole gap in the data
    true = truth({**DATA, "no_car": DATA["no_car"] + plan.moves})[1] - means
    assert plan.effect.total.mean == pytest.approx(true @ DATA["people"] / 100, rel=0.1)
    trust = model.trust(plan, other_models=False)
    model.report(tmp_path / "report.html", DATA, scenarios=[plan], trust=[trust])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "tenure is rented or &lt;b&gt;" in page and 'alt="The rules"' in page
    assert page.count("Slopes leave out the jumps") == 2


@pytest.mark.parametrize("family", ["count", "binomial"])
def test_it_fits_cases_and_their_overdispersion(family, tmp_path):
    asked = {"family": family, "exposure": "people", "chains": 2, "max_sweeps": 100, **PLACES}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        mixexp.fit(DATA, "cases", INPUTS, **asked).save(tmp_path / "model")
    model = mixexp.load(tmp_path / "model")
    found, rates = model.predict(DATA), DATA["cases"] / DATA["people"]
    assert np.median(abs(found["pred_mean"] / np.exp(truth(DATA)[1] / 5 - 6) - 1)) < 0.05
    assert 0.85 < np.mean((found["obs_lo"] <= rates) & (rates <= found["obs_hi"])) < 0.96
    assert re.search(
        r"\+(7|8|9|10)\.\d+% .{10,25} for each 1 of no_car", " ".join(model.best_tree.lines)
    )


def test_a_short_run_says_that_its_chains_disagree_and_can_be_continued():
    rough = {
        **DATA,
        "y": np.sin(DATA["east"] / 700) + np.sin(DATA["north"] / 700) + DATA["age"] / 9,
    }
    with pytest.warns(UserWarning, match="chains disagree about the tree"):
        model = mixexp.fit(rough, "y", ["age"], max_sweeps=20, **PLACES)
    assert "do not lean on this one" in model.best_tree.note
    assert model.resume(max_sweeps=20).diagnostics.sweeps == 40


def test_noise_gets_no_split_and_a_seed_gives_the_same_draws():
    data = {**DATA, "y": DATA["age"] + np.random.default_rng(1).standard_normal(500)}
    first, second = (mixexp.fit(data, "y", INPUTS, preview=True, **PLACES) for _ in range(2))
    np.testing.assert_equal(first.mean_draws(data), second.mean_draws(data))
    assert first.best_tree.sentences[0].startswith("Everywhere") and not first.best_tree.splits
    data["y"] = data["y"] + 5 * (DATA["tenure"] == "owned")
    said = " ".join(mixexp.fit(data, "y", INPUTS, preview=True, **PLACES).best_tree.sentences)
    assert re.search(r"5\.\d+ \S+ to \S+ where tenure is|4\.9\d* \S+ to \S+ where tenure is", said)


def test_many_levels_and_degrees_are_worded():
    kinds = np.random.default_rng(2).choice(list("abcdefghij"), 500)
    data = {**DATA, "kind": kinds, "east": DATA["east"] / 1e4, "north": 50 + DATA["north"] / 1e4}
    slope = np.isin(kinds, list("cfj")) + 3.0 * (DATA["north"] > 7000)
    data["y"] = slope * DATA["age"] + np.random.default_rng(3).standard_normal(500)
    model = mixexp.fit(data, "y", ["age", "kind"], preview=True, crs="EPSG:4326", **PLACES)
    said = " ".join(model.best_tree.conditions)
    assert "kind is c or f or j" in said
    assert (
        19 < float(re.search(r"north of the map's middle, in km, is above ([\d.]+)", said)[1]) < 26
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "positive"}, "continuous, count and binomial"),
        ({"mixing": "blend"}, "cannot blend"),
        ({"groups": "tenure"}, "districts"),
        ({"censored": (10, None)}, "only bounds"),
    ],
)
def test_it_refuses_what_it_cannot_fit(options, message):
    with pytest.raises(InputError, match=message):
        mixexp.check(DATA, "y", ["age"], **PLACES, **options)
