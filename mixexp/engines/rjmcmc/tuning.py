"""The Hamiltonian step's size and masses, which warm-up learns."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...model.parameters import Structure
from ...model.stored import Stored
from ...protocol import Array
from .problem import Problem

TARGET_ACCEPTANCE = 0.75
LEAST_ACCEPTANCE, MOST_ACCEPTANCE = 0.55, 0.9
CENTRE_MASS, SHARPNESS_MASS = 1.0, 200.0  # first guesses


@dataclass(frozen=True)
class Tuning(Stored):
    leapfrog_steps: int  # in a trajectory
    step_size: float
    # The mean squared gradient on each kind of coordinate. That estimates the curvature,
    # which unlike its variance is not upset by experts swapping labels or signs flipping.
    masses: Array

    stored_as = ("leaps", "step_size", "paced_masses")

    @classmethod
    def guess(cls, problem: Problem) -> Tuning:
        rows, noisy = len(problem), problem.likelihood.noisy
        masses: list[ArrayLike] = [
            np.full(len(problem.gate_variables), CENTRE_MASS),
            np.full(int(noisy), 10 + rows / 50),
            np.full(len(problem.regressors) * problem.switching, 10 + rows / 20),
            np.full(problem.widths, SHARPNESS_MASS),
            np.full(len(problem.regressors), 10 + rows / 20 if problem.switching else 2.0),
            np.full(len(problem.trend_variables) + noisy, 10 + rows / 2),
        ]
        # More rows make the posterior's ridges longer for their width.
        leapfrog_steps = round(min(48, max(20, 2.8 * rows ** (1 / 3))))
        return cls(leapfrog_steps, 0.1, np.concatenate(masses))

    @classmethod
    def from_stored(cls, named: Mapping[str, Any]) -> Any:
        """From a chain's stored state. Older files have the gates' masses in other coordinates."""
        if "masses" in named:
            structure, masses = Structure.from_stored(named), named["masses"].copy()
            masses[: structure.centres.shape[1]] = CENTRE_MASS
            masses[sum(structure.unit_sizes) :][: len(structure.sharpness)] = SHARPNESS_MASS
            named = {**named, "paced_masses": masses}
        return super().from_stored(named)

    @classmethod
    def pooled(cls, tunings: Sequence[Tuning]) -> Tuning:
        """The chains' average, which rests on more of the posterior than any one saw."""
        step_size = math.exp(np.log([tuning.step_size for tuning in tunings]).mean())
        masses = np.exp(np.log([tuning.masses for tuning in tunings]).mean(axis=0))
        return cls(tunings[0].leapfrog_steps, step_size, masses)

    def corrected(self, acceptance: float) -> Tuning:
        """Mends a step that has stopped suiting the chain. Checks grow rarer as a run goes on."""
        if LEAST_ACCEPTANCE <= acceptance <= MOST_ACCEPTANCE:
            return self
        # Rejections grow about as the square of the step.
        factor = math.sqrt((1 - TARGET_ACCEPTANCE) / max(1 - acceptance, 0.08))
        return Tuning(self.leapfrog_steps, self.step_size * factor, self.masses)

    def steps(self, kinds: Array) -> Array:
        return self.step_size / np.sqrt(self.masses[kinds])

    def adapted(self, sweep: int, acceptance: float, kinds: Array, gradient: Array) -> Tuning:
        """One Robbins-Monro update."""
        gain = max(0.05, 1 / math.sqrt(sweep + 4))
        step_size = self.step_size * math.exp(gain * (acceptance - TARGET_ACCEPTANCE))
        if sweep < 10:
            # The first gradients show how far off the start is, not the posterior's shape.
            return Tuning(self.leapfrog_steps, step_size, self.masses)
        squares = np.bincount(kinds, gradient**2) / np.bincount(kinds)
        rate = max(0.02, 2 / (sweep + 10))
        masses = self.masses + rate * (np.minimum(squares, 20 * self.masses) - self.masses)
        return Tuning(self.leapfrog_steps, step_size, masses)
