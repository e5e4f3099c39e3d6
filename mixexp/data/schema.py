"""Which fields a model uses, and their values in the user's units."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import InputError
from ..protocol import ABSENT, Array, ByRow, is_censored
from ..spec.families import FAMILIES, Family
from . import cells, margins
from .bounds import Ends
from .fields import ClassField, Field, NumberField
from .findings import NO_ANSWERS, Answers
from .groups import Grouping
from .mapped.recipes import Neighbours, OfFeatures, Recipe
from .table import Column, Table, listed
from .times import Times
from .wholes import Whole

NO_PLACE = "its place is read as missing"
MOST_DEGREES = (360.001, 90.001)
WHOLE = 1e-9  # a count worked out from a percentage may miss a whole number by this share


@dataclass(frozen=True)
class Values(ByRow):
    """Rows in the user's units. NaN is missing."""

    inputs: Array  # (row, input); a category is the position of its level
    coordinates: Array  # (row, 2), or (row, 0) for a model without places
    sizes: Array  # (row,): the weights or the exposure
    target: Array  # (row,): a measurement, a number of cases, or the position of a class
    bounds: Array = ABSENT  # these three are as in Rows
    groups: Array = ABSENT
    errors: Array = ABSENT
    sources: Array = ABSENT  # (row, source), as in Schema
    moments: Array = ABSENT  # (row, 1), as in Times
    usual: Array = ABSENT  # as in Rows

    @property
    def predictable(self) -> Array:
        needed = np.hstack([self.inputs, self.coordinates, self.moments])
        return np.asarray(np.isfinite(needed).all(axis=1))

    @property
    def censored(self) -> Array:
        return is_censored(self.bounds)

    @property
    def exact(self) -> Array:
        """The target, with NaN in place of the stand-ins for bounds."""
        return np.where(self.censored, np.nan, self.target)


@dataclass(frozen=True)
class Schema:
    target: NumberField | ClassField
    inputs: tuple[Field, ...]
    dropped: tuple[str, ...]  # constant or derived inputs, which are never read again
    weights: NumberField | None
    coords: tuple[NumberField, ...]  # x and y, or empty if the places came from a geometry
    spatial: bool
    crs: str | None
    geographic: bool
    missing: tuple[str, ...]
    family: str
    exposure: NumberField | None
    relative_risk: bool = False  # whether the exposure is a field of expected counts
    per: float | None = None  # 100 for a percentage, N for a rate per N, 1 for a plain amount
    derived: tuple[tuple[str, str], ...] = ()  # inputs, each with the one it is a function of
    wholes: tuple[Whole, ...] = ()
    answers: Answers = NO_ANSWERS  # those that the fit needed, which hold for later data too
    groupings: tuple[Grouping, ...] = ()
    limits: Ends = (None, None)  # that means and intervals stay within
    censored: Ends = (None, None)  # a target at or beyond either is only a bound
    zeros_shown: bool = False  # whether the target's zeros are given, so that "<5" is above zero
    margin: NumberField | None = None  # the target's published margin of error
    recipes: tuple[Recipe, ...] = ()  # of the inputs that come from the map
    sources: tuple[NumberField, ...] = ()  # no inputs themselves, but averaged over neighbours
    revealing: tuple[str, ...] = ()  # inputs whose features are the fitted rows themselves
    steady: tuple[str, ...] = ()  # effects of which the areas' changes over time tell nothing
    chosen: int | None = None  # the class that a view of a model is about; never saved
    aliases: tuple[tuple[str, str], ...] = ()  # what results call some fields; never saved
    base: int = 1  # words and pictures give a small rate as so many per this; never saved

    @property
    def kind(self) -> Family:
        return FAMILIES[self.family]

    @property
    def time(self) -> Times | None:
        """If the same areas are there at several times. The grouping before it is the area."""
        return next((each for each in self.groupings if isinstance(each, Times)), None)

    @property
    def districts(self) -> tuple[Grouping, ...]:
        return self.groupings[:-2] if self.time else self.groupings

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.inputs]

    @property
    def made(self) -> list[Recipe]:
        """The inputs in use that the engine works out, in the order in which it must."""
        used = [each for each in self.recipes if each.name not in self.dropped]
        return [
            each for kind in (OfFeatures, Neighbours) for each in used if isinstance(each, kind)
        ]

    @cached_property
    def unmade(self) -> Schema:
        """With the fields that the data must hold as its inputs."""
        made = {each.name for each in self.made}
        read = [field for field in self.inputs if field.name not in made]
        return replace(self, inputs=(*read, *self.sources), recipes=(), sources=())

    def column(self, values: Values, name: str) -> Array:
        """Of an input or a source."""
        sources = [field.name for field in self.sources]
        if name in sources:
            return values.sources[:, sources.index(name)]
        return values.inputs[:, self.position(name)]

    @property
    def options(self) -> dict[str, Any]:
        """The options of a fit that would read the data in this way."""
        numbers = [f for f in self.fields if isinstance(f, NumberField)]
        marks = {field.decimal for field in numbers if field.decimal_known}
        recipes = {each.name: each for each in self.recipes}
        return {
            "target": self.target.name,
            "inputs": tuple(recipes.get(name, name) for name in self.names),
            "categories": tuple(f.name for f in self.inputs if not isinstance(f, NumberField)),
            "weights": self.weights and self.weights.name,
            "exposure": self.exposure and self.exposure.name,
            "margin": self.margin and self.margin.name,
            "groups": next((each.name for each in self.districts if each.named), None),
            "area": self.groupings[-2].name if self.time else None,
            "time": self.time.name if self.time else None,
            "per": self.per,
            "censored": self.censored if self.caps else None,
            "coords": tuple(field.name for field in self.coords),
            "crs": self.crs if self.coords else None,
            "missing": self.missing,
            "decimal": marks.pop() if len(marks) == 1 else None,
            "as_is": self.answers.as_is,
            "fix": self.answers.fix,
        }

    def alias(self, name: str) -> str:
        return dict(self.aliases).get(name, name)

    def of_class(self, number: int) -> Schema:
        """The target becomes whether a row is in that class."""
        return replace(self, family="binomial", chosen=number)

    @property
    def classes(self) -> tuple[str, ...]:
        """Those along the last axis of a mean. Empty where the mean is one number."""
        whole = self.chosen is None
        return self.target.levels if isinstance(self.target, ClassField) and whole else ()

    @property
    def yes_or_no(self) -> bool:
        return self.kind.trials and self.exposure is None

    @property
    def ceiling(self) -> float:
        """The most that the family allows a mean to be."""
        return 1 if self.kind.probability else np.inf

    @property
    def possible_means(self) -> tuple[float, float]:
        """By the family or by the limits. An open end is infinite."""
        low, high = self.limits if self.kind.measured else (0, self.ceiling)
        return -np.inf if low is None else low, np.inf if high is None else high

    @property
    def caps(self) -> list[float]:
        return [end for end in self.censored if end is not None]

    @property
    def size(self) -> NumberField | None:
        return self.exposure or self.weights

    @property
    def event(self) -> str:
        """What a target of yes or no says of a row."""
        if isinstance(self.target, ClassField) and self.chosen is not None:
            return f"{self.alias(self.target.name)} is {self.target.levels[self.chosen]}"
        return f"{self.alias(self.target.name)} is 1"

    @property
    def quantity(self) -> str:
        """What the mean is, for a label."""
        name = self.alias(self.target.name)
        if self.chosen is not None:
            return f"probability that {self.event}"
        if self.kind.probability:
            return f"probability of {'each class of ' * bool(self.classes)}{name}"
        if self.relative_risk:
            return f"relative risk of {name}"
        return f"{name} per unit of {self.alias(self.exposure.name)}" if self.exposure else name

    @property
    def subject(self) -> str:
        """The quantity, for the middle of a sentence."""
        article = self.relative_risk or self.kind.probability
        return "the " * article + self.quantity

    def outcomes(self, values: Values) -> Array:
        """Each row's target, as an engine's draws take it but for scaling. NaN if it has none."""
        target = values.target
        if self.chosen is not None:
            return np.where(np.isnan(target), np.nan, target == self.chosen)
        return np.where(values.sizes > 0, target, np.nan) if self.exposure else target

    def observed(self, values: Values) -> Array:
        """The target on the mean's scale: (row,), or (row, class) of 0 and 1. NaN for a bound."""
        if self.classes:
            views = map(self.of_class, range(len(self.classes)))
            return np.column_stack([view.outcomes(values) for view in views])
        outcomes = np.where(values.censored, np.nan, self.outcomes(values))
        return outcomes / (values.sizes if self.exposure else 1)

    @property
    def used_inputs(self) -> list[Field]:
        return [field for field in self.inputs if field.name not in self.dropped]

    def used(self, values: Values) -> list[tuple[Field, Array]]:
        """Each input in use, with its column."""
        return [(f, c) for f, c in zip(self.inputs, values.inputs.T) if f.name not in self.dropped]

    def numbers(self, values: Values) -> dict[str, Array]:
        """The columns of the numeric inputs in use."""
        return {f.name: column for f, column in self.used(values) if isinstance(f, NumberField)}

    def columns(self, values: Values) -> list[tuple[str, Array]]:
        """Of every field of numbers but the coordinates. A field with two roles comes twice."""
        outcome = [(self.target, values.target), (self.size, values.sizes)]
        numeric = [(f.name, column) for f, column in outcome if isinstance(f, NumberField)]
        return [*self.numbers(values).items(), *numeric]

    @property
    def fields(self) -> list[Field]:
        others = self.size, self.margin, *self.coords
        return list(filter(None, [self.target, *self.used_inputs, *others]))

    @property
    def columns_read(self) -> list[str]:
        """The names of all fields but the coordinates. Later data needs only the inputs."""
        others = filter(None, [*self.sources, self.size, self.margin, *self.groupings])
        return list(dict.fromkeys(field.name for field in (self.target, *self.inputs, *others)))

    def with_numbers(self, change: Callable[[NumberField], NumberField]) -> Schema:
        """With `change` made to each field of numbers in use."""
        new: dict[Any, Any] = {f: change(f) for f in self.fields if isinstance(f, NumberField)}
        return replace(
            self,
            target=new.get(self.target, self.target),
            inputs=tuple(new.get(field, field) for field in self.inputs),
            weights=new.get(self.weights),
            exposure=new.get(self.exposure),
            margin=new.get(self.margin),
            coords=tuple(new[field] for field in self.coords),
        )

    def position(self, name: str) -> int:
        """Of an input that a question would change."""
        for base in (base for derived, base in self.derived if derived == name):
            raise InputError(f"“{name}” is a function of “{base}”. Change “{base}” instead.")
        if name in self.dropped:
            raise InputError(
                f"“{name}” was constant in the fit, so the model knows nothing of changing it. "
                "Choose another input."
            )
        names = self.names
        if name not in names:
            for each in self.recipes:
                if isinstance(each, Neighbours) and each.input == name:
                    raise InputError(
                        f"The model sees “{name}” only through “{each.name}”. Choose that, or fit "
                        f"again with “{name}” as an input too."
                    )
            raise InputError(
                f"“{name}” is not an input of this model. Its inputs are {listed(names, 12)}."
            )
        return names.index(name)

    def require_changing(self, name: str) -> None:
        if name in self.steady:
            raise InputError(
                f"“{name}” hardly changes within areas, so its effect is unknown that way. Choose "
                "another input, or fit one time alone to go by how areas differ."
            )

    def read(self, table: Table) -> Values:
        """The exact values alone. The target and the sizes are NaN if the table lacks them."""
        inputs = np.zeros((len(table), len(self.inputs)))
        for index, field in enumerate(self.inputs):
            if field.name not in self.dropped:
                inputs[:, index] = field.read(table.column(field.name), self.missing)
        places, numbers = (
            self.coordinates(table),
            {f.name: c for f, c in zip(self.inputs, inputs.T)},
        )
        groups = [each.read(table, self.missing, numbers, places) for each in self.groupings]
        return Values(
            inputs,
            places,
            *self.read_outcome(table),
            groups=np.reshape(groups, (len(groups), len(table))).T,
            errors=self._errors(table),
            moments=self.time.moments_of(table, self.missing)[:, None] if self.time else ABSENT,
        )

    def _errors(self, table: Table) -> Array:
        if self.margin is None:
            return np.empty((len(table), 0))
        return margins.standard_errors(self.margin.name, self.read_optional(table, self.margin))

    def read_outcome(self, table: Table) -> tuple[Array, Array]:
        """The sizes and the target. An exposure may be zero, and a weight may not."""
        sizes, target = (self.read_optional(table, field) for field in (self.size, self.target))
        sizes[sizes < 0 if self.exposure else sizes <= 0] = np.nan
        if not self.kind.measured:
            for column in (sizes, target):
                whole = np.isclose(column, column.round(), rtol=WHOLE, atol=0)
                column[whole] = column[whole].round()
        return sizes, target

    def read_optional(self, table: Table, field: Field | None) -> Array:
        if field is None or field.name not in table.columns:
            return np.full(len(table), np.nan)
        column = table.column(field.name)
        flags = field == self.target and self.yes_or_no and isinstance(field, NumberField)
        return field.read(as_flags(column) if flags else column, self.missing)

    def coordinates(self, table: Table) -> Array:
        if not self.spatial:
            return np.empty((len(table), 0))
        if self.has_coords(list(table.columns)):
            return np.column_stack([self.read_optional(table, field) for field in self.coords])
        return np.array(table.coordinates, float)

    def has_coords(self, names: list[str]) -> bool:
        return bool(self.coords) and all(field.name in names for field in self.coords)

    def faults(self, table: Table, values: Values, row: int) -> list[str]:
        """Why a row cannot be predicted."""
        faults = [
            field.fault(table.column(field.name)[row], self.missing)
            for field, value in zip(self.inputs, values.inputs[row])
            if np.isnan(value)
        ]
        if self.time and np.isnan(values.moments[row, 0]):
            faults.append(f"“{self.time.name}” has no usable value")
        placed = np.isfinite(values.coordinates[row])
        if self.has_coords(list(table.columns)):
            lost = [field for field, known in zip(self.coords, placed) if not known]
            faults += [field.fault(table.column(field.name)[row], self.missing) for field in lost]
        elif not placed.all():
            drawn = table.coordinates is not None and np.isfinite(table.coordinates[row]).all()
            faults.append(NO_PLACE if drawn else "it has no geometry")
        return faults

    def require_degrees(self, coordinates: Array, label: Callable[[int], str]) -> None:
        """Metres labelled as degrees, or swapped axes, would give a silently wrong map."""
        if not self.geographic:
            return
        placed = np.isfinite(coordinates).all(axis=1)
        for row in np.flatnonzero(placed & (np.abs(coordinates) > MOST_DEGREES).any(axis=1)):
            x, y = coordinates[row]
            raise InputError(
                f"The CRS is in degrees, but {label(int(row))} is at {x:.10g}, {y:.10g}, which are "
                "not a longitude and a latitude. Set the correct CRS, check that longitude comes "
                "first, or correct that row."
            )


def as_flags(column: Column) -> Column:
    """With 1 and 0 in place of words such as yes and no."""
    truths = (cells.truth(value) if isinstance(value, str) else None for value in column)
    return [value if truth is None else truth for value, truth in zip(column, truths)]
