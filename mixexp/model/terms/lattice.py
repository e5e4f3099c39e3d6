"""Triangular lattices, each twice as fine as the last, on which a fine field is interpolated."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...protocol import Array

TURN = math.pi * (3 - math.sqrt(5))  # from each lattice to the next, so that no edges line up
SHEAR = np.array([[1, -1 / math.sqrt(3)], [0, 2 / math.sqrt(3)]])
FARTHEST = 2**30  # steps from the origin. Two such numbers make one key


class Corners(NamedTuple):
    """The triangle around each place: each (colour, place).

    Nodes have three colours, and every triangle has one of each. So no place lies between two
    nodes of a colour.
    """

    keys: Array  # of the nodes
    weights: Array  # they add up to 1


def corners(places: Array, level: int) -> Corners:
    cos, sin = math.cos(level * TURN), math.sin(level * TURN)
    steps = 2.0**level * SHEAR @ np.array([[cos, -sin], [sin, cos]]) @ places.T + 1 / 3
    whole, (along, across) = np.divmod(np.clip(steps, -FARTHEST, FARTHEST), 1)
    first, second = whole.astype(np.int64)
    upper = along + across > 1
    weights = [
        abs(1 - along - across),
        np.where(upper, 1 - across, along),
        np.where(upper, 1 - along, across),
    ]
    keys = (first << 32) + second + np.array([0, 1 << 32, 1])[:, None]
    keys[0] += upper * ((1 << 32) + 1)
    by_colour = (np.arange(3)[:, None] - first + second) % 3
    return Corners(*(np.take_along_axis(np.array(a), by_colour, 0) for a in (keys, weights)))
