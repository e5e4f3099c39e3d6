"""Intervals hold a truth that no small tree can follow, and the estimate stays the trees'."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from mixexp.engines.variational.run import trees_of
from mixexp.protocol import Rows
from mixexp.spec.settings import Settings
from tests.variational.test_tree_draws import fit


def truth(rows, family):
    """Harder than the benchmark's maps, and fitted with two leaves, so 90% is out of reach."""
    (a, b), (east, north) = rows.inputs.T, rows.places.T
    signal = (1 + np.sin(1.5 * east) * np.cos(north)) * a + np.cos(1.5 * b) + np.sin(east * north)
    return signal / 2 if family == "continuous" else expit(signal)


@pytest.fixture(scope="module", params=["continuous", "binomial"])
def fitted(request):
    family, rng, count = request.param, np.random.default_rng(0), 1000
    rows = Rows(rng.normal(size=(count, 2)), rng.uniform(-1.7, 1.7, (count, 2)), np.ones(count))
    means = truth(rows, family)
    target = rng.normal(means, 0.3) if family == "continuous" else 1.0 * rng.binomial(1, means)
    run = fit(rows, target, family=family, chains=2)
    return family, rows, run.draws, trees_of(run.recorded, 0.0, Settings(family=family), None)


def held(draws, values):
    low, high = np.quantile(draws, [0.05, 0.95], axis=(0, 1))
    return np.mean((low <= values) & (values <= high))


def test_intervals_hold_means_and_derivatives_that_the_trees_alone_miss(fitted):
    family, rows, draws, trees = fitted
    means = truth(rows, family)
    moved = [truth(replace(rows, inputs=rows.inputs + step), family) for step in 1e-6 * np.eye(2)]
    slopes = (np.array(moved) - means).T / 1e-6
    for method, values in (("mean", means), ("gradient", slopes)):
        assert held(getattr(trees, method)(rows), values) < 0.6
        assert 0.7 < held(getattr(draws, method)(rows), values) < 0.99


def test_the_estimate_is_still_that_of_the_trees(fitted):
    _, rows, draws, trees = fitted
    changes = (draws.mean(rows) - trees.mean(rows)).reshape(-1, len(rows))
    assert np.abs(changes.mean(axis=0)).max() < 0.005
    assert np.abs(changes[::2].mean(axis=0) / changes.std(axis=0)).max() < 0.3


def test_a_row_has_the_same_draws_alone(fitted):
    _, rows, draws, _ = fitted
    np.testing.assert_allclose(draws.mean(rows[7:8]), draws.mean(rows)[..., 7:8], atol=1e-12)
