"""Each test has at least the replicates that catch the planted faults of its kind."""

from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from mixexp.engines.rjmcmc import sweeps as sweeps_module
from mixexp.engines.rjmcmc.coordinates import Coordinates
from mixexp.engines.rjmcmc.evidence import Evidence
from mixexp.engines.rjmcmc.linear import Gaussian
from mixexp.engines.rjmcmc.moves import hamiltonian, split_merge
from mixexp.engines.rjmcmc.moves.birth_death import birth_or_death
from mixexp.engines.rjmcmc.moves.coefficients import redraw_coefficients, redraw_one_expert
from mixexp.engines.rjmcmc.moves.elliptical_slice import elliptical_slice
from mixexp.engines.rjmcmc.moves.random_walks import move_centre, move_level, move_width, sharpen
from mixexp.engines.rjmcmc.moves.rescale import rescale
from mixexp.engines.rjmcmc.sweeps import base, corrected, sweep
from mixexp.engines.rjmcmc.sweeps.base import Context
from mixexp.engines.rjmcmc.tuning import Tuning
from mixexp.model.likelihoods import classes, counts, positive, student
from mixexp.model.parameters import Working
from mixexp.model.prior_density import PriorDensity
from mixexp.model.terms.field import Field
from mixexp.model.terms.smooths import Smooths
from tests.sampler.harness import PRIORS, faults, repeated, walking
from tests.sampler.specs import HIDDEN, SPECS, example

TIGHT = replace(PRIORS, coefficient=0.1, spread=0.05)
CENSORED = ["extra zeros", "beta-binomial", "positive"]  # the rest differ only in their masses


def tuning(problem):
    return replace(Tuning.guess(problem), leapfrog_steps=4, step_size=0.7)


def trajectory(problem, state, working, metropolis):
    evidence = Evidence(problem, state, working)
    end = hamiltonian.hamiltonian_step(evidence, state.structure, tuning(problem), metropolis, int)
    return evidence.completed(state, end.structure, metropolis.rng)


def noise_shape(problem, state, working, metropolis):
    return problem.likelihood.update(problem.fit(state), metropolis, None)


def own_unknowns(problem, states, metropolis):
    return [problem.likelihood.update(problem.fit(states[0]), metropolis, None)]


def extra_zeros(problem, states, metropolis):
    (state,) = states
    for _ in range(5):
        state = problem.likelihood._move_zeros(problem.fit(state), state, metropolis)
    return [state]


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


@pytest.mark.parametrize("name", [*SPECS, "poisson with smooths"])
def test_whole_sweeps_keep_the_joint_distribution(name):
    assert faults(sweeps, 300, name) == {}


@pytest.mark.parametrize("move", [rescale, elliptical_slice])
def test_moves_on_the_true_likelihood_keep_the_joint_distribution(move):
    assert faults(on_the_true_likelihood(move), 600, "0/1 with smooths") == {}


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
    monkeypatch.setattr(Coordinates, "log_jacobian", lambda self, position: 0.0)
    assert "spreads" in faults(TRANSITIONS["hamiltonian"], 400)


def test_a_dropped_log_step_jacobian_is_caught(monkeypatch):
    step = student._step_degrees
    monkeypatch.setattr(student, "_step_degrees", lambda *arguments: (step(*arguments)[0], 0.0))
    assert "degrees" in faults(TRANSITIONS["noise"], 300)


def test_a_wrong_prior_on_the_skew_is_caught(monkeypatch):
    monkeypatch.setattr(student, "_log_skew_prior", lambda skew, sd: -((skew / sd) ** 2))
    assert "skew squared" in faults(TRANSITIONS["noise"], 600)


def test_a_slide_that_forgets_the_coefficients_prior_is_caught(monkeypatch):
    monkeypatch.setattr(student, "normal_log_density", lambda values, scales: 0.0)
    assert faults(repeated(noise_shape), 600, priors=TIGHT)


def test_a_slide_keeps_the_joint_distribution_where_the_coefficients_prior_matters():
    assert faults(repeated(noise_shape), 600, priors=TIGHT) == {}


def test_rungs_mirrored_without_their_chances_are_caught(monkeypatch):
    mirrored = student._mirrored
    monkeypatch.setattr(student, "_mirrored", lambda odds, *a: mirrored(0 * odds + 1 / 7, *a))
    assert "rungs squared" in faults(TRANSITIONS["noise"], 100)


@pytest.mark.parametrize("name", ["one expert", "experts and field", "hamiltonian"])
def test_offsets_that_ignore_the_noise_level_are_caught(name, monkeypatch):
    monkeypatch.setattr(Working, "shifts", lambda self, log_variances: self.offsets)
    assert "bounded misfit" in faults(TRANSITIONS[name], 200)


def test_ignoring_the_likelihood_is_caught(monkeypatch):
    monkeypatch.setattr(Evidence, "log_value", lambda self, structure: 0.0)
    assert "misfit" in faults(TRANSITIONS["birth and death"], 600)


def test_the_dispersion_keeps_the_joint_distribution():
    assert faults(own_unknowns, 600, "negative binomial") == {}


def test_a_dispersion_step_without_its_jacobian_is_caught(monkeypatch):
    log_prior = counts._log_prior
    monkeypatch.setattr(
        counts, "_log_prior", lambda root, mean: log_prior(root, mean) - np.log(root)
    )
    assert "dispersion" in faults(own_unknowns, 200, "negative binomial")


def test_extra_zeros_keep_the_joint_distribution():
    assert faults(extra_zeros, 300, "extra zeros", TIGHT) == {}


def test_steps_in_the_zeros_taken_for_symmetric_are_caught(monkeypatch):
    step = counts._step_zeros
    monkeypatch.setattr(counts, "_step_zeros", lambda *arguments: (step(*arguments)[0], 0.0))
    assert "few extra zeros" in faults(extra_zeros, 300, "extra zeros", TIGHT)


def test_a_slide_with_the_zeros_that_forgets_the_intercepts_prior_is_caught(monkeypatch):
    monkeypatch.setattr(counts, "normal_log_density", lambda values, scales: 0.0)
    assert "coefficients" in faults(extra_zeros, 200, "extra zeros", TIGHT)


def test_the_shape_of_positive_noise_keeps_the_joint_distribution():
    assert faults(own_unknowns, 400, "positive") == {}


def test_a_wrong_prior_on_the_shape_of_positive_noise_is_caught(monkeypatch):
    log_prior = positive._log_prior
    monkeypatch.setattr(positive, "_log_prior", lambda state: 2 * log_prior(state))
    assert any(name.endswith("squared") for name in faults(own_unknowns, 400, "positive"))


@pytest.mark.parametrize("name", CENSORED)
def test_sweeps_on_censored_rows_keep_the_joint_distribution(name):
    assert faults(sweeps, 80, name, hidden=HIDDEN[name]) == {}


@pytest.mark.parametrize("name", CENSORED)
def test_a_stand_in_taken_for_the_target_is_caught(name):
    def credulous(problem, states, metropolis):
        problem.bounds = problem.bounds[:, :0]
        return sweeps(problem, states, metropolis)

    assert "misfit" in faults(credulous, 40, name, hidden=HIDDEN[name])


@pytest.mark.parametrize(("name", "factors"), [("amplitude squared", [2, 1]), ("decay", [1, 0])])
def test_a_wrong_prior_on_the_fields_shape_is_caught(name, factors, monkeypatch):
    log_prior = Field.log_prior

    def wrong(self, priors, shape):
        return log_prior(self, priors, np.multiply(factors, shape))

    monkeypatch.setattr(Field, "log_prior", wrong)
    assert name in faults(TRANSITIONS["experts and field"], 200)


def test_the_smooths_keep_the_joint_distribution():
    assert faults(TRANSITIONS["experts and field"], 1200, "smooths") == {}


@pytest.mark.parametrize(("name", "factors"), [("size", [3, 1]), ("balance squared", [1, 2])])
def test_a_wrong_prior_on_the_smooths_is_caught(name, factors, monkeypatch):
    log_prior = Smooths.log_prior

    def wrong(self, priors, shape):
        return log_prior(self, priors, np.multiply(factors, shape))

    monkeypatch.setattr(Smooths, "log_prior", wrong)
    assert f"smooths' {name}" in faults(TRANSITIONS["experts and field"], 1200, "smooths")


def test_a_prior_on_borders_that_ignores_the_rows_is_caught():
    rows, spec = example("default", 8, 2, np.random.default_rng(0))
    prior = PriorDensity(replace(PRIORS, border_rows=0), spec.gates, False, rows)

    def regardless(problem, states, metropolis):
        problem.prior = prior
        return TRANSITIONS["hamiltonian"](problem, states, metropolis)

    assert "last sharpness" in faults(regardless, 200, priors=replace(PRIORS, border_rows=2000))


def test_a_tether_that_adds_no_precision_is_caught(monkeypatch, linear_moves_only):
    tethered = corrected._tethered

    def forgetful(normal, predictor, tether, rng):
        return tethered(normal, predictor, 3.0, rng)._replace(precisions=normal.precisions)

    monkeypatch.setattr(corrected, "_tethered", forgetful)
    assert "misfit" in faults(sweeps, 200, "binomial")


def test_a_tight_tether_keeps_the_joint_distribution(linear_moves_only):
    def tight(problem, states, metropolis):
        return sweeps(problem, [states[0].updated({"tethers": np.full(2, 3.0)})], metropolis)

    assert faults(tight, 200, "binomial") == {}


@pytest.mark.parametrize("name", ["default", "binomial"])
def test_a_term_that_updates_itself_keeps_the_joint_distribution(name):
    """The field stands in for one."""

    def transition(problem, states, metropolis):
        field, functions = problem.linear_terms.pop()

        def update(design, unknowns, working, priors, metropolis):
            weighted, scales = (
                design * working.precisions,
                field.scales(field.hyperparameters(unknowns)),
            )
            posterior = Gaussian(weighted @ design.T, weighted @ working.response, scales)
            return {"field": posterior.draw(metropolis.rng)}

        problem.gibbs_terms = [
            (SimpleNamespace(name="own", value=field.value, update=update), functions)
        ]
        return sweeps(problem, [states[0].updated({"tethers": np.full(3, 0.3)})], metropolis)

    assert faults(transition, 200, name) == {}


def order_is_reversible(monkeypatch):
    """Whether each order of a corrected stage's moves is as likely as its mirror image.

    Each move is reversible, so their sequence then is. This is checked directly, since one fixed
    order keeps the approximate posterior, and errs only through the correction.
    """
    orders, made = Counter(), []

    def stay(likelihood, structure, *_):
        made.append("hamiltonian")
        return hamiltonian.Trajectory(structure, 1.0, None, None)

    def transition(problem, states, metropolis):
        made.clear()
        state = sweep(problem, states, 0, Context(None, metropolis, int))[0]
        orders[tuple(made)] += 1
        return [state]

    monkeypatch.setattr(base, "hamiltonian_step", stay)
    monkeypatch.setattr(base, "STRUCTURE_MOVES", [lambda *_, n=n: made.append(n) for n in range(3)])
    faults(transition, 100, "binomial")
    limit = 4 * np.sqrt(sum(orders.values()))  # standard errors of the difference
    return all(abs(count - orders[order[::-1]]) < limit for order, count in orders.items())


def test_a_corrected_stage_is_reversible(monkeypatch):
    assert order_is_reversible(monkeypatch)


def test_one_fixed_order_of_moves_is_caught(monkeypatch):
    monkeypatch.setattr(corrected, "move_structure", lambda *a, backwards: base.move_structure(*a))
    assert not order_is_reversible(monkeypatch)


def test_a_move_that_is_never_accepted_fails_the_harness():
    with pytest.raises(AssertionError, match="centre"):
        faults(walking(lambda *a: move_centre(*a)._replace(log_ratio=-np.inf)), 20)


def test_an_exact_draw_that_mostly_stays_put_fails_the_harness():
    def stuck(problem, state, working, metropolis):
        moves = metropolis.rng.random() < 0.3
        return redraw_one_expert(problem, state, working, metropolis) if moves else state

    with pytest.raises(AssertionError, match="stayed put"):
        faults(repeated(stuck, 1), 40)
