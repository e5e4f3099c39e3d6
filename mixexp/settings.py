"""The choices that decide a fit's result. They are stored with the model."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral

from .errors import InputError


@dataclass(frozen=True)
class Settings:
    seed: int
    chains: int = 4
    spatial_field: bool = True
    max_sweeps: int | None = None  # per chain, after warm-up; None suits it to the layer's size
    preview: bool = False

    def __post_init__(self) -> None:
        for name, least in (("seed", 0), ("chains", 1), ("max_sweeps", 20)):
            value = getattr(self, name)
            if value is None and name == "max_sweeps":
                continue
            if not isinstance(value, Integral) or value < least:
                raise InputError(f"Set {name} to a whole number of {least} or more, not {value!r}.")
            object.__setattr__(self, name, int(value))
