"""How each field is read. It is decided at the fit, so no row's reading depends on another."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Union

import numpy as np

from ..protocol import Array
from . import cells
from .table import Column, quote

BOOLEAN_LEVELS = ("False", "True")
FORMS = ("", "thousands", "blank_is_zero", "log", "log10")
WHOLE = re.compile(r"(-?\d{1,40})(\.0*)?")


@dataclass(frozen=True)
class NumberField:
    name: str
    decimal: str  # the mark for text that can be read in two ways
    decimal_known: bool  # False if the mark is only the locale's
    codes: tuple[float, ...] = ()  # for "no data", in this field alone
    form: str = ""  # one of FORMS, if the field's numbers are not as they stand

    def read(self, column: Column, missing: Sequence[str]) -> Array:
        """Numbers, with NaN for whatever is missing."""
        if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
            values = column.astype(float)
        else:
            values = _each(column, lambda value: cells.number(value, self.decimal))
        values[~np.isfinite(values)] = np.nan
        values[np.abs(values) < np.finfo(float).tiny] = 0  # dividing by these would overflow
        for code in (*missing, *self.codes):
            # Not exact equality: the code may have been stored in single precision.
            close = np.isclose(values, cells.number(code, "."), rtol=1e-7, atol=0)
            values[close] = np.nan
        if self.form == "thousands":  # 12 may have been "12" or "12.000"
            lost = np.where(values % 1, (values * 1000).round(), np.where(values, np.nan, 0))
            return np.where(np.abs(values) < 1000, lost, values)
        if self.form == "blank_is_zero":
            values[[cells.is_nil(value) for value in column]] = 0
        elif self.form:
            values[values > 300] = np.nan
            return np.exp(values) if self.form == "log" else 10**values
        return values

    def fault(self, value: Any, missing: Sequence[str]) -> str:
        """Why `read` gave NaN."""
        if math.isfinite(cells.number(value, self.decimal)):
            if np.isnan(replace(self, codes=(), form="").read([value], missing)[0]):
                return _declared_missing(self.name, value)
            return f"“{self.name}” is {cells.name(value)}, which is read as missing"
        if value is not None and not cells.is_numeric(value) and str(value).strip():
            return f"“{self.name}” is {quote(str(value).strip())}, which is not a number"
        return _no_value(self.name)


@dataclass(frozen=True)
class CategoryField:
    name: str
    levels: tuple[str, ...]  # the first is the reference

    def read(self, column: Column, missing: Sequence[str]) -> Array:
        """Positions in `levels`, with NaN for whatever is missing or new."""
        codes = {level: code for code, level in enumerate(self.levels)}
        # File formats turn true into 1 or "T", and "01" into 1 or "1.0".
        meanings = [self._meaning(level) for level in self.levels]
        counts = Counter(meanings)
        respelt = {meaning: code for code, meaning in enumerate(meanings) if counts[meaning] == 1}

        def position(value: Any) -> float:
            names = cells.spellings(value)
            names += [name[1:] for name in names if name[0] == "'"]  # as a CSV result holds "=a"
            if not names or any(name in missing for name in names):
                return math.nan
            known = [codes[name] for name in names if name in codes]
            return known[0] if known else respelt.get(self._meaning(names[0]), math.nan)

        return _each(column, position)

    def fault(self, value: Any, missing: Sequence[str]) -> str:
        """Why `read` gave NaN."""
        level = cells.name(value)
        if level is None:
            return _no_value(self.name)
        if any(name in missing for name in cells.spellings(value)):
            return _declared_missing(self.name, value)
        if re.fullmatch("-9{3,}", level):
            return f"“{self.name}” is {level}, which is read as missing"
        return f"“{self.name}” is {quote(level)}, a category that the fit did not see"

    def _meaning(self, level: str) -> float | str | None:
        if self.levels == BOOLEAN_LEVELS:
            return cells.truth(level)
        whole = WHOLE.fullmatch(level)
        return int(whole[1]) if whole else cells.folded(level)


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
            return [int(n) if n == int(n) else float(n) for n in map(Decimal, self.levels)]
        return list(self.levels)


Field = Union[NumberField, CategoryField]


def _each(column: Column, read: Callable[[Any], float]) -> Array:
    """Reading is slow and values repeat, so each is read once where that is simple."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        distinct, inverse = np.unique(column, return_inverse=True)
        return np.array(list(map(read, distinct)), float)[inverse]
    texts = {text: read(text) for text in {v for v in column if isinstance(v, str)}}
    return np.array([texts[v] if isinstance(v, str) else read(v) for v in column], float)


def _no_value(name: str) -> str:
    return f"“{name}” has no value"


def _declared_missing(name: str, value: Any) -> str:
    return f"“{name}” is {cells.name(value)}, which is declared missing"
