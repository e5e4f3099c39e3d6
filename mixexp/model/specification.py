"""All that is fixed about a model before its parameters are drawn."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..errors import InputError
from ..protocol import Array, Basis, Draws, Rows
from ..spec.settings import Settings
from .likelihoods.base import Likelihood
from .likelihoods.student import StudentT
from .predictor import Predictor, PredictorSpec
from .terms.base import Term
from .terms.experts import Experts
from .terms.gates import Gates

MAX_REGRESSORS = 120  # a sweep's cost grows with their square


@dataclass(frozen=True)
class ModelSpec(PredictorSpec):
    likelihood: Likelihood = field(default_factory=StudentT)

    @classmethod
    def chosen(
        cls, settings: Settings, terms: Sequence[Term], likelihood: Likelihood, basis: Basis | None
    ) -> ModelSpec:
        experts, gates = Experts(settings.experts, basis), Gates(settings.gates, settings.gates_on)
        return cls(tuple(terms), experts, gates, settings.mixing == "switch", likelihood)

    def draws(self, recorded: Sequence[Mapping[str, Array]]) -> Draws:
        """From the recorded arrays of each predictor."""
        return self.likelihood.draws([Predictor(arrays, self) for arrays in recorded])

    def anywhere(self) -> ModelSpec:
        """With each term's part in what the inputs lead one to expect, wherever an area is."""
        return replace(self, terms=tuple(filter(None, (term.anywhere() for term in self.terms))))

    def check(self, rows: Rows) -> None:
        if self.gates.on == "location" and not rows.places.size:
            raise InputError(
                "Gates on location need a geometry or coordinates, and the data has none. "
                "Put the gates on the inputs."
            )
        regressors = len(self.experts.regressors(rows[:1]))
        if regressors > MAX_REGRESSORS:
            raise InputError(
                f"With these inputs, {self.experts.kind} experts have {regressors} terms, and the "
                f"limit is {MAX_REGRESSORS}. Choose fewer inputs, or linear experts."
            )
