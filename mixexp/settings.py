"""The choices that decide a fit's result. They are stored with the model."""

from __future__ import annotations

from dataclasses import dataclass, field
from numbers import Integral

from .errors import InputError
from .model.priors import Priors

CHOICES = {  # each with its default first
    "family": ("continuous", "binomial", "count", "classes"),
    "experts": ("linear", "constant", "quadratic", "basis", "radial"),
    "gates": ("radial", "logistic"),
    "gates_on": ("both", "inputs", "location"),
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
            if not isinstance(value, str) or value not in choices:
                raise InputError(f"Set {name} to one of {', '.join(choices)}, not {value!r}.")
        if not isinstance(self.priors, Priors):
            raise InputError(f"Set priors to a mixexp.Priors, not {self.priors!r}.")
