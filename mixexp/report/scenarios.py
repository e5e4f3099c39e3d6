"""Each scenario's total, map and leading areas."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..analysis.prediction import CLEAR
from ..analysis.totals import Line
from ..data.table import listed
from ..plots.maps import Basemap
from ..plots.trust import trust_figure
from ..results.scenarios.effect import ScenarioEffect
from ..results.trust import Trust
from ..wording.numbers import chance, counted, per, within
from .markup import Html, bullets, interval_bar, picture, table, tag

LISTED_AREAS, NAMED_AREAS = 10, 2000
OPEN_GROUPS = 30  # a longer table is folded away


def card(effect: ScenarioEffect) -> Html:
    measure, line = effect.measure, effect.lines()[0]
    if not line.shown.rows or effect.unknown:
        return tag("div.card", tag("b", effect.name), tag("span", effect.sentence))
    mean, low, high = measure.figures(line.shown)
    return tag(
        "div.card",
        tag("b", effect.name),
        tag("strong", mean),
        tag("span", measure.label),
        tag(
            "span",
            "; ".join(filter(None, [f"90% interval {low} to {high}", measure.rerun(line.shown)])),
        ),
        tag("span", f"{counted(line.shown.rows)} changed{_reservations(line)}"),
    )


def _reservations(line: Line) -> str:
    counts = {"flagged": line.flagged, "left out": line.left_out}
    return "".join(f", {count:,} {words}" for words, count in counts.items() if count)


def comparisons(effects: Sequence[ScenarioEffect]) -> list[str]:
    """Of each scenario with the first that counts the same thing."""
    firsts = {effect.measure: effect for effect in reversed(effects)}
    return [
        effect.compare(firsts[effect.measure]).statement
        for effect in effects
        if effect is not firsts[effect.measure]
    ]


def scenarios_section(
    effects: Sequence[ScenarioEffect],
    names: Sequence[str],
    map_at: Callable[[str], Basemap],
    trust: Sequence[object],
) -> Html:
    if not effects:
        return Html()
    several = len({effect.measure.target for effect in effects}) > 1
    checks = {each.key: each for each in trust if isinstance(each, Trust)}
    compared = [tag("p", sentence) for sentence in comparisons(effects)]
    return tag(
        "section",
        tag("h2", "Scenarios"),
        *(
            Html(_scenario(e, several, names, map_at(e.time)) + _trust(checks.get(e.key)))
            for e in effects
        ),
        tag("h3", "How they compare") if compared else "",
        *compared,
    )


def _scenario(
    effect: ScenarioEffect, several: bool, names: Sequence[str], basemap: Basemap
) -> Html:
    """With `several` classes in the report, the heading says which this is."""
    measure = effect.measure
    parts = [
        tag("h3", effect.name + f": {measure.target}" * several),
        tag("p", effect.statement),
        bullets(effect.notes, "notes"),
    ]
    if effect.total.rows and not effect.unknown:
        figure = _map(effect, basemap) if basemap else ""
        parts += [tag("p", effect.before_and_after), _chosen(effect, names)]
        parts += [tag("div.split", figure, _leading_areas(effect, names)), _groups(effect)]
    if measure.weights and measure.unit:
        formula = f"{measure.weights} × the change in {measure.target}"
        formula += f" ÷ {measure.per:,.10g}" * (measure.per != 1)
        parts.append(tag("small.soft", f"{measure.unit.capitalize()} are counted as {formula}."))
    return tag("div", *parts)


def _trust(trust: Trust | None) -> Html:
    if trust is None:
        return Html()
    chart = picture(trust_figure(trust), "The same total, by other routes")
    return tag("div", tag("h4", "How far can I trust this?"), bullets(trust.lines), chart)


def _map(effect: ScenarioEffect, basemap: Basemap) -> Html:
    base, altered, falls = effect.measure.base, effect.altered, effect.areas["p_fall"]
    values = base * effect.areas["change"]
    sign = -1 if effect.lower_is_better is False else 1
    figure = basemap.changes(values, ~altered, values[altered], sign)
    unclear = altered & (np.maximum(falls, 1 - falls) < CLEAR)
    basemap.mark(figure, unclear, "....", ".")
    basemap.mark(figure, effect.flagged, "////", "x")
    captions = {
        "Blue is better.": effect.lower_is_better is not None,
        "Grey areas are not changed.": altered.sum() < effect.present,
        "Dots: the direction is not clear.": unclear.any(),
        "Hatched or crossed: flagged.": effect.flagged.any(),
    }
    caption = " ".join(text for text, applies in captions.items() if applies)
    return picture(figure, f"Expected change in {effect.measure.target}{per(base)}", caption)


def _chosen(effect: ScenarioEffect, names: Sequence[str]) -> Html:
    rows = np.flatnonzero(effect.altered).tolist()
    how = tag("p", effect.chosen_by) if effect.chosen_by else ""
    if len(rows) == effect.present:
        return tag("div", how, tag("p", "Every area is changed."))
    title = f"The {counted(len(rows))} that it changes, of {effect.present:,}"
    which = listed([names[row] for row in rows], NAMED_AREAS, quoted=False)
    return tag("div", how, tag("details", tag("summary", title), tag("p", which)))


def _leading_areas(effect: ScenarioEffect, names: Sequence[str]) -> Html:
    areas, measure, falls = effect.areas, effect.measure, effect.falls_first
    rows = effect.ranking(lower_is_better=falls)[:LISTED_AREAS]
    change, low, high = (measure.base * areas[key] for key in ("change", "change_lo", "change_hi"))
    flagged = effect.flagged
    width = float(np.median(high[rows] - low[rows]))
    largest = float(np.abs(areas["contribution"][rows]).max())
    entries = [
        [
            names[row] + " †" * bool(flagged[row]),
            within(change[row], width, signed=True),
            " to ".join(within(end[row], width, signed=True) for end in (low, high)),
            within(areas["contribution"][row], largest, signed=True),
        ]
        for row in rows
    ]
    columns = 4 if measure.weights else 3
    header = [
        "Area",
        f"Change{per(measure.base)}",
        "90% interval",
        measure.unit.capitalize() or "In total",
    ]
    return tag(
        "div",
        tag("h4", f"Areas that add most to the {'fall' if falls else 'rise'}"),
        table(header[:columns], [entry[:columns] for entry in entries]),
        tag("small.soft", "† Flagged, as noted above.") if flagged[rows].any() else "",
    )


def _groups(effect: ScenarioEffect) -> Html:
    measure = effect.measure
    lines = [line for line in effect.lines()[1:] if line.shown.rows or line.left_out]
    sign, outcome = (1, "fall") if effect.falls_first else (-1, "rise")
    lines.sort(key=lambda line: np.nan_to_num(sign * line.shown.mean, nan=np.inf))
    known = [line.shown for line in lines if line.shown.rows]
    if len(lines) < 2 or not known:
        return Html()
    span = min(0, *(t.lo for t in known)), max(0, *(t.hi for t in known))
    width = float(np.median([total.hi - total.lo for total in known]))

    def cells(line: Line) -> tuple[str, ...]:
        total, areas = line.shown, f"{line.shown.rows:,}{_reservations(line)}"
        if not total.rows:
            return line.group, areas, "unknown", "", "", ""
        mean, low, high = measure.figures(total, width=width)
        p_rise = 0 if total.lo == total.hi == 0 else 1 - total.p_fall
        bar = interval_bar(total.mean, total.lo, total.hi, p_rise, span)
        interval = "; ".join(filter(None, [f"{low} to {high}", measure.rerun(total)]))
        return line.group, areas, mean, interval, bar, chance(total.p_fall if sign > 0 else p_rise)

    amount = measure.unit.capitalize() or ("Average change" if measure.averaged else "In total")
    header = (str(effect.by), "Areas changed", amount, "90% interval", "", f"Chance of a {outcome}")
    listing, kind = table(header, map(cells, lines)), "Averages" if measure.averaged else "Totals"
    return tag("details", tag("summary", f"{kind} by {effect.by}"), listing,
                  **({"open": ""} if len(lines) <= OPEN_GROUPS else {}))  # fmt: skip
