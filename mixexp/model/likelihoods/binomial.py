"""Cases out of trials. Single trials have an exact working response, as two classes do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...protocol import Array, Draws, Rows
from ...spec.settings import Settings
from ..predictor import Predictor
from .base import Likelihood
from .classes import Classes
from .counts import CountDraws, Counts
from .distributions import Proportions


class Binomial(Counts):
    distribution = Proportions()

    @classmethod
    def chosen(cls, rows: Rows, target: Array, settings: Settings, classes: int) -> Likelihood:
        if np.all(rows.sizes == 1) and np.all(target % 1 == 0) and not rows.censored.any():
            return Bernoulli.against(0, target, classes)
        return cls.about(rows, target, settings.overdispersion)

    @classmethod
    def from_stored(cls, named: Mapping[str, Any]) -> Any:
        single = named["single_trials"]
        return Bernoulli.from_stored(named) if single else super().from_stored(named)


class Bernoulli(Classes):
    def draws(self, predictors: Sequence[Predictor]) -> Draws:
        return CountDraws(predictors[0], self, Proportions())
