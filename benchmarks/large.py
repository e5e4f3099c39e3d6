"""Large layers: beside GPBoost, against the exact sampler, and a whole country from end to end."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from . import inside_qgis, layers, methods, report, timing, workers
from .accuracy import folds_of
from .layers import Layer
from .options import Options
from .report import Record

TIMES = {"north_west": 2, "lucas_houses": 2, "england_wales": 1}  # × GPBoost's, at most
COUNTRY, EXACT, CLUSTERED = "england_wales", "greater_manchester", "north_west"
LIMITS = {  # for the country
    "peak_gb": ("peak memory", 4, "GB"),
    "file_mb": ("model file", 100, "MB"),
    "click_seconds": ("a click", 0.5, "s"),
    "scenario_seconds": ("a national scenario", 30, "s"),
}


def run(options: Options) -> None:
    present, results = layers.available(layers.LARGE, options.layers), dict[str, Any]()
    paragraphs = ["## Large layers"]
    for name in present:
        parts = [_against_exact] if name == EXACT else [_beside_gpboost]
        parts += [_on_cluster] * (name == CLUSTERED) + [_whole_country] * (name == COUNTRY)
        for part in parts if "ours" in options.methods else parts[: name != EXACT]:
            paragraphs += part(name, options, results.setdefault(name, {}))
            report.publish(options.output, "large", paragraphs, results)
    print("\n\n".join(paragraphs))


def _split(name: str) -> tuple[Layer, Layer]:
    layer = layers.read(name)
    held_out = folds_of(len(layer.target)) == 0
    return layer.rows(~held_out), layer.rows(held_out)


def _scores(name: str, mean: layers.Array, log_density: layers.Array, test: Layer) -> Record:
    sd = layers.read(name).target.std()
    rmse = np.sqrt(np.mean((mean - test.target) ** 2)) / sd
    return {"rmse": float(rmse), "log_score": float(log_density.mean() + np.log(sd))}


def held_out(name: str, method: str) -> Record:
    """The time is that of fitting four fifths and predicting the other."""
    train, test = _split(name)
    found, cost = timing.timed(methods.load(method).predict, train, test)
    scores = _scores(name, found.mean, found.log_density, test)
    return {**cost, **scores, "converged": found.converged}


def _beside_gpboost(name: str, options: Options, results: Record) -> Iterator[str]:
    rows = []
    for method in ("ours", "gpboost"):
        if method in options.methods:
            found = results[method] = workers.alone(held_out, name, method)
            figures = f"{found['rmse']:.3f} / {found['log_score']:.3f}", f"{found['seconds']:.0f} s"
            cost = f"{found['cpu_seconds']:.0f} s", f"{found['peak_gb']:.2f} GB"
            rows.append([methods.LABELS[method], *figures, *cost])
    yield report.table([name, "RMSE / log score", "Time", "CPU time", "Peak memory"], rows)
    target = f"{name}, converged, the best on both scores, in {TIMES[name]}× GPBoost's time"
    if len(rows) < 2:
        yield report.unmeasured(target)
        return
    own, peer = results["ours"], results["gpboost"]
    ratio = own["seconds"] / peer["seconds"]
    best = own["rmse"] < peer["rmse"] and own["log_score"] > peer["log_score"]
    evidence = f"{ratio:.2f}×, converged: {report.yes_or_no(own['converged'])}"
    yield report.verdict(target, own["converged"] and best and ratio <= TIMES[name], evidence)


def country(name: str, folder: Path) -> Record:
    model, record = timing.timed_fit(name, "ours")
    layer = layers.read(name)
    record.update(timing.describe(model, layer, folder / f"{name}.mixexp"))
    start = perf_counter()
    model.what_if(layer.columns(), _lowered(layer, layer.names.index("pct_no_qualifications")))
    return {**record, "scenario_seconds": perf_counter() - start}


def _lowered(layer: Layer, column: int) -> dict[str, layers.Array]:
    """One input is a tenth lower everywhere."""
    factors = 1 - 0.1 * (np.arange(len(layer.names)) == column)
    return replace(layer, inputs=layer.inputs * factors).columns()


def _whole_country(name: str, options: Options, results: Record) -> Iterator[str]:
    found = results["whole"] = workers.alone(country, name, options.output)
    yield f"All {found['rows']:,} rows take {found['seconds']:.0f} s."
    yield "\n".join(
        report.verdict(f"{what} under {most} {unit}", found[key] < most, f"{found[key]:.2f} {unit}")
        for key, (what, most, unit) in LIMITS.items()
    )
    for run in inside_qgis.measure(name, [1]):
        results["qgis"] = run
        yield f"`qgis_process` reads, fits and writes them in {run['seconds']:.0f} s."


def clustered(name: str) -> Record:
    from distributed import Client, LocalCluster

    layer, fit = layers.read(name), methods.load("ours").fit
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, **local)
    with cluster, Client(cluster) as client:
        model, cost = timing.timed(fit, layer, executor=client.get_executor())
    means = (
        each.mean_draws(layer.rows(folds_of(len(layer.target)) == 0).columns())
        for each in (model, fit(layer))
    )
    return {"seconds": cost["seconds"], "same": bool(np.array_equal(*means))}


def _on_cluster(name: str, options: Options, results: Record) -> Iterator[str]:
    found = results["dask"] = workers.alone(clustered, name)
    target = f"{name}, the same draws on a Dask cluster of two workers"
    yield report.verdict(target, found["same"], f"in {found['seconds']:.0f} s")


def summary(name: str, engine: str) -> Record:
    """The ends and medians of the held-out rows' derivatives, and of a total for each input."""
    train, test = _split(name)
    model, cost = timing.timed(methods.load("ours").fit, train, engine=engine)
    data = test.columns()
    slopes = model.derivatives(data)
    changes = (_lowered(test, column) for column in range(len(test.names)))
    totals = [model.what_if(data, changed).total for changed in changes]
    return {
        **_scores(name, model.predict(data)["pred_mean"], model.log_density(data), test),
        "seconds": cost["seconds"],
        "converged": model.diagnostics.converged,
        "Derivatives": np.array([slopes[key] for key in ("lo", "median", "hi")]),
        "Totals": np.array([(total.lo, total.mean, total.hi) for total in totals]).T,
    }


def _against_exact(name: str, options: Options, results: Record) -> Iterator[str]:
    own, exact = (workers.alone(summary, name, engine) for engine in ("large", "rjmcmc"))
    rows = []
    for what in ("Derivatives", "Totals"):
        (low, middle, high), (least, centre, most) = own.pop(what), exact.pop(what)
        figures = results[what] = [
            float(np.mean((low <= centre) & (centre <= high))),
            float(np.median(abs(middle - centre) / (most - least))),
            float(np.median((high - low) / (most - least))),
        ]
        rows.append([what, f"{figures[0]:.0%}", *(f"{each:.2f}" for each in figures[1:])])
    results.update(large=own, rjmcmc=exact)
    fits = [
        [
            label,
            f"{f['rmse']:.3f} / {f['log_score']:.3f}",
            f"{f['seconds']:.0f} s",
            report.yes_or_no(f["converged"]),
        ]
        for label, f in (("Large layers", own), ("Sampling", exact))
    ]
    yield report.table([name, "RMSE / log score", "Time", "Converged"], fits)
    header = ["", "Hold the sampler's estimate", "Gap, in its intervals' widths", "Width, over its"]
    yield report.table(header, rows)
