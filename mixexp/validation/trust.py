"""The checks behind "How far can I trust this?"."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..analysis import hidden
from ..analysis.state import State
from ..analysis.totals import Total
from ..analysis.working import working
from ..errors import InputError
from ..protocol import Array, Rows
from ..results.scenarios.effect import ScenarioEffect
from ..results.trust import Answer, Trust
from ..runtime.control import Control
from ..spec.settings import Settings
from ..wording import scenarios
from ..wording import trust as words
from .backtest import backtest
from .refits import FOLD_SWEEPS, Refit, briefly, changes_under, run_all

DRAWS = 200
CLEAR_ERRORS, LEAST_GAP = 1.96, 0.2  # the latter is a share of the total
NORMAL_END = 1.645  # of a 90% interval


def examine(state: State, effect: Any, other_models: bool, control: Control) -> Trust:
    effect = getattr(effect, "effect", effect)  # of a plan, or of sites
    if not isinstance(effect, ScenarioEffect) or effect.measure.fit != state.fingerprint:
        raise InputError("Give a result of this model's what_if, for one class if it has several.")
    if effect.measure.target != state.schema.quantity and state.class_field:
        raise InputError("Choose the scenario's class first: model.of_class(label).trust(effect).")
    if not effect.total.rows or not np.isfinite(effect.total.mean) or not effect.total.mean:
        raise InputError(f"“{effect.name}” has no total to check. {effect.statement}")
    size = float(np.nansum(effect.factors)) if effect.measure.averaged else 1

    def answer(label: str, total: Total) -> Answer:
        shown = total.over(size)
        return Answer(label, shown.mean, shown.lo, shown.hi)

    rows, training = effect.counted, state.training
    change = effect.values[rows], effect.after[rows], effect.factors[rows]
    levels = (effect.areas["before"] + effect.areas["after"])[rows] / 2
    moves = hidden.direction(state.posterior, *change, levels)
    answers, test, differ = [answer(words.OWN, effect.total)], None, None
    control.report("Checking the total", 0)
    if effect.between is not None:
        answers.append(answer(words.BETWEEN, effect.between))
        try:
            test = backtest(state, control.part(0, 0.15), moves != 0)
            lines = [scenarios.between(effect), test.sentence]
        except InputError as error:
            lines = [scenarios.between(effect), str(error)]
    else:
        gap, differ, strength = _without_refitting(state, moves, effect.total.mean)
        near = None
        if gap is not None:
            ends = (
                effect.total.mean
                + gap.size
                + NORMAL_END * gap.standard_error * np.array([0, -1, 1])
            )
            near = Answer(words.NEIGHBOURS, *(ends / size).tolist())
            answers += [near] * (differ is not None)
        titles = [
            t
            for t, e in zip(state.posterior.encoding.titles, state.posterior.encoding.effects)
            if e.column is not None
        ]
        lines = [
            words.neighbours(effect.measure, answers[0], near, differ),
            words.strength(strength, titles),
        ]

    before, after = map(training.encoding.rows, change[:2])
    variants = _variants(state, before, after) if other_models else {}
    jobs = [
        Refit(
            _only(training.rows, kept),
            training.target,
            briefly(settings, FOLD_SWEEPS),
            _only(before, kept),
            _only(after, kept),
            change[2] * training.encoding.target.spread,
            training.limits,
            training.classes,
            state.schema.chosen,
            training.basis if settings.experts == "basis" else None,
        )
        for settings, kept in variants.values()
    ]
    part = replace(control.part(0.15, 1), executor=control.executor)
    found = (
        run_all(changes_under, jobs, len(training.values), "Fitting other models", part)
        if jobs
        else []
    )
    others = [answer(label, Total.of(draws, 0)) for label, (_, draws) in zip(variants, found)]
    lines += [words.other_models(effect.measure, answers[0], others), *words.caveat(effect.measure)]
    control.report("Done", 1.0, 0.0)
    said = tuple(filter(None, lines))
    return Trust(
        effect.name, effect.key, effect.measure.label, said, (*answers, *others), differ, test
    )


def _without_refitting(
    state: State, moves: Array, total: float
) -> tuple[hidden.Gap | None, bool | None, hidden.Strength]:
    """The neighbours' gap, whether it is a warning, and how strong a missing factor must be."""
    posterior, rows = state.thinned(DRAWS), state.training.rows
    fit = working(posterior, state.training.values)
    gap, differ = hidden.among_neighbours(posterior, rows, fit, moves), None
    if gap is not None:
        reach = CLEAR_ERRORS * gap.standard_error
        differ = abs(gap.size) > max(reach, LEAST_GAP * abs(total))
        differ = differ if differ or reach < abs(total) else None  # even nothing would agree
    return gap, differ, hidden.strength(rows, fit, moves, total)


def _variants(state: State, before: Rows, after: Rows) -> dict[str, tuple[Settings, Array]]:
    """Each other model's settings, and the columns that it keeps."""
    settings, schema, every = state.settings, state.schema, np.ones(before.inputs.shape[1], bool)
    engine = "large" if settings.engine == "large" else "rjmcmc"
    single = replace(settings.priors, max_experts=1)
    line = replace(settings, engine=engine, mixing="blend", experts="linear", priors=single)
    variants = {words.line(schema.family): (line, every)} if line != settings else {}
    if schema.spatial and settings.spatial_field:
        variants[words.NO_FIELD] = replace(settings, spatial_field=False), every
    owners = np.array([e.field for e in state.posterior.encoding.effects if e.column is not None])
    moved = set(owners[(before.inputs != after.inputs).any(axis=0)])
    for name in dict.fromkeys(owners.tolist()) if state.training.basis is None else ():
        if name not in moved:
            variants[f"Without {schema.alias(name)}"] = settings, owners != name
    return variants


def _only(rows: Rows, columns: Array) -> Rows:
    names = ("inputs", "usual", "origins")[: 3 if rows.in_time else 1]
    return replace(rows, **{name: getattr(rows, name)[:, columns] for name in names})
