"""The training rows in the forms that the large-layer engine needs, all linear in their number."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ...model.likelihoods.base import Fit
from ...model.noise import trend_variables
from ...model.parameters import State, Structure
from ...model.prior_density import PriorDensity
from ...model.specification import ModelSpec
from ...model.terms.between import Between
from ...model.terms.districts import Districts
from ...model.terms.fine_field import LEVEL, FineField
from ...model.terms.gates import gate_shares
from ...model.terms.lattice import corners
from ...model.terms.smooths import Smooths
from ...protocol import Array, Rows
from ...spec.priors import Priors


class Lattice(NamedTuple):
    """With every node that has a row around it."""

    members: Array  # (colour, row): the node
    weights: Array  # (colour, row)
    colours: Array  # (node,)
    shares: Array  # (node,): of the rows, by weight
    recorded: Array  # the nodes that a draw keeps

    @classmethod
    def of(cls, places: Array, number: int, recorded: Array) -> Lattice:
        around = corners(places, number)
        keys, first, members = np.unique(around.keys, return_index=True, return_inverse=True)
        members, colours = members.reshape(3, -1), first // len(places)
        shares = np.bincount(members.ravel(), around.weights.ravel()) / len(places)
        return cls(members, around.weights, colours, shares, np.searchsorted(keys, recorded))


class Layer:
    """It holds none of the user's functions, so it can be sent to another process.

    The larger arrays are worked out where they are first used, and so are never sent.
    """

    def __init__(self, rows: Rows, target: Array, spec: ModelSpec, priors: Priors) -> None:
        self.rows, self.target, self.priors = rows, target, priors
        self.gates, self.likelihood, self.terms = spec.gates, spec.likelihood, spec.terms
        self.regressors = spec.experts.regressors(rows)
        self.prior = PriorDensity(priors, spec.gates, False, rows)
        self.fine = next((t for t in spec.terms if isinstance(t, FineField)), None)
        self.curves = [t for t in spec.terms if isinstance(t, (Smooths, Between))]
        self.groupings = [(t, t.at(rows)) for t in spec.terms if isinstance(t, Districts)]

    def __len__(self) -> int:
        return len(self.target)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if not hasattr(Layer, name)}

    @cached_property
    def lattices(self) -> list[Lattice]:
        recorded = self.fine.keys if self.fine else []
        return [Lattice.of(self.rows.places, *each) for each in enumerate(recorded)]

    @cached_property
    def field_layers(self) -> list[tuple[Lattice, Array | None]]:
        """Each with the input that it multiplies, if any."""
        inputs = np.ascontiguousarray(self.rows.changes.T)
        layers = self.fine.layers.tolist() if self.fine else []
        return [(self.lattices[n], None if col == LEVEL else inputs[col]) for n, col in layers]

    @cached_property
    def curve_design(self) -> Array:
        """(function, row)"""
        return np.vstack([np.empty((0, len(self))), *(t.design(self.rows) for t in self.curves)])

    @cached_property
    def trend_variables(self) -> Array:
        return trend_variables(self.rows)[: None if self.likelihood.noisy else 0]

    def shares(self, structure: Structure) -> Array:
        precisions = structure.sharpness[self.gates.width_owners(self.rows)] ** 2
        variables = self.gates.variables(self.rows)
        return gate_shares(structure.centres, precisions, variables, self.gates.radial)

    def fit(
        self,
        state: State,
        predictors: Sequence[Array],
        number: int,
        shares: Array,
        chosen: Array | slice = slice(None),
    ) -> Fit:
        """What the likelihood sees of the chosen rows."""
        rows, trend = self.rows[chosen], self.trend_variables[:, chosen]
        noise = partial(Structure.log_variances, shares=shares[:, chosen], trend_variables=trend)
        data = self.target[chosen], rows.sizes, rows.bounds, rows.errors, self.regressors[:, chosen]
        return Fit(*data, self.prior, state, [each[chosen] for each in predictors], number, noise)
