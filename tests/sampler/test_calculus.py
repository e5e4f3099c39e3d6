"""Every formula, against dense algebra or finite differences."""

import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.stats import multivariate_normal, t

from benchmarks.generative import (
    draw_rows,
    draw_state,
    draw_target,
    mean_and_scale,
    shares_and_variables,
)
from mixexp.model.draws import BlendDraws
from mixexp.model.field import FieldBasis
from mixexp.model.priors import Priors
from mixexp.protocol import Rows
from mixexp.rjmcmc import evidence as evidence_module
from mixexp.rjmcmc.coordinates import Coordinates
from mixexp.rjmcmc.evidence import Evidence
from mixexp.rjmcmc.moves.hamiltonian import force, log_density, turn
from mixexp.rjmcmc.moves.split_merge import log_jacobian, merge, split
from mixexp.rjmcmc.problem import Problem
from mixexp.rjmcmc.records import pack
from mixexp.rjmcmc.state import log_likelihood

PRIORS = Priors(max_experts=7, noise_shape=4, noise_rate=1)


def jacobian(function, at, step=1e-6):
    return np.array(
        [(function(at + h) - function(at - h)) / 2 / step for h in step * np.eye(len(at))]
    )


def simulate(seed, count=40):
    rng = np.random.default_rng(seed)
    rows = draw_rows(count, 3, rng)
    if seed % 3 == 0:
        rows = Rows(rows.inputs, rows.places[:, :0], np.ones(count))
    basis = FieldBasis.covering(rows.places)
    state = draw_state(rows, basis, PRIORS, rng)
    return rows, Problem(rows, draw_target(rows, basis, state, rng), basis, PRIORS), state


@pytest.mark.parametrize("seed", range(8))
def test_evidence_is_the_dense_normal_density(seed):
    rows, problem, state = simulate(seed)
    structure = state.structure
    shares, terms = shares_and_variables(rows, structure)[0], np.c_[np.ones(len(rows)), rows.inputs]
    noise = mean_and_scale(rows, problem.basis, state)[1] ** 2 / state.tail_weights
    covariance = terms @ terms.T + shares @ shares.T * (terms * structure.spreads**2 @ terms.T)
    dense = multivariate_normal(state.field @ problem.functions, covariance + np.diag(noise))
    evidence = Evidence(problem, state)
    constant = 0.5 * np.log(evidence_module.base_precisions(problem, state) / 2 / np.pi).sum()
    assert evidence.log_value(structure) + constant == pytest.approx(dense.logpdf(problem.target))


@pytest.mark.parametrize(("single_range", "tolerance"), [(0, 1e-6), (np.inf, 2e-3)])
@pytest.mark.parametrize(("seed", "count"), [*((seed, 40) for seed in range(8)), (4, 20_000)])
def test_force_matches_finite_differences(seed, count, single_range, tolerance, monkeypatch):
    monkeypatch.setattr(evidence_module, "SINGLE_RANGE", single_range)
    _, problem, state = simulate(seed, count)
    evidence, coordinates = Evidence(problem, state), Coordinates(problem, state.structure.experts)
    position = coordinates.position(state.structure)
    numerical = jacobian(lambda at: log_density(evidence, coordinates, at), position, 1e-5)
    error = np.linalg.norm(force(evidence, coordinates, position) - numerical)
    assert error < tolerance * np.linalg.norm(numerical)


def test_coordinates_invert_and_have_the_stated_jacobian():
    _, problem, state = simulate(4)
    coordinates = Coordinates(problem, state.structure.experts)

    def flat(structure):
        return np.hstack([np.ravel(value) for value in vars(structure).values()])

    position = coordinates.position(state.structure)
    assert flat(coordinates.structure(position)) == pytest.approx(flat(state.structure))
    numerical = np.linalg.slogdet(jacobian(lambda at: flat(coordinates.structure(at)), position))[1]
    assert coordinates.log_jacobian(state.structure) == pytest.approx(numerical, abs=1e-6)


@pytest.mark.parametrize("size", [1, 2, 6])
def test_merge_undoes_split_whose_jacobian_is_the_numerical_one(size):
    both = np.random.default_rng(size).standard_normal(2 * size)
    assert np.hstack(merge(*split(*np.split(both, 2)))) == pytest.approx(both)
    numerical = jacobian(lambda at: np.hstack(split(*np.split(at, 2))), both)
    assert log_jacobian(size) == pytest.approx(np.linalg.slogdet(numerical)[1])


def test_turn_is_reversible_and_has_the_stated_jacobian():
    direction, impulse = np.random.default_rng(0).standard_normal((2, 6))
    direction /= np.linalg.norm(direction)
    turned, stated = turn(direction, impulse)
    assert -turn(-turned, impulse)[0] == pytest.approx(direction)
    tangents = null_space(direction[None])
    numerical = jacobian(lambda at: turn(direction + tangents @ at, impulse)[0], np.zeros(5))
    assert stated == pytest.approx(np.log(np.linalg.svd(numerical)[1]).sum(), abs=1e-6)


@pytest.mark.parametrize("seed", [0, 1])
def test_draws_give_the_model_and_its_derivatives(seed):
    rows, problem, _ = simulate(seed)
    rng, basis = np.random.default_rng(5), problem.basis
    states = [draw_state(rows, basis, PRIORS, rng) for _ in range(12)]
    records = [{**vars(state), **vars(state.structure)} for state in states]
    draws = BlendDraws(pack([records[:6], records[6:]]), basis)
    means, scales = np.swapaxes([mean_and_scale(rows, basis, state) for state in states], 0, 1)
    noise = t([[state.degrees] for state in states], means, scales)

    assert draws.mean(rows).reshape(12, -1) == pytest.approx(means)
    densities = draws.log_density(rows, problem.target).reshape(12, -1)
    assert densities == pytest.approx(noise.logpdf(problem.target))
    assert densities.sum(axis=1) == pytest.approx([log_likelihood(problem, s) for s in states])
    assert draws.observations(rows, np.full((1, 2, 6), 0.9)).reshape(12, -1) == pytest.approx(
        noise.ppf(0.9)
    )
    shifted = jacobian(
        lambda h: draws.mean(Rows(rows.inputs + h, rows.places, rows.sizes)), np.zeros(3)
    )
    assert draws.gradient(rows) == pytest.approx(np.moveaxis(shifted, 0, -1), abs=1e-6)
