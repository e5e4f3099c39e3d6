"""What the draws predict."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid, trapezoid
from scipy.special import logsumexp

from mixexp.engines import variational
from mixexp.engines.variational.discrepancy import Discrepancy
from mixexp.engines.variational.run import draws_of, trees_of
from mixexp.engines.variational.scope import spec_of
from mixexp.runtime.control import Control
from mixexp.spec.priors import Priors
from mixexp.spec.settings import Settings
from tests.variational.cases import two_regions

ROWS = replace(two_regions(5)[0], sizes=np.array([0.5, 1, 1, 2, 3]))


def invented(basis=None, widened=False, **changes):
    """Two chains of two draws, of three different trees."""
    settings, rng = Settings(**changes), np.random.default_rng(0)
    form = spec_of(settings, basis)
    recorded = {
        "experts": np.array([[4, 1], [3, 4]]),
        "depths": np.array([2, 3, 3, 1, 0, 1, 2, 2, 2, 3, 3, 1]),
        "gates": rng.normal(size=(8, len(form.gates.variables(ROWS)))),
        "coefficients": rng.normal(size=(12, len(form.experts.regressors(ROWS)))),
        "log_variances": rng.normal(-1, 0.5, 12),
    }
    trees, discrepancy = trees_of(recorded, 0.5, settings, basis), None
    if widened:
        rows, target = two_regions(30, binary=True)
        binary = not settings.kind.measured
        discrepancy = Discrepancy.fitted(rows, target, trees.moments, binary, rng, lambda: None)
    return draws_of(trees, discrepancy, settings)


def fit(rows, target, most=2, **changes):
    settings = Settings(priors=Priors(max_experts=most), **changes)
    return variational.sample(rows, target, settings, Control())


def log_score(draws, rows, target):
    return logsumexp(draws.log_density(rows, target), (0, 1), 1 / np.prod(draws.shape)).mean()


@pytest.mark.parametrize("family", ["continuous", "binomial", "classes"])
@pytest.mark.parametrize(
    "form",
    [
        {},
        {"widened": True},
        {"gates_on": "inputs", "experts": "quadratic"},
        {"gates_on": "location", "experts": "radial"},
        {"experts": "constant"},
        {"experts": "basis"},
        {"experts": "basis", "basis": np.sin},
    ],
)
def test_derivatives_match_finite_differences(family, form):
    draws = invented(family=family, **form)
    for column, step in enumerate(1e-5 * np.eye(2)):
        up, down = (draws.mean(replace(ROWS, inputs=ROWS.inputs + s)) for s in (step, -step))
        np.testing.assert_allclose(
            draws.gradient(ROWS)[:, :, :, column], (up - down) / 2e-5, atol=1e-7
        )


def test_the_density_the_mean_and_new_observations_agree():
    draws, grid = invented(), np.linspace(-12, 12, 4001)
    levels = np.broadcast_to((np.arange(1000)[:, None, None] + 0.5) / 1000, (1000, 2, 2))
    observations = draws.observations(ROWS, levels)
    np.testing.assert_allclose(draws.shares(ROWS).sum(axis=-1), 1)
    for row in range(len(ROWS)):
        density = np.exp(draws.log_density(ROWS[np.full(len(grid), row)], grid))
        np.testing.assert_allclose(trapezoid(density * grid, grid), draws.mean(ROWS)[..., row])
        below = (observations[..., row, None] <= grid[1::40]).mean(axis=0)
        np.testing.assert_allclose(
            below, cumulative_trapezoid(density, grid)[..., ::40], atol=0.003
        )
    np.testing.assert_allclose(draws.observations(ROWS[3:4], levels), observations[..., 3:4])


def test_each_of_two_classes_has_draws_of_its_own():
    draws, target = invented(family="classes"), np.array([0, 1, 1, 0, 1])
    levels = np.broadcast_to((np.arange(200)[:, None, None] + 0.5) / 200, (200, 2, 2))
    chances = draws.mean(ROWS)
    np.testing.assert_allclose(
        np.exp(draws.log_density(ROWS, target)), chances[..., range(5), target]
    )
    np.testing.assert_allclose(draws.observations(ROWS, levels).mean(axis=0), chances, atol=0.005)
    for number in (0, 1):
        own = draws.of_class(number)
        np.testing.assert_allclose(own.mean(ROWS), chances[..., number])
        np.testing.assert_allclose(
            own.gradient(ROWS), draws.gradient(ROWS)[..., number], atol=1e-12
        )


def test_logistic_leaves_find_a_slope_that_flips():
    run = fit(*two_regions(500, binary=True), family="binomial")
    assert log_score(run.draws, *two_regions(1000, 1, binary=True)) > np.log(0.5) + 0.15
    assert np.prod(run.best_tree.coefficients[:, 1]) < -4


def test_a_straight_line_gets_one_leaf_and_the_intervals_of_least_squares():
    rows, rng = two_regions(300)[0], np.random.default_rng(1)
    run = fit(rows, rows.inputs @ [0.8, -0.4] + rng.normal(0, 0.4, 300), most=3)
    slopes = trees_of(run.recorded, 0.0, Settings(), None).gradient(rows[:1])
    assert run.traces["experts"].mean() < 1.05
    np.testing.assert_allclose(slopes.mean(axis=(0, 1, 2)), [0.8, -0.4], atol=0.07)
    np.testing.assert_allclose(slopes.std(axis=(0, 1, 2)), 0.4 / np.sqrt(300), rtol=0.15)
    # The discrepancy leaves room for one row's slope to differ, and little for their average.
    assert (run.draws.gradient(rows).mean(axis=2).std(axis=(0, 1)) < 1.5 * 0.4 / np.sqrt(300)).all()


@pytest.mark.parametrize("share", [0, 1])
def test_weights_count_only_if_the_noise_shrinks_with_them(share):
    rng = np.random.default_rng(0)
    rows = replace(two_regions(500)[0], sizes=np.exp(rng.normal(size=500)))
    target = rows.inputs[:, 0] + rng.normal(0, 0.3 * rows.sizes ** (-share / 2))
    run = fit(rows, target, most=1)
    assert run.size_share == pytest.approx(share, abs=0.11)
    assert run.best_tree.noise == pytest.approx([0.3], rel=0.1)


@pytest.mark.parametrize("case", ["ten rows", "exact", "ties", "collinear", "separable"])
def test_awkward_data_gives_finite_draws(case):
    rows, target = two_regions(10 if case == "ten rows" else 60)
    first = rows.inputs[:, 0]
    target = {"exact": first, "ties": np.maximum(target, 0), "separable": first > 0}.get(
        case, target
    )
    if case == "collinear":
        rows = replace(rows, inputs=np.column_stack([first, -first]))
    target = target.astype(float)
    draws = fit(rows, target, 3, family="binomial" if case == "separable" else "continuous").draws
    assert np.isfinite(draws.gradient(rows)).all()
    assert log_score(draws, rows, target) > -1.5
