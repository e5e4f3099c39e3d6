"""Scenarios on the map against a known truth: new clinics, spillover, and a million cells."""

from __future__ import annotations

import warnings
from statistics import fmean
from typing import Any

import geopandas
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import mixexp

from . import inside_qgis, layers, maps, report, scenarios, workers
from .layers import Array
from .noise import EFFORT
from .options import Options
from .report import Record

ORIGIN = np.array([380_000, 380_000])  # in the National Grid
COUNTING: Any = {"weights": "population", "per": 100}
CURVES = (
    lambda km: km / 3,
    lambda km: 2 * (1 - np.exp(-km / 2)),
    lambda km: np.log1p(km),
    lambda km: np.minimum(km, 4) / 2,
)


def run(options: Options) -> None:
    if "ours" not in options.methods:
        print("Skipping sites: it measures only ours.")
        return
    by_map = list(workers.each(measure, [(n,) for n in range(options.maps)], options.jobs))
    rows = {
        "Intervals hold a new clinic's total": "clinics",
        "Intervals hold the chosen site's total": "chosen",
        "The chosen site's share of the best true gain": "share",
        "Intervals hold a total that spills over": "spilt",
        "... in the chosen areas": "inside",
        "... outside them": "outside",
        "... without the neighbours' average": "ignored",
        "Spillover is found where there is some": "found",
        "... and where there is none": "false_alarm",
    }
    table = [[text, scenarios.with_error([m[key] for m in by_map])] for text, key in rows.items()]
    found = {key: fmean(each[key] for each in by_map) for key in rows.values()}
    verdicts = [
        report.verdict(f"85 to 95% covered: {k}", 0.85 <= found[k] <= 0.95, f"{found[k]:.1%}")
        for k in ("clinics", "spilt")
    ]
    share = found["share"]
    verdicts.append(report.verdict("90% of the best gain", share >= 0.9, f"{share:.1%}"))
    if layers.available(["meuse"], options.layers) and (timed := inside_qgis.measure_surface()):
        met = timed["seconds"] < 60 and timed["gigabytes"] < 1
        evidence = f"{timed['seconds']:.0f} s and {timed['gigabytes']:.2f} GB"
        verdicts.append(report.verdict("A million cells in a minute and 1 GB", met, evidence))
    paragraphs = ["## On the map", report.table(["", "Of the maps"], table), "\n".join(verdicts)]
    print(report.publish(options.output, "sites", paragraphs, by_map))


def measure(number: int) -> Record:
    warnings.filterwarnings("ignore", "The fit has not converged")  # they are cut short
    simulated, rng = maps.simulate(number), np.random.default_rng([number, 1])
    return {**_clinics(simulated, rng), **_spillover(simulated, rng)}


def _points(places: Array, **columns: Array) -> Any:
    points = geopandas.points_from_xy(*(places + ORIGIN).T, crs=27700)
    return geopandas.GeoDataFrame(columns, geometry=points)


def _frame(simulated: maps.Map, more: Array) -> Any:
    layer = simulated.layer
    inputs = dict(zip(layer.names, layer.inputs.T))
    return _points(layer.places, y=layer.target + more, population=simulated.population, **inputs)


def _clinics(simulated: maps.Map, rng: np.random.Generator) -> Record:
    places, curve = simulated.layer.places, CURVES[rng.integers(len(CURVES))]
    clinics = rng.uniform(0, 20_000, (rng.integers(5, 13), 2))
    candidates = (np.indices((8, 8)).reshape(2, -1).T + 0.5) * 2500
    size, km = (
        simulated.true_means.std() * rng.uniform(0.4, 1),
        cdist(clinics, places).min(0) / 1000,
    )
    areas = _frame(simulated, size * curve(km))
    inputs: list[Any] = [*simulated.layer.names, mixexp.Distance("km", _points(clinics))]
    model = mixexp.fit(areas, "y", inputs, **EFFORT)
    nearer = np.minimum(km, cdist(candidates, places) / 1000)
    true = size * (curve(km) - curve(nearer)) @ simulated.population / 100
    sites = model.best_sites(areas, "km", _points(candidates), **COUNTING)
    held = (sites.candidates["gain_lo"] <= true) & (true <= sites.candidates["gain_hi"])
    return {
        "clinics": float(held[true > 0].mean()),
        "chosen": float(held[sites.chosen[0]]),
        "share": float(true[sites.chosen[0]] / true.max()),
        "false_alarm": float(bool(model.spillover)),
    }


def _spillover(simulated: maps.Map, rng: np.random.Generator) -> Record:
    layer, people = simulated.layer, simulated.population / 100
    nearest = KDTree(layer.places).query(layer.places, 9)[1][:, 1:]
    slope = simulated.true_derivatives[:, 0].mean()
    strength = np.sign(slope) * max(abs(slope), 0.5) * rng.uniform(0.5, 1.5)
    areas = _frame(simulated, strength * layer.inputs[nearest, 0].mean(axis=1))
    plain, model = (
        mixexp.fit(areas, "y", [*layer.names, *more], **EFFORT)
        for more in ([], [mixexp.Neighbours("around", "x1", 8)])
    )
    held: dict[str, list[bool]] = {key: [] for key in ("spilt", "inside", "outside", "ignored")}
    for chosen in (simulated.district, rng.random(len(people)) < 0.2):
        for step in (-0.5, 0.5):
            moved = layer.inputs + np.outer(step * chosen, np.eye(len(layer.names))[0])
            true = simulated.mean(moved) - simulated.mean(layer.inputs)
            true = people * (true + strength * step * chosen[nearest].mean(axis=1))
            scenario = mixexp.Scenario("Change", [mixexp.Change("x1", "add", step)])
            effect, alone = (
                m.what_if(areas, scenario, where=chosen, **COUNTING) for m in (model, plain)
            )
            totals = effect.total, effect.inside, effect.outside, alone.total
            for key, total, part in zip(held, totals, (true, true[chosen], true[~chosen], true)):
                held[key].append(bool(total.lo <= part.sum() <= total.hi))
    found = float("x1" in plain.spillover)
    return {**{key: fmean(each) for key, each in held.items()}, "found": found}
