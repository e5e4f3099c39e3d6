"""Censored values and an area's own value, for a continuous target."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import simpson

import mixexp
from benchmarks.generative import draw_rows
from mixexp.engines import rjmcmc, variational
from mixexp.model.likelihoods import student
from mixexp.model.measurement import Parts, own_values, truncated_t
from mixexp.protocol import Rows
from mixexp.runtime.control import Control
from mixexp.spec.settings import Settings
from tests.sampler import harness
from tests.sampler.test_joint_distribution import TRANSITIONS, sweeps

EDGES = np.array([-np.inf, -0.5, 0.2, 0.8, np.inf])  # only the third stretch is seen exactly


@pytest.fixture
def censoring(monkeypatch):
    """Hides a transition's target, which the statistics then take from the chain."""
    statistics = harness.statistics
    monkeypatch.setattr(
        harness,
        "statistics",
        lambda rows, spec, states, y: statistics(rows, spec, states, y + states[0]["shifts"]),
    )

    def wrap(transition):
        def hidden(problem, states, metropolis):
            truth, stretch = problem.target, np.searchsorted(EDGES, problem.target)
            problem.bounds = np.column_stack([EDGES[stretch - 1], EDGES[stretch]])
            problem.bounds[stretch == 3] = np.nan
            problem.target = np.where(stretch == 3, truth, EDGES[np.minimum(stretch, 3)])
            start = [states[0].updated({"shifts": truth - problem.target})]
            (end,) = transition(problem, start, metropolis)
            return [end.updated({"shifts": problem.target + end["shifts"] - truth})]

        return hidden

    return wrap


@pytest.mark.parametrize("name", ["default", "switch"])
def test_censored_sweeps_keep_the_joint_distribution(censoring, name):
    assert harness.faults(censoring(sweeps), 300, name) == {}


def test_the_move_on_censored_values_keeps_the_joint_distribution(censoring):
    assert harness.faults(censoring(TRANSITIONS["noise"]), 600) == {}


def test_values_drawn_with_the_wrong_spread_are_caught(censoring, monkeypatch):
    def narrow(bounds, centres, scales, *others):
        return truncated_t(bounds, centres, 0.7 * scales, *others)

    monkeypatch.setattr(student, "truncated_t", narrow)
    assert "misfit" in harness.faults(censoring(TRANSITIONS["noise"]), 300)


@pytest.mark.parametrize("ends", [(-np.inf, -1), (0.5, 2), (40, np.inf), (-np.inf, np.inf)])
def test_a_truncated_t_has_the_right_quantiles(ends):
    levels, t = np.linspace(0.01, 0.99, 50), stats.t(7, 1, 2)
    values = truncated_t(np.array([ends]), np.array(1.0), np.array(2.0), 7, levels)
    above = (t.sf(values) - t.sf(ends[1])) / (t.sf(ends[0]) - t.sf(ends[1]))
    assert np.sort(above) == pytest.approx(levels, abs=1e-6)


def test_a_bound_beyond_all_reach_gives_the_bound():
    far = np.array([[500.0, np.inf]])
    assert truncated_t(far, np.zeros(1), np.ones(1), 1e4, np.array([0.3])) == [500]


@pytest.fixture(scope="module", params=["blend", "switch", "variational"])
def fitted(request):
    rng = np.random.default_rng(0)
    rows = draw_rows(150, 1, rng)
    target = 0.7 * rows.inputs[:, 0] + 0.5 * (rng.lognormal(0, 0.6, 150) - 1.2)
    tree = request.param == "variational"
    chosen = {"engine": "variational"} if tree else {"mixing": request.param}
    settings = Settings(chains=1, preview=True, **chosen)
    return rows, target, (variational if tree else rjmcmc).sample(rows, target, settings, Control())


def test_the_chance_of_a_stretch_is_the_area_under_the_density(fitted):
    rows, _, run = fitted
    grid = np.linspace(-0.4, 1.1, 401)
    area = simpson(np.exp(run.draws.log_density(rows[np.zeros(401, int)], grid)), x=grid)
    stretches = np.array([[-0.4, 1.1], [-np.inf, -0.4], [1.1, np.inf]])
    bounded = replace(rows[np.zeros(3, int)], bounds=stretches)
    chances = np.exp(run.draws.log_density(bounded, np.array([0, -0.4, 1.1])))
    assert chances[..., 0] == pytest.approx(area, abs=1e-5)
    assert chances.sum(axis=-1) == pytest.approx(1)


def test_an_own_value_depends_on_its_row_alone(fitted):
    rows, target, run = fitted
    bounds = np.full((len(rows), 2), np.nan)
    bounds[1], target = (2, np.inf), np.where(np.arange(len(rows)) == 2, np.nan, target)
    rows = replace(rows, bounds=bounds)
    together = run.draws.own(rows, target)
    assert np.isfinite(together).all()
    for row in range(3):
        alone = run.draws.own(rows[[row]], target[[row]])
        assert alone[..., 0] == pytest.approx(together[..., row])


@pytest.mark.parametrize("published", [False, True])
def test_own_values_of_normal_noise_are_those_of_fay_and_herriot(published):
    between, within = 0.6, np.array([0.4, 0.1, 2.0])
    target, draws = np.array([3.0, -1.0, 0.5]), np.arange(4000)
    rows = Rows(np.empty((3, 0)), np.empty((3, 0)), 0.4 / within)
    if published:
        rows = replace(rows, sizes=np.ones(3), errors=np.sqrt(within)[:, None])
    part = Parts(np.zeros(1), np.ones((1, 1, 3)), np.log(between + within), np.array(1e7))
    values = own_values(part, target, rows, np.array(0.4), draws, 0.4**0.5 * published)
    variances = 1 / (1 / between + 1 / within)
    assert values.mean(axis=0) == pytest.approx(
        variances * (1 / between + target / within), abs=0.01
    )
    assert values.var(axis=0) == pytest.approx(variances, rel=0.02)


def test_a_censored_row_is_completed_from_the_parts_that_reach_it():
    centres = np.array([-3.0, 0.0, 2.0])
    parts = Parts(np.log([[[0.5], [0.3], [0.2]]]), centres[None, :, None], np.zeros(1), np.array(5))
    parts = Parts(*(np.broadcast_to(each, (4000, 3, 1)) for each in parts))
    rows = Rows(np.empty((1, 0)), np.empty((1, 0)), np.ones(1), np.array([[1.0, np.inf]]))
    values = parts.given(rows, np.ones(1), np.arange(4000))[1].ravel()

    def above(x):
        return stats.t.sf(np.subtract.outer(x, centres), 5) @ [0.5, 0.3, 0.2]

    assert stats.kstest(values, lambda x: 1 - above(x) / above(1.0)).statistic < 0.01


def survey(seed, count=400):
    """Percentages from samples of very unequal size, with errors worked out from the estimates."""
    rng = np.random.default_rng(seed)
    x, asked = rng.normal(size=count), np.ceil(rng.lognormal(4.5, 1.2, count)) + 10
    means = 8 + 2 * np.tanh(x)
    own = means + rng.normal(0, 0.7, count)
    found = rng.binomial(asked.astype(int), own / 100) / asked
    errors = 100 * np.sqrt((found * (1 - found) + 0.5 / asked) / asked)
    return {"x": x, "pct": 100 * found, "se": errors}, means, own


@pytest.mark.parametrize("family", ["continuous", "positive"])
def test_margins_tell_luck_from_an_area_without_pulling_the_mean_down(family):
    data, means, own = survey(0)
    assert np.average(data["pct"] - means, weights=data["se"] ** -2.0) < -0.6
    with pytest.warns(UserWarning, match="not converged"):
        model = mixexp.fit(data, "pct", ["x"], margin="se", family=family, chains=1, max_sweeps=60)
    found = model.estimate(data)
    assert abs(np.mean(model.predict(data)["pred_mean"] - means)) < 0.25
    assert np.std(found["est_mean"] - own) < 0.35 * np.std(data["pct"] - own)
    assert 0.85 < np.mean((found["est_lo"] < own) & (own < found["est_hi"])) < 0.98
