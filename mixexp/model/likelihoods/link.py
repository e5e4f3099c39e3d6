"""Likelihoods whose predictor is a standardised log or logit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from ...protocol import Array
from .base import Likelihood

# Coefficients' priors are in units of the spread. One trial shows none, so it gets the most.
LEAST_SPREAD, MOST_SPREAD = 0.1, 2.5


@dataclass(frozen=True)
class Linked(Likelihood):
    centres: Array  # (predictor,)
    spread: float
    reference: int  # the class whose `linear` is 0
    single_trials: bool
    overdispersed: bool

    prefix = "link"
    stored_as: ClassVar[tuple[str, ...]] = (
        *("centres", "spread", "reference", "single_trials", "overdispersed"),
    )
    rescaled = True

    @property
    def predictors(self) -> int:
        return len(self.centres)

    def linear(self, predictor: Array, number: int = 0) -> Array:
        """The log or logit. A predictor itself has mean about 0 and sd about 1."""
        return self.centres[number] + self.spread * predictor
