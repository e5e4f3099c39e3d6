"""How often 90% intervals on scenario totals hold the truth, over many simulated maps."""

from __future__ import annotations

from dataclasses import replace
from statistics import fmean, stdev
from typing import Any

import numpy as np

from . import maps, methods, report, workers
from .layers import Array
from .methods import ols, ours
from .options import Options
from .report import Record

PER = 100  # the target is read as a percentage
COVERED = {"mean": "Means", "derivative": "Derivatives", "observation": "New observations"}
INTRODUCTION = """## Intervals against a known truth: {}

How often the 90% interval held the truth, ± a standard error clustered by map. Inputs are \
in standard deviations, and the district is the 15% of areas nearest to a random one."""


def run(options: Options) -> None:
    chosen = [method for method in methods.OURS if method in options.methods]
    if not chosen:
        print("Skipping scenarios: it measures only ours.")
    for method in chosen:
        records: list[Record] = []
        tasks = [(number, method, False) for number in range(options.maps)]
        tasks += [(number, method, True) for number in range(options.maps // len(maps.KINDS))]
        for record, seconds in workers.each_timed(measure, tasks, options.jobs):
            records.append({**record, "seconds": seconds})
            paragraphs = _paragraphs(method, records)
            text = report.publish(options.output, f"scenarios-{method}", paragraphs, records)
            print(f"scenarios, {method}, map {len(records)}: {_coverage(records)}", flush=True)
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


def measure(number: int, method: str, winding: bool = False) -> Record:
    simulated = maps.simulate(number, winding)
    layer, truth = simulated.layer, simulated.true_derivatives
    model = methods.load(method).fit(layer, simulated.population)
    means = model.predict({**layer.columns(), "population": simulated.population})
    found = ours.derivatives_of(model, layer)
    return {
        "map": number,
        "kind": simulated.kind,
        "noise": "heavy-tailed noise" if simulated.heavy_tailed else "normal noise",
        "areas": len(layer.target),
        "converged": found.converged,
        "totals": {name: total(model, simulated, by) for name, by in changes(simulated).items()},
        "mean_coverage": _held(means["pred_lo"], simulated.true_means, means["pred_hi"]),
        "observation_coverage": _held(means["obs_lo"], simulated.new_target, means["obs_hi"]),
        "derivative_rmse": found.rmse(truth),
        "ols_derivative_rmse": ols.derivatives(layer).rmse(truth),
        "derivative_coverage": found.coverage(truth),
    }


def _held(low: Array, truth: Array, high: Array) -> float:
    return float(np.mean((low <= truth) & (truth <= high)))


def total(model: Any, simulated: maps.Map, change: Array) -> Record:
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


def _paragraphs(method: str, records: list[Record]) -> list[str]:
    kinds = _grouped(records, "kind")
    groups = {**kinds, **_grouped(records, "noise"), "all": records}
    by_map = report.table(
        ["Maps", "Converged", "Totals", *COVERED.values(), "Derivative RMSE", "OLS's RMSE"],
        [
            [
                name,
                f"{sum(record['converged'] for record in group)} of {len(group)}",
                _coverage(group),
                *(with_error([record[f"{k}_coverage"] for record in group]) for k in COVERED),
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
                    with_error([record["totals"][name]["held"] for record in group])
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
    for kind, group in kinds.items():
        shares = fmean(r["derivative_coverage"] for r in group), fmean(map(_share_held, group))
        verdict += "\n" + report.verdict(
            f"they cover 85 to 97% of derivatives and totals: {kind}",
            all(0.85 <= share <= 0.97 for share in shares),
            "{:.1%}, {:.1%}".format(*shares),
        )
    tables = [INTRODUCTION.format(methods.LABELS[method]), by_map, by_scenario]
    return [*tables, verdict] if method == "ours" else tables


def _grouped(records: list[Record], key: str) -> dict[str, list[Record]]:
    groups: dict[str, list[Record]] = {}
    for record in records:
        groups.setdefault(record[key], []).append(record)
    return groups


def _share_held(record: Record) -> float:
    return fmean(total["held"] for total in record["totals"].values())


def _coverage(records: list[Record]) -> str:
    return with_error([_share_held(record) for record in records])


def with_error(shares: list[float]) -> str:
    """Takes one share for each map, since the totals of one map err together."""
    if len(shares) < 2:
        return f"{fmean(shares):.1%}"
    return f"{fmean(shares):.1%} ± {stdev(shares) / len(shares) ** 0.5:.1%}"
