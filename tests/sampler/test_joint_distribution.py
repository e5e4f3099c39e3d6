"""Each test has at least the replicates that catch the planted faults of its kind."""

from dataclasses import replace

import numpy as np
import pytest

from mixexp.engines.rjmcmc import sweeps as sweeps_module
from mixexp.engines.rjmcmc.coordinates import Coordinates
from mixexp.engines.rjmcmc.evidence import Evidence
from mixexp.engines.rjmcmc.moves import hamiltonian, split_merge
from mixexp.engines.rjmcmc.moves.birth_death import birth_or_death
from mixexp.engines.rjmcmc.moves.coefficients import redraw_coefficients, redraw_one_expert
from mixexp.engines.rjmcmc.moves.elliptical_slice import elliptical_slice
from mixexp.engines.rjmcmc.moves.gate import move_centre, move_width, sharpen
from mixexp.engines.rjmcmc.moves.level import move_level
from mixexp.engines.rjmcmc.moves.rescale import rescale
from mixexp.engines.rjmcmc.sweeps import corrected, sweep
from mixexp.engines.rjmcmc.sweeps.base import Context
from mixexp.engines.rjmcmc.tuning import Tuning
from mixexp.model.likelihoods import classes, student
from mixexp.model.prior_density import PriorDensity
from tests.sampler.harness import faults, repeated, walking
from tests.sampler.specs import SPECS


def tuning(problem):
    return replace(Tuning.guess(problem), leapfrog_steps=4, step_size=0.7)


def trajectory(problem, state, working, metropolis):
    evidence = Evidence(problem, state, working)
    end = hamiltonian.hamiltonian_step(evidence, state.structure, tuning(problem), metropolis, int)
    return evidence.completed(state, end.structure, metropolis.rng)


def noise_shape(problem, state, working, metropolis):
    return problem.likelihood.update(problem.fit(state), metropolis, None)


def sweeps(problem, states, metropolis):
    states = list(states)
    for n in (0, len(states) - 1):
        states[n] = sweep(problem, states, n, Context(tuning(problem), metropolis, int))[0]
    return states


def on_the_true_likelihood(move):
    def transition(problem, states, metropolis):
        by_row = problem.likelihood.conditional(problem.fit(states[0]))
        return [move(problem, states[0], lambda values: by_row(values).sum(), metropolis)]

    return transition


TRANSITIONS = {
    "birth and death": walking(birth_or_death),
    "split and merge": walking(split_merge.split_or_merge),
    "centre": walking(move_centre),
    "width": walking(move_width),
    "sharpen": walking(sharpen),
    "variance": walking(move_level),
    "one expert": repeated(redraw_one_expert),
    "experts and field": repeated(redraw_coefficients),
    "noise": repeated(noise_shape),
    "hamiltonian": repeated(trajectory, 2),
}


@pytest.mark.parametrize("name", TRANSITIONS)
def test_keeps_the_joint_distribution(name):
    assert faults(TRANSITIONS[name], 600) == {}


@pytest.mark.parametrize("name", SPECS)
def test_whole_sweeps_keep_the_joint_distribution(name):
    assert faults(sweeps, 300, name) == {}


@pytest.mark.parametrize("move", [rescale, elliptical_slice])
def test_moves_on_the_true_likelihood_keep_the_joint_distribution(move):
    assert faults(on_the_true_likelihood(move), 600, "0/1") == {}


def test_a_rescaling_that_forgets_a_prior_is_caught(monkeypatch):
    monkeypatch.setattr(PriorDensity, "log_spreads", lambda self, spreads: 0.0)
    assert "spreads" in faults(on_the_true_likelihood(rescale), 300, "0/1")


def test_an_ellipse_from_the_wrong_prior_is_caught(monkeypatch):
    monkeypatch.setattr(PriorDensity, "average_scales", lambda self, *_: np.full(3, 3.0))
    assert "coefficients" in faults(on_the_true_likelihood(elliptical_slice), 300, "0/1")


@pytest.fixture
def linear_moves_only(monkeypatch):
    """The moves on the true likelihood would repair a fault before it could be seen."""
    for name in ("rescale", "elliptical_slice"):
        monkeypatch.setattr(sweeps_module, name, lambda problem, state, *_: state)


@pytest.mark.parametrize("name", ["negative binomial", "binomial", "classes"])
def test_moves_on_a_working_response_keep_the_joint_distribution(name, linear_moves_only):
    assert faults(sweeps, 600 if name == "classes" else 300, name) == {}


def test_an_uncorrected_approximation_is_caught(monkeypatch, linear_moves_only):
    monkeypatch.setattr(corrected, "_error", lambda *arguments: 0.0)
    assert "misfit" in faults(sweeps, 200, "binomial")


def test_untilted_polya_gamma_variables_are_caught(monkeypatch, linear_moves_only):
    draw = classes.draw_polya_gamma
    monkeypatch.setattr(classes, "draw_polya_gamma", lambda tilts, rng: draw(0 * tilts, rng))
    assert "misfit" in faults(sweeps, 600, "0/1")


def test_a_switch_scored_as_a_blend_is_caught():
    def blending(problem, states, metropolis):
        problem.switching = False
        return sweeps(problem, states, metropolis)

    assert "misfit" in faults(blending, 200, "switch")


def test_one_factor_dropped_from_the_split_jacobian_is_caught(monkeypatch):
    monkeypatch.setattr(split_merge, "log_jacobian", lambda size: (size - 1) * 0.6931)
    assert "experts" in faults(TRANSITIONS["split and merge"], 600)


def test_a_wrong_proposal_ratio_is_caught():
    def as_if_symmetric(*arguments):
        return move_centre(*arguments)._replace(log_ratio=0.0)

    assert "centres" in faults(walking(as_if_symmetric), 300)


def test_a_dropped_change_of_coordinates_is_caught(monkeypatch):
    monkeypatch.setattr(Coordinates, "log_jacobian", lambda self, structure: 0.0)
    assert "spreads" in faults(TRANSITIONS["hamiltonian"], 400)


def test_a_dropped_log_step_jacobian_is_caught(monkeypatch):
    step = student._step_degrees
    monkeypatch.setattr(student, "_step_degrees", lambda *arguments: (step(*arguments)[0], 0.0))
    assert "degrees" in faults(TRANSITIONS["noise"], 300)


def test_ignoring_the_likelihood_is_caught(monkeypatch):
    monkeypatch.setattr(Evidence, "log_value", lambda self, structure: 0.0)
    assert "misfit" in faults(TRANSITIONS["birth and death"], 600)
