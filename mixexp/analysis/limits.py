"""What the fitted values suggest a field can hold: nothing negative, or a share of a whole."""

from __future__ import annotations

import re

import numpy as np

from ..data.wholes import fits
from ..protocol import Array

PERCENT = re.compile(r"(?i)pct|percent|%")
SHARE = re.compile(r"(?i)share|proportion|fraction")


def possible_range(name: str, values: Array, whole: float | None = None) -> tuple[float, float]:
    """`whole` is the sum of the group that the field belongs to, if it does."""
    if whole is not None:
        return 0, whole
    for ceiling, named in (
        (1, SHARE.search(name)),
        (100, SHARE.search(name) or PERCENT.search(name)),
    ):
        if (named and fits(values, ceiling)) or (values.max() == ceiling and values.min() >= 0):
            return 0, ceiling
    return (0 if values.min() >= 0 else -np.inf), np.inf
