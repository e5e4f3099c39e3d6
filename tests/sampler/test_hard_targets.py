"""Targets that break approximations. Any overflow is an error here."""

import numpy as np
import pytest
from scipy.optimize import minimize

from mixexp.engines.rjmcmc import sample
from mixexp.protocol import Rows
from mixexp.runtime.control import Control
from mixexp.spec.settings import Settings
from tests import branches

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

COUNT = 200


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def rows(rng):
    return Rows(rng.standard_normal((COUNT, 2)), rng.standard_normal((COUNT, 2)), np.ones(COUNT))


def draws(rows, target, classes=0, **settings):
    chosen = Settings(seed=1, chains=1, max_sweeps=40, **settings)
    return sample(rows, target.astype(float), chosen, Control(), classes=classes).draws


def test_counts_that_are_nearly_all_zero(rows, rng):
    """Some twenty cases can stray far from the truth, so the yardstick is the likeliest GLM."""
    cases = rng.poisson(np.exp(-2.5 + 0.8 * rows.inputs[:, 0]))
    regressors = np.c_[np.ones(COUNT), rows.inputs]
    best = minimize(lambda b: np.exp(regressors @ b).sum() - cases @ regressors @ b, np.zeros(3)).x
    means = draws(rows, cases, family="count").mean(rows)[0]
    low, high = np.quantile(np.log(means), [0.05, 0.95], axis=0)
    assert np.mean(cases == 0) > 0.85
    assert np.mean((low <= regressors @ best) & (regressors @ best <= high)) > 0.9
    assert means.sum(axis=1).mean() == pytest.approx(cases.sum(), rel=0.25)


def test_counts_in_the_billions(rows, rng):
    truth = np.exp(20 + 1.5 * rows.inputs[:, 0])
    means = draws(rows, rng.poisson(truth), family="count").mean(rows)[0]
    assert means.mean(axis=0) == pytest.approx(truth, rel=1e-3)


def test_perfect_separation(rows):
    first = rows.inputs[:, 0]
    fitted = draws(rows, first > 0, family="binomial")
    chances, clear = fitted.mean(rows)[0].mean(axis=0), abs(first) > 0.3
    assert chances[clear] == pytest.approx(1.0 * (first[clear] > 0), abs=0.05)
    assert np.isfinite(fitted.gradient(rows)).all()
    assert np.isfinite(fitted.log_density(rows, 1.0 * (first < 0))).all()


def test_a_class_with_two_members(rows, rng):
    target = 1 * (rows.inputs[:, 0] + rng.standard_normal(COUNT) > 0)
    target[:2] = 2
    expected = draws(rows, target, 3, family="classes").mean(rows)[0].mean(axis=0).sum(axis=0)
    assert expected == pytest.approx(np.bincount(target), abs=4)
    assert expected[2] > 0.5


def test_a_switch_scores_nearly_as_well_as_the_truth_on_two_branches(rng):
    def rows_at(x):
        return Rows(x[:, None], np.zeros((len(x), 0)), np.ones(len(x)))

    (x, y), (new_x, new_y) = branches.simulate(600, rng), branches.simulate(2000, rng)
    densities = np.exp(draws(rows_at(x), y, mixing="switch").log_density(rows_at(new_x), new_y))
    score = np.log(densities.mean(axis=(0, 1))).mean()
    assert score == pytest.approx(branches.true_log_density(new_x, new_y).mean(), abs=0.05)
