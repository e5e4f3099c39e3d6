"""The mean is the mean, on noise that the model did not make."""

import numpy as np
import pytest

from mixexp.engines.rjmcmc import sample
from mixexp.protocol import Rows
from mixexp.runtime.control import Control
from mixexp.spec.priors import Priors
from mixexp.spec.settings import Settings

COUNT = 1000
LOG_SD = 0.8
# Three standard errors of the noise's own average. A t's centre is nine of them from its mean.
TOLERANCE = 3 / np.sqrt(COUNT)


def error_of_the_mean(side=1, wild=0, mixing="blend", **priors):
    """Averaged over the rows, in standard deviations of the noise."""
    rng = np.random.default_rng(0)
    rows = Rows(rng.standard_normal((COUNT, 1)), np.zeros((COUNT, 0)), np.ones(COUNT))
    noise = (rng.lognormal(-(LOG_SD**2) / 2, LOG_SD, COUNT) - 1) / np.sqrt(np.expm1(LOG_SD**2))
    truth, sds = 0.7 * rows.inputs[:, 0], 0.6 * np.exp(0.3 * rows.inputs[:, 0])
    target = truth + side * sds * noise
    target[0] += wild
    chosen = Priors(max_experts=4, **priors)
    settings = Settings(seed=1, chains=1, max_sweeps=100, mixing=mixing, priors=chosen)
    means = sample(rows, target, settings, Control()).draws.mean(rows).mean(axis=(0, 1))
    return np.mean((means - truth) / sds)


@pytest.mark.parametrize("side", [1, -1])
def test_lognormal_noise_leaves_the_mean_right(side):
    assert abs(error_of_the_mean(side)) < TOLERANCE


@pytest.mark.parametrize("wild", [300, -300])
def test_one_wild_row_on_either_side_leaves_the_mean_right(wild):
    """It moves the target's average by five times the tolerance."""
    assert abs(error_of_the_mean(wild=wild)) < TOLERANCE


def test_a_switch_makes_the_skew_from_its_experts():
    assert abs(error_of_the_mean(mixing="switch")) < TOLERANCE


def test_symmetric_noise_would_miss_the_mean():
    assert error_of_the_mean(skew=0) < -2 * TOLERANCE
