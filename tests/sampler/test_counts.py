"""Ranges of counts against plain sums, and an area's own rate against simulated areas."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp

from benchmarks.generative import censor
from mixexp.model.likelihoods.distributions import Proportions, Rates
from mixexp.protocol import Rows
from tests.sampler.specs import constant_draws

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("dispersion", [0, 0.003, 0.2, 3])
@pytest.mark.parametrize("cases", [Rates(), Proportions()])
def test_the_mass_between_bounds_is_the_plain_sum(cases, dispersion):
    rng, count = np.random.default_rng(0), 150
    sizes, linear = np.ceil(10 ** rng.uniform(0, 3.3, count)), rng.uniform(-6, 3, count)
    linear -= 3 * isinstance(cases, Rates)
    low, high = np.sort(np.floor((sizes + 1) ** rng.random((2, count))) - 1, axis=0)
    low[::5], high[1::3] = -np.inf, np.inf
    exact = []
    for a, b, size, at in zip(low, high, sizes, linear):
        end = min(b, cases.most(size), 200 + size * (3 + 50 * dispersion))
        exact.append(logsumexp(cases.log_mass(np.arange(max(a, 0), end + 1), size, at, dispersion)))
    assert min(exact) < -10
    found = cases.log_mass_between(low, high, sizes, linear, dispersion)
    assert found == pytest.approx(exact, abs=2e-3)


@pytest.mark.parametrize("dispersion", [0, 0.1])
@pytest.mark.parametrize("cases", [Rates(), Proportions()])
def test_the_two_sides_of_a_huge_count_make_a_whole(cases, dispersion):
    size, linear = np.array([1e9]), np.array([-1.0])
    cut = np.round(size * cases.mean(linear)) + 5000
    sides = np.array([0 * cut, cut + 1]), np.array([cut, np.inf * cut])
    masses = np.exp(cases.log_mass_between(*sides, size, linear, dispersion))
    assert masses.min() > 0.3 and masses.sum() == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "zeros"), [("negative binomial", 0), ("extra zeros", 0.4), ("beta-binomial", 0)]
)
@pytest.mark.parametrize("seen", [(0, 0), (7, 7), (0, 4), (9, np.inf), None])
def test_own_rates_are_those_of_simulated_areas_that_show_the_same(name, zeros, seen):
    rng, size, count = np.random.default_rng(0), 30.0, 400_000
    draws = constant_draws(name, -2.0, dispersion=0.5, extra_zeros=zeros)
    if name == "beta-binomial":
        rates = rng.beta(2 + 2 * np.exp(-2), 2 + 2 * np.exp(2), count)
        cases = rng.binomial(int(size), rates)
    else:
        rates = np.exp(-2) * rng.gamma(2, 0.5, count) * (rng.random(count) > zeros)
        cases = rng.poisson(size * rates)
    rows, target = Rows(np.zeros((1, 1)), np.zeros((1, 0)), np.array([size])), np.array([np.nan])
    if seen:
        rates, target = rates[(seen[0] <= cases) & (cases <= seen[1])], np.array([seen[0]], float)
        rows, target = censor(rows, target, [seen] * (seen[0] < seen[1]))
    own = draws.own(rows, target).ravel()
    for cut in np.quantile(rates, [0.05, 0.3, 0.7, 0.95]):
        error = 4 * np.sqrt(0.25 / len(own) + 0.25 / len(rates))
        assert np.mean(own <= cut) == pytest.approx(np.mean(rates <= cut), abs=error)


@pytest.mark.parametrize("name", ["extra zeros", "beta-binomial"])
def test_an_areas_own_rate_is_the_same_alone_and_at_every_call(name):
    draws = constant_draws(name, -2.0, dispersion=0.5, extra_zeros=0.3 * (name == "extra zeros"))
    rows = Rows(np.zeros((5, 1)), np.zeros((5, 0)), np.array([30, 40, 50, 0, 60.0]))
    rows, target = censor(rows, np.array([0, 2, 20, np.nan, 5.5]), [(1, 3), (9, np.inf)])
    alone = [draws.own(rows[n : n + 1], target[n : n + 1]) for n in range(5)]
    assert np.array_equal(draws.own(rows, target), np.concatenate(alone, axis=-1))


def test_without_overdispersion_an_areas_own_rate_is_the_mean():
    draws = constant_draws("poisson", -2.0, dispersion=0, extra_zeros=0)
    rows = Rows(np.zeros((1, 1)), np.zeros((1, 0)), np.array([30.0]))
    assert draws.own(rows, np.array([20.0])) == pytest.approx(np.exp(-2))


def test_observations_out_of_fractional_trials_are_proportions():
    draws = constant_draws("binomial", 3.0, dispersion=0, extra_zeros=0)
    rows = Rows(np.zeros((2, 1)), np.zeros((2, 0)), np.ones(2))
    shares = draws.observations(
        replace(rows, sizes=np.array([0.4, 2.6])), np.full((1, *draws.shape), 0.5)
    )
    assert shares.max() == 1
    assert shares.mean(axis=(0, 1, 2)) == pytest.approx(0.953, abs=0.015)
