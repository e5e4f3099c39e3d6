"""The choices that decide a fit's result. They are stored with the model."""

from __future__ import annotations

from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from ..errors import InputError
from .priors import Priors

CHOICES: dict[str, tuple[Any, ...]] = {  # each with its default first
    "family": ("continuous", "binomial", "count", "classes"),
    "experts": ("linear", "constant", "quadratic", "basis", "radial"),
    "gates": ("radial", "logistic"),
    "gates_on": ("both", "inputs", "location"),
    "engine": ("rjmcmc", "variational"),
    "mixing": (None, "blend", "switch"),
}


@dataclass(frozen=True)
class Option:
    """A way to combine experts and find their posterior."""

    title: str
    engine: str
    mixing: str
    advice: str  # when to choose it


OPTIONS = {
    "blend": Option(
        "Blended experts",
        "rjmcmc",
        "blend",
        "Choose this unless you have a reason not to: it suits every kind of target, and is the "
        "one made for derivatives and scenarios.",
    ),
    "switch": Option(
        "Switching experts",
        "rjmcmc",
        "switch",
        "Choose this for a continuous target when similar areas fall into distinct groups, so "
        "that a prediction may need several peaks.",
    ),
    "variational": Option(
        "Variational tree",
        "variational",
        "switch",
        "Choose this for a quick fit of a large layer, with a continuous or yes-or-no target, "
        "when approximate intervals will do.",
    ),
}


@dataclass(frozen=True)
class Settings:
    seed: int
    chains: int = 4
    spatial_field: bool = True
    max_sweeps: int | None = None  # per chain, after warm-up; None suits it to the layer's size
    preview: bool = False
    family: str = "continuous"
    overdispersion: bool = True  # of counts, and of cases out of more than one trial
    experts: str = "linear"
    gates: str = "radial"
    gates_on: str = "both"
    priors: Priors = field(default_factory=Priors)
    engine: str = "rjmcmc"
    mixing: str | None = None  # None for the engine's own

    def __post_init__(self) -> None:
        for name, least in (("seed", 0), ("chains", 1), ("max_sweeps", 20)):
            value = getattr(self, name)
            if value is None and name == "max_sweeps":
                continue
            if not isinstance(value, Integral) or value < least:
                raise InputError(f"Set {name} to a whole number of {least} or more, not {value!r}.")
            object.__setattr__(self, name, int(value))
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            if not isinstance(value, (str, type(None))) or value not in choices:
                named = ", ".join(filter(None, choices))
                raise InputError(f"Set {name} to one of {named}, not {value!r}.")
        if not isinstance(self.priors, Priors):
            raise InputError(f"Set priors to a mixexp.Priors, not {self.priors!r}.")

    @property
    def option(self) -> str:
        """A key of OPTIONS."""
        return "variational" if self.engine == "variational" else self.mixing or "blend"
