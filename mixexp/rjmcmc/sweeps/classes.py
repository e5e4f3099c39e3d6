"""Classes, or a 0/1 target. Given Pólya-Gamma variables, one class's logit is a linear model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import numpy as np
from scipy.special import log_softmax, logsumexp

from ...model.families import Link
from ...model.parameters import Parameters
from ...protocol import Array
from ..evidence import Working
from ..moves.hamiltonian import Trajectory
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
        link, logits = self._link, self._logits(states)
        own = turn.blend + (turn.blend >= link.reference)
        rivals = logsumexp(np.delete(logits, own, axis=0), axis=0)
        precisions = draw_polya_gamma(logits[own] - rivals, turn.referee.rng)
        linear = ((self.problem.target == own) - 0.5) / precisions + rivals
        response = (linear - link.centres[turn.blend]) / link.spread
        working = Working(response, precisions * link.spread**2)
        return update_linear(self.problem, states[turn.blend], working, turn)

    def log_likelihood(self, states: Sequence[Parameters]) -> float:
        observed = self.problem.target.astype(int), np.arange(len(self.problem))
        return float(log_softmax(self._logits(states), axis=0)[observed].sum())

    def _logits(self, states: Sequence[Parameters]) -> Array:
        return self._link.logits([blend_of(self.problem, state) for state in states])
