"""Every formula, against dense algebra or finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.linalg import null_space
from scipy.stats import multivariate_normal

from benchmarks import generative
from mixexp.analysis.density import highest_region
from mixexp.engines.rjmcmc import evidence as evidence_module
from mixexp.engines.rjmcmc.coordinates import Coordinates
from mixexp.engines.rjmcmc.evidence import Evidence
from mixexp.engines.rjmcmc.mixture import Mixture
from mixexp.engines.rjmcmc.moves.hamiltonian import drift, log_density, turn_velocity
from mixexp.engines.rjmcmc.moves.split_merge import log_jacobian, merge, split
from mixexp.engines.rjmcmc.problem import Problem
from mixexp.engines.rjmcmc.records import pack, record
from mixexp.engines.rjmcmc.sweeps import log_likelihood
from mixexp.model.likelihoods.polya_gamma import draw_polya_gamma
from mixexp.model.noise import skewed_errors, skewed_log_density
from mixexp.model.parameters import Working
from mixexp.model.terms.field import Field
from mixexp.protocol import Rows
from mixexp.spec.priors import Priors
from tests.sampler.harness import working_of
from tests.sampler.specs import HIDDEN, LINKED, SPECS, example

PRIORS = Priors(max_experts=7, coefficient=0.7, centre=1.3, spread=0.1, noise_shape=4, noise_rate=1)
pytestmark = pytest.mark.quick


def jacobian(function, at, step=1e-6):
    return np.array(
        [(function(at + h) - function(at - h)) / 2 / step for h in step * np.eye(len(at))]
    )


def simulate(seed, name="default", count=40):
    rng = np.random.default_rng(seed)
    rows, spec = example(name, count, 3, rng)
    if name == "default" and seed % 3 == 0:
        rows = Rows(rows.inputs, rows.places[:, :0], np.ones(count))
        spec = replace(spec, terms=(Field.empty(),))
    states = generative.draw_states(rows, spec, PRIORS, rng)
    target = generative.draw_target(rows, spec, states, rng)
    return rows, spec, Problem(rows, target, spec, PRIORS), states[0]


@pytest.mark.parametrize("seed", range(8))
def test_evidence_is_the_dense_normal_density(seed):
    rows, spec, problem, state = simulate(seed)
    structure, working = state.structure, working_of(problem, state)
    shares, regressors = (
        generative.shares_of(rows, spec, structure),
        generative.regressors_of(rows, spec),
    )
    means, sds = generative.normal_of(rows, spec, state)
    means += state["field"] @ problem.terms[0][1] - generative.blend_of(rows, spec, state)
    covariance = shares @ shares.T * (regressors * structure.spreads**2 @ regressors.T)
    covariance += PRIORS.coefficient**2 * regressors @ regressors.T
    dense = multivariate_normal(means, covariance + np.diag(sds**2))
    constant = 0.5 * np.log(working.precisions / 2 / np.pi).sum()
    value = Evidence(problem, state, working).log_value(structure)
    assert value + constant == pytest.approx(dense.logpdf(problem.target))


@pytest.mark.parametrize(("single_range", "tolerance"), [(0, 1e-6), (np.inf, 2e-3)])
@pytest.mark.parametrize(
    ("seed", "name", "count"),
    [*((seed, name, 40) for name in SPECS for seed in range(3)), (4, "default", 20_000)],
)
def test_gradient_matches_finite_differences(
    seed, name, count, single_range, tolerance, monkeypatch
):
    monkeypatch.setattr(evidence_module, "SINGLE_RANGE", single_range)
    _, spec, problem, state = simulate(seed, name, count)
    rng, structure = np.random.default_rng(seed), state.structure
    working = Working(rng.normal(size=count), rng.gamma(2, 1, count))
    if spec.likelihood.noisy:
        working = working._replace(offsets=rng.normal(size=count))
    likelihood = Evidence(problem, state, working)
    if spec.switching:
        structure = replace(structure, departures=rng.normal(size=state.coefficients.shape))
        likelihood = Mixture(problem, state, state.coefficients[0])
    coordinates = Coordinates(structure, problem)
    position = coordinates.position(structure)
    numerical = jacobian(lambda at: log_density(likelihood, coordinates, at), position, 1e-5)
    error = np.linalg.norm(coordinates.gradient(position, likelihood.gradient) - numerical)
    assert error < tolerance * np.linalg.norm(numerical)


def test_coordinates_invert_and_have_the_stated_jacobian():
    *_, problem, state = simulate(4)
    coordinates = Coordinates(state.structure, problem)

    def flat(structure):
        return np.hstack([np.ravel(value) for value in vars(structure).values()])

    position = coordinates.position(state.structure)
    assert flat(coordinates.structure(position)) == pytest.approx(flat(state.structure))
    numerical = np.linalg.slogdet(jacobian(lambda at: flat(coordinates.structure(at)), position))[1]
    assert coordinates.log_jacobian(position) == pytest.approx(numerical, abs=1e-6)


def test_a_paced_drift_is_reversible_and_keeps_volume():
    *_, problem, state = simulate(4)
    coordinates = Coordinates(state.structure, problem)
    position = coordinates.position(state.structure)
    stride = np.random.default_rng(0).normal(0, 0.5, len(position))
    end = drift(coordinates, position, stride)
    assert not np.allclose(end, position + stride)
    assert drift(coordinates, end, -stride) == pytest.approx(position)
    numerical = jacobian(lambda at: drift(coordinates, at, stride), position)
    assert np.linalg.det(numerical) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("size", [1, 2, 6])
def test_merge_undoes_split_whose_jacobian_is_the_numerical_one(size):
    both = np.random.default_rng(size).standard_normal(2 * size)
    assert np.hstack(merge(*split(*np.split(both, 2)))) == pytest.approx(both)
    numerical = jacobian(lambda at: np.hstack(split(*np.split(at, 2))), both)
    assert log_jacobian(size) == pytest.approx(np.linalg.slogdet(numerical)[1])


def test_turn_is_reversible_and_has_the_stated_jacobian():
    direction, impulse = np.random.default_rng(0).standard_normal((2, 6))
    direction /= np.linalg.norm(direction)
    turned, stated = turn_velocity(direction, impulse)
    assert -turn_velocity(-turned, impulse)[0] == pytest.approx(direction)
    tangents = null_space(direction[None])
    numerical = jacobian(
        lambda at: turn_velocity(direction + tangents @ at, impulse)[0], np.zeros(5)
    )
    assert stated == pytest.approx(np.log(np.linalg.svd(numerical)[1]).sum(), abs=1e-6)


@pytest.mark.parametrize("tilt", [0.0, 0.7, -3.0, 12.0, 900.0])
def test_polya_gamma_variables_have_the_known_laplace_transform(tilt):
    values = draw_polya_gamma(np.full(200_000, tilt), np.random.default_rng(0))
    for rate in (0.5, 5.0, 50.0):
        exact = np.cosh(tilt / 2) / np.cosh(np.sqrt(tilt**2 / 4 + rate / 2))
        drawn = np.exp(-rate * values)
        assert abs(drawn.mean() - exact) < 4 * drawn.std() / np.sqrt(len(drawn))


@pytest.mark.parametrize("skew", [-1.2, -0.2, 0.0, 1e-9, 0.5, 0.9])
@pytest.mark.parametrize("degrees", [2.5, 40.0])
def test_skewed_noise_has_mass_one_mean_zero_one_region_and_its_own_quantiles(skew, degrees):
    def density(errors):
        return np.exp(skewed_log_density(np.asarray(errors), 0.6, degrees, skew))

    def integral(function, end=np.inf):
        edges = np.minimum([-np.inf, -30, -10, -3, 0, 3, 10, 30, np.inf], end)
        return sum(quad(function, a, b, limit=200)[0] for a, b in zip(edges, edges[1:]) if a < b)

    assert integral(density) == pytest.approx(1, abs=1e-6)
    assert integral(lambda error: error * density(error)) == pytest.approx(0, abs=1e-6)
    grid, step = np.linspace(-40, 40, 8000, retstep=True)
    assert len(highest_region(density(grid), density(grid) * step)[0]) == 1
    errors = np.exp(0.3) * skewed_errors((np.arange(4000) + 0.5) / 4000, degrees, skew)
    for level in (0.05, 0.5, 0.95):
        # Each of seven rungs can be out by one of the values, and the quantile by one more.
        assert integral(density, np.quantile(errors, level)) == pytest.approx(level, abs=8 / 4000)


def draws_from_prior(name, count):
    rows, spec, problem, _ = simulate(1, name, count)
    rng = np.random.default_rng(5)
    truths = [generative.draw_states(rows, spec, PRIORS, rng) for _ in range(12)]
    records = [record(problem, states, 0.0) for states in truths]
    return rows, spec, problem, truths, spec.draws(pack([records[:6], records[6:]]))


@pytest.mark.parametrize("name", SPECS)
def test_draws_give_the_model_and_its_derivatives(name):
    rows, spec, problem, truths, draws = draws_from_prior(name, 40)
    means = np.array([generative.mean_of(rows, spec, states) for states in truths])
    densities = np.array([generative.log_densities(rows, spec, s, problem.target) for s in truths])
    stored = {"rel": 1e-4, "abs": 1e-5}  # draws are kept in single precision

    assert draws.mean(rows).reshape(means.shape) == pytest.approx(means, **stored)
    own = draws.log_density(rows, problem.target)
    assert own.reshape(12, -1) == pytest.approx(densities, **stored)
    assert [log_likelihood(problem, s) for s in truths] == pytest.approx(densities.sum(axis=1))
    shifted = jacobian(lambda h: draws.mean(replace(rows, inputs=rows.inputs + h)), np.zeros(3))
    assert draws.gradient(rows) == pytest.approx(np.moveaxis(shifted, 0, 3), rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("name", HIDDEN)
def test_a_censored_row_has_the_mass_between_its_bounds(name):
    rows, spec, problem, truths, draws = draws_from_prior(name, 40)
    rows, target = generative.censor(rows, problem.target, HIDDEN[name])
    assert rows.censored.any()
    masses = np.array([generative.log_densities(rows, spec, states, target) for states in truths])
    near = {"rel": 1e-4, "abs": 1e-3}  # an open range is integrated
    assert draws.log_density(rows, target).reshape(12, -1) == pytest.approx(masses, **near)
    fits = [Problem(rows, target, spec, PRIORS).fit(states[0]) for states in truths]
    fitted = [spec.likelihood.conditional(fit)(fit.predictor) for fit in fits]
    assert np.array(fitted) == pytest.approx(masses, **near)


@pytest.mark.parametrize("name", ["default", "switch", *LINKED])
def test_new_observations_are_distributed_as_simulated_targets(name):
    rows, spec, _, truths, draws = draws_from_prior(name, 6)
    rng, repeats = np.random.default_rng(0), 300
    simulated = []
    for states in repeats * truths:
        if spec.likelihood.noisy:
            states = [generative.with_latents(states[0], len(rows), rng)]
        simulated.append(generative.draw_target(rows, spec, states, rng))
    simulated = np.array(simulated) / (
        1 if spec.likelihood.noisy or name == "positive" else rows.sizes
    )
    own = draws.observations(rows, (np.arange(12 * repeats) + 0.5).reshape(-1, 2, 6) / 12 / repeats)
    own = (own.argmax(axis=-1) if name == "classes" else own).reshape(simulated.shape)
    for cut in np.quantile(simulated, [0.05, 0.3, 0.5, 0.7, 0.95], axis=0):
        below = [np.mean(values <= cut + 1e-9, axis=0) for values in (own, simulated)]
        assert below[0] == pytest.approx(below[1], abs=4 * np.sqrt(0.5 / len(own)))
