"""Whether intervals hold the truth when a district's figure is joined to its small areas."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from . import maps, report, workers
from .layers import Array
from .methods import ours
from .options import Options

DISTRICTS = 25
# How the districts' own effects are distributed, and whether their figure does anything.
KINDS = {
    "normal; the figure does nothing": ("normal", False),
    "normal; the figure does something": ("normal", True),
    "t; the figure does nothing": ("t", False),
    "lognormal; the figure does something": ("lognormal", True),
}
EFFORT = {"chains": 1, "max_sweeps": 200}  # enough for averages over maps
COVERED = ("Means", "Derivatives", "The figure's derivative", "Totals", "The figure's totals")


def run(options: Options) -> None:
    if "ours" not in options.methods:
        print("Skipping districts: it measures only ours.")
        return
    results = {}
    for place, kind in enumerate(KINDS):
        tasks = [(place * options.maps + number, kind) for number in range(options.maps)]
        results[kind] = list(workers.each(measure, tasks, options.jobs))
    results["all"] = [each for kind in KINDS for each in results[kind]]
    rows, verdicts = [], []
    for kind, measured in results.items():
        *covered, found = np.mean(measured, axis=0)
        shown = [f"{share:.0%}" for share in covered]
        rows.append([kind, f"{found:.0%}", *shown])
        met = all(0.85 <= share <= 0.95 for share in covered)
        verdicts.append(report.verdict(f"85 to 95% are covered: {kind}", met, ", ".join(shown)))
    paragraphs = [
        "## District effects",
        f"The coverage of 90% intervals, by default, on {options.maps} maps of each kind.",
        report.table(["Districts' effects", "Detected", *COVERED], rows),
        "\n".join(verdicts),
    ]
    print(report.publish(options.output, "districts", paragraphs, results))


def measure(number: int, kind: str, **options: Any) -> list[float]:
    """The share of each of COVERED that its interval held, then whether blocks were found."""
    simulated, rng = maps.simulate(number), np.random.default_rng([number, 2])
    base, population = simulated.layer, simulated.population
    centres = rng.choice(base.places, DISTRICTS, replace=False)
    members = KDTree(centres).query(base.places)[1]
    # As published: with a trend across the map, and rounded so that some districts tie.
    trend = (centres - centres.mean(axis=0)) / centres.std(axis=0) @ rng.normal(0, 0.4, 2)
    figure = (6 + 1.5 * (trend + rng.standard_normal(DISTRICTS))).round(1)[members]

    shape, active = KINDS[kind]
    signal = simulated.true_means.std()
    slope = active * signal * rng.uniform(0.1, 0.4) * rng.choice([-1, 1])
    added = slope * (figure - 6) + signal * rng.uniform(0.2, 0.6) * _effects(shape, rng)[members]
    inputs = np.column_stack([base.inputs, figure])
    layer = replace(base, names=(*base.names, "figure"), inputs=inputs, target=base.target + added)
    model = ours.fit(layer, population, **EFFORT, **options)
    data = {**layer.columns(), "population": population}

    def total_held(column: int, change: Array) -> float:
        after = inputs.copy()
        after[:, column] += change
        gains = simulated.mean(after[:, :-1]) - simulated.mean(base.inputs)
        gains += slope * (after[:, -1] - figure)
        changed = {**data, layer.names[column]: after[:, column]}
        draws = model.what_if(data, changed, weights="population", per=1).total_draws
        return _covered(draws.ravel(), population @ gains)

    some = np.isin(members, rng.choice(DISTRICTS, 5, replace=False))
    extents: list[Array] = [np.ones(len(some)), some.astype(float)]
    slopes = np.concatenate(model.derivative_draws(data))
    local = [(column, 0.5 * where) for column in range(4) for where in extents]
    return [
        _covered(np.concatenate(model.mean_draws(data)), simulated.true_means + added),
        _covered(slopes[..., :-1], simulated.true_derivatives),
        _covered(slopes[..., -1], slope),
        float(np.mean([total_held(*scenario) for scenario in local])),
        float(np.mean([total_held(-1, -where) for where in extents])),
        float(any("each block" in warning for warning in model.warnings)),
    ]


def _effects(shape: str, rng: np.random.Generator) -> Array:
    """With mean 0 and variance 1."""
    if shape == "t":
        return rng.standard_t(3, DISTRICTS) / np.sqrt(3)
    normal = rng.standard_normal(DISTRICTS)
    return normal if shape == "normal" else np.expm1(normal - 0.5) / np.sqrt(np.expm1(1))


def _covered(draws: Array, truth: Array | float) -> float:
    low, high = np.quantile(draws, [0.05, 0.95], axis=0)
    return float(np.mean((low <= truth) & (truth <= high)))
