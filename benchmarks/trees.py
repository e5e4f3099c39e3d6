"""The treed GLM on simulated trees, and on Bishop's problem with several modes."""

from __future__ import annotations

import time
import warnings
from statistics import fmean, median
from typing import Any

import numpy as np
from scipy.special import expit

import mixexp

from . import report, scenarios, workers
from .layers import Array
from .options import Options
from .report import Record

FAMILIES, INPUTS = ("continuous", "count", "binomial"), ["no_car", "age", "noise", "tenure"]
TIMED, MODES = 3, 5  # of the maps
ENGINES: dict[str, dict[str, str]] = {
    "Blend": {},
    "Switch": {"mixing": "switch"},
    "Variational": {"engine": "variational"},
    "Treed": {"engine": "treed"},
}


def run(options: Options) -> None:
    if "treed" not in options.methods:
        print("Skipping trees: it measures the treed engine.")
        return
    found = list(workers.each(recovery, [(n,) for n in range(options.maps)], options.jobs))
    rows = [[key, scenarios.with_error([each[key] for each in found])] for key in found[0]]
    times = [[workers.alone(seconds, n, e) for e in ("treed", None)] for n in range(TIMED)]
    timings = [[f, *(f"{t:.1f}" for t in pair)] for f, pair in zip(FAMILIES, times)]
    tasks = [(number, name) for name in ENGINES for number in range(MODES)]
    scores = np.reshape(list(workers.each(several_modes, tasks, options.jobs)), (-1, MODES))
    share = median(ours / default for ours, default in times)
    paragraphs = [
        "## Trees",
        report.table(["", "Of the maps"], rows),
        report.table(["Seconds", "Treed", "Default"], timings),
        report.table(["", *ENGINES], [["Bishop's", *(f"{s:.3f}" for s in scores.mean(axis=1))]]),
        report.verdict("Faster than the default engine", share < 1, f"{share:.2f} of its time"),
    ]
    results = {"recovery": found, "seconds": times, "modes": scores.tolist()}
    print(report.publish(options.output, "trees", paragraphs, results))


def simulated(number: int, rows: int = 800) -> tuple[dict[str, Array], dict[str, Any], Any]:
    """Its columns, its options, and each row's true leaf and mean as a function of the columns."""
    rng, family = np.random.default_rng([number, 4]), FAMILIES[number % len(FAMILIES)]
    data = {
        "no_car": rng.uniform(5, 60, rows),
        "age": rng.normal(20, 5, rows),
        "noise": rng.standard_normal(rows),
        "tenure": rng.choice(["other", "owned", "rented", "social"], rows),
        "east": rng.uniform(0, 20_000, rows),
        "north": rng.uniform(0, 20_000, rows),
        "people": np.round(rng.lognormal(np.log(200), 0.3, rows)),
    }

    def truth(data: dict[str, Array]) -> tuple[Array, Array]:
        renting, cars = np.isin(data["tenure"], ["rented", "social"]), data["no_car"] - 31
        leaf = np.where(cars > 0, 2 + renting, data["east"] > 12_000)
        levels, of_age, of_cars = np.array([[0, 1, 1.5, -0.5], [1, -1, 0, 2], [0, 0, 4, 4]])[
            :, leaf
        ]
        eta = levels + of_age * (data["age"] - 20) / 10 + of_cars * cars / 100
        means = {"count": 0.1 * np.exp(eta / 2), "binomial": expit(eta / 2 - 1)}
        return leaf, means.get(family, eta)

    mean, people = truth(data)[1], data["people"]
    if family == "continuous":
        data["y"] = mean + 0.3 * rng.standard_normal(rows)
    elif family == "count":
        data["y"] = rng.poisson(people * mean * rng.gamma(100, 0.01, rows))
    else:
        data["y"] = rng.binomial(people.astype(int), mean)
    exposure = None if family == "continuous" else "people"
    return data, {"family": family, "exposure": exposure, "coords": ("east", "north")}, truth


def recovery(number: int) -> Record:
    warnings.simplefilter("ignore")
    data, options, truth = simulated(number)
    model = mixexp.fit(data, "y", INPUTS, engine="treed", **options)
    (leaves, means), rules = truth(data), model.predict(data)["rule"]
    table = np.histogram2d(rules, leaves, [np.arange(rules.max() + 1) + 0.5, 4])[0]
    found, held = model.derivatives(data), []
    for column, name in enumerate(INPUTS[:3]):
        slopes = (truth({**data, name: data[name] + 1e-6})[1] - means) / 1e-6
        held.append(
            np.mean((found["lo"][:, column] <= slopes) & (slopes <= found["hi"][:, column]))
        )
    scenario = mixexp.Scenario("Cars", [mixexp.Change("no_car", "add", -5)])
    total = model.what_if(data, scenario, weights="people", per=1).total
    true = data["people"] @ (truth({**data, "no_car": data["no_car"] - 5})[1] - means)
    return {
        "Converged": float(model.diagnostics.converged),
        "Four leaves, with 99% of rows in the right one": float(
            len(table) == 4 and table.max(axis=1).sum() >= 0.99 * len(rules)
        ),
        "Intervals hold the slopes": fmean(held),
        "Intervals hold a total that crosses a split": float(total.lo <= true <= total.hi),
    }


def seconds(number: int, engine: str | None) -> float:
    warnings.simplefilter("ignore")
    (data, options, _), start = simulated(number), time.perf_counter()
    mixexp.fit(data, "y", INPUTS, engine=engine, **options)
    return time.perf_counter() - start


def several_modes(number: int, name: str) -> float:
    """The mean log density of 2,000 new rows, from 300."""
    warnings.simplefilter("ignore")
    rng = np.random.default_rng([number, 5])
    y = rng.uniform(0, 1, 2300)
    x = y + 0.3 * np.sin(2 * np.pi * y) + rng.normal(0, 0.04, len(y))
    options: Any = ENGINES[name]
    model = mixexp.fit({"x": x[:300], "y": y[:300]}, "y", ["x"], max_sweeps=1000, **options)
    return float(model.log_density({"x": x[300:], "y": y[300:]}, as_is=True).mean())
