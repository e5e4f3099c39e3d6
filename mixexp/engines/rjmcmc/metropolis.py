"""The one place where a proposal is accepted or rejected."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from ...model.parameters import Structure
from .problem import Problem


class Likelihood(Protocol):
    """Of a structure, with all else fixed or integrated out."""

    problem: Problem

    def log_value(self, structure: Structure) -> float: ...

    def gradient(self, structure: Structure) -> Structure: ...


class Proposal(NamedTuple):
    move: str
    structure: Structure
    log_ratio: float  # the reverse proposal's density over this one's, times the Jacobian


@dataclass
class Referee:
    """Decides on proposals, and counts the outcomes for each move."""

    rng: np.random.Generator
    proposed: Counter[str] = field(default_factory=Counter)
    accepted: Counter[str] = field(default_factory=Counter)

    def accepts(self, move: str, log_ratio: float) -> bool:
        accepted = bool(log_ratio > -self.rng.standard_exponential())
        self.proposed[move] += 1
        self.accepted[move] += accepted
        return accepted


class StructureWalk:
    """Metropolis-Hastings-Green over structures (Paaß and Kindermann, equation 6)."""

    def __init__(self, evidence: Likelihood, structure: Structure, referee: Referee) -> None:
        self._evidence, self._referee = evidence, referee
        self.structure = structure
        self._log_density = self._score(structure)

    def consider(self, proposal: Proposal | None) -> None:
        if proposal is None:
            return
        log_density = self._score(proposal.structure)
        if self._referee.accepts(
            proposal.move, log_density - self._log_density + proposal.log_ratio
        ):
            self.structure, self._log_density = proposal.structure, log_density

    def _score(self, structure: Structure) -> float:
        log_prior = self._evidence.problem.prior.log_structure(structure)
        return (
            log_prior if log_prior == -math.inf else log_prior + self._evidence.log_value(structure)
        )
