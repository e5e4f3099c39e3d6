"""Inputs that are shares of one whole."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from ..protocol import Array

ROUNDING = 0.02  # of the whole, which rounded shares may miss it by
STRAYS = 0.01  # published shares are perturbed, so this many rows may break a rule


@dataclass(frozen=True)
class Whole:
    names: tuple[str, ...]
    total: float


def find_wholes(numbers: Mapping[str, Array]) -> tuple[Whole, ...]:
    """The groups of fields that add up to 100 or to 1."""
    wholes: dict[tuple[str, ...], float] = {}
    for total in (1.0, 100.0):
        for seed in numbers:
            taken = {name for whole in wholes for name in whole}
            free = [n for n in numbers if n not in taken and fits(numbers[n], total)]
            if seed not in free or len(free) < 2:
                continue
            members = _complement(seed, {name: numbers[name] for name in free})
            error = np.abs(sum(numbers[name] for name in members) / total - 1)
            # A field that is always near the total would pass with any small companion.
            cancels = np.median(error) * total < 0.5 * min(numbers[n].std() for n in members)
            if len(members) > 1 and cancels and np.mean(error > ROUNDING) <= STRAYS:
                wholes[members] = total
    return tuple(Whole(*whole) for whole in wholes.items())


def fits(values: Array, ceiling: float) -> bool:
    slack = ceiling * ROUNDING / 10  # a share worked out as the rest of rounded ones
    return bool(np.mean((values < -slack) | (values > ceiling + slack)) <= STRAYS)


def _complement(seed: str, numbers: Mapping[str, Array]) -> tuple[str, ...]:
    """The seed, and the fields that fall by one when it rises by one."""
    others = [name for name in numbers if name != seed]
    centred = np.column_stack([numbers[name] - numbers[name].mean() for name in others])
    # The ridge keeps out the members of another whole, whose sum would fit equally well.
    ridge = 0.05 * np.diag(np.linalg.norm(centred, axis=0))
    goal = np.r_[numbers[seed].mean() - numbers[seed], np.zeros(len(others))]
    weights = dict(zip(others, nnls(np.vstack([centred, ridge]), goal)[0]))
    return tuple(name for name in numbers if name == seed or weights[name] > 0.5)
