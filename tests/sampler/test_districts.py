"""The joint-distribution tests with district effects, and their algebra against dense matrices.

To the simulator, the districts are more functions of the field: a column of 0 and 1 for each.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from benchmarks import generative
from mixexp.engines.rjmcmc import joint
from mixexp.engines.rjmcmc.evidence import Regression
from mixexp.engines.rjmcmc.linear import Bordered
from mixexp.engines.rjmcmc.moves import coefficients, districts
from mixexp.engines.rjmcmc.moves.elliptical_slice import elliptical_slice
from mixexp.engines.rjmcmc.moves.rescale import rescale
from mixexp.engines.rjmcmc.problem import Problem
from mixexp.model.parameters import Working
from mixexp.model.terms.districts import Districts
from mixexp.model.terms.field import Field
from tests.sampler import harness, specs
from tests.sampler.harness import PRIORS, faults, repeated
from tests.sampler.test_joint_distribution import on_the_true_likelihood, sweeps

# They cross, and the second has a district with no rows, as in a fold.
GROUPS = np.array([[0, 0, 0, 0, 1, 1, 2, 2], [0, 1, 3, 0, 1, 3, 0, 4]], float).T
TERMS = (Districts(0, 3), Districts(1, 5))
TOGETHER = repeated(coefficients.redraw_coefficients)


def indicators(term):
    return np.eye(term.count)[GROUPS[:, term.grouping].astype(int)].T


@dataclass(frozen=True)
class Wider(Field):
    def design(self, rows):
        return np.vstack([super().design(rows), *map(indicators, TERMS)])

    def scales(self, hyperparameters):
        return np.append(super().scales(hyperparameters), np.full(8, np.inf))


def example(*arguments):
    rows, spec = specs.example(*arguments)
    return replace(rows, groups=GROUPS), replace(spec, terms=(*spec.terms, *TERMS))


def draw_states(rows, spec, priors, rng):
    def with_districts(state):
        for term in TERMS:
            sd = abs(rng.normal(0, priors.amplitude))
            state = state.updated(dict(zip(term.recorded, [rng.normal(0, sd, term.count), sd])))
        return state

    return list(map(with_districts, generative.draw_states(rows, spec, priors, rng)))


def as_field(function, rows, spec, states, *others):
    wider = replace(spec, terms=(Wider(*vars(spec.terms[0]).values()),))
    keys = ["field", *(term.recorded[0] for term in TERMS)]
    states = [s.updated({"field": np.concatenate([s[key] for key in keys])}) for s in states]
    return function(rows, wider, states, *others)


def statistics(rows, spec, states, target, plain=harness.statistics):
    found, state = as_field(plain, rows, spec, states, target), states[-1]
    for term in TERMS:
        effects, sd = (state[key] for key in term.recorded)
        found |= {
            f"sd {term.grouping}": np.log(sd),
            f"sd squared {term.grouping}": sd**2,
            f"effects {term.grouping}": np.mean((effects / sd) ** 2),
        }
    return found


@pytest.fixture(autouse=True)
def with_districts(monkeypatch):
    for function in (example, draw_states, statistics):
        monkeypatch.setattr(harness, function.__name__, function)
    monkeypatch.setattr(harness, "draw_target", partial(as_field, generative.draw_target))


def test_the_joint_draw_keeps_the_joint_distribution():
    assert faults(TOGETHER, 300) == {}


def test_groupings_that_take_turns_keep_the_joint_distribution(monkeypatch):
    monkeypatch.setattr(joint, "MOST_DENSE", 0)
    assert faults(TOGETHER, 200) == {}


def each_district(problem, states, metropolis):
    fit, likelihood = problem.fit(states[0]), problem.likelihood
    normal, by_row = likelihood.working(fit, metropolis.rng), likelihood.conditional(fit)
    return [districts.redraw_each_district(problem, states[0], normal, by_row, metropolis)]


@pytest.mark.parametrize("name", ["poisson", "positive"])
def test_each_district_alone_keeps_the_joint_distribution(name):
    assert faults(each_district, 400, name) == {}


def test_a_proposal_whose_density_is_forgotten_is_caught(monkeypatch):
    monkeypatch.setattr(districts, "_log_proposal", lambda squares: 0.0)
    assert "effects 1" in faults(each_district, 200, "poisson")


@pytest.mark.parametrize("name", ["switch", "negative binomial", "classes"])
def test_whole_sweeps_keep_the_joint_distribution(name):
    assert faults(sweeps, 100, name) == {}


@pytest.mark.parametrize("move", [rescale, elliptical_slice])
def test_moves_on_the_true_likelihood_keep_the_joint_distribution(move):
    assert faults(on_the_true_likelihood(move), 300, "0/1") == {}


def test_a_wrong_prior_on_the_sd_is_caught(monkeypatch):
    right = Districts.log_prior
    monkeypatch.setattr(Districts, "log_prior", lambda *arguments: 4 * right(*arguments))
    assert "sd squared 0" in faults(TOGETHER, 100)
    assert "sd squared 0" in faults(on_the_true_likelihood(rescale), 300, "0/1")


def test_effects_drawn_as_if_the_coefficients_were_zero_are_caught(monkeypatch):
    draw = Bordered.draw

    def forgetful(self, rng):
        self._border = 0 * self._border
        return draw(self, rng)

    monkeypatch.setattr(Bordered, "draw", forgetful)
    assert "misfit" in faults(TOGETHER, 100)


def test_a_grouping_that_is_left_out_while_it_waits_is_caught(monkeypatch):
    monkeypatch.setattr(joint, "MOST_DENSE", 0)
    monkeypatch.setattr(coefficients, "take_turns", lambda *a: (joint.take_turns(*a)[0], []))
    assert faults(TOGETHER, 200)


def test_the_evidence_is_that_of_the_dense_covariance():
    rng = np.random.default_rng(0)
    rows, spec = example("default", 8, 2, rng)
    (state,), response = draw_states(rows, spec, PRIORS, rng), rng.normal(size=8)
    problem = Problem(rows, response, spec, PRIORS)
    working = Working(response, rng.gamma(2, 1, 8))
    experts = Regression(problem, state.structure, problem.double, working)
    system = joint.Joint(experts, problem.linear_terms)
    own = (experts.rotated[:, None] * problem.regressors).reshape(-1, 8)
    design = np.vstack([own, spec.terms[0].design(rows), *map(indicators, TERMS)])
    scales, noise = rng.gamma(2, 0.3, len(design)), np.diag(1 / (1.7 * experts.precisions))
    with_terms, without = (
        multivariate_normal.logpdf(response, cov=noise + part)
        for part in (design.T * scales**2 @ design, 0)
    )
    posterior = system.posterior(1.7, system.moments(response), scales)
    assert posterior.log_gain == pytest.approx(with_terms - without)


def test_a_complement_that_is_lost_in_rounding_can_be_factored():
    rng = np.random.default_rng(0)
    columns, precisions = rng.normal(size=(12, 5)), 10 ** rng.uniform(17, 20, 5)
    border = columns * precisions
    posterior = Bordered(border @ columns.T, border, precisions, np.zeros(17), np.ones(17))
    assert np.isfinite(posterior.draw(rng)).all()
