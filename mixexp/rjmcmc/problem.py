"""The training data in the forms that the moves need, computed once and shared by all chains."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..model.field import FieldBasis
from ..model.gates import expert_terms, gate_variables, width_owners
from ..model.priors import Priors
from ..protocol import Array, Rows


class Design(NamedTuple):
    terms: Array  # (term, row)
    term_products: Array  # (pair of terms, row)
    gate_variables: Array  # (variable, row)


class Problem:
    """Rows run along the last axis of every array, so that NumPy works on contiguous memory."""

    def __init__(self, rows: Rows, target: Array, basis: FieldBasis, priors: Priors) -> None:
        self.target = target
        self.basis = basis
        self.priors = priors
        self.sizes = rows.sizes
        self.weighted = bool(np.any(rows.sizes != 1))
        self.terms = expert_terms(rows)  # (term, row)
        first, second = np.triu_indices(len(self.terms))
        self.gate_variables = gate_variables(rows)  # (variable, row)
        products = self.terms[first] * self.terms[second]
        self.double = Design(self.terms, products, self.gate_variables)
        self.single = Design(*(values.astype(np.float32) for values in self.double))
        self.width_owners = width_owners(rows)  # (variable,)
        self.widths = int(self.width_owners[-1]) + 1
        self.functions = basis.at(rows.places)  # (function, row)

    def __len__(self) -> int:
        return len(self.target)

    def precisions(self, sharpness: Array) -> Array:
        """The gates' precision in each variable."""
        return (sharpness * sharpness)[self.width_owners]

    def by_width(self, values: Array) -> Array:
        """Sums values for each gate variable over those that share a width."""
        return np.bincount(self.width_owners, values)
