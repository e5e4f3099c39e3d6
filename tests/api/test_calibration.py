"""Converged default fits against a known truth that our model did not generate.

Under a calibrated posterior the truth is like one more draw. Each tolerance is what that allows
but for a chance of RISK, given the sampling error of one map and the draws' Monte Carlo error.
One map can show only gross faults; `make bench BENCH=scenarios` measures coverage over 32.
CALIBRATION_SEED chooses other maps and other draws.
"""

import os
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import mixexp

SEED = int(os.environ.get("CALIBRATION_SEED", "1"))
AREAS, INPUTS = 200, ["a", "b"]
FAMILIES = ("continuous", "count")
LEVEL, RISK = 0.9, 0.0005
ESS = 200  # what the rule for convergence asks of means and derivatives


def true_mean(family, areas, **steps):
    """A curve, an interaction and a spatial trend, with `steps` added to the inputs."""
    a, b = (areas[name] + steps.get(name, 0) for name in INPUTS)
    trend = np.sin(areas["east"] / 3000) * np.cos(areas["north"] / 5000)
    surface = np.sin(a) + 0.4 * b + 0.15 * a * b + 0.6 * trend
    return 10 + surface if family == "continuous" else 0.02 * np.exp(surface / 2)


@cache
def fitted(family):
    random = np.random.default_rng([SEED, FAMILIES.index(family)])
    areas = {name: random.uniform(-2, 2, AREAS) for name in INPUTS}
    areas |= {name: random.uniform(0, 10_000, AREAS) for name in ("east", "north")}
    areas["people"] = random.uniform(500, 1500, AREAS).round()
    mean = true_mean(family, areas)
    if family == "continuous":
        areas["y"], options = random.normal(mean, 0.5), {}
    else:
        areas["y"], options = random.poisson(mean * areas["people"]), {"exposure": "people"}
    places = {"coords": ("east", "north"), "crs": "EPSG:27700"}
    model = mixexp.fit(areas, "y", INPUTS, family=family, seed=SEED, **places, **options)
    assert model.diagnostics.converged, model.diagnostics.verdict
    return areas, model


@cache
def means(family):
    areas, model = fitted(family)
    given = model.predict(areas)
    return intervals(
        given["pred_lo"], given["pred_hi"], model.mean_draws(areas), true_mean(family, areas)
    )


@cache
def derivatives(family):
    areas, model = fitted(family)
    given, step = model.derivatives(areas), 1e-5
    rises = [
        true_mean(family, areas, **{name: step}) - true_mean(family, areas, **{name: -step})
        for name in INPUTS
    ]
    truth = np.stack(rises, axis=-1) / (2 * step)
    return intervals(given["lo"], given["hi"], model.derivative_draws(areas), truth)


def intervals(lo, hi, draws, truth):
    """With the variance that their coverage would have if they were calibrated.

    Areas err together, so it is far above the binomial variance. Taking each draw in turn as the
    truth measures it, correlation included. The intervals' ends add a Monte Carlo error, here at
    its worst: the same in every area.
    """
    draws = draws.reshape(-1, truth.size)
    ends = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
    sampling = ((ends[0] <= draws) & (draws <= ends[1])).mean(axis=1).var()
    variance = sampling + LEVEL * (1 - LEVEL) / ESS
    return SimpleNamespace(centre=(lo + hi) / 2, half=(hi - lo) / 2, truth=truth, variance=variance)


def coverage(quantity, families, width=1, shift=0):
    """The share of the truth inside the intervals, and the least share that chance explains.

    `width` scales the intervals, and `shift` moves them by that many sd of the true values.
    """
    parts = [quantity(family) for family in families]
    inside = [abs(p.centre + shift * p.truth.std() - p.truth) <= width * p.half for p in parts]
    variance = sum(part.variance for part in parts) / len(parts) ** 2  # the maps are independent
    # A share near 1 is skewed, so take the beta distribution with this mean and variance.
    size = LEVEL * (1 - LEVEL) / variance - 1
    return np.mean(inside), stats.beta.ppf(RISK, LEVEL * size, (1 - LEVEL) * size)


@pytest.mark.parametrize("quantity", [means, derivatives])
@pytest.mark.parametrize("families", [FAMILIES[:1], FAMILIES[1:], FAMILIES], ids="+".join)
def test_intervals_cover_the_truth(quantity, families):
    """The least share is about 0.6 for one map's means and 0.4 for its derivatives.

    For both maps together it is about 0.7 and 0.57.
    """
    share, least = coverage(quantity, families)
    assert share >= least


@pytest.mark.parametrize("quantity", [means, derivatives])
def test_intervals_a_fifth_as_wide_are_caught(quantity):
    share, least = coverage(quantity, FAMILIES, width=0.2)
    assert share < least


@pytest.mark.parametrize("quantity", [means, derivatives])
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("shift", [-1.5, 1.5])
def test_shifted_intervals_are_caught(quantity, family, shift):
    """So intervals cannot pass by being too wide to say anything."""
    share, least = coverage(quantity, [family], shift=shift)
    assert share < least


@cache
def total(family):
    """The draws of a scenario's total, and its true value."""
    areas, model = fitted(family)
    chosen = areas["a"] < 0.5
    scenario = mixexp.Scenario("More a", [mixexp.Change("a", "add", 1)])
    effect = model.what_if(areas, scenario, where=chosen, weights="people", per=1)
    change = true_mean(family, areas, a=1) - true_mean(family, areas)
    return effect.total_draws, (areas["people"] * change)[chosen].sum()


def within_spread(draws, truth):
    """The prediction interval for one more draw, from ESS independent ones: ± 3.55 sd."""
    limit = stats.t.ppf(1 - RISK / 2, ESS - 1) * np.sqrt(1 + 1 / ESS)
    return abs(draws.mean() - truth) <= limit * draws.std()


@pytest.mark.parametrize("family", FAMILIES)
def test_the_true_total_is_within_the_posteriors_spread(family):
    assert within_spread(*total(family))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("shift", [-0.5, 0.5])
def test_a_total_that_is_out_by_half_is_caught(family, shift):
    draws, truth = total(family)
    assert not within_spread(draws + shift * truth, truth)
