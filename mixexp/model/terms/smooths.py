"""Smooths: a surface on each input's slope, and a curve in each input.

A few experts cannot follow every bend of the truth, and without these their intervals would leave
out what they miss. The data set the smooths' size, which is near zero where the experts suffice.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...protocol import Array, Rows
from ...spec.priors import Priors
from ...spec.settings import Settings
from ..parameters import Unknowns
from .base import Hyperparameters, LinearTerm
from .field import DECAY_MEAN, Field
from .gates import REACH

# Functions for one input, and for all together.
SURFACE, ALL_SURFACES = 32, 100
CURVE, ALL_CURVES = 7, 60
FEWEST_VALUES = 10  # an input with fewer cannot show a curve
BALANCE_SD = 1.5


@dataclass(frozen=True)
class Smooths(LinearTerm):
    # The field's first functions, from which each slope's surface is made.
    sites: Array
    loadings: Array
    offsets: Array
    log_eigenvalues: Array
    curved: Array  # (column,): whether it has a curve
    harmonics: int  # cosines in each curve

    name = prefix = "smooths"
    stored_as = (*Field.stored_as, "curved", "harmonics")
    # The coefficients, their size, and the log of the curves' size over the surfaces'.
    recorded = ("smooths", "smooth_size", "smooth_balance")
    steps = (0.1, 1.5)
    moved_by_scenario = True

    @classmethod
    def chosen(cls, rows: Rows, settings: Settings) -> list[Smooths]:
        """Only where the experts themselves may vary in that way."""
        priors = settings.priors
        blended = settings.experts == "linear" and settings.mixing != "switch"
        if not (priors.smooths and priors.max_experts > 1 and blended):
            return []
        by_place = settings.spatial_field and settings.gates_on != "inputs"
        field = Field.covering(rows.places) if by_place else Field.empty()
        term = cls.of(rows, field, curves=settings.gates_on != "location")
        return [term] if len(term.spectrum(0.0)) else []

    @classmethod
    def of(cls, rows: Rows, field: Field, curves: bool = True) -> Smooths:
        counts = np.array([len(np.unique(column)) for column in rows.inputs.T])
        curved = (counts >= FEWEST_VALUES) & curves
        first = slice(min(SURFACE, ALL_SURFACES // max(1, len(counts))))
        surface = field.loadings[:, first], field.offsets[first], field.log_eigenvalues[first]
        harmonics = min(CURVE, ALL_CURVES // max(1, int(curved.sum())))
        return cls(field.sites, *surface, curved, harmonics)

    def start(self, priors: Priors) -> Unknowns:
        values = np.zeros(len(self.spectrum(0.0))), priors.smooths, 0.0
        return dict(zip(self.recorded, values))

    def design(self, rows: Rows) -> Array:
        surfaces = rows.inputs.T[:, None] * self._field.design(rows)
        curves = math.sqrt(2) * np.cos(self._phases(rows)[0])
        return np.vstack([np.empty((0, len(rows))), *surfaces, *curves])

    def gradient(self, rows: Rows, unknowns: Unknowns) -> Array:
        draws, columns, functions = len(unknowns["smooths"]), len(self.curved), len(self.offsets)
        of_surfaces, of_curves = np.hsplit(unknowns["smooths"], [columns * functions])
        slopes = of_surfaces.reshape(draws * columns, functions) @ self._field.design(rows)
        slopes = slopes.reshape(draws, columns, len(rows))
        phases, rates = self._phases(rows)
        of_curves = of_curves.reshape(draws, *phases.shape[:2]).swapaxes(0, 1)
        slopes[:, self.curved] -= (of_curves @ (math.sqrt(2) * np.sin(phases) * rates)).swapaxes(
            0, 1
        )
        return slopes.swapaxes(1, 2)

    def spectrum(self, balance: float) -> Array:
        surfaces, curves = self._spectra
        return np.concatenate([surfaces, math.exp(balance) * curves])

    def scales(self, hyperparameters: Hyperparameters) -> Array:
        size, balance = hyperparameters
        spectrum = self.spectrum(balance)
        return size * spectrum / np.linalg.norm(spectrum)

    def log_prior(self, priors: Priors, hyperparameters: Hyperparameters) -> float:
        size, balance = hyperparameters
        return -math.log1p((size / priors.smooths) ** 2) - 0.5 * (balance / BALANCE_SD) ** 2

    @cached_property
    def _field(self) -> Field:
        return Field(self.sites, self.loadings, self.offsets, self.log_eigenvalues)

    @cached_property
    def _orders(self) -> Array:
        """The first cosine is nearly a straight line, which the experts have."""
        return np.arange(2, self.harmonics + 2)

    @cached_property
    def _spectra(self) -> list[Array]:
        """Of all the surfaces and of all the curves, each of length 1."""
        surfaces = np.tile(np.exp(DECAY_MEAN * self.log_eigenvalues), len(self.curved))
        curves = np.tile(self._orders**-1.5, int(self.curved.sum()))
        return [each / np.linalg.norm(each) for each in (surfaces, curves)]

    def _phases(self, rows: Rows) -> tuple[Array, Array]:
        """The cosines' arguments and their derivatives: each (curved column, cosine, row).

        Inputs are squashed as for the gates, so a curve levels off beyond the data.
        """
        squashed = np.tanh(rows.inputs.T[self.curved, None] / REACH)
        frequencies = 0.5 * np.pi * self._orders[:, None]
        return frequencies * (squashed + 1), frequencies * (1 - squashed**2) / REACH
