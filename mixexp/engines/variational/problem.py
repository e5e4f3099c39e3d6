"""The data and priors, in the form that the updates use."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...model.noise import log_size_factor
from ...model.specification import ModelSpec
from ...protocol import Array, Rows
from ...spec.priors import Priors
from .factors import Hierarchy

MAX_PRODUCTS = 20_000_000  # values; beyond it they are recomputed to save memory


class Design:
    """What the gates or the leaves see."""

    def __init__(self, values: Array) -> None:
        self.values = np.ascontiguousarray(values)  # (regressor, row)
        self._first, self._second = np.triu_indices(len(values))

    def __reduce__(self) -> tuple[type[Design], tuple[Array]]:
        """Leaves the products behind when sent to another process."""
        return Design, (self.values,)

    @cached_property
    def _products(self) -> Array | None:
        """Of each pair of regressors, so that one matrix product serves every node."""
        if len(self._first) * self.values.shape[1] > MAX_PRODUCTS:
            return None
        return self.values[self._first] * self.values[self._second]

    def grams(self, weights: Array) -> Array:
        """Σ weight x xᵀ for each node's weights: (node, regressor, regressor)."""
        values = self.values
        grams = np.empty((len(weights), len(values), len(values)))
        if self._products is None:
            for gram, weight in zip(grams, weights):
                gram[:] = (values * weight) @ values.T
        else:
            packed = weights @ self._products.T
            grams[:, self._first, self._second] = grams[:, self._second, self._first] = packed
        return grams

    def variances(self, covariances: Array) -> Array:
        """xᵀ covariance x for each node: (node, row)."""
        values = self.values
        if self._products is None:
            variances = np.empty((len(covariances), values.shape[1]))
            for variance, covariance in zip(variances, covariances):
                variance[:] = np.einsum("tn,tn->n", covariance @ values, values)
        else:
            counted = np.where(self._first == self._second, 1, 2)
            variances = (covariances[:, self._first, self._second] * counted) @ self._products
        return np.maximum(variances, 0, out=variances)


@dataclass(frozen=True)
class Problem:
    regressors: Design
    variables: Design
    target: Array
    weights: Array  # (row,): multiplies the noise's precision
    binary: bool
    leaf_prior: Hierarchy
    gate_prior: Hierarchy
    priors: Priors

    @classmethod
    def of(
        cls,
        rows: Rows,
        target: Array,
        spec: ModelSpec,
        priors: Priors,
        binary: bool,
        size_share: float = 0.0,
    ) -> Problem:
        regressors, owners = spec.experts.regressors(rows), spec.gates.width_owners(rows)
        scales = np.full(owners.max() + 1, priors.place_sharpness)
        scales[: spec.gates.columns(rows)], scales[-1] = priors.input_sharpness, priors.centre
        # A logit's natural unit is the standard logistic distribution's sd.
        unit = np.pi / np.sqrt(3) if binary else 1.0
        spreads = np.full(len(regressors), unit * priors.spread)
        return cls(
            Design(regressors),
            Design(spec.gates.variables(rows)),
            np.asarray(target, float),
            np.exp(-log_size_factor(size_share, rows.sizes)),
            binary,
            Hierarchy(unit * priors.coefficient, spreads, np.arange(len(regressors))),
            Hierarchy(0.0, scales, owners),
            priors,
        )

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, index: slice | Array) -> Problem:
        return replace(
            self,
            regressors=Design(self.regressors.values[:, index]),
            variables=Design(self.variables.values[:, index]),
            target=self.target[index],
            weights=self.weights[index],
        )

    def at_most(self, count: int, seed: int) -> Problem:
        """A random sample of the rows."""
        return self if len(self) <= count else self[some_of(len(self), count, seed)]


def some_of(rows: int, count: int, seed: int) -> Array:
    return np.sort(np.random.default_rng(seed).permutation(rows)[:count])


def estimate_size_share(
    rows: Rows, target: Array, spec: ModelSpec, check: Callable[[], None]
) -> float:
    """The share of the noise that shrinks with population, by one expert's maximum likelihood."""
    if np.ptp(rows.sizes) == 0:
        return 0.0
    regressors = spec.experts.regressors(rows)

    def deviance(share: float) -> float:
        check()
        log_factors = log_size_factor(share, rows.sizes)
        roots = np.exp(-0.5 * log_factors)
        design, scaled = (regressors * roots).T, target * roots
        errors = scaled - design @ np.linalg.lstsq(design, scaled, rcond=None)[0]
        return float(np.log(np.mean(errors**2) + 1e-12) + log_factors.mean())

    return float(min(np.linspace(0, 1, 11), key=deviance))
