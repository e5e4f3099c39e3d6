"""Change one expert's error variance (Paaß and Kindermann, section 4)."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ....model.parameters import Structure
from ..problem import Problem
from ..walk import Proposal


def move_level(problem: Problem, structure: Structure, rng: np.random.Generator) -> Proposal | None:
    if not problem.likelihood.noisy:
        return None
    # An expert may own anything from no rows to all of them, so the step spans both cases.
    step = 2 * problem.prior.level * math.exp(-0.5 * rng.random() * math.log(len(problem)))
    levels = structure.levels.copy()
    levels[rng.integers(structure.experts)] += step * rng.standard_normal()
    return Proposal("variance", replace(structure, levels=levels), 0.0)
