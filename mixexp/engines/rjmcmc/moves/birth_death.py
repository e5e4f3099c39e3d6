"""Add an expert drawn from the prior, or remove one chosen at random.

Experts are exchangeable, so the choice of which dies cancels against the newborn's place in line.
"""

from __future__ import annotations

import numpy as np

from ....model.parameters import Structure
from ....model.prior_density import normal_log_density
from ..problem import Problem
from ..walk import Proposal


def birth_or_death(problem: Problem, structure: Structure, rng: np.random.Generator) -> Proposal:
    scales = problem.prior.unit_scales(structure)
    units = structure.units
    if rng.random() < 0.5:
        unit, place = scales * rng.standard_normal(len(scales)), rng.integers(len(units) + 1)
        grown = np.concatenate([units[:place], unit[None], units[place:]])
        return Proposal("birth", structure.with_units(grown), -normal_log_density(unit, scales))
    dying = rng.integers(len(units))
    shrunk = structure.with_units(np.concatenate([units[:dying], units[dying + 1 :]]))
    return Proposal("death", shrunk, normal_log_density(units[dying], scales))
