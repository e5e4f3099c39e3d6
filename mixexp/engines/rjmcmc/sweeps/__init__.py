"""A sweep, for any terms and any likelihood."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ....model.parameters import State
from ..moves.elliptical_slice import elliptical_slice
from ..moves.hamiltonian import Trajectory
from ..moves.rescale import rescale
from ..problem import Problem, sum_of
from .base import Context, update_exactly
from .corrected import update_with_correction
from .switch import switch_log_likelihood, update_switch


def sweep(
    problem: Problem, states: Sequence[State], number: int, context: Context
) -> tuple[State, Trajectory]:
    """Every move on one predictor, in an order that keeps the posterior."""
    if problem.switching:
        return update_switch(problem, states[number], context)
    likelihood, metropolis = problem.likelihood, context.metropolis
    others = [problem.predictor(state) for n, state in enumerate(states) if n != number]
    fit_of = partial(problem.fit, others=others, number=number)
    fit = fit_of(states[number])
    update = update_exactly if likelihood.exact else update_with_correction
    state, trajectory = update(problem, fit, likelihood.working(fit, metropolis.rng), context)

    moves = [elliptical_slice] * likelihood.sparse(fit) + [rescale] * likelihood.rescaled
    if moves:
        by_row, held = likelihood.conditional(fit_of(state)), sum_of(problem.gibbs_terms, state)
        for move in moves:
            state = move(problem, state, lambda parts: by_row(parts + held).sum(), metropolis)
    return likelihood.update(fit_of(state), metropolis, context.age), trajectory


def log_likelihood(problem: Problem, states: Sequence[State]) -> float:
    if problem.switching:
        return switch_log_likelihood(problem, states[0])
    others = [problem.predictor(state) for state in states[1:]]
    return problem.likelihood.log_likelihood(problem.fit(states[0], others))
