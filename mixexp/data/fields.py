"""How each field is read. It is decided at the fit, so no row's reading depends on another."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Union

import numpy as np

from ..protocol import Array
from . import cells
from .table import Column

BOOLEAN_LEVELS = ("False", "True")


@dataclass(frozen=True)
class NumberField:
    name: str
    decimal: str  # the mark for text that can be read in two ways
    decimal_known: bool  # False if the mark is only the locale's

    def read(self, column: Column, missing: Sequence[str]) -> Array:
        """Numbers, with NaN for whatever is missing."""
        if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
            values = column.astype(float)
        else:
            values = np.array([cells.number(value, self.decimal) for value in column], float)
        values[~np.isfinite(values)] = np.nan
        for code in missing:
            # Not exact equality: the code may have been stored in single precision.
            close = np.isclose(values, cells.number(code, "."), rtol=1e-7, atol=0)
            values[close] = np.nan
        return values

    def fault(self, value: Any, missing: Sequence[str]) -> str:
        """Why `read` gave NaN."""
        if math.isfinite(cells.number(value, self.decimal)):
            return _declared_missing(self.name, value)
        if isinstance(value, str) and value.strip():
            return f"“{self.name}” is “{value.strip()}”, which is not a number"
        return _no_value(self.name)


@dataclass(frozen=True)
class CategoryField:
    name: str
    levels: tuple[str, ...]  # the first is the reference

    def read(self, column: Column, missing: Sequence[str]) -> Array:
        """Positions in `levels`, with NaN for whatever is missing or new."""
        codes = {level: code for code, level in enumerate(self.levels) if level not in missing}
        if self.levels == BOOLEAN_LEVELS:  # many file formats store booleans in these ways
            codes.update({"0": 0, "1": 1, "false": 0, "true": 1, "FALSE": 0, "TRUE": 1})
        return np.array([codes.get(cells.name(value) or "", np.nan) for value in column], float)

    def fault(self, value: Any, missing: Sequence[str]) -> str:
        """Why `read` gave NaN."""
        level = cells.name(value)
        if level is None:
            return _no_value(self.name)
        if level in missing:
            return _declared_missing(self.name, value)
        return f"“{self.name}” is “{level}”, a category that the fit did not see"


@dataclass(frozen=True)
class ClassField(CategoryField):
    """A target's classes. The levels are in order, and none is a reference."""

    kind: str  # how the data wrote them: "text", "number" or "boolean"

    @property
    def labels(self) -> list[Any]:
        """The levels as the data held them, so that they compare equal to its values."""
        if self.kind == "boolean":
            return [level == "True" for level in self.levels]
        if self.kind == "number":
            return [int(n) if n.is_integer() else n for n in map(float, self.levels)]
        return list(self.levels)


Field = Union[NumberField, CategoryField]


def _no_value(name: str) -> str:
    return f"“{name}” has no value"


def _declared_missing(name: str, value: Any) -> str:
    return f"“{name}” is {cells.name(value)}, which is declared missing"
