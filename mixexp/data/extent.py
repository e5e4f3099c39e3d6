"""How far the fitted rows reach, for telling whether later ones are like them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .encoding import Encoding
from .schema import Values

Range = tuple[float, float]


@dataclass(frozen=True)
class Extent:
    ranges: dict[str, Range]  # of each field of numbers
    size: float  # the median weight or exposure
    reach: float  # of the farthest place from their middle, in the projection's units

    @classmethod
    def of(cls, encoding: Encoding, values: Values) -> Extent:
        schema = encoding.schema
        return cls(
            {name: (float(c.min()), float(c.max())) for name, c in schema.columns(values)},
            float(np.median(values.sizes)) if schema.size else 1.0,
            float(np.linalg.norm(encoding.rows(values).places, axis=1).max()),
        )

    def without_rows(self) -> Extent:
        """Each figure is some row's own, so it is rounded."""
        ranges = {name: _widened(*ends) for name, ends in self.ranges.items()}
        return Extent(ranges, _power_of_two(self.size), math.ceil(self.reach * 2) / 2)


def _widened(low: float, high: float) -> Range:
    step = _power_of_two((high / 2 - low / 2) or abs(high) or 1.0) / 2
    floor = step * math.floor(low / step)
    # That a field was never zero is what gives away a row of zeros.
    return (_power_of_two(low) if floor <= 0 < low else floor), step * math.ceil(high / step)


def _power_of_two(value: float) -> float:
    return 2.0 ** math.floor(math.log2(value))
