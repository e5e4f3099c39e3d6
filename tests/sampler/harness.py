"""Geweke's (2004) joint-distribution test, for any transition.

A state drawn from the prior, with a target drawn from that state, is an exact posterior draw. A
correct transition leaves the joint distribution alone, so each statistic's change has mean zero.
The replicates are independent, which makes the Monte Carlo error exact.
"""

import os

import numpy as np
from scipy.stats import norm

from benchmarks.generative import (
    censor,
    draw_states,
    draw_target,
    log_densities,
    normal_of,
    smooth_sds,
)
from mixexp.engines.rjmcmc.evidence import Evidence
from mixexp.engines.rjmcmc.problem import Problem
from mixexp.engines.rjmcmc.walk import StructureWalk
from mixexp.model.likelihoods.positive import NORMAL, Positive
from mixexp.model.metropolis import Metropolis
from mixexp.spec.priors import Priors
from tests.sampler.specs import example

# Few rows and much noise, so that moves are often accepted and faults have room to show. No scale
# is 1, so that none can be forgotten.
PRIORS = Priors(
    experts=3,
    max_experts=5,
    coefficient=0.7,
    centre=1.3,
    noise_shape=4,
    noise_rate=1,
    spread=0.5,
    level=0.7,
    degrees_rate=0.5,
    skew=0.7,
    smooths=0.3,
    border_rows=12,
)
FALSE_ALARMS = 0.001  # for each test, over all of its statistics
SCALE = int(os.environ.get("GEWEKE_SCALE", "1"))  # more replicates show smaller faults


def statistics(rows, spec, states, target):
    """Bounded or light-tailed summaries of every parameter, and of how they fit the target."""
    state, structure = states[-1], states[-1].structure
    departures = (state.coefficients - state.coefficients.mean(axis=0)) / structure.spreads
    field = state["field"] / spec.terms[0].scales([state["amplitude"], state["decay"]])
    densities = log_densities(rows, spec, states, target)
    shared = {
        "experts": structure.experts,
        "one expert": structure.experts == 1,
        "centres": np.mean(structure.centres**2),
        "mean centre": structure.experts * np.mean(structure.centres.mean(axis=0) ** 2),
        "first sharpness": np.log(abs(structure.sharpness[0]) + 0.1),
        "last sharpness": np.log(abs(structure.sharpness[-1]) + 0.1),
        "spreads": np.log(abs(structure.spreads) + 0.01).mean(),
        "coefficients": np.log1p(state.coefficients**2).mean(),
        "intercepts": np.tanh(state.coefficients[:, 0]).mean(),
        "departures": np.mean(departures**2),
        "field": np.mean(field**2),
        "amplitude": np.log(state["amplitude"]),
        "amplitude squared": state["amplitude"] ** 2,
        "decay": (state["decay"] - 0.5) ** 2,
        "misfit": -np.arcsinh(densities).mean(),
    }
    if "smooths" in state.unknowns:
        size, balance = state["smooth_size"], state["smooth_balance"]
        shared |= {
            "smooths": np.mean((state["smooths"] / smooth_sds(spec.terms[1], size, balance)) ** 2),
            "smooths' size": np.log(size + 0.01),
            "smooths' balance": balance,
            "smooths' balance squared": balance**2,
        }
    if isinstance(spec.likelihood, Positive):
        own = {name: state[name] for name in Positive.recorded}
        squares = {f"{name} squared": (own[name] - at) ** 2 for name, (at, _) in NORMAL.items()}
        return shared | own | squares
    if not spec.likelihood.noisy:
        zeros = state.unknowns.get("extra_zeros", 0)
        return shared | {
            "dispersion": np.log(state.unknowns.get("dispersion", 0) + 1e-3),
            "extra zeros": zeros,
            "any extra zeros": zeros > 0,
            "few extra zeros": 0 < zeros < 0.05,
        }
    shared |= {
        "levels": np.mean(structure.levels**2),
        "mean level": structure.levels.mean(),
        "noise trend": np.mean(structure.noise_trend**2),
        "log variance": structure.log_variance,
        "log variance squared": (structure.log_variance + 1.25) ** 2,
        "degrees": np.log(state["degrees"] - 2),
        "size share": (state["size_share"] - 0.5) ** 2,
        "tail weights": np.log(state["tail_weights"]).mean(),
    }
    if not spec.switching:
        means, sds = normal_of(rows, spec, state)
        errors, side = (target - means) / sds, np.sign(state["skew"])
        shared |= {
            "weighted misfit": np.mean(errors**2),
            "bounded misfit": np.log1p(errors**2).mean(),
            "misfit along the skew": side * np.tanh(errors).mean(),
            "skew": state["skew"],
            "skew squared": state["skew"] ** 2,
            "rungs": state["rungs"].mean(),
            "rungs squared": np.mean(state["rungs"] ** 2),
        }
    return shared


def faults(transition, replicates, name="default", priors=PRIORS, hidden=()):
    """The statistics that `transition(problem, states, metropolis)` shifts, with their z-scores.

    A target in one of the `hidden` ranges is known only to lie there.
    """
    rows, spec = example(name, 8, 2, np.random.default_rng(0))
    rng = np.random.default_rng(1)
    metropolis, changes, replicates = Metropolis(rng), [], replicates * SCALE
    while len(changes) < replicates:
        states = draw_states(rows, spec, priors, rng)
        target = draw_target(rows, spec, states, rng)
        # The Cauchy prior can ask for counts that no computer holds. A choice made on the target
        # alone leaves the states an exact posterior draw.
        if not spec.likelihood.noisy and target.max() > 1e6:
            continue
        seen, target = censor(rows, target, hidden) if hidden else (rows, target)
        before = statistics(seen, spec, states, target)
        states = transition(Problem(seen, target, spec, priors), states, metropolis)
        after = statistics(seen, spec, states, target)
        changes.append([float(after[name]) - float(before[name]) for name in before])
    # A move that is never accepted would pass whatever its ratio.
    for move, proposed in metropolis.proposed.items():
        assert metropolis.accepted[move] > 0.03 * proposed, move
    changes = np.array(changes)
    # An exact draw has no acceptance to count, but must move every time.
    assert metropolis.proposed or (abs(changes) > 1e-9).any(axis=1).all(), "stayed put"
    assert changes.any() and np.isfinite(changes).all()
    scores = changes.mean(axis=0) / (changes.std(axis=0) / np.sqrt(replicates) + 1e-12)
    limit = norm.isf(FALSE_ALARMS / 2 / len(scores))
    return {name: score for name, score in zip(before, scores) if abs(score) > limit}


def working_of(problem, state):
    """Of Student-t noise."""
    return problem.likelihood.working(problem.fit(state), None)


def evidence_of(problem, state):
    return Evidence(problem, state, working_of(problem, state))


def walking(propose, steps=8):
    def transition(problem, states, metropolis):
        evidence = evidence_of(problem, states[0])
        walk = StructureWalk(evidence, states[0].structure, metropolis)
        for _ in range(steps):
            walk.consider(propose(problem, walk.structure, metropolis.rng))
        return [evidence.completed(states[0], walk.structure, metropolis.rng)]

    return transition


def repeated(move, steps=3):
    """`move(problem, state, working, metropolis)`"""

    def transition(problem, states, metropolis):
        (state,) = states
        for _ in range(steps):
            state = move(problem, state, working_of(problem, state), metropolis)
        return [state]

    return transition
