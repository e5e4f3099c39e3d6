"""What is known of an option, so that each front end can offer it without knowing which it is."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any

from ..errors import InputError


def tr(text: str) -> str:
    """Marks text for translation, which a front end does when it shows it."""
    return text


@dataclass(frozen=True)
class Option:
    # field, fields, choice, flag, integer, number, range, texts, priors, findings or python
    kind: str
    default: Any
    label: str
    help: str
    choices: Mapping[Any, str] = field(default_factory=dict)  # new ones last: Processing counts
    least: int = 0  # of an integer
    most: int = 10**6  # that a dialog offers; Python may be given more
    parts: Mapping[str, Option] = field(default_factory=dict)  # of the priors
    applies: Callable[[Any], bool] = lambda spec: True  # given the other options
    advanced: bool = True
    shortcut: str = ""  # the letter of its label that a dialog underlines
    # data: how the table is read, which the model's schema then holds. model: what is fitted.
    # effort: how long for, which leaves the model the same.
    stage: str = "model"
    name: str = ""

    def checked(self, value: Any) -> Any:
        """The value in its one form, or an error that says what to give."""
        if value is None and self.default is None:
            return None
        if self.kind == "field":
            return _field_name(value)
        if self.kind == "fields":
            return tuple(map(_field_name, several(value)))
        if self.kind == "flag":
            return bool(value)
        if self.kind == "number":
            return finite(value, self.name, positive=True)
        if self.kind == "range":
            return self._range(value)
        if self.kind == "integer":
            if not isinstance(value, Integral) or int(value) < self.least:
                raise self._refusal(f"a whole number of {self.least} or more", value)
            return int(value)
        known = isinstance(value, str) and value in self.choices
        if self.kind == "choice" and self.choices and not known:
            raise self._refusal(f"one of {', '.join(map(repr, filter(None, self.choices)))}", value)
        return value

    def _range(self, value: Any) -> tuple[float | None, float | None] | None:
        ends = several(value)
        if len(ends) != 2 or not all(e is None or (isinstance(e, Real) and e == e) for e in ends):
            raise self._refusal("a low and a high number, either of which may be left out", value)
        low, high = (sign * math.inf if e is None else float(e) for e, sign in zip(ends, (-1, 1)))
        if low >= high:
            raise self._refusal("a low number and then a higher one", value)
        pair = None if math.isinf(low) else low, None if math.isinf(high) else high
        return None if pair == (None, None) else pair

    def _refusal(self, wanted: str, value: Any) -> InputError:
        return InputError(f"Set {self.name} to {wanted}, not {value!r}.")


def option(kind: str, default: Any, label: str, help: str, **more: Any) -> Any:
    """A dataclass's field that is an option."""
    return field(default=default, metadata={"option": Option(kind, default, label, help, **more)})


def options_of(kind: Any) -> dict[str, Option]:
    return {f.name: replace(f.metadata["option"], name=f.name) for f in fields(kind) if f.metadata}


def finite(value: Any, name: str, *, positive: bool = False) -> float:
    if not isinstance(value, Real) or not math.isfinite(value) or (positive and value <= 0):
        raise InputError(f"Set {name} to a number{' above zero' * positive}, not {value!r}.")
    return float(value)


def several(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _field_name(given: Any) -> str:
    if isinstance(given, Iterable) and not isinstance(given, str):
        raise InputError(f"Name each field with text, not with a {type(given).__name__}.")
    return "" if given is None else str(given)
