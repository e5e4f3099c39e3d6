"""The most visited tree, in the form that a picture of it needs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...model.stored import Stored
from ...protocol import Array
from .problem import Problem
from .trees import Tree, depths, from_depths, turns
from .updates import Fit, allocate, errors


@dataclass(frozen=True, eq=False)
class BestTree(Stored):
    """Posterior means, in standardised units. Leaves and gates are in the order of `trees`."""

    depths: Array  # (leaf,)
    bound: float
    probability: float  # the share of the chains' sweeps spent on it
    rows: int  # that it was fitted to
    columns: int  # the inputs among the gates' variables; then come any coordinates, and a constant
    gates: Array  # (gate, variable): a positive logit leads right
    gate_centres: Array  # (gate, variable): the mean of the rows that reach it
    extremes: Array  # (2, variable): the lowest and highest in the training rows
    coefficients: Array  # (leaf, regressor)
    shares: Array  # (leaf,): of the training rows
    means: Array  # (leaf,): its mean prediction over its rows; a probability for a logistic leaf
    noise: Array  # (leaf,): the sd at the typical weight; empty for logistic leaves

    stored_as = (
        *("depths", "bound", "probability", "rows", "columns", "gates", "gate_centres"),
        *("extremes", "coefficients", "shares", "means", "noise"),
    )

    def __post_init__(self) -> None:
        count, variables = len(turns(self.tree)), self.gates.shape[-1]
        if (
            {self.gates.shape, self.gate_centres.shape} != {(count - 1, variables)}
            or {self.shares.shape, self.means.shape, self.coefficients.shape[:-1]} != {(count,)}
            or self.extremes.shape != (2, variables)
            or self.noise.shape not in ((count,), (0,))
            or variables - 1 - self.columns not in (0, 2)
        ):
            raise ValueError("The parts of the best tree do not agree.")

    @property
    def tree(self) -> Tree:
        return from_depths(self.depths.tolist())

    @classmethod
    def of(cls, problem: Problem, fit: Fit, probability: float, columns: int) -> BestTree:
        posterior = fit.posterior
        chances = allocate(problem, posterior)[0].chances
        reach = np.abs(turns(posterior.tree).T) @ chances
        predictions = problem.target - errors(problem, posterior)
        return cls(
            depths=np.array(depths(posterior.tree)),
            bound=fit.bound,
            probability=probability,
            rows=len(problem),
            columns=columns,
            gates=posterior.gates.normal.means,
            gate_centres=reach @ problem.variables.values.T / reach.sum(axis=1, keepdims=True),
            extremes=np.quantile(problem.variables.values, [0, 1], axis=1),
            coefficients=posterior.leaves.normal.means,
            shares=chances.mean(axis=1),
            means=np.average(predictions, axis=1, weights=chances),
            noise=np.empty(0) if posterior.noise is None else posterior.noise.mean**-0.5,
        )
