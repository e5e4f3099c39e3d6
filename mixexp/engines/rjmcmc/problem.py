"""The training data in the forms that the moves need, computed once and shared by all chains."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...model.form import Form
from ...model.gates import gate_shares
from ...model.noise import trend_variables
from ...model.parameters import Structure
from ...model.prior_density import PriorDensity
from ...protocol import Array, Rows
from ...spec.priors import Priors


class Design(NamedTuple):
    terms: Array  # (term, row)
    term_products: Array  # (pair of terms, row)
    gate_variables: Array  # (variable, row)
    trend_variables: Array  # (variable, row)


class Problem:
    """Rows run along the last axis of every array, so that NumPy works on contiguous memory.

    It holds none of the user's functions, so it can be sent to another process.
    """

    def __init__(self, rows: Rows, target: Array, form: Form, priors: Priors) -> None:
        self.target, self.sizes = target, rows.sizes
        self.basis, self.link, self.switching = form.basis, form.link, form.switching
        self.noisy = form.link is None
        self.weighted = bool(np.any(rows.sizes != 1))
        self.radial = form.gates.radial
        self.terms = form.experts.terms(rows)  # (term, row)
        self.gate_variables = form.gates.variables(rows)  # (variable, row)
        self.trend_variables = trend_variables(rows)[: None if self.noisy else 0]
        first, second = np.triu_indices(len(self.terms))
        products = self.terms[first] * self.terms[second]
        self.double = Design(self.terms, products, self.gate_variables, self.trend_variables)
        self.single = Design(*(values.astype(np.float32) for values in self.double))
        self.width_owners = form.gates.width_owners(rows)  # (variable,)
        self.widths = int(self.width_owners[-1]) + 1
        self.functions = form.basis.at(rows.places)  # (function, row)
        self.priors = priors
        self.prior = PriorDensity(priors, self.widths, form.gates.columns(rows), form.switching)

    def __len__(self) -> int:
        return len(self.target)

    def precisions(self, sharpness: Array) -> Array:
        """The gates' precision in each variable."""
        return (sharpness * sharpness)[self.width_owners]

    def shares(self, structure: Structure, design: Design | None = None) -> Array:
        """(expert, row), in the precision of `design`."""
        variables = (design or self.double).gate_variables
        centres, precisions = structure.centres, self.precisions(structure.sharpness)
        kind = variables.dtype
        return gate_shares(centres.astype(kind), precisions.astype(kind), variables, self.radial)

    def gate_gradient(
        self, structure: Structure, by_logit: Array, design: Design
    ) -> tuple[Array, Array]:
        """A gradient in the centres and the sharpness, from one in the gates' logits."""
        by_pull = by_logit @ design.gate_variables.T
        offsets = by_logit.sum(axis=1, keepdims=True) * structure.centres * self.radial
        by_precision = (structure.centres * (by_pull - 0.5 * offsets)).sum(axis=0)
        return (
            self.precisions(structure.sharpness) * (by_pull - offsets),
            2 * structure.sharpness * np.bincount(self.width_owners, by_precision),
        )
