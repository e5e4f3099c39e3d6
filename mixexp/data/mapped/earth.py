"""Places as points in space, where straight lines give true distances in any part of the world."""

from __future__ import annotations

import numpy as np

from ...protocol import Array

EQUATOR, FLATTENING, MEAN_RADIUS = 6378.137, 1 / 298.257223563, 6371.0088  # WGS 84, in kilometres


def in_space(degrees: Array) -> Array:
    """(row, 3) in kilometres, from longitudes and latitudes. NaN for what is neither."""
    real = np.isfinite(degrees).all(axis=1) & (np.abs(degrees[:, 1]) <= 90.001)
    longitude, latitude = np.radians(np.where(real[:, None], degrees, np.nan)).T
    squashed = (1 - FLATTENING) ** 2
    radius = EQUATOR / np.sqrt(1 - (1 - squashed) * np.sin(latitude) ** 2)
    out, up = radius * np.cos(latitude), radius * squashed * np.sin(latitude)
    return np.column_stack([out * np.cos(longitude), out * np.sin(longitude), up])


def over_ground(chords: Array) -> Array:
    return np.asarray(2 * MEAN_RADIUS * np.arcsin(np.minimum(chords / (2 * MEAN_RADIUS), 1)))


def chord_of(km: float) -> float:
    return float(2 * MEAN_RADIUS * np.sin(min(km / (2 * MEAN_RADIUS), np.pi / 2)))


def counted_out(counts: Array) -> tuple[Array, Array]:
    """For each of so many items: whose it is, and its number among those."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
