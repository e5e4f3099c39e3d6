"""Proposals for the structure, and a walk that weighs them."""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol

from ...model.metropolis import Metropolis
from ...model.parameters import Structure
from .problem import Problem


class StructureLikelihood(Protocol):
    """With all else fixed or integrated out."""

    problem: Problem

    def log_value(self, structure: Structure) -> float: ...

    def gradient(self, structure: Structure) -> Structure: ...


class Proposal(NamedTuple):
    move: str
    structure: Structure
    log_ratio: float  # the reverse proposal's density over this one's, times the Jacobian


class StructureWalk:
    """Metropolis-Hastings-Green over structures (Paaß and Kindermann, equation 6)."""

    def __init__(
        self, evidence: StructureLikelihood, structure: Structure, metropolis: Metropolis
    ) -> None:
        self._evidence, self._metropolis = evidence, metropolis
        self.structure = structure
        self._log_density = self._score(structure)

    def consider(self, proposal: Proposal | None) -> None:
        if proposal is None:
            return
        log_density = self._score(proposal.structure)
        if self._metropolis.accepts(
            proposal.move, log_density - self._log_density + proposal.log_ratio
        ):
            self.structure, self._log_density = proposal.structure, log_density

    def _score(self, structure: Structure) -> float:
        log_prior = self._evidence.problem.prior.log_structure(structure)
        return (
            log_prior if log_prior == -math.inf else log_prior + self._evidence.log_value(structure)
        )
