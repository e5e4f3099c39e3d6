"""What a term that is added to the experts must supply."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Union

from ...protocol import Array, Rows
from ...spec.priors import Priors
from ...spec.settings import Settings
from ..metropolis import Metropolis
from ..parameters import Unknowns, Working
from ..stored import Component

Hyperparameters = Union[list[float], Array]


class Term(Component, ABC):
    """Subclass one of the two kinds below. A model file has a term if it has its `prefix`."""

    name: ClassVar[str]  # in the diagnostics
    moved_by_scenario: ClassVar[bool] = False  # if so it sees the inputs, and needs a `gradient`

    @classmethod
    @abstractmethod
    def chosen(cls, rows: Rows, settings: Settings) -> Sequence[Term]:
        """The terms of this kind that a fit to these rows has."""

    @classmethod
    def restored(cls, under: Callable[[str], Mapping[str, Any]]) -> Sequence[Term]:
        """Those in a model file. `under` gives what it holds under a prefix."""
        own = under(cls.prefix)
        return [cls.from_stored(own)] if own else []

    @abstractmethod
    def start(self, priors: Priors) -> Unknowns: ...

    @abstractmethod
    def design(self, rows: Rows) -> Any:
        """Whatever `value` needs of some rows. That of the training rows is computed once."""

    @abstractmethod
    def value(self, design: Any, unknowns: Unknowns) -> Array:
        """(..., row), where the unknowns may start with an axis of draws."""

    def prepared(self, recorded: Unknowns) -> Unknowns:
        """From its recorded arrays, which start with the draw, to what `value` takes for them."""
        return {key: recorded[key].astype(float) for key in self.recorded}

    def gradient(self, rows: Rows, unknowns: Unknowns) -> Array:
        """In the inputs: (draw, row, column)."""
        raise NotImplementedError

    def anywhere(self) -> Term | None:
        """Its part in what the inputs lead one to expect, averaged over places."""
        return self if self.moved_by_scenario else None

    def reveals(self, rows: Rows) -> bool:
        """Whether sharing it would give these rows away."""
        return False

    def withheld(self, rows: Rows, recorded: Mapping[str, Array]) -> dict[str, Array]:
        """What a shared model holds in place of any draws that would tell of these rows."""
        return {}

    def at(self, rows: Rows) -> Any:
        """The design. A scenario changes only inputs, so it cannot move a term that sees none."""
        return self.design(
            rows if self.moved_by_scenario else replace(rows, inputs=rows.inputs[:, :0])
        )


class LinearTerm(Term):
    """Normal coefficients on a design (function, row), drawn jointly with the experts' own.

    `recorded` names the coefficients, then an amplitude that multiplies all their prior sds, then
    any other hyperparameters.
    """

    steps: ClassVar[tuple[float, ...]]  # the longest random-walk step in each hyperparameter

    @abstractmethod
    def scales(self, hyperparameters: Hyperparameters) -> Array:
        """Each coefficient's prior sd."""

    @abstractmethod
    def log_prior(self, priors: Priors, hyperparameters: Hyperparameters) -> float: ...

    def hyperparameters(self, unknowns: Unknowns) -> list[float]:
        return [unknowns[key] for key in self.recorded[1:]]

    def value(self, design: Array, unknowns: Unknowns) -> Array:
        return unknowns[self.recorded[0]] @ design


class GibbsTerm(Term):
    """Updates itself given all else, as a term with too many coefficients for a joint draw must."""

    @abstractmethod
    def update(
        self,
        design: Any,
        unknowns: Unknowns,
        working: Working,
        priors: Priors,
        metropolis: Metropolis,
    ) -> Unknowns:
        """A reversible step, given a response that is normal about this term alone."""
