"""Between the user's units and the standardised ones that an engine sees."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..protocol import Array
from .world import mercator_degrees

ROUNDING = 1e-13  # values that differ by a smaller share of their size differ only by arithmetic


def is_constant(values: Array) -> bool:
    """Whether every row is the same."""
    return bool(np.abs(values / 2 - values[0] / 2).max() <= ROUNDING * np.abs(values).max())


@dataclass(frozen=True)
class Scale:
    centre: float
    spread: float

    @classmethod
    def of(cls, values: Array) -> Scale:
        size = np.abs(values).max() or 1.0  # divided out, so that no units overflow when squared
        return cls(float(size * np.mean(values / size)), float(size * np.std(values / size)))

    def standardise(self, values: Array) -> Array:
        return (values - self.centre) / self.spread

    def restore(self, values: Array) -> Array:
        return np.asarray(values, float) * self.spread + self.centre


@dataclass(frozen=True)
class Projection:
    """Coordinates to places: planar, centred, and with one scale for both axes."""

    pole: tuple[float, float] | None  # longitude and latitude that degrees are projected about
    centre: tuple[float, float]
    spread: float
    mercator: bool = False  # Web Mercator stretches distances, so it is turned back into degrees

    @classmethod
    def of(cls, coordinates: Array, geographic: bool, mercator: bool) -> Projection:
        if mercator:
            return replace(cls.of(mercator_degrees(coordinates), True, False), mercator=True)
        pole = _middle(coordinates) if geographic else None
        planar = coordinates if pole is None else _azimuthal_equidistant(coordinates, pole)
        x, y = (Scale.of(axis) for axis in planar.T)
        return cls(pole, (x.centre, y.centre), float(np.hypot(x.spread, y.spread) / np.sqrt(2)))

    def places(self, coordinates: Array) -> Array:
        if self.mercator:
            coordinates = mercator_degrees(coordinates)
        if self.pole is not None:
            coordinates = _azimuthal_equidistant(coordinates, self.pole)
        return (coordinates - np.array(self.centre)) / self.spread


def _middle(degrees: Array) -> tuple[float, float]:
    """The mean direction from the Earth's centre, which the date line does not disturb."""
    longitude, latitude = np.radians(degrees).T
    x = np.mean(np.cos(latitude) * np.cos(longitude))
    y = np.mean(np.cos(latitude) * np.sin(longitude))
    z = np.mean(np.sin(latitude))
    return float(np.degrees(np.arctan2(y, x))), float(np.degrees(np.arctan2(z, np.hypot(x, y))))


def _azimuthal_equidistant(degrees: Array, pole: tuple[float, float]) -> Array:
    """On the unit sphere. Distances and bearings from the pole are true."""
    turn, latitude = np.radians(degrees[:, 0] - pole[0]), np.radians(degrees[:, 1])
    tilt = np.radians(pole[1])
    east = np.cos(latitude) * np.sin(turn)
    outward = np.cos(latitude) * np.cos(turn)
    north = np.cos(tilt) * np.sin(latitude) - np.sin(tilt) * outward
    up = np.sin(tilt) * np.sin(latitude) + np.cos(tilt) * outward
    distance, bearing = np.arctan2(np.hypot(east, north), up), np.arctan2(east, north)
    return np.column_stack([distance * np.sin(bearing), distance * np.cos(bearing)])
