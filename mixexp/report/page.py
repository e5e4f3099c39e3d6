"""The whole report: one HTML file, with no script and nothing to fetch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..analysis import area, derivatives, regimes
from ..analysis.totals import ScenarioEffect
from ..analysis.wording import counted, without_caveat
from ..control import Control
from ..data.extras import read_names
from ..data.new_rows import read_table
from ..data.schema import Values
from ..errors import InputError
from ..plots.maps import Basemap
from ..protocol import Array
from ..storage.archive import replacing
from ..validation.result import Validation
from .associations import associations, regimes_section
from .geometry import basemap
from .markup import Html, bullets, picture, tag
from .scenarios import card, comparisons, scenarios_section
from .style import STYLE
from .trust import NOT_VALIDATED, data_section, trust_section

if TYPE_CHECKING:
    from ..fitted import Model

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
ASSOCIATION = (
    "These are associations between areas. They show what to expect of an area with such inputs, "
    "and do not prove that changing an input would bring it about."
)


@dataclass(frozen=True)
class Contents:
    title: str | None
    scenarios: Sequence[ScenarioEffect]
    validation: Validation | None
    names: str | None
    credit: str
    shapes: Any


def write_report(path: Path, model: Model, data: Any, contents: Contents, control: Control) -> None:
    table, values, doubts = read_table(model._schema, data)
    _require_agreement(model, values, contents)
    labels = [table.label(row) for row in range(len(values))]
    names = labels if contents.names is None else read_names(data, contents.names)
    maps = basemap(model._posterior.encoding, data, values, contents.shapes)
    title = contents.title or f"Understanding {model.target}"
    made = f"Made with Spatial What-If on {date.today().isoformat()}."
    body = tag(
        "body",
        _header(title, model, values, doubts),
        tag("main", *_sections(model, values, names, maps, contents, control)),
        tag("footer", tag("p", contents.credit), tag("p", made)),
    )
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", STYLE),
    )
    control.report("Writing the report", 0.99)
    try:
        with replacing(path) as file:
            file.write(f"<!doctype html>\n{tag('html', head, body, lang='en')}\n".encode())
    except OSError as error:
        raise InputError(
            f"The report could not be saved as “{path}”: {error.strerror}. "
            "Choose a folder that exists, has room and can be written to."
        ) from error


def _require_agreement(model: Model, values: Values, contents: Contents) -> None:
    if not values.predictable.any():
        raise InputError("No row of the data can be predicted. Check that the inputs have values.")
    for effect in contents.scenarios:
        if not isinstance(effect, ScenarioEffect):
            raise InputError("Set scenarios to a list of the results of what_if.")
        if effect._measure.fit != model._fingerprint or len(effect.altered) != len(values):
            raise InputError(
                f"The scenario “{effect.name}” comes from another model or other rows. "
                "Work it out again with this model and this data."
            )
    if contents.validation is not None and not contents.validation.matches(model):
        raise InputError(
            "The validation is of other data, fields or settings than this model. "
            "Validate again with those of the fit, or leave it out."
        )


def _header(title: str, model: Model, values: Values, doubts: list[str]) -> Html:
    diagnostics, lost = model.diagnostics, int(np.sum(~values.predictable))
    scope = f"{model.target} in {counted(len(values))}, from {counted(len(model.inputs), 'input')}."
    if lost:
        scope += f" There is no prediction for {counted(lost)}, left white on the maps."
    warning = tag("p.caveat", tag("b", f"{diagnostics.caveat}. "), diagnostics.verdict)
    return tag(
        "header",
        tag("p.kicker", "Spatial What-If report"),
        tag("h1", title),
        tag("p.soft", scope),
        warning if diagnostics.caveat else "",
        bullets(doubts, "notes"),
    )


def _sections(
    model: Model,
    values: Values,
    names: list[str],
    maps: Basemap,
    contents: Contents,
    control: Control,
) -> list[Html]:
    posterior, diagnostics, validation = model._posterior, model.diagnostics, contents.validation

    def stage(start: float, end: float) -> Control:
        return Control(
            lambda step: control.report(step.stage, start + (end - start) * step.fraction),
            control.cancelled,
        )

    local = derivatives.summarise(posterior, values, stage(0, 0.35))
    average = area.explain(posterior, values[values.predictable], "", stage(0.35, 0.55))
    groups = regimes.find(posterior, model._training.values, values, "", stage(0.55, 0.7))
    predicted = np.full(len(values), np.nan)
    for positions, rows in posterior.blocks(values, 1, stage(0.7, 0.75), "Predicting"):
        predicted[positions] = posterior.mean(rows).mean(axis=(0, 1))

    totals = [without_caveat(effect.sentence, diagnostics.caveat) for effect in contents.scenarios]
    findings = [
        *(comparisons(contents.scenarios) or totals),
        average.sentence,
        validation.headline if validation else NOT_VALIDATED,
        ASSOCIATION,
    ]
    builders = [
        lambda: tag(
            "section",
            tag("h2", "In brief"),
            tag("div.cards", *map(card, contents.scenarios)),
            bullets(findings),
        ),
        lambda: scenarios_section(contents.scenarios, names, maps),
        lambda: _today(model, values, predicted, maps),
        lambda: associations(average, local, maps),
        lambda: regimes_section(groups, average, maps),
        lambda: trust_section(diagnostics, validation),
        lambda: data_section(model._training, model._settings, diagnostics.sweeps),
    ]
    sections = []
    for number, build in enumerate(builders):
        control.report("Drawing", 0.75 + 0.24 * number / len(builders))
        sections.append(build())
    return sections


def _today(model: Model, values: Values, predicted: Array, maps: Basemap) -> Html:
    observed, figures = values.target, []
    if maps and np.isfinite(observed).any():
        errors = observed - predicted
        residuals = maps.changes(errors, np.zeros(len(values), bool), errors)
        figures = [
            picture(maps.amounts(observed, observed), "Observed"),
            picture(maps.amounts(predicted, observed), "Expected by the model"),
            picture(residuals, "Observed less expected"),
        ]
    elif maps:
        figures = [picture(maps.amounts(predicted, predicted), "Expected by the model")]
    fit = (
        f"The model accounts for {max(model.r_squared, 0):.0%} of the variation in {model.target} "
        "among the areas that it was fitted to. It will do less well on others."
    )
    heading = tag("h2", f"The pattern of {model.target}")
    return tag("section", heading, tag("p", fit), tag("div.maps", *figures))
