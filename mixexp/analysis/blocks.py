"""Compact blocks of the map, whose rows are held out or counted together."""

from __future__ import annotations

import numpy as np

from ..protocol import Array


def spatial_blocks(places: Array, count: int) -> Array:
    """Each row's block, of `count` compact ones that hold equal numbers of rows."""
    blocks = np.zeros(len(places), int)
    if count > 1:
        along = np.ptp(places, axis=0).argmax()
        order = np.lexsort([places[:, 1 - along], places[:, along]])
        half = count // 2
        first, second = np.split(order, [len(places) * half // count])
        blocks[first] = spatial_blocks(places[first], half)
        blocks[second] = half + spatial_blocks(places[second], count - half)
    return blocks
