"""Split one expert in two, or merge two into their mean (Paaß and Kindermann, section 4).

Among K experts a split picks one and gives its twin one of K + 1 places; the merge that undoes it
picks that ordered pair among (K + 1) K. The choices cancel.
"""

from __future__ import annotations

import math

import numpy as np

from ....model.parameters import Structure
from ....model.prior_density import normal_log_density
from ....protocol import Array
from ..problem import Problem
from ..walk import Proposal


def split(unit: Array, offset: Array) -> tuple[Array, Array]:
    return unit + offset, unit - offset


def merge(first: Array, second: Array) -> tuple[Array, Array]:
    return (first + second) / 2, (first - second) / 2


def log_jacobian(size: int) -> float:
    """Of `split`, for a unit with `size` entries."""
    return size * math.log(2)


def split_or_merge(
    problem: Problem, structure: Structure, rng: np.random.Generator
) -> Proposal | None:
    units = structure.units
    # Twins part as far as the prior allows in variables that the gates ignore, less in sharp ones.
    others = np.ones(sum(structure.unit_sizes[1:]))
    stiffness = 1 + np.append(problem.precisions(structure.sharpness), others)
    scales = problem.prior.unit_scales(structure) / np.sqrt(2 * stiffness)

    def log_split_ratio(offset: Array) -> float:
        return log_jacobian(len(offset)) - normal_log_density(offset, scales)

    if rng.random() < 0.5:
        parent, offset = rng.integers(len(units)), rng.normal(0, scales)
        units[parent], twin = split(units[parent], offset)
        grown = np.insert(units, rng.integers(len(units) + 1), twin, axis=0)
        return Proposal("split", structure.with_units(grown), log_split_ratio(offset))
    if len(units) == 1:
        return None
    kept, absorbed = rng.permutation(len(units))[:2]
    units[kept], offset = merge(units[kept], units[absorbed])
    shrunk = structure.with_units(np.delete(units, absorbed, axis=0))
    return Proposal("merge", shrunk, -log_split_ratio(offset))
