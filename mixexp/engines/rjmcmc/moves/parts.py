"""A blend as the sum of three parts, whose priors are normal and independent."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ....model.parameters import Parameters
from ....protocol import Array
from ..problem import Problem


class Parts(NamedTuple):
    average: Array  # (term,): of the experts' coefficients
    departures: Array  # (expert, term): from that
    field: Array

    @classmethod
    def of(cls, state: Parameters) -> Parts:
        average = state.coefficients.mean(axis=0)
        return cls(average, state.coefficients - average, state.field)

    @classmethod
    def from_prior(cls, problem: Problem, state: Parameters, rng: np.random.Generator) -> Parts:
        structure = state.structure
        departures = structure.spreads * rng.standard_normal(state.coefficients.shape)
        return cls(
            rng.normal(0, problem.prior.average_scales(structure.spreads, structure.experts)),
            departures - departures.mean(axis=0),
            rng.normal(0, problem.basis.scales(state.amplitude, state.decay)),
        )

    def values(self, problem: Problem, shares: Array) -> Array:
        """(part, row)"""
        mixed = np.einsum("kn,kn->n", shares, self.departures @ problem.terms)
        return np.array([self.average @ problem.terms, mixed, self.field @ problem.functions])
