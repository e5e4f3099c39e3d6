"""What the caller asks to be fitted, checked before any data is read."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

from ..errors import InputError
from . import cells
from .answers import Answers, AsIs, Fix
from .basis import Function, checked_functions
from .limits import require_size


@dataclass(frozen=True)
class Request:
    target: str
    inputs: tuple[str, ...]
    weights: str | None
    coords: tuple[str, ...]
    crs: Any
    missing: tuple[str, ...]
    decimal: str | None
    family: str
    exposure: str | None
    basis: tuple[Function, ...]
    categories: tuple[str, ...]  # inputs that are not amounts, whatever they hold
    per: float | None
    answers: Answers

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
        family: str = "continuous",
        exposure: str | None = None,
        basis: Any = None,
        categories: Iterable[str] | None = None,
        per: float | None = None,
        as_is: AsIs = (),
        fix: Fix = (),
    ) -> Request:
        names = tuple(map(_field_name, _several(inputs)))
        if target is None or (isinstance(target, str) and not target):
            raise InputError("There is no target. Choose the field to be explained.")
        target = _field_name(target)
        if not names:
            raise InputError(
                "There are no inputs. Choose at least one field to explain the target."
            )
        require_size(0, len(names))
        if target in names:
            raise InputError(f"The target “{target}” is also an input. Remove it from the inputs.")
        for name in names:
            if names.count(name) > 1:
                raise InputError(f"The input “{name}” is listed more than once. List it once.")
        coded = tuple(map(_field_name, _several(categories)))
        for name in coded:
            if name not in names:
                raise InputError(f"“{name}” is declared a category but is not one of the inputs.")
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
        exposure = None if exposure is None else _field_name(exposure)
        _require_suitable_sizes(family, weights, exposure)
        if exposure == target:
            raise InputError(f"The target “{target}” is also the exposure. Choose another field.")
        if per is not None and family != "continuous" and per != 1:
            raise InputError(
                f"The mean of the {family} family is not a percentage or a rate per {per}. "
                "Leave per unset."
            )
        return cls(
            target=target,
            inputs=names,
            weights=weights,
            coords=axes,
            crs=crs,
            missing=codes,
            decimal=decimal,
            family=family,
            exposure=exposure,
            basis=checked_functions(basis),
            categories=coded,
            per=None if per is None else finite(per, "per", positive=True),
            answers=Answers.checked(as_is, fix),
        )

    @property
    def fields(self) -> list[str]:
        sizes = filter(None, [self.weights, self.exposure])
        return [self.target, *self.inputs, *sizes, *self.coords]


def _require_suitable_sizes(family: str, weights: str | None, exposure: str | None) -> None:
    counted = family in ("binomial", "count")
    if weights is not None and family != "continuous":
        remedy = f"Give “{weights}” as the exposure instead" if counted else "Leave them unset"
        raise InputError(
            f"The {family} family has no use for weights, which set a continuous target's noise. "
            f"{'Leave them unset' if exposure else remedy}."
        )
    if exposure is not None and not counted:
        remedy = f"give “{exposure}” as the weights" if family == "continuous" else "leave it unset"
        raise InputError(
            f"The {family} family has no use for an exposure. Choose the binomial or the count "
            f"family if the target is a number of cases, or {remedy}."
        )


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
