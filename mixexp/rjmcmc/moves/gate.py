"""Move one gate's centre, or one variable's width (Paaß and Kindermann, section 4).

The Hamiltonian step does the local work, so these mostly try long leaps. Each is a Crank-Nicolson
step of random length, which leaves the normal prior unchanged.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...model.parameters import Structure
from ...protocol import Array
from ..metropolis import Proposal
from ..problem import Problem


def move_centre(problem: Problem, structure: Structure, rng: np.random.Generator) -> Proposal:
    centres, expert = structure.centres.copy(), rng.integers(structure.experts)
    centres[expert], log_ratio = _leap(centres[expert], rng)
    return Proposal("centre", replace(structure, centres=centres), log_ratio)


def move_width(problem: Problem, structure: Structure, rng: np.random.Generator) -> Proposal:
    sharpness, width = structure.sharpness.copy(), rng.integers(problem.widths)
    scale = problem.priors.sharpness_scales(len(problem.terms) - 1, problem.widths)[width]
    standard, log_ratio = _leap(sharpness[width] / scale, rng)
    sharpness[width] = scale * standard
    return Proposal("width", replace(structure, sharpness=sharpness), log_ratio)


def _leap(value: Array, rng: np.random.Generator) -> tuple[Array, float]:
    angle = rng.uniform(0, math.pi / 2)
    moved = math.cos(angle) * value + math.sin(angle) * rng.standard_normal(np.shape(value))
    return moved, 0.5 * float(np.sum(moved**2 - value**2))
