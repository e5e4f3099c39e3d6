"""A layer's features put to a model: the one path behind both the dock and Processing."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from ... import mixexp
from ...mixexp import Control, Progress, ScenarioEffect, wording
from ..layers.read import Source
from ..layers.result import Changes
from ..layers.values import Array
from ..translation import tr
from .plan import Counting, Plan


class Study:
    """Make and use it in a worker thread."""

    def __init__(self, source: Source, model: mixexp.Model, control: Control) -> None:
        self.source, self.model, self.control = source, model, control
        self._own: mixexp.Table | None = None
        self._renamed = source.find(model.fields)
        control.report(tr("Reading the layer"), 0)
        self.features = source.read(control)
        if not self.features:
            raise mixexp.InputError(
                tr("“{name}” has no features. Choose another layer.").format(name=source.name)
            )

    def table(self, extras: Iterable[str | None] = ()) -> mixexp.Table:
        """The model's columns, and `extras`."""
        names = [name for name in extras if name]
        self.source.require([*self.model.used_inputs, *names])
        if self._own is None:
            self._own = self.source.table_for(self.model, self.features)
        columns = {**self._own.columns, **self.source.columns(self.features, names)}
        return replace(self._own, columns=columns)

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

    def what_if(
        self, plan: Plan, counting: Counting, progress: Callable[[Progress], None] | None = None
    ) -> ScenarioEffect:
        if not self.model.inputs:
            raise mixexp.InputError(wording.NO_INPUTS)
        scenario = plan.scenario(self.model)
        copied = [str(change.value) for change in scenario.changes if change.operation == "copy"]
        chosen = self._chosen(plan)
        effect = self.model.what_if(
            self.table([counting.weights, counting.by, *copied]),
            scenario,
            where=chosen,
            weights=counting.weights,
            per=counting.per,
            by=counting.by,
            progress=progress,
            cancelled=self.control.cancelled,
        )
        warning = plan.picks.warning(int(chosen.sum())) if plan.picks and chosen is not None else ""
        return effect.qualified(warning) if warning else effect

    def changes(self, effect: ScenarioEffect) -> Changes:
        return Changes(self.source, self.features, self.model, effect)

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
