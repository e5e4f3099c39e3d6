"""Moves on an approximate working response, each stage corrected by a Metropolis step.

Where the approximation is poor, a noisy copy of the present fit joins the data as a tether, which
shortens the moves. It changes no posterior: docs/methods.md gives the derivation.
"""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from ....model.likelihoods.base import ROUGH_SWEEPS, Fit
from ....model.parameters import State, Unknowns, Working
from ....protocol import Array
from ..evidence import Evidence
from ..moves.coefficients import redraw_coefficients, update_gibbs_term
from ..moves.districts import redraw_each_district
from ..moves.hamiltonian import Trajectory
from ..problem import Problem
from .base import Context, move_structure

TARGET_ACCEPTANCE = 0.7
LOOSEST = 0.01


def starting_tethers(problem: Problem) -> Unknowns:
    """How tightly each stage is held to the present fit. They are fixed after warm-up."""
    stages = 2 + len(problem.gibbs_terms)
    return {} if problem.likelihood.exact else {"tethers": np.full(stages, 0.1)}


def update_with_correction(
    problem: Problem, fit: Fit, normal: Working, context: Context
) -> tuple[State, Trajectory]:
    state, metropolis, age = fit.state, context.metropolis, context.age
    rng, by_row = metropolis.rng, problem.likelihood.conditional(fit)

    def corrected(state: State, moved: State, stage: int, name: str) -> State:
        if age is not None and age < ROUGH_SWEEPS:
            return moved
        after, before = (problem.predictor(each) for each in (moved, state))
        log_ratio = _error(normal, after, by_row(after)) - _error(normal, before, by_row(before))
        kept = moved if metropolis.accepts(f"{name} kept", log_ratio) else state
        if age is None:
            return kept
        tethers, excess = state["tethers"].copy(), TARGET_ACCEPTANCE - math.exp(min(0, log_ratio))
        gain = 3 / math.sqrt(age - ROUGH_SWEEPS + 4)
        tethers[stage] = max(LOOSEST, tethers[stage] * math.exp(gain * excess))
        return kept.updated({"tethers": tethers})

    evidence = Evidence(problem, state, _tethered(normal, fit.predictor, state["tethers"][0], rng))
    # The correction needs a reversible proposal, so the order of its moves is tossed for.
    trajectory = move_structure(evidence, state.structure, context, backwards=rng.random() < 0.5)
    state = corrected(state, evidence.completed(state, trajectory.structure, rng), 0, "gates")

    stages = [(problem.linear_name, partial(redraw_coefficients))]
    stages += [
        (t.name, partial(update_gibbs_term, n)) for n, (t, _) in enumerate(problem.gibbs_terms)
    ]
    for stage, (name, update) in enumerate(stages, 1):
        working = _tethered(normal, problem.predictor(state), state["tethers"][stage], rng)
        state = corrected(state, update(problem, state, working, metropolis), stage, name)
    return redraw_each_district(problem, state, normal, by_row, metropolis), trajectory


def _tethered(
    normal: Working, predictor: Array, tether: float, rng: np.random.Generator
) -> Working:
    # The occasional tight tether frees a chain from where the approximation fails.
    tether += (rng.random() < 0.05) * math.exp(rng.uniform(0, 5))
    copy = rng.normal(predictor, (tether * normal.precisions) ** -0.5)
    response = (normal.response + tether * copy) / (1 + tether)
    return Working(response, (1 + tether) * normal.precisions)


def _error(normal: Working, predictor: Array, log_likelihoods: Array) -> float:
    """The true log likelihood less the approximate one."""
    misfits = 0.5 * normal.precisions * (normal.response - predictor) ** 2
    return float((log_likelihoods + misfits).sum())
