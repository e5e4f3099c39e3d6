"""Geweke's (2004) joint-distribution test, for any transition.

A state drawn from the prior, with a target drawn from that state, is an exact posterior draw. A
correct transition leaves the joint distribution alone, so each statistic's change has mean zero.
The replicates are independent, which makes the Monte Carlo error exact.
"""

from dataclasses import replace

import numpy as np
from scipy.stats import norm

from benchmarks.generative import draw_rows, draw_state, draw_target, mean_and_scale
from mixexp.model.field import FieldBasis
from mixexp.model.priors import Priors
from mixexp.rjmcmc.evidence import Evidence, Regression, base_precisions
from mixexp.rjmcmc.metropolis import Referee, StructureWalk
from mixexp.rjmcmc.problem import Problem

# Few rows and much noise, so that moves are often accepted and faults have room to show.
PRIORS = Priors(
    experts=3, max_experts=5, noise_shape=4, noise_rate=1, spread=0.5, level=0.7, degrees_rate=0.5
)
ROWS = draw_rows(8, 2, np.random.default_rng(0))
BASIS = FieldBasis.covering(ROWS.places)
FALSE_ALARMS = 0.001  # for each test, over all of its statistics


def statistics(state, target):
    """Bounded or light-tailed summaries of every parameter, and of how they fit the target."""
    structure = state.structure
    mean, scale = mean_and_scale(ROWS, BASIS, state)
    errors = (target - mean) / scale
    departures = (state.coefficients - state.coefficients.mean(axis=0)) / structure.spreads
    field = state.field / BASIS.scales(state.amplitude, state.decay)
    return {
        "experts": structure.experts,
        "one expert": structure.experts == 1,
        "centres": np.mean(structure.centres**2),
        "mean centre": structure.experts * np.mean(structure.centres.mean(axis=0) ** 2),
        "levels": np.mean(structure.levels**2),
        "mean level": structure.levels.mean(),
        "input sharpness": np.log(abs(structure.sharpness[:-1]) + 0.1).mean(),
        "place sharpness": np.log(abs(structure.sharpness[-1]) + 0.1),
        "spreads": np.log(abs(structure.spreads) + 0.01).mean(),
        "noise trend": np.mean(structure.noise_trend**2),
        "log variance": structure.log_variance,
        "log variance squared": (structure.log_variance + 1.25) ** 2,
        "coefficients": np.log1p(state.coefficients**2).mean(),
        "departures": np.mean(departures**2),
        "field": np.mean(field**2),
        "amplitude": np.log(state.amplitude),
        "decay": (state.decay - PRIORS.decay_mean) ** 2,
        "degrees": np.log(state.degrees - 2),
        "size share": (state.size_share - 0.5) ** 2,
        "tail weights": np.log(state.tail_weights).mean(),
        "misfit": np.log1p(errors**2).mean(),
        "weighted misfit": np.mean(errors**2 * state.tail_weights),
    }


def faults(transition, replicates):
    """The statistics that `transition(problem, state, referee)` shifts, with their z-scores."""
    rng = np.random.default_rng(1)
    referee, changes = Referee(rng), []
    for _ in range(replicates):
        state = draw_state(ROWS, BASIS, PRIORS, rng)
        target = draw_target(ROWS, BASIS, state, rng)
        before = statistics(state, target)
        after = statistics(transition(Problem(ROWS, target, BASIS, PRIORS), state, referee), target)
        changes.append([float(after[name]) - float(before[name]) for name in before])
    # A move that is never accepted would pass whatever its ratio.
    for move, proposed in referee.proposed.items():
        assert referee.accepted[move] > 0.03 * proposed, move
    changes = np.array(changes)
    assert changes.any()
    scores = changes.mean(axis=0) / (changes.std(axis=0) / np.sqrt(replicates) + 1e-12)
    limit = norm.isf(FALSE_ALARMS / 2 / len(scores))
    return {name: score for name, score in zip(before, scores) if abs(score) > limit}


def with_structure(problem, state, structure, rng):
    """Completes a move that integrated the coefficients out, leaving the field alone."""
    response = problem.target - state.field @ problem.functions
    fit = Regression(problem, structure, problem.double, response, base_precisions(problem, state))
    return replace(
        state, structure=structure, coefficients=fit.coefficients(fit.posterior.draw(rng))
    )


def walking(propose, steps=8):
    def transition(problem, state, referee):
        walk = StructureWalk(Evidence(problem, state), state.structure, referee)
        for _ in range(steps):
            walk.consider(propose(problem, walk.structure, referee.rng))
        return with_structure(problem, state, walk.structure, referee.rng)

    return transition


def repeated(move, steps=3):
    def transition(problem, state, referee):
        for _ in range(steps):
            state = move(problem, state, referee)
        return state

    return transition
