"""A named list of changes to the inputs, which can be stored and applied to any rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..data import cells
from ..data.fields import CategoryField
from ..data.reader import Reader
from ..data.schema import Schema, Values
from ..data.table import listed
from ..errors import InputError
from ..protocol import Array
from ..storage.documents import read_document, write_document

VERSION = 1
OPERATIONS = {
    "add": "Add",
    "multiply": "Multiply by",
    "set": "Set to",
    "at_most": "Cap at",
    "at_least": "Raise to at least",
    "copy": "Take the values of",
}
ARITHMETIC = {
    "add": np.add,
    "multiply": np.multiply,
    "at_most": np.minimum,
    "at_least": np.maximum,
}


@dataclass(frozen=True)
class Change:
    field: str
    operation: str  # a key of OPERATIONS
    value: float | str  # a number; a level, to set a category; a field's name, to copy it

    def __post_init__(self) -> None:
        if not isinstance(self.field, str):
            raise InputError(f"Name the input to change with text, not with {self.field!r}.")
        if self.operation not in OPERATIONS:
            raise InputError(
                f"There is no operation called “{self.operation}”. "
                f"The operations are {listed(list(OPERATIONS), 6)}."
            )
        value: Any = self.value
        if isinstance(value, (bool, np.bool_)):
            value = str(bool(value))
        elif isinstance(value, Real) and math.isfinite(value):
            value = _number(value, may_be_code=self.operation == "set")
        kinds = {"copy": (str,), "set": (str, float, int)}.get(self.operation, (float,))
        if not isinstance(value, kinds) or (isinstance(value, float) and not math.isfinite(value)):
            wanted = "the name of a field" if self.operation == "copy" else "a number"
            raise InputError(f"The change to “{self.field}” needs {wanted}, not {self.value!r}.")
        object.__setattr__(self, "value", value)

    def __str__(self) -> str:
        value = self.value if isinstance(self.value, str) else f"{self.value:,.10g}"
        if self.operation == "set" and not isinstance(self.value, str):
            code = str(cells.name(self.value))  # it may be a level, which must not be rounded
            value = code if abs(self.value) >= 1e10 else f"{float(code):,.10g}"
        phrases = {
            "add": f"{value.lstrip('-')} {'lower' if value.startswith('-') else 'higher'}",
            "multiply": f"multiplied by {value}",
            "set": f"set to {value}",
            "at_most": f"capped at {value}",
            "at_least": f"raised to at least {value}",
            "copy": f"taken from {value}",
        }
        return f"{self.field} {phrases[self.operation]}"


@dataclass(frozen=True)
class Scenario:
    name: str
    changes: Sequence[Change]  # made in order
    rebalance: Sequence[Sequence[str]] = ()  # groups of inputs whose sum stays the same

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError("Give the scenario a name.")
        changes = tuple(self.changes) if isinstance(self.changes, (list, tuple)) else ()
        if not changes or not all(isinstance(change, Change) for change in changes):
            raise InputError(f"Give the scenario “{self.name}” a list of one or more changes.")
        groups = tuple(() if isinstance(g, str) else tuple(g) for g in self.rebalance)
        names = [name for group in groups for name in group]
        if any(len(group) < 2 for group in groups) or len(set(names)) < len(names):
            raise InputError(
                "Set rebalance to a list of groups, each of two or more inputs, "
                "with no input named twice."
            )
        object.__setattr__(self, "changes", changes)
        object.__setattr__(self, "rebalance", groups)

    @property
    def description(self) -> str:
        words = listed(self.changes, len(self.changes), quoted=False)
        others = [name for _, rest in _rebalanced(self) for name in rest]
        if others:
            words += f" (offset in {listed(others, quoted=False)})"
        return words

    def to_json(self) -> str:
        return write_document("scenario", VERSION, asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Scenario:
        def build(content: Any) -> Scenario:
            changes = [Change(**change) for change in content["changes"]]
            return cls(content["name"], changes, content["rebalance"])

        return read_document(text, "scenario", VERSION, build)


def apply(scenario: Scenario, reader: Reader, data: Any, before: Values, chosen: Array) -> Values:
    """The values once the chosen rows have changed."""
    schema, inputs = reader.schema, before.inputs.copy()
    for change in scenario.changes:
        index = schema.position(change.field)
        operand = _operand(change, reader, data)
        if change.operation in ARITHMETIC:
            with np.errstate(over="ignore"):
                operand = ARITHMETIC[change.operation](inputs[:, index], operand)
        inputs[:, index] = np.where(chosen, operand, inputs[:, index])
    inputs[np.isinf(inputs)] = np.nan
    for names in _rebalanced(scenario):
        named, others = ([_share_position(schema, name) for name in part] for part in names)
        taken = (inputs[:, named] - before.inputs[:, named]).sum(axis=1, keepdims=True)
        sizes = np.maximum(inputs[:, others], 0)
        sizes[sizes.sum(axis=1) == 0] = 1
        shifted = inputs[:, others] - taken * sizes / sizes.sum(axis=1, keepdims=True)
        inputs[:, others] = np.maximum(shifted, np.minimum(inputs[:, others], 0))
    return replace(before, inputs=np.where(chosen[:, None], inputs, before.inputs))


def altered_columns(scenario: Scenario, schema: Schema, after: Values) -> dict[str, Array]:
    """The inputs that a scenario touches, as a user's table would hold them."""
    names = [change.field for change in scenario.changes]
    columns = {}
    for name in names + [name for _, others in _rebalanced(scenario) for name in others]:
        index = schema.position(name)
        field, column = schema.inputs[index], after.inputs[:, index]
        if isinstance(field, CategoryField):
            levels = np.array([*field.levels, None], object)
            column = levels[np.nan_to_num(column, nan=-1).astype(int)]
        columns[name] = column
    return columns


def _number(value: Any, *, may_be_code: bool) -> float:
    exact = may_be_code and isinstance(value, Integral) and abs(int(value)) >= cells.EXACT
    return int(value) if exact else float(value)


def _rebalanced(scenario: Scenario) -> list[tuple[list[str], list[str]]]:
    """For each group that has both: the members that the changes name, and the others."""
    named = {change.field for change in scenario.changes}
    splits = [
        ([name for name in group if name in named], [name for name in group if name not in named])
        for group in scenario.rebalance
    ]
    return [split for split in splits if all(split)]


def _share_position(schema: Schema, name: str) -> int:
    index = schema.position(name)
    if isinstance(schema.inputs[index], CategoryField):
        raise InputError(f"“{name}” is a category, so it cannot be rebalanced. Name only shares.")
    return index


def _operand(change: Change, reader: Reader, data: Any) -> Any:
    field, value = reader.schema.inputs[reader.schema.position(change.field)], change.value
    if not isinstance(field, CategoryField):
        if change.operation == "copy":
            return reader.numbers(data, str(value), "copied field")
        if isinstance(value, str):
            raise InputError(f"“{field.name}” is numeric. Set it to a number, not to “{value}”.")
        return float(value)
    if change.operation == "copy":
        return reader.levels(data, str(value), field)
    (code,) = field.read([value], ())
    if change.operation != "set":
        raise InputError(f"“{field.name}” is a category. Set it to a level, or copy another field.")
    if np.isnan(code):
        raise InputError(
            f"The fit did not see “{cells.name(value)}” in “{field.name}”. "
            f"Its levels are {listed(field.levels, 12)}."
        )
    return code
