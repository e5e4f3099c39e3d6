"""The whole report: one HTML file, with no script and nothing to fetch."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from ..analysis.derivatives import summarise
from ..analysis.prediction import expected
from ..analysis.state import State
from ..data.alignment import row_order, same_rows
from ..data.encoding import Encoding
from ..data.frames import geometry_in
from ..data.reader import read_names
from ..data.schema import Values
from ..data.table import listed
from ..errors import InputError
from ..files.writing import write_whole
from ..plots.maps import Basemap
from ..protocol import Array
from ..results.areas import area_of, own_estimates, read_group, regimes_of
from ..results.query import Query
from ..results.scenarios.allocate import Allocation
from ..results.scenarios.effect import ClassEffects, ScenarioEffect
from ..results.tree import best_tree
from ..results.trust import Backtest, Trust
from ..results.validation import Validation
from ..runtime.control import Control
from ..wording.numbers import counted, far_caveat, with_caveat
from .associations import associations, regimes_section, tree_section
from .markup import Html, bullets, tag
from .pattern import excess_section, pattern_section, why_section
from .scenarios import card, comparisons, scenarios_section
from .style import STYLE
from .trust import NOT_VALIDATED, data_section, trust_section

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
ASSOCIATION = (
    "These are associations between areas. They show what to expect of an area with such inputs, "
    "and do not prove that changing an input would bring it about."
)
OVER_TIME = (
    "These rest on how areas changed, so nothing that lasts in an area can account for them. "
    "Something else that changed at the same time still could."
)


class Report:
    def __init__(
        self,
        query: Query,
        scenarios: Iterable[ScenarioEffect | ClassEffects | Allocation],
        validation: Validation | None,
        trust: Iterable[Trust | Backtest],
        names: str | None,
        shapes: Any,
    ) -> None:
        self.query, self.state, self.validation = query, query.state, validation
        self.effects = [
            effect
            for each in (s.effect if isinstance(s, Allocation) else s for s in scenarios)
            for effect in (each.effects if isinstance(each, ClassEffects) else [each])
        ]
        reading = query.read(quietly=True)
        self.values, self.far, labels = reading.values, reading.far, reading.table.all_labels
        self._require_agreement(labels)
        self.names = labels if names is None else read_names(query.data, names)
        self.trust = list(trust)
        keys = {effect.key for effect in self.effects}
        for each in (e for e in self.trust if isinstance(e, Trust) and e.key not in keys):
            raise InputError(f"The check of “{each.name}” is of none of these scenarios' totals.")
        self.now = query.reader.now(reading, np.ones(len(labels), bool))
        self._whole = self.state.posterior.encoding, query.data, reading.values, shapes
        self._maps: dict[str, Basemap] = {}
        self.maps = self._map_at(query.reader.time)
        # Rows of other times keep their positions, which the scenarios go by, and have no results.
        moments = np.where(self.now[:, None], self.values.moments, np.nan)
        target = np.where(self.now, self.values.target, np.nan)
        self.values, self.far = (
            replace(self.values, moments=moments, target=target),
            self.far & self.now,
        )
        self.group = read_group(query, reading, None, None)

    def write(self, path: Path, title: str | None, credit: str) -> None:
        title = title or f"Understanding {self.state.schema.alias(self.state.schema.target.name)}"
        made = f"Made with Spatial What-If on {date.today().isoformat()}."
        head = tag(
            "head",
            tag("meta", charset="utf-8"),
            tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
            tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
            tag("title", title),
            tag("style", STYLE),
        )
        footer = tag("footer", tag("p", credit), tag("p", made))
        with self.query.watching() as control:
            body = tag("body", self._header(title), tag("main", *self._sections(control)), footer)
            control.report("Writing the report", 0.99)
            page = f"<!doctype html>\n{tag('html', head, body, lang='en')}\n".encode()
            write_whole("The report", {path: lambda file: file.write(page)})

    def _map_at(self, time: str | None) -> Basemap:
        times, values = self.state.schema.time, self._whole[2]
        if (time := time or "") not in self._maps:
            shown = (
                values.moments[:, 0] == times.moment(time) if times else np.ones(len(values), bool)
            )
            self._maps[time] = basemap(*self._whole, shown)
        return self._maps[time]

    def _require_agreement(self, labels: list[str]) -> None:
        if not self.values.predictable.any():
            raise InputError(
                "No row of the data can be predicted. Check that the inputs have values."
            )
        for effect in self.effects:
            if not isinstance(effect, ScenarioEffect):
                raise InputError("Set scenarios to a list of the results of what_if.")
            alike = effect.labels == labels and same_rows(effect.values, self.values)
            if effect.measure.fit != self.state.fingerprint or not alike:
                raise InputError(
                    f"The scenario “{effect.name}” comes from another model or other rows, or from "
                    "rows in another order. Work it out again with this model and this data."
                )
        if self.validation is not None and not self.validation.matches(self.state):
            raise InputError(
                "The validation is of other data, fields or settings than this model. "
                "Validate again with those of the fit, or leave it out."
            )

    def _header(self, title: str) -> Html:
        schema, diagnostics, count = self.state.schema, self.state.diagnostics, int(self.now.sum())
        scope = f"{schema.alias(schema.target.name)} in {counted(count)}, "
        scope += f"from {counted(len(schema.inputs), 'input')}." if schema.inputs else "smoothed."
        if time := schema.time:
            scope += (
                f" It was fitted to {len(time.levels)} times, and this is {self.query.reader.time}."
            )
        if lost := int(np.sum(~self.values.predictable & self.now)):
            scope += f" There is no prediction for {counted(lost)}, left white on the maps."
        which = listed([self.names[row] for row in np.flatnonzero(self.far)], quoted=False)
        far = [f"{far_caveat(int(self.far.sum()), count)}: {which}."] * bool(which)
        caveat = diagnostics.caveat
        warning = tag("p.caveat", tag("b", f"{caveat}. ") if caveat else "", diagnostics.verdict)
        return tag(
            "header",
            tag("p.kicker", "Spatial What-If report"),
            tag("h1", title),
            tag("p.soft", scope),
            warning if caveat or diagnostics.misfits else "",
            bullets([*self.query.reader.findings.notes, *far], "notes"),
        )

    def _sections(self, control: Control) -> Iterator[Html]:
        state, effects, validation = self.state, self.effects, self.validation
        schema, diagnostics, views = (
            state.schema,
            state.diagnostics,
            state.of_each_class() or [state],
        )
        if len(views) == 2:  # the first class only mirrors the second
            views = views[1:]
        views = views if schema.inputs else []
        edges = np.linspace(0, 0.7, len(views) + 1)
        steps = zip(views, map(control.part, edges, edges[1:]))
        found = [self._associations(view, step) for view, step in steps]
        leads, parts = ([each[part] for each in found] for part in (0, 1))
        own = own_estimates(state, self.values, control.part(0.7, 0.8))
        observed = schema.observed(self.values)
        predicted = expected(state.posterior, self.values, control.part(0.8, 0.85))

        # The fit's caveat is at the top of the page, but a scenario may have one of its own.
        totals = [
            effect.statement if effect.measure.caveat == diagnostics.caveat else effect.sentence
            for effect in effects
        ]
        tested = validation.headline if validation else NOT_VALIDATED
        caution = [OVER_TIME if schema.time else ASSOCIATION] * bool(views)
        findings = bullets([*(comparisons(effects) or totals), *leads, tested, *caution])
        cards = tag("div.cards", *map(card, effects))
        builders = [
            lambda: tag("section", tag("h2", "In brief"), cards, findings),
            lambda: scenarios_section(effects, self.names, self._map_at, self.trust),
            lambda: pattern_section(schema, state.r_squared, observed, predicted, own, self.maps),
            lambda: excess_section(schema, own, observed - predicted, self.names, self.maps),
            lambda: why_section(state, self.values, predicted, self.names),
            lambda: Html("".join(parts)),
            lambda: tree_section(best_tree(state), self.values, self.maps),
            lambda: trust_section(diagnostics, validation, self.trust),
            lambda: data_section(state),
        ]
        for number, build in enumerate(builders):
            control.report("Drawing", 0.85 + 0.14 * number / len(builders))
            yield build()

    def _associations(self, view: State, control: Control) -> tuple[str, Html]:
        """The leading finding and the sections, for a view whose mean is one number."""
        local = summarise(view.posterior, self.values, control.part(0, 0.45))
        average = area_of(view, self.group, "", control.part(0.45, 0.7))
        regimes = regimes_of(view, self.values, "", control.part(0.7, 0.85))
        control.report("Drawing", 0.85)
        sections = associations(
            view.schema.subject,
            average,
            self.group.weights and view.schema.alias(self.group.weights),
            local,
            self.maps,
        )
        sentence = with_caveat(average.sentence, average.caveat)
        return sentence, Html(sections + regimes_section(regimes, average, self.maps))


def basemap(encoding: Encoding, data: Any, values: Values, shapes: Any, shown: Array) -> Basemap:
    if shapes is None:
        geometry = geometry_in(data, encoding.schema.crs)
        shapes = [None] * len(values) if geometry is None else list(map(_polygons, geometry))
    if len(shapes) != len(values):
        raise InputError(
            f"There are {len(shapes):,} shapes for {len(values):,} rows. "
            "Give one for each row, or None for a row that has none."
        )
    order, shapes = row_order(shapes, data, len(values), "The Series of shapes"), list(shapes)
    projection = encoding.projection

    def planar(ring: Any) -> Array:
        vertices = np.asarray(ring, float)
        if vertices.size and vertices.shape[1:] != (2,):
            raise InputError("Give each shape as a list of polygons, each a list of (x, y) rings.")
        return projection.places(vertices.reshape(-1, 2)) if projection else vertices

    points = planar(values.coordinates) if projection else np.full((len(values), 2), np.nan)
    points = np.where(shown[:, None], points, np.nan)
    polygons: Iterable[Any] = (
        shapes[row] if kept and shapes[row] is not None else [] for row, kept in zip(order, shown)
    )
    return Basemap([[list(map(planar, rings)) for rings in shape] for shape in polygons], points)


def _polygons(shape: Any) -> list[list[Array]]:
    """Of a shapely geometry. Points and lines have none."""
    if hasattr(shape, "geoms"):
        return [polygon for part in shape.geoms for polygon in _polygons(part)]
    if not hasattr(shape, "exterior") or shape.is_empty:
        return []
    return [[np.asarray(ring.coords)[:, :2] for ring in (shape.exterior, *shape.interiors)]]
