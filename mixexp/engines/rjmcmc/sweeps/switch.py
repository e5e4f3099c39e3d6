"""Switching: one expert alone makes each row's target.

The structure moves with the allocations summed out, and with each expert's coefficients as part of
it. The linear model then returns, given allocations drawn afresh.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....model.parameters import State, Structure
from ....protocol import Array
from ....spec.priors import Priors
from ..mixture import Mixture
from ..moves.hamiltonian import Trajectory
from ..problem import Problem
from .base import Context, move_structure, update_terms


def update_switch(problem: Problem, state: State, context: Context) -> tuple[State, Trajectory]:
    likelihood, metropolis, rng = problem.likelihood, context.metropolis, context.metropolis.rng
    common, spreads = _redraw_hierarchy(problem.priors, state, rng)
    mixture = Mixture(problem, state, common)
    trajectory = move_structure(mixture, _with_departures(state, common, spreads), context)
    moved = trajectory.structure

    passed = mixture.responsibilities(moved)[:-1].cumsum(axis=0)
    owners = (passed < rng.random(len(problem))).sum(axis=0)
    allocations = (owners == np.arange(moved.experts)[:, None]).astype(float)
    structure = replace(moved, departures=moved.departures[:, :0])
    state = replace(state, structure=structure, coefficients=mixture.coefficients(moved))
    state = likelihood.update(problem.fit(state, shares=allocations), metropolis, context.age)
    working = likelihood.working(problem.fit(state, shares=allocations), rng)
    return update_terms(
        problem, state, working._replace(shares=allocations), metropolis
    ), trajectory


def switch_log_likelihood(problem: Problem, state: State) -> float:
    zeros = np.zeros(len(problem.regressors))
    return Mixture(problem, state, zeros).log_value(_with_departures(state, zeros, zeros + 1))


def _redraw_hierarchy(
    priors: Priors, state: State, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Gibbs steps for the common coefficients, and for the spreads about them."""
    variances, experts = state.structure.spreads**2, state.structure.experts
    support = experts + variances / priors.coefficient**2
    common = rng.normal(state.coefficients.sum(axis=0) / support, np.sqrt(variances / support))
    # A half-Cauchy's square is inverse gamma, with a rate that is itself gamma.
    rates = rng.exponential(1 / (1 / priors.spread**2 + 1 / variances))
    rates += 0.5 * ((state.coefficients - common) ** 2).sum(axis=0)
    return common, np.sqrt(rates / rng.standard_gamma((experts + 1) / 2, len(rates)))


def _with_departures(state: State, common: Array, spreads: Array) -> Structure:
    departures = (state.coefficients - common) / spreads
    return replace(state.structure, spreads=spreads, departures=departures)
