"""Derivatives against a known truth, beside the peers."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import fmean

from . import layers, methods, report, workers
from .comparison import Comparison, Results, Row
from .options import Options
from .report import Record

PEERS = ("gwr", "mgwr", "gpsvc", "bart")
INTRODUCTION = """## Derivatives against a known truth

RMSE over all areas and inputs, then how often the 90% interval held the truth."""


def run(options: Options) -> None:
    comparison = Comparison("derivatives", layers.SIMULATED, PEERS, INTRODUCTION, _show, _verdicts)
    cells = comparison.cells(options)
    outcomes = workers.each_timed(measure, cells, options.jobs)
    for (name, method), (record, seconds) in zip(cells, outcomes):
        record["fits"] = [{"converged": record["converged"], "seconds": seconds}]
        comparison.keep(options.output, name, method, record)
    print(f"\n{comparison.publish(options.output)}")


def measure(name: str, method: str) -> Record:
    layer = layers.read(name)
    found = methods.load(method).derivatives(layer)
    return {
        "rmse": found.rmse(layer.true_derivatives),
        "coverage": found.coverage(layer.true_derivatives),
        "converged": found.converged,
    }


def _show(record: Record) -> str:
    coverage = "" if record["coverage"] is None else f" ({record['coverage']:.2f})"
    caveat = ", not converged" if record["converged"] is False else ""
    return f"{record['rmse']:.3f}{coverage}{caveat}"


def _verdicts(results: Results) -> Iterator[str]:
    for name, row in results.items():
        yield _linear_verdict(row) if name == "sim_linear" else _peer_verdict(name, row)
    target = "90% intervals hold the truth at least 85% of the time on average"
    if all("ours" in row for row in results.values()):
        coverage = fmean(row["ours"]["coverage"] for row in results.values())
        yield report.verdict(target, coverage >= 0.85, f"{coverage:.1%}")
    else:
        yield report.unmeasured(target)


def _linear_verdict(row: Row) -> str:
    target = "sim_linear, RMSE below 0.02"
    if "ours" not in row:
        return report.unmeasured(target)
    return report.verdict(target, row["ours"]["rmse"] < 0.02, f"{row['ours']['rmse']:.4f}")


def _peer_verdict(name: str, row: Row) -> str:
    target = f"{name}, RMSE below every peer's"
    if row.keys() < {*PEERS, "ours"}:
        return report.unmeasured(target)
    best = min(PEERS, key=lambda peer: row[peer]["rmse"])
    ours, theirs = row["ours"]["rmse"], row[best]["rmse"]
    evidence = f"{ours:.3f} against {theirs:.3f} for {methods.LABELS[best]}"
    return report.verdict(target, ours < theirs, evidence)
