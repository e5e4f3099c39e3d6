"""The positive family against known distributions, and on noise that it did not make."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import trapezoid

from benchmarks.generative import censor
from mixexp.engines import rjmcmc
from mixexp.model.likelihoods.amounts import Amounts, _log_gamma
from mixexp.model.likelihoods.positive import NORMAL
from mixexp.protocol import Rows
from mixexp.runtime.control import Control
from mixexp.spec.priors import Priors
from mixexp.spec.settings import Settings
from tests.sampler.specs import SPECS, constant_draws

SHAPES = [(0.4, 50, 1.0), (3, 2.5, 0.5), (500, 800, 15.0), (0.2, 0.5, 0.05)]


def amounts(count, mean, zero, *shape):
    return Amounts(*(np.full(count, float(v)) for v in (np.log(mean), np.log(zero), *shape)))


@pytest.mark.parametrize("shape", SHAPES)
def test_mass_mean_variance_and_ranges_are_those_of_the_density(shape):
    logs = np.linspace(-70, 25, 190_001)
    values, one = np.exp(logs), amounts(1, 3, 0.25, *shape)
    density = np.exp(amounts(len(logs), 3, 0.25, *shape).log_density(values) + logs)
    moments = [trapezoid(density * values**order, logs) for order in range(3)]
    assert moments == pytest.approx([0.75, 3, 9 * (1 + one.relative_variances()[1][0])], rel=1e-5)
    for low, high in [(-np.inf, 0), (-np.inf, -3), (-6, -5), (1, 1.5), (4, np.inf), (6, 7)]:
        within = (low - 1e-9 < logs) & (logs < high + 1e-9)
        mass = trapezoid(density[within], logs[within]) + 0.25 * (low == -np.inf)
        found = one.log_mass_between(np.exp([low]), np.exp([high]))
        assert found == pytest.approx(np.log(mass), abs=1e-4)


def test_it_holds_the_gamma_and_the_lognormal():
    values = np.array([0.2, 1, 3, 9])
    gamma, lognormal = stats.gamma(2, scale=1.5), stats.lognorm(0.5, scale=3 * np.exp(-0.125))
    for shape, known in [((2, 1e7, 1), gamma), ((2e6, 2e6, 500), lognormal)]:
        found = amounts(4, 3, 1e-12, *shape).log_density(values)
        assert found == pytest.approx(known.logpdf(values), abs=1e-3)


def test_a_bound_far_out_in_a_tail_keeps_its_mass_and_its_values():
    gamma = amounts(1, 2, 1e-12, 2, 1e8, 1)
    mass = gamma.log_mass_between(np.array([2000.0]), np.array([np.inf]))
    assert mass == pytest.approx(np.log(2001) - 2000, abs=0.05)
    assert gamma.within(2000.0, np.inf, np.full((2, 1), 0.5)) == pytest.approx(2000, abs=5)


@pytest.mark.parametrize("ends", [(-np.inf, 2.0), (1.0, 4.0), (5.0, np.inf)])
@pytest.mark.parametrize("shape", SHAPES)
def test_values_within_bounds_are_the_simulated_ones_that_lie_there(shape, ends):
    rng = np.random.default_rng(0)
    values = amounts(1, 3, 0.25, *shape).simulate(rng.random(100_000), rng).ravel()
    values = values[(ends[0] <= values) & (values <= ends[1])]
    drawn = amounts(4000, 3, 0.25, *shape).within(*ends, rng.random((2, 4000)))
    assert stats.ks_2samp(values, drawn).pvalue > 1e-4


@pytest.mark.parametrize("shape", [0.01, 0.5, 3, 1e5])
def test_a_gamma_variable_is_scipys_whatever_rows_come_with_it(shape):
    alone, among = (
        _log_gamma(np.array(shapes), (200_000,), np.random.default_rng(0))[:, 0]
        for shapes in ([shape], [shape, 0.2, 40])
    )
    np.testing.assert_allclose(alone, among, rtol=1e-12)
    assert stats.kstest(alone, stats.loggamma(shape).cdf).pvalue > 1e-3


def own_draws(typical_error, level):
    link = replace(SPECS["positive"].likelihood, zeros=False, typical_error=typical_error)
    shape = dict.fromkeys(NORMAL, 0) | {"lower_shape": 6, "upper_shape": 6}
    return constant_draws("positive", np.log(2), link, noise_level=np.log(level / 0.49), **shape)


@pytest.mark.parametrize("published", [False, True])
def test_own_values_cover_those_of_simulated_areas(published):
    rng, count = np.random.default_rng(0), 400
    sizes = np.ones(count) if published else rng.lognormal(0, 1, count)
    truth = 2 * rng.lognormal(-0.045, 0.3, count)
    errors = rng.uniform(0.02, 0.6, count) if published else 0.3 * truth / np.sqrt(sizes)
    target = rng.gamma((truth / errors) ** 2, errors**2 / truth)
    rows = Rows(np.zeros((count, 1)), np.zeros((count, 0)), sizes)
    rows = replace(rows, errors=errors[:, None]) if published else rows
    draws = own_draws(0.15, 0.09) if published else own_draws(0.0, 0.18)
    own = draws.own(rows, target).reshape(-1, count)
    low, high = np.quantile(own, [0.05, 0.95], axis=0)
    assert 0.85 < np.mean((low < truth) & (truth < high)) < 0.95
    assert np.std(own.mean(axis=0) - truth) < min(np.std(target - truth), truth.std())


def test_an_areas_own_value_follows_its_bounds_and_is_the_same_alone():
    draws, rows = own_draws(0.0, 0.18), Rows(np.zeros((4, 1)), np.zeros((4, 0)), np.ones(4))
    rows, target = censor(rows, np.array([0, 0.5, np.nan, 9]), [(0.1, 1), (4, np.inf)])
    own = draws.own(rows, target)
    alone = [draws.own(rows[n : n + 1], target[n : n + 1]) for n in range(4)]
    assert np.array_equal(own, np.concatenate(alone, axis=-1))
    means = own.mean(axis=(0, 1))
    assert np.all(np.diff(means) > 0.2) and means[2] == pytest.approx(2, abs=0.04)


@pytest.mark.parametrize("wild", [1000, 1e-6])
def test_one_wild_row_barely_moves_the_mean(wild):
    rng = np.random.default_rng(0)
    rows = Rows(rng.standard_normal((400, 1)), np.zeros((400, 0)), np.ones(400))
    truth = np.exp(0.5 * rows.inputs[:, 0])
    target = truth * rng.lognormal(-0.08, 0.4, 400)
    clean, target[0] = np.mean(target / truth), target[0] * wild
    settings = Settings(family="positive", chains=1, max_sweeps=60, priors=Priors(max_experts=1))
    means = rjmcmc.sample(rows, target, settings, Control()).draws.mean(rows).mean(axis=(0, 1))
    assert np.mean(means / truth) == pytest.approx(clean, rel=0.05)
