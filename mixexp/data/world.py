"""Coordinate systems that wrap round the world."""

from __future__ import annotations

import re

import numpy as np

from ..protocol import Array

RADIUS = 6_378_137.0  # of Web Mercator's sphere, in metres
WEB_MERCATOR = re.compile(
    r"(?i)^(EPSG:(3857|3785|900913)|ESRI:102100)$|Pseudo.Mercator|Mercator.Auxiliary.Sphere"
)


def is_web_mercator(crs: str | None) -> bool:
    return bool(WEB_MERCATOR.search(crs or ""))


def mercator_degrees(metres: Array) -> Array:
    x, y = metres.T / RADIUS
    return np.degrees(np.column_stack([x, 2 * np.arctan(np.tanh(y / 2))]))


def full_turn(crs: str | None, geographic: bool) -> float | None:
    """How far x runs once round the world, if that is known."""
    if geographic:
        return 360.0
    return 2 * np.pi * RADIUS if is_web_mercator(crs) else None


def is_cut(x: Array, turn: float) -> bool:
    """Whether the date line cuts a shape with these vertices. `x % turn` then makes it whole."""
    return bool(np.ptp(x) > 0.75 * turn and 0 < np.ptp(x % turn) < 0.5 * turn)
