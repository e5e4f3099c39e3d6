"""What the caller asks to be fitted, checked before any data is read."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

from ..errors import InputError
from . import cells


@dataclass(frozen=True)
class Request:
    target: str
    inputs: tuple[str, ...]
    weights: str | None
    coords: tuple[str, ...]
    crs: Any
    missing: tuple[str, ...]
    decimal: str | None

    @classmethod
    def checked(
        cls,
        target: str,
        inputs: Iterable[str],
        *,
        weights: str | None,
        coords: Iterable[str] | None,
        crs: Any,
        missing: Any,
        decimal: str | None,
    ) -> Request:
        names = tuple(map(_field_name, _several(inputs)))
        if target is None or (isinstance(target, str) and not target):
            raise InputError("There is no target. Choose the numeric field to be explained.")
        target = _field_name(target)
        if not names:
            raise InputError(
                "There are no inputs. Choose at least one field to explain the target."
            )
        if target in names:
            raise InputError(f"The target “{target}” is also an input. Remove it from the inputs.")
        for name in names:
            if names.count(name) > 1:
                raise InputError(f"The input “{name}” is listed more than once. List it once.")
        axes = tuple(map(_field_name, _several(coords)))
        if coords is not None and (len(axes) != 2 or axes[0] == axes[1]):
            raise InputError("Set coords to the names of two fields: x or longitude, then y.")
        if decimal not in (None, ".", ","):
            raise InputError(f"Set decimal to '.' or ',', not {decimal!r}.")
        if isinstance(missing, dict):
            raise InputError(
                "Set missing to a value or a list of values. They apply to all fields."
            )
        codes = tuple(filter(None, map(cells.name, _several(missing))))
        weights = None if weights is None else _field_name(weights)
        return cls(target, names, weights, axes, crs, codes, decimal)

    @property
    def fields(self) -> list[str]:
        return [self.target, *self.inputs, *filter(None, [self.weights]), *self.coords]


def finite(value: Any, name: str, *, positive: bool = False) -> float:
    if not isinstance(value, Real) or not math.isfinite(value) or (positive and value <= 0):
        raise InputError(f"Set {name} to a number{' above zero' * positive}, not {value!r}.")
    return float(value)


def _several(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _field_name(given: Any) -> str:
    if isinstance(given, Iterable) and not isinstance(given, str):
        raise InputError(f"Name each field with text, not with a {type(given).__name__}.")
    return str(given)
