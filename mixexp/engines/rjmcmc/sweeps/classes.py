"""Classes, or a 0/1 target. Given Pólya-Gamma variables, one class's logit is a linear model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import numpy as np
from scipy.special import log_softmax, logsumexp

from ....model.families import Link
from ....model.parameters import Parameters
from ....protocol import Array
from ..evidence import Working
from ..moves.ellipse import slide
from ..moves.hamiltonian import Trajectory
from ..moves.rescale import rescale
from ..polya_gamma import draw_polya_gamma
from ..problem import Problem
from ..state import blend_of
from .base import Sweep, Turn
from .continuous import update_linear


class ClassSweep(Sweep[Parameters]):
    state_type = Parameters

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._link = cast(Link, problem.link)

    def started(self, blend: Parameters, rng: np.random.Generator) -> Parameters:
        return blend

    def update(self, states: Sequence[Parameters], turn: Turn) -> tuple[Parameters, Trajectory]:
        problem, referee, state = self.problem, turn.referee, states[turn.blend]
        link, own = self._link, turn.blend + (turn.blend >= self._link.reference)
        rivals = logsumexp(np.delete(self._logits(states), own, axis=0), axis=0)
        offset, signs = link.centres[turn.blend] - rivals, np.where(problem.target == own, 1, -1)

        precisions = draw_polya_gamma(offset + link.spread * blend_of(problem, state), referee.rng)
        response = (0.5 * signs / precisions - offset) / link.spread
        working = Working(response, precisions * link.spread**2)
        state, trajectory = update_linear(problem, state, working, turn)

        def log_likelihood(blend: Array) -> float:
            return -float(np.logaddexp(0, -signs * (offset + link.spread * blend)).sum())

        state = slide(problem, state, log_likelihood, referee)
        return rescale(problem, state, log_likelihood, referee), trajectory

    def log_likelihood(self, states: Sequence[Parameters]) -> float:
        observed = self.problem.target.astype(int), np.arange(len(self.problem))
        return float(log_softmax(self._logits(states), axis=0)[observed].sum())

    def _logits(self, states: Sequence[Parameters]) -> Array:
        return self._link.logits([blend_of(self.problem, state) for state in states])
