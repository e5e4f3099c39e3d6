"""A named list of changes to the inputs, which can be stored and applied to any rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from ...data import cells
from ...data.fields import CategoryField
from ...data.reader import Reader
from ...data.schema import Schema, Values
from ...data.table import listed
from ...errors import InputError
from ...files.documents import read_document, stored, write_document
from ...protocol import Array
from ...wording.scenarios import description, phrase
from .balance import keep_sums

VERSION = 2  # in 1, rebalance is always a list
OPERATIONS = {
    "add": "Add",
    "multiply": "Multiply by",
    "set": "Set to",
    "at_most": "Cap at",
    "at_least": "Raise to at least",
    "copy": "Take the values of",
    "add_values": "Add the values of",
    "add_people": "Add people, in all",
}
ARITHMETIC = {"add": np.add, "multiply": np.multiply, "at_most": np.minimum, "at_least": np.maximum}
ARITHMETIC |= {"add_values": np.add, "add_people": np.add}
OF_FIELDS = ("copy", "add_values")


@dataclass(frozen=True)
class Change:
    field: str
    operation: str  # a key of OPERATIONS
    value: float | str  # a number; a level, to set a category; the name of a field to copy or add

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
        kinds = {**dict.fromkeys(OF_FIELDS, (str,)), "set": (str, float, int)}.get(
            self.operation, (float,)
        )
        if not isinstance(value, kinds) or (isinstance(value, float) and not math.isfinite(value)):
            wanted = "the name of a field" if self.operation in OF_FIELDS else "a number"
            raise InputError(f"The change to “{self.field}” needs {wanted}, not {self.value!r}.")
        object.__setattr__(self, "value", value)

    def __str__(self) -> str:
        return phrase(self.field, self.operation, self.value)


@dataclass(frozen=True)
class Scenario:
    name: str
    changes: Sequence[Change]  # made in order
    # Groups of inputs whose sum stays the same. None stands for the wholes of the model.
    rebalance: Sequence[Sequence[str]] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError("Give the scenario a name.")
        changes = tuple(self.changes) if isinstance(self.changes, (list, tuple)) else ()
        if not changes or not all(isinstance(change, Change) for change in changes):
            raise InputError(f"Give the scenario “{self.name}” a list of one or more changes.")
        object.__setattr__(self, "changes", changes)
        if self.rebalance is not None:
            object.__setattr__(self, "rebalance", _checked_groups(self.rebalance))

    @property
    def description(self) -> str:
        return description(self.changes, _offset(self, self.rebalance or ()), 0)

    def to_json(self) -> str:
        keys = {Scenario: "name changes rebalance", Change: "field operation value"}
        return write_document("scenario", VERSION, stored(self, keys))

    @classmethod
    def from_json(cls, text: str) -> Scenario:
        def build(content: Any) -> Scenario:
            changes = [Change(**change) for change in content["changes"]]
            return cls(content["name"], changes, content["rebalance"])

        return read_document(text, "scenario", VERSION, build)


def apply(
    scenario: Scenario,
    reader: Reader,
    data: Any,
    before: Values,
    chosen: Array,
    per_person: Callable[[str], float],
) -> tuple[Values, str]:
    """The values once the chosen rows have changed, and what was done, in words.

    `per_person` gives how far one person, shared among those rows, moves an input.
    """
    schema, inputs = reader.schema, before.inputs.copy()
    for change in scenario.changes:
        index = schema.position(change.field)
        operand = _operand(change, reader, data)
        if change.operation == "add_people":
            operand *= per_person(change.field)
        if change.operation in ARITHMETIC:
            with np.errstate(over="ignore"):
                operand = ARITHMETIC[change.operation](inputs[:, index], operand)
        inputs[:, index] = np.where(chosen, operand, inputs[:, index])
    inputs[np.isinf(inputs)] = np.nan
    after = replace(before, inputs=np.where(chosen[:, None], inputs, before.inputs))
    named, groups = {change.field for change in scenario.changes}, kept_groups(scenario, schema)
    after, limited = keep_sums(reader, before, after, named, groups)
    after = replace(after, inputs=np.where(chosen[:, None], after.inputs, before.inputs))
    phrases = [phrase(schema.alias(c.field), c.operation, c.value) for c in scenario.changes]
    return after, description(phrases, list(map(schema.alias, _offset(scenario, groups))), limited)


def altered_columns(scenario: Scenario, schema: Schema, after: Values) -> dict[str, Array]:
    """The inputs that a scenario touches, as a user's table would hold them."""
    names = [change.field for change in scenario.changes]
    columns = {}
    for name in names + _offset(scenario, kept_groups(scenario, schema)):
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


def _checked_groups(given: Any) -> tuple[tuple[str, ...], ...]:
    def is_list(value: Any) -> bool:
        return isinstance(value, Iterable) and not isinstance(value, str)

    groups = tuple(tuple(g) if is_list(g) else () for g in (given if is_list(given) else [given]))
    names = [name for group in groups for name in group]
    if any(len(group) < 2 for group in groups) or len(set(names)) < len(names):
        raise InputError(
            "Set rebalance to a list of groups, each of two or more inputs, with no input named "
            "twice. Leave it unset for the model's wholes, or give [] for no rebalancing."
        )
    return groups


def kept_groups(scenario: Scenario, schema: Schema) -> Sequence[Sequence[str]]:
    if scenario.rebalance is None:
        return [whole.names for whole in schema.wholes]
    return scenario.rebalance


def _offset(scenario: Scenario, groups: Sequence[Sequence[str]]) -> list[str]:
    """The inputs that give way."""
    named = {change.field for change in scenario.changes}
    return [name for group in groups if named & set(group) for name in group if name not in named]


def _operand(change: Change, reader: Reader, data: Any) -> Any:
    field, value = reader.schema.inputs[reader.schema.position(change.field)], change.value
    if not isinstance(field, CategoryField):
        if change.operation in OF_FIELDS:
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
