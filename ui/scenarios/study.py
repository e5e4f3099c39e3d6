"""A layer's features put to a model: the one path behind both the dock and Processing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Optional

import numpy as np
from qgis.core import QgsFeature

from ... import mixexp
from ...mixexp import Allocation, Control, Progress, ScenarioEffect, wording
from ..layers.read import Source
from ..layers.result import Changes
from ..layers.values import Array
from ..translation import tr
from .picks import Picks, pick_among
from .plan import EXPRESSION, MOVES, PLANNED, Budget, Counting, Plan, amount, number

Watcher = Optional[Callable[[Progress], None]]


class Study:
    """Make and use it in a worker thread."""

    def __init__(self, source: Source, model: mixexp.Model, control: Control) -> None:
        self.source, self.control = source, control
        self.made: dict[str, Any] = {}  # columns that are worked out, which `table` can add
        self._renamed = source.find(model.fields)
        self.model = source.aliased(model)
        control.report(tr("Reading the layer"), 0)
        self.features = source.read(control)
        if not self.features:
            raise mixexp.InputError(
                tr("“{name}” has no features. Choose another layer.").format(name=source.name)
            )

    def table(self, extras: Iterable[str | None] = ()) -> mixexp.Table:
        """The model's columns, and `extras`."""
        names = [name for name in extras if name and name not in self.made]
        self.source.require([*(n for n in self.model.needs if n not in self.model.recipes), *names])
        own = self.source.table_for(self.model, self.features)
        columns = {**own.columns, **self.source.columns(self.features, names), **self.made}
        return replace(own, columns=columns)

    def warnings(self) -> list[str]:
        """About the layer. It is refused if none of it can be predicted."""
        found = self.model.inspect(self.table())
        warnings = list(found.notes)
        if found.first:
            count, first = found.unpredictable, found.first
            text = tr("There is no result for {count:,} features, such as {first}: {faults}.")
            if count == 1:
                text = tr("There is no result for 1 feature, {first}: {faults}.")
            warnings.append(text.format(count=count, first=first.label, faults=first.reason))
        if found.unpredictable == found.rows:
            raise mixexp.InputError(" ".join([*warnings, tr("Check the layer's inputs.")]))
        return list(filter(None, [self._renamed, *warnings]))

    def prepared(self, plan: Plan) -> tuple[mixexp.Scenario, Array | None, list[Any], str]:
        """The scenario, its areas, the other columns that it reads, and any warning."""
        if not self.model.inputs:
            raise mixexp.InputError(wording.NO_INPUTS)
        scenario, chosen, warnings = plan.scenario(self.model), self._chosen(plan), []
        if plan.picks and chosen is not None:
            warnings.append(plan.picks.warning(int(chosen.sum())))
        for _, operation, value in plan.changes:
            if operation == EXPRESSION:
                self.made[value] = self.source.expressions.numbers(self.features, value)
            elif operation == PLANNED:
                moves = plan.moves or Picks()
                amounts, share = (
                    moves.amounts(self.source, self.features),
                    number(value, tr("the plan")),
                )
                self.made[MOVES] = [
                    share * amounts.get(row, 0) for row in range(len(self.features))
                ]
                warnings.append(moves.warning(len(amounts)))
        read = [str(c.value) for c in scenario.changes if c.operation in mixexp.OF_FIELDS]
        return scenario, chosen, list(read), wording.caveats(*warnings)

    def what_if(self, plan: Plan, counting: Counting, progress: Watcher = None) -> ScenarioEffect:
        scenario, chosen, read, warning = self.prepared(plan)
        effect = self.model.what_if(
            self.table([counting.weights, counting.by, *read]),
            scenario,
            lower_is_better=counting.lower_is_better,
            **self._keywords(chosen, counting, progress),
        )
        return _qualified(effect, plan, warning)

    def allocate(self, plan: Plan, counting: Counting, progress: Watcher = None) -> Allocation:
        budget, chosen = plan.budget or Budget(), self._chosen(plan)
        if counting.lower_is_better is None:
            text = tr("Say whether a lower or a higher {quantity} is better.")
            raise mixexp.InputError(text.format(quantity=self.model.quantity))
        texts = {
            "limit": budget.limit,
            "cost": budget.cost,
            "floor": budget.floor,
            "cap": budget.cap,
        }
        terms = {role: self._amount(text) for role, text in texts.items() if text.strip()}
        fields = [each for each in terms.values() if isinstance(each, str)]
        terms["goal" if budget.goal else "budget"] = amount(budget.amount, tr("the budget or goal"))
        if "limit" not in terms:
            raise mixexp.InputError(tr("Give the farthest move, such as -5."))
        found = self.model.allocate(
            self.table([counting.weights, counting.by, *fields]),
            budget.input,
            in_people=budget.in_people,
            whole=budget.whole,
            lower_is_better=counting.lower_is_better,
            rebalance=plan.sums(self.model),
            name=plan.name,
            **terms,
            **self._keywords(chosen, counting, progress),
        )
        warning = plan.picks.warning(int(chosen.sum())) if plan.picks and chosen is not None else ""
        return replace(found, effect=_qualified(found.effect, plan, warning))

    def lasting(self, plan: Plan) -> Plan:
        """For later use on the whole layer, of which these features may be only a selection."""
        if self.source.whole:
            return plan
        chosen = self._chosen(plan)
        ids = [each.id() for row, each in enumerate(self.features) if chosen is None or chosen[row]]
        return replace(plan, expression="", picks=pick_among(self.source, self.features, ids))

    def kept(self, found: Allocation, plan: Plan) -> Plan:
        return kept(found, plan, self.features, partial(pick_among, self.source, self.features))

    def changes(self, found: ScenarioEffect | Allocation, plan: Plan) -> Changes:
        effect, budget = (found.effect, found) if isinstance(found, Allocation) else (found, None)
        return Changes(self.source, self.features, self.model, effect, budget, plan.drawn)

    def _keywords(
        self, chosen: Array | None, counting: Counting, progress: Watcher
    ) -> dict[str, Any]:
        counted = {name: getattr(counting, name) for name in ("weights", "per", "by", "time")}
        watched = {"progress": progress, "cancelled": self.control.cancelled}
        return {"where": chosen, **counted, **watched}

    def _amount(self, text: str) -> Any:
        """A number, or the name of a column: a field's, or that of an expression's values."""
        with suppress(mixexp.InputError):
            return amount(text, "")
        if self.source.field_for(text) not in self.source.fields.names():
            self.made[text] = self.source.expressions.numbers(self.features, text)
        return text

    def _chosen(self, plan: Plan) -> Array | None:
        if plan.picks is not None:
            chosen = np.zeros(len(self.features), bool)
            chosen[plan.picks.find(self.source, self.features)] = True
            problem = (
                tr("The layer no longer has any area picked for “{name}”. Pick again on the map.")
                if len(plan.picks)
                else tr("No area is chosen for “{name}”. Pick some on the map.")
            ).format(name=plan.name)
        elif plan.expression.strip():
            chosen = np.array(self.source.expressions.matching(self.features, plan.expression))
            problem = tr("No area matches {expression}. Check the expression.").format(
                expression=plan.expression
            )
        else:
            return None
        if not chosen.any():
            raise mixexp.InputError(problem)
        return chosen


def kept(
    found: Allocation,
    plan: Plan,
    features: Sequence[QgsFeature],
    pick: Callable[[dict[int, float]], Picks],
) -> Plan:
    """A budget's plan as an ordinary scenario, whose moves stay as they are now."""
    moves = {feature.id(): move for feature, move in zip(features, found.moves.tolist()) if move}
    changes = [[found.input, PLANNED, "1"]]
    return Plan(
        plan.name,
        changes,
        "",
        None,
        plan.rebalance,
        plan.shares,
        None,
        pick(moves),
        [found.comparison, found.effect.planned_to, _result(found.effect)],
    )


def _result(effect: ScenarioEffect) -> str:
    return f"{effect.measure.fit[:8]} {effect.total.mean:.6g} {effect.lower_is_better}"


def _qualified(effect: ScenarioEffect, plan: Plan, warning: str) -> ScenarioEffect:
    """With how its areas were chosen."""
    how = [effect.chosen_by]
    if plan.picks is not None:
        how.append(tr("The areas were picked on the map."))
    elif plan.expression.strip():
        how.append(tr("The areas are those where {test}.").format(test=plan.expression.strip()))
    if plan.origin and plan.origin[2] == _result(effect):  # after any edit it no longer holds
        how, effect = [plan.origin[0]], replace(effect, planned_to=plan.origin[1])
    effect = replace(effect, chosen_by=" ".join(filter(None, how)))
    return effect.qualified(warning) if warning else effect
