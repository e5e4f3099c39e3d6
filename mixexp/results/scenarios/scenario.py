"""A named list of changes to the inputs, which can be stored and applied to any rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from ...data import cells
from ...data.fields import CategoryField, Field
from ...data.mapped.features import Features
from ...data.mapped.recipes import Neighbours
from ...data.reader import Reader, Reading
from ...data.schema import Schema, Values
from ...data.table import listed
from ...errors import InputError
from ...files.documents import read_document, stored, write_document
from ...protocol import Array
from ...wording.scenarios import description, phrase
from .balance import keep_sums
from .layers import Layers, made_with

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
    "add_features": "Add the features of",
    "remove_features": "Remove the features of",
}
ARITHMETIC = {"add": np.add, "multiply": np.multiply, "at_most": np.minimum, "at_least": np.maximum}
ARITHMETIC |= {"add_values": np.add, "add_people": np.add}
OF_FIELDS = ("copy", "add_values")
OF_FEATURES = ("add_features", "remove_features")


@dataclass(frozen=True)
class Change:
    field: str
    operation: str  # a key of OPERATIONS
    # A number; a level, to set a category; the name of a field to copy or add; or features.
    value: Any

    def __post_init__(self) -> None:
        if not isinstance(self.field, str):
            raise InputError(f"Name the input to change with text, not with {self.field!r}.")
        if self.operation not in OPERATIONS:
            raise InputError(
                f"There is no operation called “{self.operation}”. "
                f"The operations are {listed(list(OPERATIONS), 12)}."
            )
        value = self.value
        if self.operation in OF_FEATURES:
            role = f"the features that change “{self.field}”"
            object.__setattr__(self, "value", Features.read(value, role))
            return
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
    def drawn(self) -> bool:
        """Whether it adds or removes features."""
        return any(change.operation in OF_FEATURES for change in self.changes)

    @property
    def description(self) -> str:
        return description(self.changes, _offset(self, self.rebalance or ()), 0)

    def to_json(self) -> str:
        keys = {Scenario: "name changes rebalance", Change: "field operation value"}
        content = stored(self, keys)
        for change in (each for each in content["changes"] if each["operation"] in OF_FEATURES):
            change["value"] = change["value"].to_geojson()
        return write_document("scenario", VERSION, content)

    @classmethod
    def from_json(cls, text: str) -> Scenario:
        def build(content: Any) -> Scenario:
            for change in (each for each in content["changes"] if each["operation"] in OF_FEATURES):
                change["value"] = Features.from_geojson(change["value"])
            changes = [Change(**change) for change in content["changes"]]
            return cls(content["name"], changes, content["rebalance"])

        return read_document(text, "scenario", VERSION, build)


def apply(
    scenario: Scenario,
    reader: Reader,
    data: Any,
    reading: Reading,
    chosen: Array,
    per_person: Callable[[str], float],
) -> tuple[Values, str]:
    """The values once the chosen rows have changed, and what was done, in words.

    Features and neighbours reach other rows too. `per_person` gives how far one person, shared
    among the chosen rows, moves an input.
    """
    schema, before = reader.schema, reading.values
    after = replace(before, inputs=before.inputs.copy(), sources=before.sources.copy())
    layers = Layers(schema, reading.ground.points)
    for change in scenario.changes:
        if change.operation in OF_FEATURES:
            edit = layers.add if change.operation == "add_features" else layers.remove
            edit(change.field, change.value, after)
            continue
        column, operand = schema.column(after, change.field), _operand(change, reader, data)
        if change.operation == "add_people":
            operand *= per_person(change.field)
        if change.operation in ARITHMETIC:
            with np.errstate(over="ignore"):
                operand = ARITHMETIC[change.operation](column, operand)
        column[:] = np.where(chosen, operand, column)
    layers.require_some()
    for values in (after.inputs, after.sources):
        values[np.isinf(values)] = np.nan
    named, groups = {change.field for change in scenario.changes}, kept_groups(scenario, schema)
    unchosen = replace(before, inputs=np.where(chosen[:, None], before.inputs, after.inputs))
    balanced, limited = keep_sums(reader, unchosen, after, named, groups)
    after = replace(after, inputs=np.where(chosen[:, None], balanced.inputs, after.inputs))
    phrases = [phrase(schema.alias(c.field), c.operation, c.value) for c in scenario.changes]
    words = description(phrases, list(map(schema.alias, _offset(scenario, groups))), limited)
    return reading.ground.spread(schema, before, after), words


def altered_columns(scenario: Scenario, schema: Schema, after: Values) -> dict[str, Array]:
    """The inputs that a scenario touches, as a user's table would hold them."""
    names = [change.field for change in scenario.changes]
    names += _offset(scenario, kept_groups(scenario, schema))
    for change in (each for each in scenario.changes if each.operation in OF_FEATURES):
        names += map(str, made_with(schema, change.field))
    names += [e.name for e in schema.made if isinstance(e, Neighbours) and e.input in names]
    columns = {}
    for name in names:
        field, column = _field(schema, name), schema.column(after, name)
        if isinstance(field, CategoryField):
            levels = np.array([*field.levels, None], object)
            column = levels[np.nan_to_num(column, nan=-1).astype(int)]
        columns[name] = column
    return columns


def _field(schema: Schema, name: str) -> Field:
    sources = {field.name: field for field in schema.sources}
    return sources.get(name) or schema.inputs[schema.position(name)]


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
    field, value = _field(reader.schema, change.field), change.value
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
