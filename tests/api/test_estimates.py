"""An area's own value, and its excess over what its inputs lead one to expect."""

import html
import json
import tracemalloc
from functools import cache, partial

import numpy as np
import pytest
from scipy.special import expit

import mixexp
from mixexp import Control
from mixexp.analysis import posterior
from mixexp.analysis.estimate import estimate
from mixexp.plots.boxplots import area_figure, values_sentence
from mixexp.protocol import row_blocks
from tests.api.format_1.make import FOLDER, KINDS
from tests.api.samples import PLACES

KEYS = ["est_mean", "est_lo", "est_hi", "excess", "excess_lo", "excess_hi", "p_excess"]
COUNT = 240
OPTIONS = {
    "cases": {"family": "count", "exposure": "expected"},
    "ill": {"family": "binomial", "exposure": "people"},
    "score": {"weights": "people"},
    "price": {"family": "positive"},
}
QUICK = {"chains": 1, "preview": True, **PLACES}


def simulated():
    """The table, and each target's truth. The east is high for no reason that `a` shows."""
    random = np.random.default_rng(4)
    east, north, a = random.uniform(size=(3, COUNT))
    people = np.round(random.lognormal(5, 0.9, COUNT)) + 10
    linear = 1.5 * (a - 0.5) + 0.8 * (east > 0.75) + random.normal(0, 0.2, COUNT)
    truth = {"cases": np.exp(linear), "ill": expit(linear - 1), "score": linear}
    truth["price"] = 500 * truth["cases"]
    return truth, {
        "a": a,
        "east": 380_000 + 20_000 * east,
        "north": 380_000 + 20_000 * north,
        "people": people,
        "expected": people / 10,
        "cases": random.poisson(people / 10 * truth["cases"]).astype(float),
        "ill": random.binomial(people.astype(int), truth["ill"]).astype(float),
        "score": linear + random.normal(0, 2.5 / np.sqrt(people)),
        "price": truth["price"] * random.lognormal(0, 0.1, COUNT),
    }


TRUTH, DATA = simulated()
HOT, COLD = DATA["east"] > 397_000, DATA["east"] < 392_000


def fitted(target, inputs=("a",), data=DATA, **options):
    return mixexp.fit(
        mixexp.Table(data), target, list(inputs), **OPTIONS[target], **QUICK, **options
    )


def some(rows, data=DATA):
    return {name: np.asarray(column)[rows] for name, column in data.items()}


@cache
def model_of(target):
    return fitted(target)


def error(values, target):
    return np.sqrt(np.mean((values - TRUTH[target]) ** 2))


@pytest.mark.parametrize("target", ["cases", "ill", "score"])
def test_it_is_nearer_the_truth_than_the_raw_value_or_the_prediction(target):
    model = model_of(target)
    own = model.estimate(DATA)
    assert list(own) == KEYS
    others = model.observed(DATA), model.predict(DATA)["pred_mean"]
    assert error(own["est_mean"], target) < min(error(each, target) for each in others)
    assert 0.8 < np.mean((own["est_lo"] < TRUTH[target]) & (TRUTH[target] < own["est_hi"])) < 0.98


@pytest.mark.parametrize("target", OPTIONS)
def test_the_excess_is_what_the_inputs_do_not_account_for(target):
    own = model_of(target).estimate(DATA)
    excess = np.log(own["excess"]) if target in ("cases", "price") else own["excess"]
    assert abs(excess.mean()) < 0.25 * excess.std()
    assert abs(np.corrcoef(excess, DATA["a"])[0, 1]) < 0.25
    assert own["p_excess"][HOT].mean() > 0.9 and own["p_excess"][COLD].mean() < 0.35
    if target != "ill":
        assert excess[HOT].mean() - excess[COLD].mean() == pytest.approx(0.8, abs=0.15)
    assert (own["excess_lo"] < own["excess"]).all() and (own["excess"] < own["excess_hi"]).all()


def test_a_place_that_only_the_gates_explain_is_an_excess_too():
    own = fitted("cases", spatial_field=False).estimate(DATA)
    gap = np.log(own["excess"][HOT]).mean() - np.log(own["excess"][COLD]).mean()
    assert gap == pytest.approx(0.8, abs=0.15)


def test_the_baseline_is_the_average_over_every_fitted_place():
    model, rows = model_of("cases"), np.argsort(DATA["a"])[[20, 120, 220]]
    state = model._state
    found = np.log(state.anywhere.mean(state.training.rows[rows])).mean(axis=(0, 1))
    moved = [{**DATA, "a": np.full(COUNT, DATA["a"][row])} for row in rows]
    assert found == pytest.approx([np.log(model.mean_draws(m)).mean() for m in moved], abs=0.03)


def test_a_districts_effect_is_an_excess():
    random = np.random.default_rng(1)
    district, effects = random.integers(12, size=COUNT), random.normal(0, 0.5, 12)
    cases = random.poisson(DATA["expected"] * np.exp(DATA["a"] - 0.5 + effects[district]))
    data = {**DATA, "cases": cases, "district": [f"D{number}" for number in district]}
    logs = np.log(fitted("cases", data=data, groups="district").estimate(data)["excess"])
    assert np.sqrt(np.mean((logs - (effects - effects.mean())[district]) ** 2)) < 0.12


def test_rows_do_not_depend_on_each_other_and_sharing_changes_nothing(tmp_path):
    model, rows = model_of("cases"), [200, 3, 77]
    whole = model.estimate(DATA)
    model.share(tmp_path / "shared.mixexp")
    for each in (model, mixexp.load(tmp_path / "shared.mixexp")):
        for name, column in each.estimate(some(rows)).items():
            np.testing.assert_allclose(column, whole[name][rows], rtol=1e-6)


@pytest.mark.parametrize("target", OPTIONS)
def test_a_row_without_a_target_is_like_its_kind_and_less_sure(target):
    data = some(np.arange(20))
    data[target][:10], data["a"][10] = np.nan, np.nan
    table = mixexp.Table(data)
    own, like = model_of(target).estimate(table), model_of(target).predict(table)
    np.testing.assert_allclose(own["est_mean"][:10], like["pred_mean"][:10], rtol=1e-6)
    assert ((own["est_hi"] - own["est_lo"]) > (like["pred_hi"] - like["pred_lo"]))[:10].all()
    assert all(np.flatnonzero(np.isnan(column)).tolist() == [10] for column in own.values())


def test_a_censored_row_lies_between_its_bounds_estimates():
    model, row = model_of("cases"), int(np.argmax(np.where(HOT, DATA["expected"], 0)))
    data = {**some([row] * 3), "cases": ["0", "<5", "5"]}
    data["east"] = data["east"] + np.arange(3)  # or they would be one area
    low, censored, high = model.estimate(mixexp.Table(data))["est_mean"]
    assert low < censored < high
    assert "observed 0 to 4 cases" in values_sentence(model.explain(mixexp.Table(data), 1))


def test_without_inputs_every_result_is_about_the_map(tmp_path):
    model = fitted("cases", inputs=[])
    own = model.estimate(DATA)
    levels, truth = own["est_mean"] / own["excess"], TRUTH["cases"]
    assert np.exp(np.log(truth).mean()) < np.median(levels) < truth.mean() and levels.std() < 0.05
    assert model.derivatives(DATA)["median"].shape == (COUNT, 0) and model.regimes(DATA).count == 1
    assert model.derivative_draws(DATA).shape[2:] == (COUNT, 0)
    assert "mean[0]" in model.to_coda(tmp_path)[0].read_text()
    area = model.explain(DATA, 5)
    assert "the map's typical level" in values_sentence(area) and area.ratios is None
    area_figure(area, "Five").savefig(tmp_path / "area.png")
    assert model.explain_group(DATA).effects == [] and model.density(DATA, 5).mean > 0
    for ask in (lambda: model.what_if(DATA, DATA), lambda: model.response(DATA, "a")):
        with pytest.raises(mixexp.InputError, match="has no inputs"):
            ask()
    model.report(tmp_path / "report.html", DATA)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Areas that stand out" in page and "What goes with" not in page
    model.share(tmp_path / "shared.mixexp")
    np.testing.assert_allclose(
        mixexp.load(tmp_path / "shared.mixexp").estimate(DATA)["excess"], own["excess"]
    )


def test_the_area_and_the_report_tell_this_area_from_those_like_it(tmp_path):
    model = model_of("price")
    own = model.estimate(DATA)
    row = int(np.argmax(own["excess"]))
    area = model.explain(DATA, row)
    assert vars(area.own) == pytest.approx({name: column[row] for name, column in own.items()})
    _, this, like, excess = values_sentence(area).split("\n")
    assert this.startswith("This area: observed") and like.startswith("Areas like it: predicted")
    assert "times what its inputs lead one to expect" in excess and excess.endswith("over 99%.")
    names = {**DATA, "name": [f"<i>{number}" for number in range(COUNT)]}
    model.report(tmp_path / "report.html", names, names="name")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.split("Chance of an excess")[1].split('"row">')[1].startswith(f"&lt;i&gt;{row}<")
    assert "Difference in per cent" in html.unescape(page)


def test_a_model_with_no_area_effect_finds_no_excess():
    plain = {"overdispersion": False, "chains": 1, "preview": True, **OPTIONS["cases"]}
    own = mixexp.fit(mixexp.Table(DATA), "cases", ["a"], **plain).estimate(DATA)
    assert set(own["excess"]) == {1} and set(own["p_excess"]) == {0.5}


def test_what_cannot_be_estimated_is_refused():
    model = mixexp.load(FOLDER / "classes.mixexp")
    for each in (model, model.of_class(model.classes[0])):
        with pytest.raises(mixexp.InputError, match="holds classes"):
            each.estimate(DATA)
    for name in ("cases", "expected"):
        with pytest.raises(mixexp.InputError, match=f"“{name}”"):
            model_of("cases").estimate({key: DATA[key] for key in DATA if key != name})
    wrong = {**some([0, 1]), "cases": [3, -2.5]}
    with pytest.raises(mixexp.InputError, match="cannot be negative"):
        model_of("cases").estimate(wrong, as_is=True)
    assert model_of("cases").explain(wrong, 1, as_is=True).own is None


def test_memory_does_not_grow_with_the_rows(monkeypatch):
    monkeypatch.setattr(posterior, "row_blocks", partial(row_blocks, limit=40_000))
    state = model_of("ill")._state

    def peak(count):
        values = state.training.values[np.arange(count) % COUNT]
        tracemalloc.start()
        try:
            estimate(state.posterior, state.anywhere, values, Control())
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert state.anywhere and peak(4000) < 1.5 * peak(1000)


@pytest.mark.parametrize("kind", sorted(set(KINDS) - {"classes"}))
def test_a_model_of_format_1_has_estimates(kind):
    model = mixexp.load(FOLDER / f"{kind}.mixexp")
    rows = json.loads((FOLDER / "expected.json").read_text())["rows"]
    own, observed = model.estimate(rows), model.observed(rows)
    assert np.isfinite(list(own.values())).all()
    misses = [
        np.abs(means - observed) for means in (own["est_mean"], model.predict(rows)["pred_mean"])
    ]
    assert misses[0].sum() <= misses[1].sum() + 1e-6
