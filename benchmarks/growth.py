"""Time and coverage on simulated maps of 5,000 and 50,000 areas."""

from __future__ import annotations

from dataclasses import replace
from statistics import fmean

import numpy as np

from . import maps, report, scenarios, timing, workers
from .methods import ours
from .methods.estimates import from_draws
from .options import Options
from .report import Record

SIZES = (5000, 50_000)
KINDS = len(maps.KINDS) + 1
MOST_GROWTH, LEAST_COVERAGE = 12, 0.8
COVERED = {"means": "Means", "derivatives": "Derivatives", "totals": "Totals"}


def run(options: Options) -> None:
    if "ours" not in options.methods:
        print("Skipping growth: it measures only ours.")
        return
    tasks = [(number, rows) for rows in SIZES for number in range(max(1, options.maps // 3))]
    records = list(workers.each(measure, tasks, options.jobs))
    by_size = {rows: [each for each in records if each["rows"] == rows] for rows in SIZES}
    lines, verdicts = [], []
    for rows, own in by_size.items():
        shares = {key: fmean(each[key] for each in own) for key in COVERED}
        converged = f"{sum(each['converged'] for each in own)} of {len(own)}"
        errors = (scenarios.with_error([each[key] for each in own]) for key in COVERED)
        lines.append([f"{rows:,}", f"{_seconds(own):.0f} s", converged, *errors])
        for key in ("derivatives", "totals"):
            target = f"{rows:,} rows, at least {LEAST_COVERAGE:.0%} of {key} covered"
            verdicts.append(
                report.verdict(target, shares[key] >= LEAST_COVERAGE, f"{shares[key]:.0%}")
            )
    growth = _seconds(by_size[SIZES[1]]) / _seconds(by_size[SIZES[0]])
    target = f"at most {MOST_GROWTH} times the time for 10 times the rows"
    verdicts.append(report.verdict(target, growth <= MOST_GROWTH, f"{growth:.1f} times"))
    table = report.table(["Rows", "Mean time", "Converged", *COVERED.values()], lines)
    paragraphs = ["## Large simulated maps", table, "\n".join(verdicts)]
    print(report.publish(options.output, "growth", paragraphs, records))


def _seconds(records: list[Record]) -> float:
    return fmean(each["seconds"] for each in records)


def measure(number: int, rows: int) -> Record:
    """Each run of five maps has every kind of truth. Every other run has lognormal noise."""
    kind = number % KINDS
    simulated = maps.simulate(4 * number + kind % 4, winding=kind == 4, areas=rows)
    layer = simulated.layer
    if number // KINDS % 2 == 0:
        skewed = np.random.default_rng([number, 3]).lognormal(-0.32, 0.8, rows) - 1
        layer = replace(layer, target=simulated.true_means + simulated.noise_sds * skewed)
    model, cost = timing.timed(ours.fit, layer, simulated.population)
    some = np.arange(rows) % (rows // 2000) == 0
    means = from_draws(np.concatenate(model.mean_draws(layer.rows(some).columns())))
    totals = [scenarios.total(model, simulated, by) for by in scenarios.changes(simulated).values()]
    return {
        "kind": simulated.kind,
        "rows": rows,
        "seconds": cost["seconds"],
        "converged": model.diagnostics.converged,
        "means": means.coverage(simulated.true_means[some]),
        "derivatives": ours.derivatives_of(model, layer.rows(some)).coverage(
            simulated.true_derivatives[some]
        ),
        "totals": fmean(each["held"] for each in totals),
    }
