"""Whole fits by the engine for large layers, on maps that our model did not generate."""

from dataclasses import replace

import numpy as np
import pytest
from distributed import Client, LocalCluster
from scipy.special import expit, softmax

import mixexp
from mixexp import engines
from mixexp.engines.large.check import LargeDiagnostics, assess
from mixexp.plots.diagnostics import diagnostics_figure
from mixexp.protocol import Rows
from tests.api import wild

PLACES = {"coords": ("east", "north"), "crs": "EPSG:27700"}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def towns(count, seed=0):
    """The slope of `a` differs between 16 towns, and a pattern finer than they are is added."""
    rng = np.random.default_rng(seed)
    (east, north), (a, b) = rng.uniform(0, 4, (2, count)), rng.normal(size=(2, count))
    slope = 0.3 + 0.3 * np.sin(1.5 * east) * np.sin(1.5 * north)
    signal = slope * a + 0.3 * np.tanh(2 * b) + 0.3 * np.sin(5 * east) * np.cos(4 * north)
    data = {"a": a, "b": b, "east": 4e5 + 1e4 * east, "north": 3e5 + 1e4 * north}
    return data, signal, slope, rng


def fit(data, inputs=("a", "b"), **options):
    options = {"engine": "large", "chains": 2, "max_sweeps": 40, **PLACES, **options}
    return mixexp.fit(data, "y", inputs, **options)


def covered(found, truth, low="pred_lo", high="pred_hi"):
    return np.mean((found[low] <= truth.T) & (found[high] >= truth.T))


@pytest.fixture(scope="module")
def skewed():
    data, signal, slope, rng = towns(5000)
    data["y"] = signal + 0.4 * (rng.lognormal(-0.32, 0.8, 5000) - 1)
    return data, signal, slope, mixexp.fit(data, "y", ["a", "b"], **PLACES)


@pytest.fixture(scope="module")
def small():
    data, signal, _, rng = towns(400)
    data["y"] = signal + rng.normal(0, 0.3, 400)
    return data, fit(data, max_sweeps=20)


def test_it_is_the_default_from_5000_rows_and_the_verdict_says_so(skewed):
    data, *_, model = skewed
    assert (model.option, model.options["engine"]) == ("large", "large")
    assert model.diagnostics.converged
    assert "faster method for large layers" in model.diagnostics.verdict
    assert model.diagnostics.caveat == "Large layer: approximate intervals"
    assert engines.automatic(mixexp.Settings(), 4999) == "rjmcmc"
    assert engines.automatic(mixexp.Settings(time="year"), 2000) == "large"
    assert engines.automatic(mixexp.Settings(mixing="switch"), 10**5) == "rjmcmc"
    with pytest.raises(mixexp.InputError, match="cannot switch"):
        fit(data, mixing="switch")


def test_skewed_noise_gives_the_right_mean_here_and_at_new_places(skewed):
    data, _, _, model = skewed
    means = model.predict(data)["pred_mean"]
    assert abs(means.mean() - data["y"].mean()) < 0.01
    new, truth, _, rng = towns(1500, seed=1)
    found = model.predict(new)
    assert np.sqrt(np.mean((found["pred_mean"] - truth) ** 2)) < 0.11
    assert 0.85 < covered(found, truth) < 0.99
    observed = truth + 0.4 * (rng.lognormal(-0.32, 0.8, 1500) - 1)
    assert 0.87 < covered(found, observed, "obs_lo", "obs_hi") < 0.95


def test_effects_differ_from_town_to_town(skewed):
    data, _, slope, model = skewed
    found = {key: each[:, 0] for key, each in model.derivatives(data).items()}
    assert np.corrcoef(found["median"], slope)[0, 1] > 0.93
    assert covered(found, slope, "lo", "hi") > 0.85
    total = model.what_if(data, {**data, "a": data["a"] + 0.5}).total
    assert abs(total.mean - 0.5 * slope.sum()) < total.hi - total.lo < 0.15 * total.mean


def test_an_excess_is_over_what_the_inputs_give_on_average_over_the_map(skewed):
    data, signal, slope, model = skewed
    found = model.estimate(data)
    usual = slope.mean() * data["a"] + 0.3 * np.tanh(2 * data["b"])
    usual += np.mean(signal - usual)
    assert np.sqrt(np.mean((found["est_mean"] - found["excess"] - usual) ** 2)) < 0.05


def test_one_wild_row_moves_neither_its_neighbours_nor_the_mean():
    data, signal, _, rng = towns(1500)
    data["y"] = signal + rng.normal(0, 0.3, 1500)
    data["y"][0] += 60
    errors = fit(data, as_is=True).predict(data)["pred_mean"] - signal
    assert abs(errors[0]) < 0.4
    assert abs(errors.mean()) < 0.025


def _count(signal, rng):
    people = rng.integers(200, 2000, len(signal))
    rate = 0.01 * np.exp(signal)
    cases = rng.poisson(people * rate * rng.gamma(10, 0.1, len(signal)))
    return {"y": cases, "people": people}, rate, {"family": "count", "exposure": "people"}


def _extra_zeros(signal, rng):
    columns, rate, options = _count(signal, rng)
    return {**columns, "y": columns["y"] * (rng.random(len(rate)) < 0.6)}, 0.6 * rate, options


def _trials(signal, rng):
    people, chance = rng.integers(5, 40, len(signal)), expit(signal - 2)
    columns = {"y": rng.binomial(people, chance), "people": people}
    return columns, chance, {"family": "binomial", "exposure": "people"}


def _yes_or_no(signal, rng):
    chance = expit(2 * signal - 1)
    return {"y": rng.binomial(1, chance)}, chance, {"family": "binomial"}


def _positive(signal, rng):
    mean = 100 * np.exp(signal)
    return {"y": mean * rng.lognormal(-0.125, 0.5, len(mean))}, mean, {"family": "positive"}


def _classes(signal, rng):
    chances = softmax(np.column_stack([0 * signal, 2 * signal, -2 * signal]), axis=1)
    chosen = (chances.cumsum(axis=1) < rng.random((len(signal), 1))).sum(axis=1)
    return {"y": np.array(["p", "q", "r"])[chosen]}, chances.T, {"family": "classes"}


def _censored(signal, rng):
    values = np.clip(5 + signal + rng.normal(0, 0.3, len(signal)), 4.5, 5.6)
    return {"y": values}, 5 + signal, {"censored": (4.5, 5.6)}


@pytest.mark.parametrize(
    "make", [_count, _extra_zeros, _trials, _yes_or_no, _positive, _classes, _censored]
)
def test_every_likelihood_finds_the_truth(make):
    data, signal, _, rng = towns(2500)
    columns, truth, options = make(signal, rng)
    model = fit({**data, **columns}, **options)
    found = model.predict({**data, **columns})
    assert covered(found, truth) > 0.8
    assert np.sqrt(np.mean((found["pred_mean"] - truth.T) ** 2)) < 0.5 * truth.std()
    np.testing.assert_allclose(found["pred_mean"].mean(axis=0), truth.mean(axis=-1), rtol=0.06)
    assert not model.diagnostics.misfits


@pytest.mark.parametrize(
    ("family", "mean", "draw"),
    [
        ("count", lambda s: 0.5 * np.exp(3.5 * s), lambda rng, m: rng.poisson(m)),
        ("count", lambda s: 0.015 * np.exp(s), lambda rng, m: rng.poisson(m)),
        ("count", np.exp, lambda rng, m: rng.poisson(m * rng.gamma(0.2, 5, len(m)))),
        ("binomial", lambda s: expit(s - 4.6), lambda rng, m: rng.binomial(1, m)),
        ("positive", lambda s: expit(s), lambda rng, m: rng.gamma(2 * rng.binomial(1, m), 0.5)),
    ],
    ids=["wide rates", "rare counts", "very overdispersed", "rare yeses", "zeros by the mean"],
)  # fmt: skip
def test_hard_targets_keep_their_sum_and_no_area_runs_away(family, mean, draw):
    data, signal, _, rng = towns(4000)
    truth = mean(signal)
    data["y"] = draw(rng, truth)
    found = fit(data, family=family, chains=1, max_sweeps=80, as_is=True).predict(data)
    assert abs(found["pred_mean"].mean() - data["y"].mean()) < data["y"].std() / np.sqrt(4000)
    assert found["pred_mean"].max() < 3 * truth.max()
    assert covered(found, truth) > 0.8


def test_a_short_continuation_replaces_only_its_share_of_the_draws(small):
    data, _ = small
    model = fit(data, chains=1, max_sweeps=80)
    before, after = (
        each.diagnostics.traces["log_likelihood"][0]
        for each in (model, model.resume(max_sweeps=20))
    )
    assert len(before) == len(after) == 64
    assert np.isin(after, before).sum() == 51
    assert np.isin(before[:4], after).any()


def test_a_figure_of_each_district_is_judged_by_the_districts_and_not_the_rows():
    data, signal, _, rng = towns(2000)
    district, (figures, effects) = rng.integers(30, size=2000), rng.normal(size=(2, 30))
    data.update(district=district, figure=figures[district])
    data["y"] = signal + 0.5 * effects[district] + rng.normal(0, 0.3, 2000)
    model = fit(data, ["a", "b", "figure"], groups="district")
    slopes = model.derivative_draws(data)[..., 2].mean(axis=-1)
    assert slopes.std() == pytest.approx(0.5 / np.sqrt(30), rel=0.4)


def test_many_rows_at_each_point():
    data, signal, _, rng = towns(60)
    data = {key: np.repeat(values, 40) for key, values in data.items()}
    data.update(a=rng.normal(size=2400), b=rng.normal(size=2400))
    truth = np.repeat(signal, 40) + data["a"]
    model = fit({**data, "y": truth + rng.normal(0, 0.5, 2400)}, as_is=True)
    assert np.sqrt(np.mean((model.predict(data)["pred_mean"] - truth) ** 2)) < 0.13


@pytest.mark.oldest
def test_a_saved_model_is_the_same_and_goes_on_in_the_same_way(small, tmp_path):
    data, model = small
    model.save(tmp_path / "model")
    model.share(tmp_path / "shared")
    opened, shared = (mixexp.load(tmp_path / name) for name in ("model", "shared"))
    for copy in (opened, shared):
        np.testing.assert_array_equal(copy.mean_draws(data), model.mean_draws(data))
        assert copy.diagnostics.findings == model.diagnostics.findings
    further = [each.resume(max_sweeps=20) for each in (model, opened)]
    assert [each.diagnostics.sweeps for each in further] == [40, 40]
    np.testing.assert_array_equal(*(each.mean_draws(data) for each in further))


def test_continuing_a_preview_gives_the_full_fit(small):
    data, model = small
    preview = fit(data, preview=True)
    assert preview.diagnostics.preview
    continued = preview.resume(max_sweeps=20)
    np.testing.assert_array_equal(continued.mean_draws(data), model.mean_draws(data))


def test_a_dask_cluster_gives_the_same_draws(small):
    data, model = small
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, **local)
    with cluster, Client(cluster) as client:
        found = fit(data, max_sweeps=20, executor=client.get_executor())
    np.testing.assert_array_equal(found.mean_draws(data), model.mean_draws(data))


def test_progress_rises_offers_a_first_map_and_can_be_cancelled(small):
    data, _ = small
    steps = []
    fit(data, max_sweeps=20, progress=steps.append)
    fractions = [step.fraction for step in steps]
    assert fractions == sorted(fractions)
    first = next(step for step in steps if step.provisional)
    assert first.fraction < 0.2
    assert np.corrcoef(first.provisional(data)["pred_mean"], data["y"])[0, 1] > 0.7
    steps.clear()
    with pytest.raises(mixexp.Cancelled):
        fit(data, progress=steps.append, cancelled=lambda: len(steps) > 2)


def test_all_that_follows_a_fit_works(small, tmp_path):
    data, model = small
    assert model.explain(data, 3).pred_mean == pytest.approx(model.predict(data)["pred_mean"][3])
    assert np.isfinite(list(model.estimate(data).values())).all()
    assert len(diagnostics_figure(model.diagnostics).axes) == len(model.diagnostics.traces)
    scores = mixexp.validate(
        data, "y", ["a", "b"], folds=2, max_sweeps=20, engine="large", **PLACES
    )
    assert scores.fingerprint == model.data_fingerprint
    model.report(tmp_path / "page.html", data, validation=scores)
    assert "approximation for large layers" in (tmp_path / "page.html").read_text("utf-8")


class Chains:
    """Independent draws, but for chains that disagree about one input by so many sds."""

    shape = (4, 64)

    def __init__(self, gap):
        self.gap, self.rng = gap, np.random.default_rng(0)

    def mean(self, rows):
        return self.rng.normal(size=(*self.shape, len(rows)))

    def gradient(self, rows):
        slopes = self.rng.normal(size=(*self.shape, *rows.inputs.shape))
        slopes[:2, ..., 7] += self.gap
        return slopes


@pytest.mark.parametrize(("gap", "converged"), [(0.5, True), (3, False)])
def test_the_check_fails_if_the_chains_disagree_about_one_input_in_twenty(gap, converged):
    rows = Rows(np.zeros((50, 20)), np.zeros((50, 2)), np.ones(50))
    found = assess(Chains(gap), rows, lambda: None)
    diagnostics = LargeDiagnostics(False, 80, {}, {}, found.predictions, found.derivatives)
    assert diagnostics.converged == converged
    assert ("has not converged" in diagnostics.verdict) != converged
    assert not replace(diagnostics, predictions=replace(found.predictions, passing=0.9)).converged


@pytest.mark.parametrize("seed", range(1, 13))
def test_a_wild_table_gives_finite_answers(seed):
    assert wild.not_finite(wild.answers(seed, engine="large", mixing="blend", preview=True)) == []


def test_a_target_that_acts_by_ratios_gets_its_highest_means_and_totals_right_by_default():
    data, signal, slope, rng = towns(5000, seed=1)
    truth = 100 * np.exp(1.5 * signal)
    data["y"] = truth * rng.lognormal(-0.125, 0.5, 5000)
    model = fit(data, engine=None, max_sweeps=80)
    assert "acts by ratios" in model.warnings[0]
    found, top = model.predict(data), truth > np.quantile(truth, 0.9)
    assert found["pred_mean"][top].sum() == pytest.approx(truth[top].sum(), rel=0.08)
    total = model.what_if(data, {**data, "a": data["a"] + 0.5}).total
    assert total.mean == pytest.approx(truth @ np.expm1(0.75 * slope), rel=0.08)


@pytest.mark.parametrize(
    ("rows", "make", "options", "positive"),
    [
        (5000, lambda a, noise: np.exp(0.5 * a) * noise, {}, True),
        (4999, lambda a, noise: np.exp(0.5 * a) * noise, {}, False),
        (5000, lambda a, noise: np.exp(0.5 * a) * noise, {"as_is": "multiplied_noise"}, False),
        (5000, lambda a, noise: np.exp(0.5 * a) * noise, {"engine": "rjmcmc"}, False),
        (5000, lambda a, noise: 1 + 0.1 * a + noise**2, {}, False),
    ],
)
def test_only_a_large_layers_multiplied_noise_makes_it_positive(rows, make, options, positive):
    data, *_, rng = towns(rows)
    data["y"] = make(data["a"], rng.lognormal(0, 0.5, rows))
    summary = mixexp.check(data, "y", ["a", "b"], **PLACES, **options)
    assert ("fitted as positive" in str(summary)) == positive


def test_a_straight_line_in_a_skewed_input_stays_one_under_multiplied_noise():
    data, *_, rng = towns(5000)
    data["a"] = np.exp(0.8 * data["a"])
    data["y"] = (3 + 10 * data["a"]) * rng.lognormal(0, 0.4, 5000)
    assert "positive" not in str(mixexp.check(data, "y", ["a", "b"], **PLACES))
