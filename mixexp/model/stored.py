"""How a dataclass is named in a model file."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ..protocol import Array


class Stored:
    # One for each field, in order. They are the file's format, so they outlast any renaming.
    stored_as: ClassVar[tuple[str, ...]] = ()
    # What older files lack. There an unknown is 0, and a field, among the last, has its default.
    added: ClassVar[tuple[str, ...]] = ()

    def to_stored(self) -> dict[str, Any]:
        return dict(zip(self.stored_as, vars(self).values()))

    @classmethod
    def from_stored(cls, named: Mapping[str, Any]) -> Any:
        return cls(*(named[key] for key in cls.stored_as if key in named or key not in cls.added))


class Component(Stored):
    """A term or a likelihood. Its fields are fixed by the data, and its unknowns are sampled."""

    prefix: ClassVar[str] = ""  # of its fields' keys
    recorded: ClassVar[tuple[str, ...]] = ()  # the unknowns that each draw keeps
    latent: ClassVar[tuple[str, ...]] = ()  # those that only continuing a chain needs


def prefixed(prefix: str, named: Mapping[str, Any]) -> dict[str, Array]:
    return {f"{prefix}.{name}": np.asarray(value) for name, value in named.items()}


def under(prefix: str, named: Mapping[str, Any]) -> dict[str, Any]:
    start = f"{prefix}."
    return {name.removeprefix(start): named[name] for name in named if name.startswith(start)}
