"""Two linear branches that overlap: where both are likely, the mean describes neither."""

import numpy as np
from scipy.special import expit
from scipy.stats import norm

INTERCEPTS, SLOPES, SDS = np.array([-1.0, 1.0]), np.array([0.8, -0.3]), np.array([0.2, 0.35])


def second_share(x):
    """The chance that the second branch makes an observation at `x`."""
    return expit(1.2 * x)


def simulate(count, rng):
    """`x` and `y`, each (row,). The branches cross near the right-hand end."""
    x = rng.uniform(-2, 2, count)
    branch = (rng.random(count) < second_share(x)).astype(int)
    return x, rng.normal(INTERCEPTS[branch] + SLOPES[branch] * x, SDS[branch])


def true_log_density(x, y):
    first, second = norm.pdf(y[:, None], INTERCEPTS + SLOPES * x[:, None], SDS).T
    return np.log(first + second_share(x) * (second - first))
