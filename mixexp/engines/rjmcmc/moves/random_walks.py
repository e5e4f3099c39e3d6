"""Move a gate's centre, a variable's width or an expert's level (Paaß and Kindermann, section 4).

The Hamiltonian step does the local work, so these mostly try what it does slowly.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ....model.parameters import Structure
from ..problem import Problem
from ..walk import Proposal


def any_random_walk(
    problem: Problem, structure: Structure, rng: np.random.Generator
) -> Proposal | None:
    moves = move_centre, move_width, sharpen, move_level
    return moves[rng.integers(len(moves))](problem, structure, rng)


def move_centre(problem: Problem, structure: Structure, rng: np.random.Generator) -> Proposal:
    """A Crank-Nicolson step of random length, which leaves the centre's prior unchanged."""
    centres, expert = structure.centres.copy(), rng.integers(structure.experts)
    angle, old = rng.uniform(0, math.pi / 2), structure.centres[expert]
    fresh = rng.normal(0, problem.priors.centre, len(old))
    new = centres[expert] = math.cos(angle) * old + math.sin(angle) * fresh
    log_ratio = 0.5 * float(new @ new - old @ old) / problem.priors.centre**2
    return Proposal("centre", replace(structure, centres=centres), log_ratio)


def move_width(problem: Problem, structure: Structure, rng: np.random.Generator) -> Proposal:
    sharpness, width = structure.sharpness.copy(), rng.integers(problem.widths)
    scale = problem.prior.sharpness_scales[width]
    sharpness[width] += rng.normal(0, scale * rng.random())
    return Proposal("width", replace(structure, sharpness=sharpness), 0.0)


def sharpen(problem: Problem, structure: Structure, rng: np.random.Generator) -> Proposal:
    """Scales all widths together, which hardens or softens every boundary and moves none."""
    step = rng.normal(0, 0.3 * rng.random())
    scaled = replace(structure, sharpness=structure.sharpness * math.exp(step))
    return Proposal("sharpen", scaled, problem.widths * step)


def move_level(problem: Problem, structure: Structure, rng: np.random.Generator) -> Proposal | None:
    if not problem.likelihood.noisy:
        return None
    # An expert may own anything from no rows to all of them, so the step spans both cases.
    step = 2 * problem.prior.level * math.exp(-0.5 * rng.random() * math.log(len(problem)))
    levels = structure.levels.copy()
    levels[rng.integers(structure.experts)] += step * rng.standard_normal()
    return Proposal("variance", replace(structure, levels=levels), 0.0)
