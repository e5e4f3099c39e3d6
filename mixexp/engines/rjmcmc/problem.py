"""The training data in the forms that the moves need, computed once and shared by all chains."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...model.likelihoods.base import Fit
from ...model.noise import trend_variables
from ...model.parameters import State, Structure
from ...model.prior_density import PriorDensity
from ...model.specification import ModelSpec
from ...model.terms.base import GibbsTerm, LinearTerm, Term
from ...model.terms.gates import gate_shares
from ...protocol import Array, Rows
from ...spec.priors import Priors


class Design(NamedTuple):
    regressors: Array  # (regressor, row)
    regressor_products: Array  # (row, pair of regressors)
    gate_variables: Array  # (variable, row)
    trend_variables: Array  # (variable, row)


class Problem:
    """Rows run along the last axis of every array, so that NumPy works on contiguous memory.

    It holds none of the user's functions, so it can be sent to another process.
    """

    def __init__(
        self,
        rows: Rows,
        target: Array,
        spec: ModelSpec,
        priors: Priors,
        regressors: Array | None = None,
    ) -> None:
        """`regressors` (regressor, row) stand in for the experts' own."""
        self.target, self.sizes = target, rows.sizes
        self.bounds, self.errors = rows.bounds, rows.errors
        self.likelihood, self.switching = spec.likelihood, spec.switching
        self.radial = spec.gates.radial
        self.regressors = spec.experts.regressors(rows) if regressors is None else regressors
        self.gate_variables = spec.gates.variables(rows)  # (variable, row)
        self.trend_variables = trend_variables(rows)[: None if spec.likelihood.noisy else 0]
        first, second = np.triu_indices(len(self.regressors))
        products = np.ascontiguousarray((self.regressors[first] * self.regressors[second]).T)
        self.double = Design(self.regressors, products, self.gate_variables, self.trend_variables)
        self.single = Design(*(values.astype(np.float32) for values in self.double))
        self.width_owners = spec.gates.width_owners(rows)  # (variable,)
        self.widths = int(self.width_owners[-1]) + 1
        # Each term besides the experts, with its design.
        self.terms = [(term, term.at(rows)) for term in spec.terms]
        self.linear_terms = [(t, design) for t, design in self.terms if isinstance(t, LinearTerm)]
        self.gibbs_terms = [(t, design) for t, design in self.terms if isinstance(t, GibbsTerm)]
        self.linear_name = " and ".join(dict.fromkeys(term.name for term, _ in self.linear_terms))
        self.priors = priors
        self.prior = PriorDensity(priors, spec.gates, spec.switching, rows)

    def __len__(self) -> int:
        return len(self.target)

    def precisions(self, sharpness: Array) -> Array:
        """The gates' precision in each variable."""
        return (sharpness * sharpness)[self.width_owners]

    def shares(self, structure: Structure, design: Design | None = None) -> Array:
        """(expert, row), in the precision of `design`."""
        variables = (design or self.double).gate_variables
        precisions = self.precisions(structure.sharpness)
        return gate_shares(structure.centres, precisions, variables, self.radial)

    def predictor(self, state: State, shares: Array | None = None) -> Array:
        """Its value in each row."""
        shares = self.shares(state.structure) if shares is None else shares
        experts = np.einsum("kn,kn->n", shares, state.coefficients @ self.regressors)
        return experts + sum_of(self.terms, state)

    def fit(
        self,
        state: State,
        others: Sequence[Array] = (),
        number: int = 0,
        shares: Array | None = None,
    ) -> Fit:
        """What the likelihood sees. `others` are the values of any other predictors."""
        shares = self.shares(state.structure) if shares is None else shares
        predictors = [*others[:number], self.predictor(state, shares), *others[number:]]
        noise = partial(
            Structure.log_variances, shares=shares, trend_variables=self.trend_variables
        )
        rows = self.target, self.sizes, self.bounds, self.errors, self.regressors
        return Fit(*rows, self.prior, state, predictors, number, noise)

    def gate_gradient(
        self, structure: Structure, grad_logit: Array, design: Design
    ) -> tuple[Array, Array]:
        """A gradient in the centres and the sharpness, from one in the gates' logits."""
        grad_slope = (grad_logit @ design.gate_variables.T).astype(float)
        offsets = structure.centres * self.radial
        offsets *= np.add.reduce(grad_logit, 1, keepdims=True).astype(float)
        pulled = grad_slope - offsets
        twice_grad_precision = np.add.reduce(structure.centres * (grad_slope + pulled))
        return (
            self.precisions(structure.sharpness) * pulled,
            structure.sharpness * np.bincount(self.width_owners, twice_grad_precision),
        )


def sum_of(terms: Sequence[tuple[Term, Any]], state: State) -> Array | float:
    return sum(term.value(design, state.unknowns) for term, design in terms)
