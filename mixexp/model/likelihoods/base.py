"""What a likelihood must supply."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from ...protocol import Array, Draws, Rows
from ...spec.settings import Settings
from ..metropolis import Metropolis
from ..parameters import State, Structure, Unknowns, Working
from ..predictor import Predictor
from ..prior_density import PriorDensity
from ..stored import Component

ROUGH_SWEEPS = 12  # as tuning starts, an approximation goes uncorrected, as in a GLM's iterations


class Fit(NamedTuple):
    """The training rows, and one predictor's present state."""

    target: Array
    sizes: Array
    bounds: Array  # as in Rows
    errors: Array  # as in Rows
    regressors: Array  # (regressor, row)
    prior: PriorDensity
    state: State
    predictors: list[Array]  # each one's value in each row
    number: int  # of this predictor
    log_variances: Callable[[Structure], Array]  # at the present gates

    @property
    def predictor(self) -> Array:
        return self.predictors[self.number]


class Likelihood(Component, ABC):
    noisy: ClassVar[bool] = False  # whether the structure scales the working response's variance
    # If not, the sampler corrects for the working response, and it cannot be `noisy`.
    exact: ClassVar[bool] = True
    rescaled: ClassVar[bool] = False  # whether to rescale the predictor on the true likelihood

    @classmethod
    def chosen(cls, rows: Rows, target: Array, settings: Settings, classes: int) -> Likelihood:
        return cls()

    @property
    def predictors(self) -> int:
        return 1

    def start(self, fit: Fit) -> Unknowns:
        return {}

    def carried_over(self, fit: Fit) -> Unknowns:
        """What must change when a chain that began on some of the rows meets them all."""
        return {}

    @abstractmethod
    def working(self, fit: Fit, rng: np.random.Generator) -> Working: ...

    @abstractmethod
    def conditional(self, fit: Fit) -> Callable[[Array], Array]:
        """Each row's log likelihood as a function of this predictor, with all else held."""

    def log_likelihood(self, fit: Fit) -> float:
        return float(self.conditional(fit)(fit.predictor).sum())

    def sparse(self, fit: Fit) -> bool:
        """Whether the target says so little that steps taken from the prior are of use."""
        return False

    def update(self, fit: Fit, metropolis: Metropolis, age: int | None) -> State:
        """Moves its own unknowns. `age` counts the sweeps of tuning, and is None after them."""
        return fit.state

    @abstractmethod
    def draws(self, predictors: Sequence[Predictor]) -> Draws:
        """The mean, its gradient, the density and the quantiles, at any rows."""

    def traces(self, recorded: Mapping[str, Array]) -> dict[str, Array]:
        return {}
