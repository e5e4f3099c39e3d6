"""Smooths: a surface on each input's slope, and a curve in each input.

A few experts cannot follow every bend of the truth, and without these their intervals would leave
out what they miss. The data set the smooths' size, which is near zero where the experts suffice.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...protocol import Array, Rows
from ...spec.priors import Priors
from ...spec.settings import Settings
from ..parameters import Unknowns
from .base import Hyperparameters, LinearTerm
from .field import DECAY_MEAN, Field
from .gates import REACH, squash

# Functions for one input, and for all together.
SURFACE, ALL_SURFACES = 32, 100
CURVE, ALL_CURVES = 7, 60
# An input with fewer cannot show a curve, and a surface would swamp a rare level's contrast.
FEWEST_VALUES = 10
BALANCE_SD = 1.5


@dataclass(frozen=True)
class Smooths(LinearTerm):
    # The field's first functions, from which each slope's surface is made.
    sites: Array
    loadings: Array
    offsets: Array
    log_eigenvalues: Array
    smoothed: Array  # (column,): whether it has a surface and a curve
    harmonics: int  # cosines in each curve
    # Whether the surfaces see squashed inputs. A log link would magnify them in extreme rows.
    squashed: bool = False

    name = prefix = "smooths"
    stored_as = (*Field.stored_as, "smoothed", "harmonics", "squashed")
    added = ("squashed",)
    # The coefficients, their size, and the log of the curves' size over the surfaces'.
    recorded = ("smooths", "smooth_size", "smooth_balance")
    steps = (0.1, 1.5)
    moved_by_scenario = True

    @staticmethod
    def allowed(settings: Settings) -> bool:
        """Only where the experts themselves may vary in that way."""
        blended = settings.experts == "linear" and settings.mixing != "switch"
        return bool(settings.priors.smooths and settings.priors.max_experts > 1 and blended)

    @classmethod
    def chosen(cls, rows: Rows, settings: Settings) -> list[Smooths]:
        if not cls.allowed(settings):
            return []
        by_place = settings.spatial_field and settings.gates_on != "inputs"
        field = Field.covering(rows.places) if by_place else Field.empty()
        term = cls.of(rows, field, curves=settings.gates_on != "location")
        term = replace(term, squashed=settings.kind.ratios)
        return [term] if len(term.spectrum(0.0)) else []

    @classmethod
    def of(cls, rows: Rows, field: Field, curves: bool = True) -> Smooths:
        smoothed = np.array([suits(column, rows) for column in rows.inputs.T], bool)
        among = max(1, int(smoothed.sum()))
        first = slice(min(SURFACE, ALL_SURFACES // among))
        surface = field.loadings[:, first], field.offsets[first], field.log_eigenvalues[first]
        return cls(field.sites, *surface, smoothed, min(CURVE, ALL_CURVES // among) * curves)

    def anywhere(self) -> Smooths:
        """Each surface averages to zero over the sites."""
        return replace(self, loadings=0 * self.loadings, offsets=0 * self.offsets)

    def start(self, priors: Priors) -> Unknowns:
        values = np.zeros(len(self.spectrum(0.0))), priors.smooths, 0.0
        return dict(zip(self.recorded, values))

    def design(self, rows: Rows) -> Array:
        inputs = squash(rows.changes) if self.squashed else rows.changes
        surfaces = inputs.T[self.smoothed, None] * self._field.design(rows)
        curves = math.sqrt(2) * np.cos(self._phases(rows.inputs)[0])
        if rows.in_time:  # only an area's own change moves it along a curve
            curves -= math.sqrt(2) * np.cos(self._phases(rows.inputs - rows.changes)[0])
        return np.vstack([np.empty((0, len(rows))), *surfaces, *curves])

    def gradient(self, rows: Rows, unknowns: Unknowns) -> Array:
        phases, rates = self._phases(rows.inputs)
        draws, columns, functions = len(unknowns["smooths"]), len(phases), len(self.offsets)
        of_surfaces, of_curves = np.hsplit(unknowns["smooths"], [columns * functions])
        surfaces, bends = self._field.design(rows), -math.sqrt(2) * np.sin(phases) * rates
        reaching = 1 - self.squashed * np.tanh(rows.changes / REACH) ** 2
        slopes = np.zeros((draws, *rows.inputs.shape))
        for column, surface, curve, bend in zip(
            np.flatnonzero(self.smoothed),
            np.hsplit(of_surfaces, columns),
            np.hsplit(of_curves, columns),
            bends,
        ):
            slopes[..., column] = surface @ surfaces * reaching[:, column] + curve @ bend
        return slopes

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
        surfaces = np.tile(np.exp(DECAY_MEAN * self.log_eigenvalues), self.smoothed.sum())
        curves = np.tile(self._orders**-1.5, self.smoothed.sum())
        return [each / np.linalg.norm(each) for each in (surfaces, curves)]

    def _phases(self, inputs: Array) -> tuple[Array, Array]:
        """The cosines' arguments and their derivatives: each (smoothed column, cosine, row).

        Inputs are squashed as for the gates, so a curve levels off beyond the data.
        """
        squashed = np.tanh(inputs.T[self.smoothed, None] / REACH)
        frequencies = 0.5 * np.pi * self._orders[:, None]
        return frequencies * (squashed + 1), frequencies * (1 - squashed**2) / REACH


def suits(column: Array, rows: Rows) -> bool:
    """A district's figure does not: the districts' own effects already take up what it misses."""
    return len(np.unique(column)) >= FEWEST_VALUES and all(
        len(np.unique(np.column_stack([districts, column]), axis=0)) > len(np.unique(districts))
        for districts in rows.groups.T
    )
