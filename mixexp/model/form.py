"""All that is fixed about a model before its parameters are drawn."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..errors import InputError
from ..protocol import Basis, Rows
from ..spec.settings import Settings
from .experts import Experts
from .families import Link
from .field import FieldBasis
from .gates import Gates

MAX_TERMS = 120  # a sweep's cost grows with their square


@dataclass(frozen=True)
class Form:
    basis: FieldBasis = field(default_factory=FieldBasis.empty)
    experts: Experts = field(default_factory=Experts)
    gates: Gates = field(default_factory=Gates)
    link: Link | None = None  # None for a continuous target
    switching: bool = False  # whether one expert alone makes each observation

    @classmethod
    def chosen(
        cls, settings: Settings, basis: FieldBasis, link: Link | None, functions: Basis | None
    ) -> Form:
        experts, gates = (
            Experts(settings.experts, functions),
            Gates(settings.gates, settings.gates_on),
        )
        return cls(basis, experts, gates, link, settings.mixing == "switch")

    def check(self, rows: Rows) -> None:
        if self.gates.on == "location" and not rows.places.size:
            raise InputError(
                "Gates on location need a geometry or coordinates, and the data has none. "
                "Put the gates on the inputs."
            )
        terms = len(self.experts.terms(rows[:1]))
        if terms > MAX_TERMS:
            raise InputError(
                f"With these inputs, {self.experts.kind} experts have {terms} terms, and the "
                f"limit is {MAX_TERMS}. Choose fewer inputs, or linear experts."
            )
