"""How often 90% intervals on scenario totals hold the truth, over many simulated maps."""

from __future__ import annotations

from dataclasses import replace
from statistics import fmean, stdev
from typing import Any

import numpy as np

from . import maps, report, workers
from .layers import Array
from .methods import ols, ours
from .options import Options
from .report import Record

PER = 100  # the target is read as a percentage
INTRODUCTION = """## Scenario totals against a known truth

How often the 90% interval held the true total, ± a standard error clustered by map. Inputs are \
in standard deviations, and the district is the 15% of areas nearest to a random one."""


def run(options: Options) -> None:
    if "ours" not in options.methods:
        print("Skipping scenarios: it measures only ours.")
        return
    records: list[Record] = []
    tasks = [(number,) for number in range(options.maps)]
    for record in workers.each(measure, tasks, options.jobs):
        records.append(record)
        text = report.publish(options.output, "scenarios", _paragraphs(records), records)
        print(f"scenarios, map {len(records)} of {options.maps}: {_coverage(records)}", flush=True)
    print(f"\n{text}")


def changes(simulated: maps.Map) -> dict[str, Array]:
    """What each scenario adds to every area's inputs."""
    inputs = simulated.layer.inputs
    x1, x2, x3, _ = np.eye(inputs.shape[1])
    everywhere, district = np.ones((len(inputs), 1)), simulated.district[:, None]
    excess = np.maximum(inputs - np.quantile(inputs, 0.75, axis=0), 0)
    return {
        "All areas, x1 − 0.25": -0.25 * x1 * everywhere,
        "All areas, x2 + 1": x2 * everywhere,
        "All areas, x3 capped at its upper quartile": -excess * x3,
        "District, x2 + 0.25": 0.25 * x2 * district,
        "District, x1 − 1": -1.0 * x1 * district,
        "District, x1 and x3 + 0.5": 0.5 * (x1 + x3) * district,
    }


def measure(number: int) -> Record:
    simulated = maps.simulate(number)
    layer, truth = simulated.layer, simulated.true_derivatives
    model = ours.fit(layer, simulated.population)
    found = ours.derivatives_of(model, layer)
    return {
        "map": number,
        "kind": simulated.kind,
        "noise": "heavy-tailed noise" if simulated.heavy_tailed else "normal noise",
        "areas": len(layer.target),
        "converged": found.converged,
        "totals": {name: _total(model, simulated, by) for name, by in changes(simulated).items()},
        "derivative_rmse": found.rmse(truth),
        "ols_derivative_rmse": ols.derivatives(layer).rmse(truth),
        "derivative_coverage": found.coverage(truth),
    }


def _total(model: Any, simulated: maps.Map, change: Array) -> Record:
    before, population = simulated.layer, simulated.population
    after = replace(before, inputs=before.inputs + change)
    data, changed = ({**state.columns(), "population": population} for state in (before, after))
    draws = model.what_if(data, changed, weights="population", per=PER).total_draws
    truth = float(population @ (simulated.mean(after.inputs) - simulated.mean(before.inputs))) / PER
    low, middle, high = np.quantile(draws, [0.05, 0.5, 0.95]).tolist()
    return {
        "truth": truth,
        "low": low,
        "median": middle,
        "high": high,
        "held": low <= truth <= high,
    }


def _paragraphs(records: list[Record]) -> list[str]:
    kinds = _grouped(records, "kind")
    groups = {**kinds, **_grouped(records, "noise"), "all": records}
    by_map = report.table(
        ["Maps", "Converged", "Totals held", "Derivatives held", "Derivative RMSE", "OLS's RMSE"],
        [
            [
                name,
                f"{sum(record['converged'] for record in group)} of {len(group)}",
                _coverage(group),
                _with_error([record["derivative_coverage"] for record in group]),
                f"{fmean(record['derivative_rmse'] for record in group):.3f}",
                f"{fmean(record['ols_derivative_rmse'] for record in group):.3f}",
            ]
            for name, group in groups.items()
        ],
    )
    by_scenario = report.table(
        ["Scenario", *kinds, "all"],
        [
            [
                name,
                *(
                    _with_error([record["totals"][name]["held"] for record in group])
                    for group in (*kinds.values(), records)
                ),
            ]
            for name in records[0]["totals"]
        ],
    )
    verdict = report.verdict(
        "90% intervals on scenario totals cover 85 to 95% of the time",
        0.85 <= fmean(map(_share_held, records)) <= 0.95,
        f"{_coverage(records)} over {len(records)} maps",
    )
    return [INTRODUCTION, by_map, by_scenario, verdict]


def _grouped(records: list[Record], key: str) -> dict[str, list[Record]]:
    groups: dict[str, list[Record]] = {}
    for record in records:
        groups.setdefault(record[key], []).append(record)
    return groups


def _share_held(record: Record) -> float:
    return fmean(total["held"] for total in record["totals"].values())


def _coverage(records: list[Record]) -> str:
    return _with_error([_share_held(record) for record in records])


def _with_error(shares: list[float]) -> str:
    """Takes one share for each map, since the totals of one map err together."""
    if len(shares) < 2:
        return f"{fmean(shares):.1%}"
    return f"{fmean(shares):.1%} ± {stdev(shares) / len(shares) ** 0.5:.1%}"
