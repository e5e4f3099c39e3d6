"""Results by ward or borough."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...mixexp import InputError
from ...mixexp.readers import BLANK
from ..layers.groups import GROUP, Summary, outlines_of, within_boundaries
from ..layers.read import Source
from ..scenarios.plan import Counting, Plan
from ..scenarios.study import Study
from ..translation import tr
from ..wording import areas_text
from .applying import watched

MEMBERS = "the boundaries"  # stands for a field


def summarise(
    study: Study,
    counting: Counting,
    boundaries: Source | None,
    names: str,
    plan: Plan | None,
    warn: Callable[[str], None],
) -> Summary:
    """By the field `counting.by`, or by `boundaries`, whose field `names` names them."""
    source, model, by = study.source, study.model, counting.by or MEMBERS
    if (counting.by is None) == (boundaries is None):
        raise InputError(tr("Choose either a field to group by or a layer of boundaries."))
    outlines = None
    if boundaries is not None:
        study.made[by], outlines = within_boundaries(
            source, study.features, boundaries, names, study.control
        )
        if outside := study.made[by].count(BLANK):
            text = tr("Outside the boundaries: {areas}, in the group {name}.")
            warn(text.format(areas=areas_text(outside), name=BLANK))
    change: dict[str, Any] = {}
    extras = [by, counting.weights]
    if plan is not None:
        scenario, chosen, read, warning = study.prepared(plan)
        change, extras = {"changed": scenario, "where": chosen, "per": counting.per}, extras + read
        if warning:
            warn(f"{warning}.")
    table = study.table(extras)
    how = {**change, "time": counting.time, **watched(study.control.part(0, 0.9))}
    columns = model.summarise(table, by, weights=counting.weights, **how)
    if lost := int(columns["left_out"].sum()):
        warn(
            tr("The averages leave out {areas} that cannot be counted.").format(
                areas=areas_text(lost)
            )
        )
    if outlines is None:
        outlines = outlines_of(study.features, model.groups(table, by))
    weights = counting.weights or model.weights or model.exposure or ""
    about = boundaries.name if boundaries else source.alias(by), weights, plan.name if plan else ""
    kind, sign = (boundaries or source).wkb_type, -1 if counting.lower_is_better is False else 1
    return Summary(source, model, {GROUP: columns[GROUP], **columns}, outlines, kind, about, sign)
