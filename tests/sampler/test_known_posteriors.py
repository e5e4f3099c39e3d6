"""Chains, run where the answer is known in closed form."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.generative import draw_rows, draw_states
from mixexp.engines.rjmcmc.moves.birth_death import birth_or_death
from mixexp.engines.rjmcmc.moves.coefficients import redraw_coefficients, redraw_one_expert
from mixexp.engines.rjmcmc.moves.random_walks import move_centre, move_level
from mixexp.engines.rjmcmc.moves.split_merge import split_or_merge
from mixexp.engines.rjmcmc.problem import Problem
from mixexp.engines.rjmcmc.start import starting_state
from mixexp.engines.rjmcmc.walk import StructureWalk
from mixexp.model.metropolis import Metropolis
from mixexp.model.parameters import Working
from mixexp.model.specification import ModelSpec
from mixexp.protocol import Rows
from mixexp.spec.priors import Priors


def assert_mean(values, expected, batches=25):
    """Within four standard errors, estimated from batch means."""
    means = np.reshape(values, (batches, -1, *np.shape(expected))).mean(axis=1)
    error = means.std(axis=0, ddof=1) / np.sqrt(batches)
    assert np.all(abs(means.mean(axis=0) - expected) < 4 * error)
    return error


@pytest.mark.parametrize("jump", [birth_or_death, split_or_merge])
def test_without_a_likelihood_jumps_keep_the_prior_on_the_number_of_experts(jump):
    rng, priors = np.random.default_rng(0), Priors(max_experts=5, experts=2.5)
    rows = draw_rows(5, 1, rng)
    problem = Problem(rows, np.zeros(5), ModelSpec(), priors)
    switched_off = SimpleNamespace(problem=problem, log_value=lambda structure: 0.0)
    walk = StructureWalk(switched_off, starting_state(problem, rng).structure, Metropolis(rng))
    counts = []
    for _ in range(15_000):
        for propose in (jump, move_centre, move_level):
            walk.consider(propose(problem, walk.structure, rng))
        counts.append(walk.structure.experts)
    odds = np.exp(-(np.arange(1, 6) ** 2) / 12.5)
    error = assert_mean(np.eye(5)[np.array(counts) - 1], odds / odds.sum())
    assert error.max() < 0.025


@pytest.mark.parametrize("move", [redraw_coefficients, redraw_one_expert])
def test_one_expert_with_normal_noise_has_the_conjugate_posterior(move):
    rng, priors = np.random.default_rng(0), Priors(max_experts=1)
    rows = Rows(rng.standard_normal((12, 2)) @ [[1, 0.8], [0, 0.6]], np.zeros((12, 0)), np.ones(12))
    regressors = np.c_[np.ones(12), rows.inputs]
    target = regressors @ [0.3, 1.0, -0.5] + rng.standard_normal(12)
    state, spreads = draw_states(rows, ModelSpec(), priors, rng)[0], np.array([0.2, 1.0, 2.0])
    fixed = {"levels": np.zeros(1), "noise_trend": np.zeros(2), "log_variance": np.log(1.5)}
    structure = replace(state.structure, spreads=spreads, **fixed)
    state = replace(state, structure=structure)
    problem, metropolis, draws = Problem(rows, target, ModelSpec(), priors), Metropolis(rng), []
    for _ in range(5000):
        state = move(problem, state, Working(target, np.ones(12)), metropolis)
        draws.append(state.coefficients[0])

    covariance = np.linalg.inv(regressors.T @ regressors / 1.5 + np.diag(1 / (1 + spreads**2)))
    mean = covariance @ regressors.T @ target / 1.5
    assert_mean(draws, mean)
    assert_mean([np.outer(draw - mean, draw - mean) for draw in draws], covariance)
