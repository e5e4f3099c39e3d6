"""An area's own estimate: beside a published disease map, the next year, and a known truth."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any

import geopandas
import numpy as np
import pandas as pd
from scipy.special import expit

import mixexp

from . import maps, report, workers
from .layers import DATA, Array
from .methods import ours
from .options import Options

KINDS = ("count", "binomial", "continuous")
EFFORT = {"chains": 1, "max_sweeps": 200}  # enough for averages over maps
ISLANDS = (6, 8, 11)  # the published fit gives them no effect of their own
MOST_RMSE = 0.10
FILES = ("scotland_lip.gpkg", "scotland_lip_published.csv", "glasgow_years.gpkg")


def run(options: Options) -> None:
    if "ours" not in options.methods:
        print("Skipping estimates: it measures only ours.")
        return
    rows, verdicts = [], []
    results: report.Record = {}
    for kind in KINDS:
        tasks = [(number, kind) for number in range(options.maps)]
        results[kind] = list(workers.each(measure, tasks, options.jobs))
        covered, *errors = np.mean(results[kind], axis=0)
        rows.append([kind, f"{covered:.0%}", *(f"{error:.2f}" for error in errors)])
        target, met = f"85 to 95% of areas' own values are covered: {kind}", 0.85 <= covered <= 0.95
        verdicts.append(report.verdict(target, met, f"{covered:.0%}"))
    paragraphs = [
        "## An area's own estimate",
        f"On {options.maps} maps: how many true values lie from est_lo to est_hi, and RMSEs as a "
        "share of the raw values'.",
        report.table(["Target", "Covered", "est_mean", "pred_mean"], rows),
    ]
    targets = (
        f"Scotland's log risks are within {MOST_RMSE:.2f} RMSE of the published ones",
        "Glasgow's 2010 estimates predict 2011 better than the raw rates",
    )
    if all((DATA / name).exists() for name in FILES):
        lip, zones = results["scotland_lip"], results["glasgow"] = scotland(), glasgow()
        verdicts += [
            report.verdict(targets[0], lip["est_mean"] <= MOST_RMSE, _listed(lip)),
            report.verdict(targets[1], zones["est_mean"] < zones["raw"], f"RMSE: {_listed(zones)}"),
        ]
    else:
        verdicts += map(report.unmeasured, targets)
    print(report.publish(options.output, "estimates", [*paragraphs, "\n".join(verdicts)], results))


def measure(number: int, kind: str) -> list[float]:
    """The share covered, then the relative errors of the estimates and of the predictions."""
    simulated, rng = maps.simulate(number), np.random.default_rng([number, 2])
    people, pattern = simulated.population, simulated.true_means
    # What is an area's own is normal or Student's t on the link's scale, never gamma or beta.
    own = (simulated.new_target - pattern) / simulated.noise_sds
    linear = (pattern - pattern.mean()) / pattern.std() + rng.uniform(0.2, 0.6) * own
    exposure = None
    if kind == "count":
        truth, exposure = np.exp(0.35 * linear), people / 1500 * np.exp(rng.uniform(1, 4))
        target = rng.poisson(truth * exposure).astype(float)
    elif kind == "binomial":
        truth, exposure = expit(0.5 * linear - 1.5), np.ceil(people / np.exp(rng.uniform(1, 4)))
        target = rng.binomial(exposure.astype(int), truth).astype(float)
    else:
        truth = linear
        target = truth + rng.normal(0, rng.uniform(0.2, 0.6) * np.sqrt(1500 / people))
    layer = replace(simulated.layer, target=target, family=kind, exposure=exposure)
    model = ours.fit(layer, people if exposure is None else None, **EFFORT)
    data = {**layer.columns(), "population": people}
    found, raw = model.estimate(data), _rmse(model.observed(data), truth)
    return [
        float(np.mean((found["est_lo"] <= truth) & (truth <= found["est_hi"]))),
        _rmse(found["est_mean"], truth) / raw,
        _rmse(model.predict(data)["pred_mean"], truth) / raw,
    ]


def scotland() -> dict[str, float]:
    """The RMSE of log risks from those of the intrinsic CAR model in the GeoBUGS examples."""
    areas = geopandas.read_file(DATA / FILES[0])
    published = pd.read_csv(DATA / FILES[1], index_col="district").log_rr_mean[areas.district]
    kept = ~areas.district.isin(ISLANDS).to_numpy()
    risks = _risks(areas, "cases", ["aff10"])
    del risks["raw"]  # two districts have no cases
    return {name: _rmse(np.log(r[kept]), published.to_numpy()[kept]) for name, r in risks.items()}


def glasgow() -> dict[str, float]:
    """The RMSE from 2011's raw relative risks."""
    years = geopandas.read_file(DATA / FILES[2]).sort_values("IZ")
    before, after = (years[years.year == year] for year in (2010, 2011))
    risks = _risks(before, "observed", ["pm10", "jsa", "price"])
    later = (after.observed / after.expected).to_numpy()
    return {name: _rmse(risk, later) for name, risk in risks.items()}


def _risks(areas: Any, target: str, inputs: list[str]) -> dict[str, Array]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        model = mixexp.fit(areas, target, inputs, family="count", exposure="expected")
    return {
        "est_mean": model.estimate(areas)["est_mean"],
        "pred_mean": model.predict(areas)["pred_mean"],
        "raw": model.observed(areas),
    }


def _rmse(values: Array, truth: Array) -> float:
    return float(np.sqrt(np.mean((values - truth) ** 2)))


def _listed(errors: dict[str, float]) -> str:
    return ", ".join(f"{name} {error:.3f}" for name, error in errors.items())
