"""All that the dock shows of a scenario, worked out off the main thread."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from qgis.core import QgsFeature

from ... import mixexp
from ...mixexp import Control
from ..layers.changes import Changes
from ..layers.link import view_of
from ..layers.read import Source
from ..scenarios.plan import Counting, Plan
from ..scenarios.study import Study
from ..translation import tr


@dataclass(frozen=True)
class Answer:
    changes: Changes
    originals: Sequence[QgsFeature]
    mapped: list[QgsFeature]
    comparison: str
    first_input: str


def run_scenario(
    source: Source,
    model: mixexp.Model,
    plan: Plan,
    other: Plan | None,
    counting: Counting,
    control: Control,
) -> Answer:
    study = Study(source, view_of(model, counting.label), control)
    effect = study.what_if(plan, counting)
    comparison = tr("Make a second scenario to compare with this one.")
    if other is not None:
        try:
            rival = study.what_if(other, counting)
            compared = effect.compare(rival)
            comparison = compared.sentence
            if not set(rival.measure.caveats) <= set(compared.caveats):
                comparison += f" “{other.name}”: {rival.measure.caveat}."
        except mixexp.InputError as error:
            why = error.problem if isinstance(error, mixexp.Stop) else error
            comparison = tr("“{name}” has no total. {error}").format(name=other.name, error=why)
    changes = study.changes(effect)
    mapped = list(changes.table.features())
    return Answer(changes, study.features, mapped, comparison, plan.changes[0][0])
