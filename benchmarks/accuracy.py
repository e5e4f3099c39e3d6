"""Held-out prediction on real layers, beside the peers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from . import layers, methods, report, workers
from .comparison import Comparison, Results, Row
from .methods.estimates import Prediction
from .options import Options
from .report import Record

FOLDS = 5
PEERS = ("ols", "gwr", "kriging", "gpsvc", "bart", "forest")
INTRODUCTION = """## Held-out prediction

RMSE / mean log predictive density over five folds, with the target divided by its standard \
deviation."""


def run(options: Options) -> None:
    about = layers.HELD_OUT, PEERS, INTRODUCTION, _show, _verdicts
    comparison = Comparison("accuracy", *about, ("variational", "treed"))
    cells = comparison.cells(options)
    tasks = [(*cell, fold) for cell in cells for fold in range(FOLDS)]
    predictions = workers.each_timed(predict_fold, tasks, options.jobs)
    for name, method in cells:
        folds = list(islice(predictions, FOLDS))
        record = score(layers.read(name).target, [fold for fold, _ in folds])
        record["fits"] = [{"converged": fold.converged, "seconds": time} for fold, time in folds]
        comparison.keep(options.output, name, method, record)
    print(f"\n{comparison.publish(options.output)}")


def predict_fold(name: str, method: str, fold: int) -> Prediction:
    layer = layers.read(name)
    held_out = folds_of(len(layer.target)) == fold
    return methods.load(method).predict(layer.rows(~held_out), layer.rows(held_out))


def score(target: layers.Array, predictions: list[Prediction]) -> Record:
    in_fold_order = target[np.argsort(folds_of(len(target)), kind="stable")]
    errors = np.concatenate([fold.mean for fold in predictions]) - in_fold_order
    densities = np.concatenate([fold.log_density for fold in predictions])
    judged = [fold.converged for fold in predictions if fold.converged is not None]
    return {
        "rmse": float(np.sqrt(np.mean(errors**2)) / target.std()),
        "log_score": float(densities.mean() + np.log(target.std())),
        "folds_converged": sum(judged) if judged else None,
    }


def folds_of(rows: int) -> NDArray[np.int64]:
    return np.random.default_rng(0).permutation(rows) % FOLDS


def _show(record: Record) -> str:
    return f"{record['rmse']:.3f} / {record['log_score']:.3f}{convergence_note(record)}"


def convergence_note(record: Record) -> str:
    converged = record["folds_converged"]
    return "" if converged is None else f" ({converged} of {FOLDS} converged)"


def _verdicts(results: Results) -> Iterator[str]:
    for name, row in results.items():
        if name == "baltimore":
            yield _rmse_verdict(name, row, allowance=0.05)
        else:
            yield log_score_verdict(name, row)
            yield _rmse_verdict(name, row, allowance=0.03)


def log_score_verdict(name: str, row: Row, peers: Sequence[str] = PEERS) -> str:
    target = f"{name}, log score above every peer's"
    if not row.keys() >= {*peers, "ours"}:
        return report.unmeasured(target)
    best = max(peers, key=lambda peer: row[peer]["log_score"])
    lead = row["ours"]["log_score"] - row[best]["log_score"]
    return report.verdict(target, lead > 0, f"{lead:+.3f} against {methods.LABELS[best]}")


def _rmse_verdict(name: str, row: Row, allowance: float) -> str:
    target = f"{name}, RMSE at most {allowance:.0%} above the best peer's"
    if not row.keys() >= {*PEERS, "ours"}:
        return report.unmeasured(target)
    best = min(PEERS, key=lambda peer: row[peer]["rmse"])
    excess = row["ours"]["rmse"] / row[best]["rmse"] - 1
    evidence = f"{excess:+.1%} against {methods.LABELS[best]}"
    return report.verdict(target, excess <= allowance, evidence)
