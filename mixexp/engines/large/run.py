"""What a fit of a large layer produced. Its last draws are all that continuing it needs."""

from __future__ import annotations

from dataclasses import astuple, dataclass, replace
from functools import cached_property, partial
from itertools import product

import numpy as np

from ...model.likelihoods import LIKELIHOODS
from ...model.predictor import thinned
from ...model.specification import ModelSpec
from ...model.stored import prefixed, under
from ...model.terms.base import Term
from ...model.terms.between import Between
from ...model.terms.districts import Districts
from ...model.terms.fine_field import FineField
from ...model.terms.smooths import Smooths
from ...protocol import Array, Basis, Draws, Rows
from ...spec.settings import Settings
from ..convergence import ChainStatistics, Convergence
from ..rjmcmc.records import Arrays
from .check import LargeDiagnostics

TERMS: list[type[Term]] = [FineField, Smooths, Between, Districts]


@dataclass(frozen=True)
class Run:
    recorded: tuple[Arrays, ...]  # for each predictor
    spec: ModelSpec
    convergence: Convergence
    rounds: int  # of each chain, warm-up included
    sweeps: int  # after warm-up; 0 for a preview

    @cached_property
    def draws(self) -> Draws:
        return self.spec.draws(self.recorded)

    def thinned(self, step: int) -> Draws:
        return self.spec.draws([thinned(arrays, step) for arrays in self.recorded])

    @cached_property
    def draws_from_inputs(self) -> Draws:
        return self.spec.anywhere().draws(self.recorded)

    def diagnostics(self) -> LargeDiagnostics:
        first, found = self.recorded[0], self.convergence
        traces = {key: first[key] for key in ("experts", "log_likelihood")}
        traces = {key: a.copy() for key, a in (traces | self.spec.likelihood.traces(first)).items()}
        return LargeDiagnostics(
            not self.sweeps, self.sweeps, traces, {}, found.predictions, found.derivatives
        )

    def without_rows(self, rows: Rows) -> Run:
        recorded = [dict(arrays) for arrays in self.recorded]
        for arrays, term in product(recorded, self.spec.terms):
            arrays.update(term.withheld(rows, arrays))
        return replace(self, recorded=tuple(recorded))

    def to_arrays(self) -> dict[str, Array]:
        arrays = {
            "counts": np.array([self.rounds, self.sweeps]),
            "convergence": np.array(astuple(self.convergence)),
        }
        for component in (*self.spec.terms, self.spec.likelihood):
            arrays.update(prefixed(component.prefix, component.to_stored()))
        for n, recorded in enumerate(self.recorded):
            arrays.update(prefixed(f"draws{n}", recorded))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, settings: Settings, basis: Basis | None = None) -> Run:
        values = {name: array if array.ndim else array.item() for name, array in arrays.items()}
        kind = LIKELIHOODS[settings.family]
        likelihood = kind.from_stored(under(kind.prefix, values))
        terms = [term for each in TERMS for term in each.restored(partial(under, named=values))]
        return cls(
            tuple(under(f"draws{n}", arrays) for n in range(likelihood.predictors)),
            ModelSpec.chosen(settings, terms, likelihood, basis),
            Convergence(*(ChainStatistics(*row) for row in arrays["convergence"].tolist())),
            *arrays["counts"].tolist(),
        )
