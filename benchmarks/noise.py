"""Whether the mean is the mean, and intervals hold the truth, under each kind of noise."""

from __future__ import annotations

from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from . import maps, report, scenarios, workers
from .layers import Array
from .methods import ours
from .options import Options
from .report import Record

MULTIPLIED = ("lognormal, multiplied", "lognormal, multiplied, as positive")
KINDS = ("normal", "t", "censored", "lognormal, added", *MULTIPLIED)
LOG_SD = 0.8
HIDDEN = (0.1, 0.8)  # the quantiles of a censored target beyond which only a bound is given
EFFORT: dict[str, Any] = {"chains": 2, "max_sweeps": 200}  # enough for averages over maps
COVERED = ("Means", "Derivatives", "Totals")


def run(options: Options) -> None:
    if "ours" not in options.methods:
        print("Skipping noise: it measures only ours.")
        return
    rows, verdicts, results = [], [], {}
    for kind in KINDS:
        tasks = [(number, kind) for number in range(options.maps)]
        results[kind] = records = list(workers.each(measure, tasks, options.jobs))
        shares = [[record[name] for record in records] for name in COVERED]
        shown = list(map(scenarios.with_error, shares))
        alarms = sum(bool(record["misfits"]) for record in records)
        rows.append([kind, f"{fmean(r['bias'] for r in records):+.3f}", *shown, str(alarms)])
        met = all(0.85 <= fmean(each) <= 0.95 for each in shares)
        verdicts.append(report.verdict(f"85 to 95% are covered: {kind}", met, ", ".join(shown)))
        print(f"noise: {rows[-1]}", flush=True)
    paragraphs = [
        "## Kinds of noise",
        f"The bias in sds of the noise, and the coverage of 90% intervals, on {options.maps} maps.",
        report.table(["Noise", "Bias", *COVERED, "Verdicts of misfit"], rows),
        "\n".join(verdicts),
    ]
    print(report.publish(options.output, "noise", paragraphs, results))


def measure(number: int, kind: str, **options: Any) -> Record:
    simulated = maps.simulate(number)
    truth, sds = simulated.true_means, simulated.noise_sds
    if kind in MULTIPLIED:
        sds = truth * np.sqrt(np.expm1(LOG_SD**2))
    target = truth + sds * _noise(kind, len(truth), np.random.default_rng([number, 1]))
    if kind == "censored":
        options["censored"] = tuple(np.quantile(target, HIDDEN).tolist())
        target = np.clip(target, *options["censored"])
    family = "positive" if kind.endswith("positive") else "continuous"
    layer = replace(simulated.layer, target=target, family=family)
    model = ours.fit(layer, simulated.population, **{**EFFORT, **options})
    means = np.concatenate(model.mean_draws(layer.columns()))
    slopes = np.concatenate(model.derivative_draws(layer.columns()))
    totals = [scenarios.total(model, simulated, by) for by in scenarios.changes(simulated).values()]
    return {
        "bias": float((means.mean(axis=0) - truth).sum() / sds.sum()),
        "Means": _covered(means, truth),
        "Derivatives": _covered(slopes, simulated.true_derivatives),
        "Totals": fmean(each["held"] for each in totals),
        "misfits": list(model.diagnostics.misfits),
    }


def _noise(kind: str, count: int, rng: np.random.Generator) -> Array:
    """With mean 0 and variance 1."""
    if kind == "t":
        return rng.standard_t(4, count) / np.sqrt(2)
    normal = rng.standard_normal(count)
    if not kind.startswith("lognormal"):
        return normal
    return np.expm1(LOG_SD * normal - LOG_SD**2 / 2) / np.sqrt(np.expm1(LOG_SD**2))


def _covered(draws: Array, truth: Array) -> float:
    low, high = np.quantile(draws, [0.05, 0.95], axis=0)
    return float(np.mean((low <= truth) & (truth <= high)))
