"""Simulated maps with a known truth. None is drawn from the model under test."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import expit

from .layers import Array, Layer

Mean = Callable[[Array], Array]  # from every area's inputs to its true mean

NAMES = ("x1", "x2", "x3", "x4")  # x4 is correlated with the others but has no effect
ACTIVE = 3
MOST_EXACT, WAVES = 1000, 300


@dataclass(frozen=True)
class Map:
    kind: str
    heavy_tailed: bool
    layer: Layer
    true_means: Array
    true_derivatives: Array
    new_target: Array  # the same areas, with other noise
    mean: Mean
    population: Array
    district: NDArray[np.bool_]
    noise_sds: Array


def simulate(number: int, winding: bool = False, areas: int | None = None) -> Map:
    """The same number gives the same map. Each run of eight has every kind with both noises.

    With `winding`, the map is of a fifth kind instead, which only some studies use.
    `areas` replaces their usual number, which is 200 to 500.
    """
    rng = np.random.default_rng(number)
    kind = "winding" if winding else list(KINDS)[number % len(KINDS)]
    heavy_tailed = number // len(KINDS) % 2 == 1
    places = places_of(rng, areas or int(rng.integers(200, 501)))
    inputs = _inputs(rng, places)
    mean = KINDS.get(kind, _winding)(rng, places)
    population = np.round(rng.lognormal(np.log(1500), 0.5, len(places)))

    noise = _noise(rng, places, heavy_tailed)
    by_size = (population / 1500) ** -rng.uniform(0, 0.5)
    residual = rng.uniform(0, 0.5) * surface(rng, places, rng.uniform(0.08, 0.3))
    signal = mean(inputs)
    means = 20 + signal + signal.std() * residual
    scales = signal.std() * rng.uniform(0.2, 0.6) * by_size

    steps = 1e-5 * np.eye(len(NAMES))
    slopes = np.column_stack([(mean(inputs + s) - mean(inputs - s)) / 2e-5 for s in steps])
    distance = np.linalg.norm(places - rng.choice(places), axis=1)
    district = distance <= np.quantile(distance, 0.15)
    layer = Layer(NAMES, inputs, means + scales * noise, 20_000 * places)
    new_target = means + scales * _noise(rng, places, heavy_tailed)
    return Map(
        kind, heavy_tailed, layer, means, slopes, new_target, mean, population, district, scales
    )


def _noise(rng: Generator, places: Array, heavy_tailed: bool) -> Array:
    # Student's t with 4 degrees of freedom has a variance of 2.
    return rng.standard_t(4, len(places)) / np.sqrt(2) if heavy_tailed else _normal(rng, places)


def _normal(rng: Generator, places: Array) -> Array:
    return rng.standard_normal(len(places))


def places_of(rng: Generator, areas: int) -> Array:
    """A third of the areas crowd into three towns; the rest are spread over the unit square."""
    towns = rng.choice(rng.uniform(0.15, 0.85, (3, 2)), areas // 3)
    urban = towns + 0.06 * rng.standard_normal(towns.shape)
    return np.vstack([urban, rng.uniform(size=(areas - len(urban), 2))])


def surface(rng: Generator, places: Array, reach: float) -> Array:
    """A Matérn 3/2 process of unit variance."""
    if len(places) > MOST_EXACT:  # a sum of waves from its spectrum, which is a t
        waves = rng.standard_normal((WAVES, 2)) / np.sqrt(rng.chisquare(3, (WAVES, 1)) / 3) / reach
        phases = rng.uniform(0, 2 * np.pi, WAVES)
        return np.sqrt(2 / WAVES) * sum(np.cos(places @ w + at) for w, at in zip(waves, phases))
    scaled = np.sqrt(3) * cdist(places, places) / reach
    covariance = (1 + scaled) * np.exp(-scaled) + 1e-8 * np.eye(len(places))
    return np.linalg.cholesky(covariance) @ _normal(rng, places)


def _inputs(rng: Generator, places: Array) -> Array:
    """Standardised, correlated with each other and across space. x3 is skewed."""

    def variable() -> Array:
        spatial = rng.uniform(0.1, 0.6)
        smooth = surface(rng, places, rng.uniform(0.1, 0.4))
        return np.sqrt(spatial) * smooth + np.sqrt(1 - spatial) * _normal(rng, places)

    loadings = rng.uniform(0.3, 0.8, len(NAMES)) * rng.choice([-1, 1], len(NAMES))
    own = np.column_stack([variable() for _ in NAMES])
    inputs = np.outer(variable(), loadings) + own * np.sqrt(1 - loadings**2)
    inputs[:, 2] = np.exp(0.5 * inputs[:, 2])
    return (inputs - inputs.mean(axis=0)) / inputs.std(axis=0)


def _slopes(rng: Generator) -> Array:
    return rng.uniform(0.4, 1.5, ACTIVE) * rng.choice([-1, 1], ACTIVE)


def _with_coefficients(slopes: Array, level: Array | float = 0.0) -> Mean:
    return lambda inputs: level + np.sum(slopes * inputs[:, :ACTIVE], axis=1)


def _linear(rng: Generator, places: Array) -> Mean:
    return _with_coefficients(_slopes(rng))


def _smooth(rng: Generator, places: Array) -> Mean:
    surfaces = [surface(rng, places, rng.uniform(0.25, 0.8)) for _ in range(ACTIVE)]
    variation = rng.uniform(0.2, 0.8, ACTIVE) * np.column_stack(surfaces)
    return _with_coefficients(_slopes(rng) + variation)


def _regimes(rng: Generator, places: Array) -> Mean:
    """Two to four regions with sharp, winding borders, each with its own line."""
    count = int(rng.integers(2, 5))
    warped = places + 0.08 * np.column_stack([surface(rng, places, 0.3) for _ in range(2)])
    region = cdist(warped, rng.choice(warped, count, replace=False)).argmin(axis=1)
    slopes = _slopes(rng) + rng.normal(0, 0.7, (count, ACTIVE))
    return _with_coefficients(slopes[region], rng.normal(0, 1, count)[region])


def _nonlinear(rng: Generator, places: Array) -> Mean:
    """One curve for each input, and an interaction."""
    curves: list[Mean] = [
        lambda x: 1.5 * np.tanh(1.5 * x),
        lambda x: np.sin(1.3 * x),
        lambda x: 0.35 * x**2,
        lambda x: np.logaddexp(0, 4 * x) / 2.5,
        lambda x: 2 * expit(4 * x),
    ]
    chosen = [curves[index] for index in rng.choice(len(curves), ACTIVE, replace=False)]
    sizes, bends = _slopes(rng), rng.uniform(-0.7, 0.7, ACTIVE)
    interaction = rng.uniform(0.2, 0.6) * rng.choice([-1, 1])

    def mean(inputs: Array) -> Array:
        shifted = inputs[:, :ACTIVE] - bends
        parts = np.column_stack([curve(x) for curve, x in zip(chosen, shifted.T)])
        return parts @ sizes + interaction * inputs[:, 0] * inputs[:, 1]

    return mean


def _winding(rng: Generator, places: Array) -> Mean:
    """One slope changes sign across a line that winds from one side of the map to the other."""
    angle, phase = rng.uniform(0, 2 * np.pi, 2)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    along, across = ((places - np.median(places, axis=0)) @ turn).T
    line = rng.uniform(0.1, 0.2) * np.sin(rng.uniform(5, 10) * along + phase)
    slopes = np.tile(_slopes(rng), (len(places), 1))
    slopes[across > line, 0] *= -1
    return _with_coefficients(slopes)


KINDS = {"smooth": _smooth, "regimes": _regimes, "nonlinear": _nonlinear, "linear": _linear}
