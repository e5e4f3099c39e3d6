"""Positive targets and extra zeros, from a table to a saved model."""

import numpy as np
import pytest

import mixexp

QUICK = {"chains": 1, "max_sweeps": 40, "priors": mixexp.Priors(max_experts=1)}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_extra_zeros_leave_the_mean_and_the_highest_observations_right():
    rng = np.random.default_rng(0)
    x, people = rng.standard_normal(400), rng.integers(1000, 3000, 400)
    rates = 0.01 * np.exp(0.4 * x)
    cases = rng.poisson(people * rates, (500, 400)) * (rng.random((500, 400)) > 0.4)
    data = {"cases": cases[0], "x": x, "people": people}
    found = mixexp.fit(data, "cases", ["x"], family="count", exposure="people", **QUICK).predict(
        data
    )
    assert found["pred_mean"] @ people == pytest.approx(cases[0].sum(), rel=0.05)
    assert found["obs_hi"] @ people == pytest.approx(np.quantile(cases, 0.95, 0).sum(), rel=0.05)


def test_a_positive_target_with_zeros_bounds_and_margins_is_fitted_saved_and_continued(tmp_path):
    rng = np.random.default_rng(0)
    x, spreads = rng.standard_normal(400), rng.uniform(0.05, 0.4, 400)
    means = 500 * np.exp(0.5 * x)
    own = means * rng.gamma(10, 0.1, 400)
    prices = own * rng.gamma(spreads**-2, spreads**2) * (rng.random(400) < 0.9) / 0.9
    shown = np.where(prices > 1000, "1000+", prices.astype(object))
    data = {"price": shown, "x": x, "se": spreads * prices}
    model = mixexp.fit(data, "price", ["x"], family="positive", margin="se", **QUICK)
    found = model.predict(data)
    assert found["pred_mean"].sum() == pytest.approx(prices.sum(), rel=0.05)
    assert found["obs_lo"].min() == 0
    slopes = model.derivatives(data)["median"][:, 0]
    assert np.mean(slopes / found["pred_mean"]) == pytest.approx(0.5, abs=0.07)

    model.save(tmp_path / "prices.mixexp")
    loaded = mixexp.load(tmp_path / "prices.mixexp")
    np.testing.assert_array_equal(loaded.log_density(data), model.log_density(data))
    np.testing.assert_array_equal(*(m.estimate(data)["est_mean"] for m in (loaded, model)))
    np.testing.assert_array_equal(
        *(m.resume(max_sweeps=20).mean_draws(data) for m in (loaded, model))
    )
