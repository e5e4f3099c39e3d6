"""What a field seems able to hold."""

from __future__ import annotations

import re

import numpy as np

from ..protocol import Array
from .bounds import Ends
from .wholes import fits

PERCENT = re.compile(r"(?i)pct|percent|%")
SHARE = re.compile(r"(?i)share|proportion|fraction")
NO_BOUNDS = np.empty((0, 2))
ARITHMETIC = 1e-6  # by which a share that was worked out in single precision may pass its whole


def possible_range(name: str, values: Array, whole: float | None = None) -> tuple[float, float]:
    """`whole` is the sum of its group, if it is in one."""
    if whole is not None:
        return 0, whole
    for ceiling, named in (
        (1, SHARE.search(name)),
        (100, SHARE.search(name) or PERCENT.search(name)),
    ):
        if (named and fits(values, ceiling)) or (values.max() == ceiling and values.min() >= 0):
            return 0, ceiling
    return (0 if values.min() >= 0 else -np.inf), np.inf


def is_named_share(name: str) -> bool:
    return bool(PERCENT.search(name) or SHARE.search(name))


def limits_of(name: str, values: Array, per: float | None, bounds: Array = NO_BOUNDS) -> Ends:
    """Of a measured target. Results are held within them, so no value or bound may lie outside."""
    if values.min() < 0 or (bounds[:, 1:] <= 0).any():
        return None, None
    ceiling = 100 if per == 100 else possible_range(name, values)[1]
    # One value may be 1 or 100 by chance.
    shown = per or is_named_share(name) or np.sum(values == ceiling) > 1
    holds = per in (None, ceiling) and values.max() <= ceiling * (1 + ARITHMETIC) < np.inf
    return 0.0, float(ceiling) if shown and holds and not (bounds[:, :1] >= ceiling).any() else None
