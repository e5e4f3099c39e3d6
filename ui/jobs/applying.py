"""Putting a layer to a fitted model: predictions, derivatives, areas, scenarios and the report."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsFeature, QgsVectorLayer

from ... import mixexp
from ...mixexp import FAR, Area, Control, InputError, Model, ScenarioEffect, Stop, Table
from ...mixexp.wording import NO_INPUTS, ratio_lines
from ..layers.features import group_of
from ..layers.link import model_of, view_of
from ..layers.read import Source
from ..layers.result import Changes, Derivatives, Estimates, Parts, Result
from ..layers.rows import ResultTable
from ..layers.values import Array
from ..scenarios.plan import Book, Counting, Plan
from ..scenarios.study import Study
from ..translation import tr

Warn = Callable[[str], None]


def watched(control: Control) -> dict[str, Any]:
    """As the keywords of the engine's long calls."""
    return {"progress": control.progress, "cancelled": control.cancelled}


def predictions(
    model: Model, table: Table, control: Control, threshold: float | None = None
) -> dict[str, Array]:
    values = model.output_fields(table, threshold=threshold, **watched(control))
    if not model.classes:
        values["residual"] = model.observed(table) - values["pred_mean"]
        values[FAR] = values.pop(FAR)  # after the figures
    return values


def with_estimates(
    values: dict[str, Array], model: Model, table: Table, control: Control
) -> dict[str, Array]:
    """`values` are the predictions."""
    values = {**values, **model.estimate(table, **watched(control))}
    values[FAR] = values.pop(FAR)
    return values


def estimate(study: Study) -> Estimates:
    model, table, control = study.model, study.table(), study.control
    values = predictions(model, table, control.part(0, 0.3))
    values = with_estimates(values, model, table, control.part(0.3, 0.95))
    return Estimates(study.source, study.features, model, values)


def predict(study: Study, threshold: float | None) -> Result:
    values = predictions(study.model, study.table(), study.control.part(0, 0.95), threshold)
    return Result(study.source, study.features, study.model, values, threshold)


def split_predictions(study: Study) -> Parts:
    parts = study.model.contributions(study.table(), **watched(study.control.part(0, 0.95)))
    values = {f"part_{name}": column for name, column in parts.items()}
    return Parts(study.source, study.features, study.model, values)


def map_derivatives(study: Study) -> Derivatives:
    model, table, control = study.model, study.table(), study.control
    if not model.inputs:
        raise InputError(NO_INPUTS)
    summary = model.derivatives(table, **watched(control.part(0, 0.6)))
    regimes = model.regimes(table, **watched(control.part(0.6, 0.7)))
    return Derivatives(study.source, study.features, model, summary, regimes)


def overall_ratios(study: Study, warn: Warn) -> list[str]:
    """A line for each input, unless the target is continuous."""
    if not study.model.ratio:
        return []
    try:
        area = study.model.explain_group(study.table(), **watched(study.control.part(0.7, 0.95)))
    except InputError as error:  # about the weights, which the maps do not need
        warn(tr("There is no overall figure for the inputs. {error}").format(error=error))
        return []
    return ratio_lines(area, area.ratios) if area.ratios else []


def write_report(
    study: Study,
    path: Path,
    books: Sequence[Book],
    names: str | None,
    checks: Sequence[mixexp.Trust] | None,
    warn: Warn,
    **options: Any,
) -> None:
    """`names` is the field that names the areas, and `options` are those of `Model.report`.

    It takes those of the `checks` that are of its totals, or with None makes its own.
    """
    model, source, control = study.model, study.source, study.control
    table = ResultTable(source, study.features, {}, model.fields)
    names = names or table.naming_field(model.area)
    effects = [effect for book in books for effect in _effects(study, book, warn)]
    if checks is None:
        known = [each for each in effects if each.total.rows and abs(each.total.mean) > 0]
        checks = [model.trust(each, **watched(control.part(0.1, 0.1))) for each in known]
    model.report(
        path,
        study.table([names]),
        scenarios=effects,
        trust=[each for each in checks if each.key in [effect.key for effect in effects]],
        names=names,
        shapes=source.shapes(study.features, model.crs),
        **watched(control.part(0.1, 1)),
        **options,
    )


def explain(layer: QgsVectorLayer, feature: QgsFeature) -> Area:
    return explain_area(Source(layer), feature, view_of(model_of(layer), None))[0]


def explain_area(source: Source, feature: QgsFeature, model: Model) -> tuple[Area, Table]:
    """With its row, for the response curve and the distribution."""
    row = source.part_for(model, [feature])
    return source.aliased(model).explain(row), row


def path_of(
    layer: QgsVectorLayer, feature: QgsFeature, source: Source, model: Model
) -> mixexp.Path:
    area = model.area or ""
    others = group_of(layer, feature, source.field_for(area)) if source.holds(area) else []
    rows = [feature, *(each for each in others if each.id() != feature.id())]
    return model.path(source.part_for(model, rows))


@dataclass(frozen=True)
class Answer:
    changes: Changes
    originals: Sequence[QgsFeature]
    mapped: list[QgsFeature]
    comparison: str
    first_input: str
    names: list[str]


def run_scenario(
    source: Source,
    model: mixexp.Model,
    plan: Plan,
    other: Plan | None,
    counting: Counting,
    control: Control,
) -> Answer:
    study = Study(source, view_of(model, counting.label), control)
    if plan.budget is not None:
        found = study.allocate(plan, counting, control.progress)
        return _answer(study, study.changes(found, plan), "", found.input)
    effect = study.what_if(plan, counting, control.progress)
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
    first = plan.changes[0][0] if plan.changes else plan.drawn[0].input
    return _answer(study, study.changes(effect, plan), comparison, first)


def _answer(study: Study, changes: Changes, comparison: str, first_input: str) -> Answer:
    mapped = list(changes.table.features())
    return Answer(changes, study.features, mapped, comparison, first_input, changes.names())


def _effects(study: Study, book: Book, warn: Warn) -> Iterator[ScenarioEffect]:
    for plan in book.plans:
        try:
            yield study.what_if(plan, book.counting.suited_to(study.model))
        except Stop as stop:
            # A report without it would pass for the whole story.
            text = tr(
                "The scenario “{name}” waits for an answer in the Scenarios panel. "
                "{problem} Answer there, or write the report without scenarios."
            )
            raise InputError(text.format(name=plan.name, problem=stop.problem)) from None
        except InputError as error:
            warn(
                tr("The scenario “{name}” is left out. {error}").format(name=plan.name, error=error)
            )
