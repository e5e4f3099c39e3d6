from dataclasses import replace

import pytest

from mixexp.rjmcmc.coordinates import Coordinates
from mixexp.rjmcmc.evidence import Evidence
from mixexp.rjmcmc.moves import hamiltonian, noise, split_merge
from mixexp.rjmcmc.moves.birth_death import birth_or_death
from mixexp.rjmcmc.moves.coefficients import redraw_coefficients, redraw_one_expert
from mixexp.rjmcmc.moves.gate import move_centre, move_width, sharpen
from mixexp.rjmcmc.moves.level import move_level
from mixexp.rjmcmc.sweep import sweep
from mixexp.rjmcmc.tuning import Tuning
from tests.sampler.harness import faults, repeated, walking, with_structure


def tuning(problem):
    return replace(Tuning.guess(problem), leaps=4, step_size=0.7)


def trajectory(problem, state, referee):
    evidence = Evidence(problem, state)
    end = hamiltonian.hamiltonian_step(evidence, state.structure, tuning(problem), referee, int)
    return with_structure(problem, state, end.structure, referee.rng)


def whole_sweep(problem, state, referee):
    return sweep(problem, state, tuning(problem), referee, int)[0]


TRANSITIONS = {
    "birth and death": walking(birth_or_death),
    "split and merge": walking(split_merge.split_or_merge),
    "centre": walking(move_centre),
    "width": walking(move_width),
    "sharpen": walking(sharpen),
    "variance": walking(move_level),
    "one expert": repeated(redraw_one_expert),
    "experts and field": repeated(redraw_coefficients),
    "noise": repeated(noise.update_noise),
    "hamiltonian": repeated(trajectory, 2),
    "sweep": repeated(whole_sweep, 2),
}


@pytest.mark.parametrize("name", TRANSITIONS)
def test_keeps_the_joint_distribution(name):
    assert faults(TRANSITIONS[name], 2000) == {}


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
    step = noise._step_degrees
    monkeypatch.setattr(noise, "_step_degrees", lambda *arguments: (step(*arguments)[0], 0.0))
    assert "degrees" in faults(TRANSITIONS["noise"], 300)


def test_ignoring_the_likelihood_is_caught(monkeypatch):
    monkeypatch.setattr(Evidence, "log_value", lambda self, structure: 0.0)
    assert "misfit" in faults(TRANSITIONS["birth and death"], 600)
