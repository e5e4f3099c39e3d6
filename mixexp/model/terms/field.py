"""The spatial field: leading eigenfunctions of an exponential kernel, by Nyström's method."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ...protocol import LEAST_IN_SHARED, Array, Rows, row_blocks
from ...spec.priors import Priors
from ...spec.settings import Settings
from ..parameters import Unknowns
from .base import Hyperparameters, LinearTerm

MAX_SITES = 600
MAX_FUNCTIONS = 150
DECAY_MEAN, DECAY_SD = 0.5, 0.3


@dataclass(frozen=True)
class Field(LinearTerm):
    sites: Array  # (site, 2)
    loadings: Array  # (site, function): kernel values to function values
    offsets: Array  # (function,): centres each function, so the field has no intercept
    log_eigenvalues: Array  # (function,), relative to the first

    name, prefix = "field", "basis"
    stored_as = ("sites", "loadings", "offsets", "log_eigenvalues")
    recorded = ("field", "amplitude", "decay")  # the coefficients, their sd and its spectrum
    steps = (0.2, 0.4)

    @classmethod
    def chosen(cls, rows: Rows, settings: Settings) -> list[Field]:
        return [cls.covering(rows.places) if settings.spatial_field else cls.empty()]

    @classmethod
    def empty(cls) -> Field:
        return cls(np.zeros((0, 2)), np.zeros((0, 0)), np.zeros(0), np.zeros(0))

    @classmethod
    def covering(cls, places: Array) -> Field:
        """Finest where places are densest, whatever their order."""
        sites = _sites(places)
        if len(sites) < 3:
            return cls.empty()
        kernel = np.exp(-cdist(sites, sites))
        means = kernel.mean(axis=0)
        values, vectors = np.linalg.eigh(kernel - means - means[:, None] + means.mean())
        # Sites that all but coincide leave eigenvalues of rounding error.
        leading = np.flatnonzero(values > 1e-8 * values[-1])[::-1]
        # With a function for every site, the field could pass through the noise.
        leading = leading[: min(MAX_FUNCTIONS, len(sites) // 2)]
        loadings = vectors[:, leading] * (np.sqrt(len(sites)) / values[leading])
        return cls(sites, loadings, means @ loadings, np.log(values[leading] / values[-1]))

    def start(self, priors: Priors) -> Unknowns:
        field = np.zeros(len(self.offsets))
        return {"field": field, "amplitude": priors.amplitude / 5, "decay": DECAY_MEAN}

    def design(self, rows: Rows) -> Array:
        """The functions' values: (function, row). Each has variance 1 over the sites."""
        values = np.empty((len(self.offsets), len(rows)))
        if len(values):
            for block in row_blocks(len(rows), len(self.sites)):
                values[:, block] = self.loadings.T @ np.exp(-cdist(self.sites, rows.places[block]))
        return values - self.offsets[:, None]

    def reveals(self, rows: Rows) -> bool:
        """Whether sites are at the rows' places, as those of a model of format 1 can be."""
        if not len(self.offsets) or KDTree(rows.places).query(self.sites)[0].min() > 1e-9:
            return False
        # On a regular grid, a cell's centre can be a place by chance.
        own = _sites(rows.places)
        return own.shape != self.sites.shape or not np.allclose(own, self.sites)

    def scales(self, hyperparameters: Hyperparameters) -> Array:
        """A decay of ½ gives the kernel's own spectrum."""
        amplitude, decay = hyperparameters
        spectrum = np.exp(decay * self.log_eigenvalues)
        return amplitude * spectrum / np.linalg.norm(spectrum)

    def log_prior(self, priors: Priors, hyperparameters: Hyperparameters) -> float:
        amplitude, decay = hyperparameters
        return -0.5 * ((amplitude / priors.amplitude) ** 2 + ((decay - DECAY_MEAN) / DECAY_SD) ** 2)


def _sites(places: Array) -> Array:
    distinct = np.unique(places, axis=0) if places.size else places[:0]
    return _spread_sites(distinct, min(len(distinct), MAX_SITES)) if len(distinct) else distinct


def _spread_sites(places: Array, count: int) -> Array:
    """`count` sites, dealt to cells in proportion to their places.

    A shared model gives its sites away, so they show only each cell's centre and spread.
    """
    if count == 1:
        return places.mean(axis=0, keepdims=True)
    half = count // 2
    cut = len(places) * half // count
    if cut < LEAST_IN_SHARED:
        angles = 1 + 2 * np.pi * np.arange(count) / count
        ring = np.sqrt(2) * np.column_stack([np.cos(angles), np.sin(angles)])
        return places.mean(axis=0) + ring * places.std(axis=0)
    ordered = places[np.argsort(places[:, np.ptp(places, axis=0).argmax()], kind="stable")]
    return np.vstack(
        [_spread_sites(ordered[:cut], half), _spread_sites(ordered[cut:], count - half)]
    )
