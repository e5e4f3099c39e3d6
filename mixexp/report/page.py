"""The whole report: one HTML file, with no script and nothing to fetch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..analysis import area, derivatives, prediction
from ..analysis.totals import ScenarioEffect
from ..data.alignment import same_rows
from ..data.extras import read_names
from ..data.reader import Reader
from ..data.schema import Values
from ..data.table import listed
from ..errors import InputError
from ..files.writing import write_whole
from ..plots.maps import Basemap
from ..protocol import Array
from ..runtime.control import Control
from ..validation.result import Validation
from ..wording.numbers import counted, far_caveat, with_caveat, without_caveat
from .associations import associations, regimes_section, tree_section
from .geometry import basemap
from .markup import Html, bullets, tag
from .pattern import pattern_section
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


def write_report(
    path: Path, model: Model, reader: Reader, data: Any, contents: Contents, control: Control
) -> None:
    reading = reader.read(data)
    table, values, doubts = reading.table, reading.values, reader.findings.notes
    _require_agreement(model, table.all_labels, values, contents)
    names = table.all_labels if contents.names is None else read_names(data, contents.names)
    maps = basemap(model._posterior.encoding, data, values, contents.shapes)
    group = area.read_group(reader, data, reading, np.ones(len(values), bool))
    doubts = [*doubts, *_far_note(reading.far, names)]
    title = contents.title or f"Understanding {model.target}"
    made = f"Made with Spatial What-If on {date.today().isoformat()}."
    body = tag(
        "body",
        _header(title, model, values, doubts),
        tag("main", *_sections(model, values, group, names, maps, contents, control)),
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
    page = f"<!doctype html>\n{tag('html', head, body, lang='en')}\n".encode()
    write_whole("The report", {path: lambda file: file.write(page)})


def _require_agreement(model: Model, labels: list[str], values: Values, contents: Contents) -> None:
    if not values.predictable.any():
        raise InputError("No row of the data can be predicted. Check that the inputs have values.")
    for effect in contents.scenarios:
        if not isinstance(effect, ScenarioEffect):
            raise InputError("Set scenarios to a list of the results of what_if.")
        alike = effect._labels == labels and same_rows(effect._values, values)
        if effect.measure.fit != model._fingerprint or not alike:
            raise InputError(
                f"The scenario “{effect.name}” comes from another model or other rows, or from "
                "rows in another order. Work it out again with this model and this data."
            )
    if contents.validation is not None and not contents.validation.matches(model):
        raise InputError(
            "The validation is of other data, fields or settings than this model. "
            "Validate again with those of the fit, or leave it out."
        )


def _far_note(far: Array, names: list[str]) -> list[str]:
    which = listed([names[row] for row in np.flatnonzero(far)], quoted=False)
    return [f"{far_caveat(int(far.sum()), len(far))}: {which}."] * bool(which)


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
    group: area.Group,
    names: list[str],
    maps: Basemap,
    contents: Contents,
    control: Control,
) -> list[Html]:
    diagnostics, validation = model.diagnostics, contents.validation
    views = model._views()
    if len(views) == 2:  # the first class only mirrors the second
        views = views[1:]
    edges = np.linspace(0, 0.8, len(views) + 1)
    parts = [
        _associations(view, values, group, maps, control.part(start, end))
        for view, start, end in zip(views, edges, edges[1:])
    ]
    observed = model._schema.observed(values)
    predicted = prediction.expected(model._posterior, values, control.part(0.8, 0.85))

    totals = [without_caveat(effect.sentence, diagnostics.caveat) for effect in contents.scenarios]
    findings = [
        *(comparisons(contents.scenarios) or totals),
        *(sentence for sentence, _ in parts),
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
        lambda: pattern_section(model._schema, model.r_squared, observed, predicted, maps),
        lambda: Html("".join(sections for _, sections in parts)),
        lambda: tree_section(model.best_tree),
        lambda: trust_section(diagnostics, validation),
        lambda: data_section(model._origin, model._settings, diagnostics.sweeps),
    ]
    sections = []
    for number, build in enumerate(builders):
        control.report("Drawing", 0.85 + 0.14 * number / len(builders))
        sections.append(build())
    return sections


def _associations(
    model: Model, values: Values, group: area.Group, maps: Basemap, control: Control
) -> tuple[str, Html]:
    """The leading finding and the sections, for a model whose mean is one number."""
    posterior = model._posterior
    local = derivatives.summarise(posterior, values, control.part(0, 0.45))
    average = area.explain(posterior, group, "", control.part(0.45, 0.7))
    groups = model._regimes(values, "", control.part(0.7, 0.85))
    control.report("Drawing", 0.85)
    sections = associations(model._schema.subject, average, group.weights, local, maps)
    sentence = with_caveat(average.sentence, average.caveat)
    return sentence, Html(sections + regimes_section(groups, average, maps))
