"""Totals on simulated panels with a hidden factor, and the neighbour check on single years."""

from __future__ import annotations

import warnings
from statistics import fmean
from typing import Any

import numpy as np

import mixexp

from . import maps, report, scenarios, workers
from .layers import Array
from .noise import EFFORT
from .options import Options
from .report import Record

PLACES: Any = {"coords": ("east", "north")}
LARGE = 10  # times the areas, which the engine for large layers fits
KINDS = ("continuous", "continuous", "count", "positive", "continuous", "binomial")


def run(options: Options) -> None:
    if "ours" not in options.methods:
        print("Skipping years: it measures only ours.")
        return
    numbers = [(n,) for n in range(options.maps)]
    panels, large = (
        list(workers.each(over_time, [(*n, scale) for n in numbers], options.jobs))
        for scale in (1, LARGE)
    )
    years = list(workers.each(one_year, numbers, options.jobs))
    rows = [
        [text, scenarios.with_error([each[key] for each in found])]
        for text, key, found in (
            ("Intervals hold a panel's totals", "held", panels),
            ("... going by how areas differ", "held_between", panels),
            ("... with ten times the areas", "held", large),
            ("The neighbours warn, with a hidden factor", "hidden", years),
            ("... and without", "none", years),
        )
    ]
    ratios = [float(np.median([each[key] for each in panels])) for key in ("ratio", "between")]
    held, hidden, none = (
        fmean(e[k] for e in f) for k, f in (("held", panels), ("hidden", years), ("none", years))
    )
    verdicts = [
        report.verdict("85 to 95% covered", 0.85 <= held <= 0.95, f"{held:.1%}"),
        report.verdict("Most warned of", hidden > 0.5, f"{hidden:.0%}"),
        report.verdict("At most one false warning in ten", none <= 0.1, f"{none:.0%}"),
    ]
    medians = "The median total is {:.2f} of the truth, and {:.2f} between areas.".format(*ratios)
    paragraphs = ["## Years", report.table(["", "Of the maps"], rows), medians, "\n".join(verdicts)]
    results = {"panels": panels, "large": large, "years": years}
    print(report.publish(options.output, "years", paragraphs, results))


def panel(number: int, scale: int = 1) -> tuple[dict[str, Array], dict[str, Any], Any]:
    """Its columns, the options that it needs, and its true mean as a function of x1.

    A lasting factor triples the slope between areas, and x1 and the target share a trend. Half have
    errors that last, half a slope that varies or bends, and half an x1 whose areas draw together.
    A tenth of the rows are missing.
    """
    rng, family = np.random.default_rng([number, 2]), KINDS[number % len(KINDS)]
    areas, times = scale * int(rng.integers(120, 260)), int(rng.choice([2, 3, 5]))
    places = maps.places_of(rng, areas)
    hidden = 0.6 * maps.surface(rng, places, 0.15) + 0.8 * rng.standard_normal(areas)

    def wandering(memory: float) -> Array:
        steps = rng.standard_t(6, (times, areas)) * np.sqrt(4 / 6)
        for time in range(1, times):
            steps[time] = memory * steps[time - 1] + np.sqrt(1 - memory**2) * steps[time]
        return steps

    trend, lasting = np.linspace(-0.5, 0.5, times)[:, None], number // 2 % 2 * 0.7
    level, closing = 0.8 * hidden + 0.6 * rng.standard_normal(areas), 0.3 * (number % 4 in (0, 3))
    x1 = level * (1 - closing * trend) + trend + 0.5 * wandering(lasting)
    x2 = rng.standard_normal(areas) + 0.5 * wandering(0)
    slope = 0.3 * (1 + 0.4 * maps.surface(rng, places, 0.5) * (number % 4 == 1))
    rest = 0.85 * hidden + 0.8 * trend - 0.2 * x2
    people = np.round(rng.lognormal(np.log(1500), 0.4, areas)) * np.ones((times, 1))
    link: Any = {
        "continuous": lambda eta: 20 + eta,
        "binomial": lambda eta: 1 / (1 + np.exp(2 - 0.4 * eta)),
    }.get(family, lambda eta: 0.05 * np.exp(0.4 * eta))

    def predictor(x: Array) -> Array:
        return slope * x + 0.04 * x**2 * (number % 4 == 3) + rest

    own = link(predictor(x1) + 0.2 * wandering(lasting))
    target = {
        "count": lambda: rng.poisson(people * own),
        "binomial": lambda: rng.binomial(people.astype(int), own),
    }.get(family, lambda: own)()
    area, year = np.indices((times, areas))[::-1]
    columns = {"y": target, "x1": x1, "x2": x2, "people": people, "area": area, "year": 2010 + year}
    columns.update(east=20_000 * places[area, 0], north=20_000 * places[area, 1])
    kept = rng.random(x1.shape) > 0.1
    options = {"family": family, "exposure": "people" if family in ("count", "binomial") else None}
    return (
        {name: column[kept] for name, column in columns.items()},
        {**options, "area": "area", "time": "year", **PLACES},
        lambda step: (link(predictor(x1 + step)) - link(predictor(x1)))[kept],
    )


def over_time(number: int, scale: int) -> Record:
    warnings.simplefilter("ignore")  # the fits are cut short
    data, options, change = panel(number, scale)
    model = mixexp.fit(data, "y", ["x1", "x2"], **options, **(EFFORT if scale == 1 else {}))
    latest, held, between, ratios = data["year"] == data["year"].max(), [], [], []
    for step in (-0.5, 0.5):
        for chosen in (
            latest,
            latest & (data["east"] < np.median(data["east"])),
            latest & (data["x1"] > 0.5),
        ):
            scenario = mixexp.Scenario("Change", [mixexp.Change("x1", "add", step)])
            effect = model.what_if(data, scenario, where=chosen, weights="people", per=1)
            true = data["people"][chosen] @ change(step)[chosen]
            held.append(bool(effect.total.lo <= true <= effect.total.hi))
            between.append(bool(effect.between.lo <= true <= effect.between.hi))
            ratios.append([effect.total.mean / true, effect.between.mean / true])
    ratio, across = np.median(ratios, axis=0).tolist()
    found = {"held": fmean(held), "held_between": fmean(between), "ratio": ratio, "between": across}
    return {"family": options["family"], **found}


def single_year(number: int, confounded: bool) -> dict[str, Array]:
    """The true slope is 0.3. A fine factor moves the target, and x1 too if it is `confounded`."""
    rng = np.random.default_rng([number, 3])
    places = maps.places_of(rng, int(rng.integers(400, 900)))
    hidden, other = (maps.surface(rng, places, rng.uniform(0.04, 0.08)) for _ in range(2))
    x1, x2, noise = rng.standard_normal((3, len(places)))
    x1 = 0.8 * (hidden if confounded else other) + 0.6 * x1
    y = 0.3 * x1 - 0.3 * x2 + hidden + 0.3 * noise
    return {
        "y": y,
        "x1": x1,
        "x2": x2,
        "east": 20_000 * places[:, 0],
        "north": 20_000 * places[:, 1],
    }


def one_year(number: int) -> Record:
    warnings.simplefilter("ignore")
    found = {}
    for key, confounded in (("hidden", True), ("none", False)):
        data = single_year(number, confounded)
        model = mixexp.fit(data, "y", ["x1", "x2"], chains=1, max_sweeps=100, **PLACES)
        effect = model.what_if(data, mixexp.Scenario("More", [mixexp.Change("x1", "add", 0.5)]))
        found[key] = float(bool(model.trust(effect, other_models=False).neighbours_differ))
        found[f"{key}_slope"] = 2 * effect.average.mean
    return found
