"""A scenario as it was typed, which may be unfinished, with the areas that it applies to."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from qgis.PyQt.QtCore import QLocale

from ... import mixexp
from ...mixexp.readers import NO_ANSWERS, Answers, listed
from ..layers.drawing import Drawing
from ..translation import tr
from .picks import Picks

# Operations of the panel's own, which reach the engine as a column.
EXPRESSION, PLANNED = "expression", "planned"
MOVES = "the plan"


@dataclass(frozen=True)
class Budget:
    """As it was typed."""

    input: str = ""
    amount: str = ""  # the budget, or the goal
    limit: str = ""  # this and the next three are each a number, a field or an expression
    cost: str = ""
    floor: str = ""
    cap: str = ""
    goal: bool = False
    in_people: bool = True
    whole: bool = False


@dataclass(frozen=True)
class Plan:
    name: str
    changes: Sequence[Sequence[str]] = ()  # each an input, an operation and a value
    expression: str = ""  # chooses the areas; blank for all
    picks: Picks | None = None  # the areas picked on the map, in place of an expression
    rebalance: bool = True  # the wholes that the model found
    shares: Sequence[str] = ()  # another group of inputs whose sum stays the same
    budget: Budget | None = None  # to be shared out, in place of the changes
    moves: Picks | None = None  # with their amounts, if it was kept from a budget
    origin: Sequence[str] = ()  # what was said of it then, its aim, and the result that both are of
    drawn: Sequence[Drawing] = ()  # made before the changes

    @property
    def stated(self) -> bool:
        return bool(self.changes or self.drawn)

    @property
    def inputs(self) -> set[str]:
        """Those that it names."""
        return {self.budget.input} if self.budget else {change[0] for change in self.changes}

    @property
    def expressions(self) -> list[str]:
        """All that may be one."""
        budget = self.budget or Budget()
        typed = [value for _, operation, value in self.changes if operation == EXPRESSION]
        return [self.expression, *typed, budget.limit, budget.cost, budget.floor, budget.cap]

    def scenario(self, model: mixexp.Model) -> mixexp.Scenario:
        changes = [change for drawing in self.drawn for change in drawing.changes()]
        changes += [_change(model, *row) for row in self.changes]
        return mixexp.Scenario(self.name, changes, self.sums(model))

    def sums(self, model: mixexp.Model) -> list[Sequence[str]]:
        """The groups of inputs whose sums are kept."""
        # A ticked group takes the place of any whole that it overlaps, but only if it has a use.
        shares = self.shares if self.inputs & set(self.shares) else ()
        wholes = model.wholes if self.rebalance else []
        groups: list[Sequence[str]] = [w for w in wholes if not set(w) & set(shares)]
        if len(self.shares) == 1:
            raise mixexp.InputError(
                tr("Choose the inputs that share a sum with “{name}”.").format(name=self.shares[0])
            )
        return [*groups, *filter(None, [shares])]


@dataclass(frozen=True)
class Counting:
    """How areas add up. A layer's scenarios share it, so that they can be compared."""

    weights: str | None = None
    per: float | None = None  # until the user or the model has said
    by: str | None = None
    label: str | None = None  # the class that is counted
    lower_is_better: bool | None = None  # until the user has said
    time: str | None = None  # for a model of several, if not the latest

    def suited_to(self, model: mixexp.Model) -> Counting:
        """Scenarios carry over to a new fit of the same fields, which may be of another family."""
        return Counting(
            self.weights if has_population(model) else None,
            (self.per or model.per) if mixexp.FAMILIES[model.family].measured else None,
            self.by,
            self.label if self.label in model.class_names else None,
            self.lower_is_better,
            self.time if model.time else None,
        )


@dataclass
class Book:
    """The scenarios of one layer."""

    counting: Counting = field(default_factory=Counting)
    plans: list[Plan] = field(default_factory=list)
    current: int = 0
    answers: Answers = NO_ANSWERS  # to the stops that the layer has raised
    planning: Plan = field(default_factory=lambda: Plan(tr("Plan"), budget=Budget()))


def has_population(model: mixexp.Model) -> bool:
    """A count with no exposure is already in cases."""
    return not mixexp.FAMILIES[model.family].rate or model.exposure is not None


def amount(text: str, purpose: str) -> float:
    """As `number`, but as money is written, with its thousands parted."""
    mark = "" if QLocale().decimalPoint() == "," else ","  # a point is always a decimal mark
    grouped = re.fullmatch(rf"-?[1-9]\d{{0,2}}([{mark} ]\d{{3}})+", text.strip())
    return number(re.sub("[, ]", "", text) if grouped else text, purpose)


def number(text: str, purpose: str) -> float:
    """A decimal point always works, and so does the user's own decimal mark."""
    try:
        value = float(text.replace(QLocale().decimalPoint(), ".").replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        if text.strip():
            message = tr("Type a plain number for {purpose}, not “{text}”.")
            raise mixexp.InputError(message.format(purpose=purpose, text=text))
        raise mixexp.InputError(tr("Type a plain number for {purpose}.").format(purpose=purpose))
    return value


def _change(model: mixexp.Model, name: str, operation: str, value: str) -> mixexp.Change:
    if name not in (*model.inputs, *model.needs):
        message = tr("“{name}” is not an input of the model. Its inputs are {inputs}.")
        raise mixexp.InputError(message.format(name=name, inputs=listed(model.inputs, 12)))
    if operation in (EXPRESSION, PLANNED):
        return mixexp.Change(
            name, *(("copy", value) if operation == EXPRESSION else ("add_values", MOVES))
        )
    if operation in mixexp.OF_FIELDS or (operation == "set" and name in model.levels):
        return mixexp.Change(name, operation, value)
    return mixexp.Change(
        name, operation, number(value, tr("the change to “{name}”").format(name=name))
    )
