"""Held-out log scores for counts, proportions and classes, beside the peers."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

from . import layers, methods, workers
from .accuracy import FOLDS, convergence_note, folds_of, log_score_verdict
from .comparison import Comparison, Results
from .options import Options
from .report import Record

PEERS = ("glm", "gwr", "forest")
UNSUPPORTED = {("us_election_2004", "gwr")}  # mgwr has no family for three classes
INTRODUCTION = """## Counts, proportions and classes

Mean log predictive mass over five folds."""


def run(options: Options) -> None:
    comparison = Comparison("families", layers.COUNTED, PEERS, INTRODUCTION, _show, _verdicts)
    cells = [cell for cell in comparison.cells(options) if cell not in UNSUPPORTED]
    tasks = [(*cell, fold) for cell in cells for fold in range(FOLDS)]
    outcomes = workers.each(score_fold, tasks, options.jobs)
    for name, method in cells:
        masses, judged = zip(*islice(outcomes, FOLDS))
        record = {
            "log_score": float(np.concatenate(masses).mean()),
            "folds_converged": None if None in judged else sum(judged),
        }
        comparison.keep(options.output, name, method, record)
    print(f"\n{comparison.publish(options.output)}")


def score_fold(name: str, method: str, fold: int) -> tuple[layers.Array, bool | None]:
    layer = layers.read(name)
    held_out = folds_of(len(layer.target)) == fold
    return methods.load(method).log_masses(layer.rows(~held_out), layer.rows(held_out))


def _show(record: Record) -> str:
    return f"{record['log_score']:.3f}{convergence_note(record)}"


def _verdicts(results: Results) -> Iterator[str]:
    for name, row in results.items():
        yield log_score_verdict(name, row, [p for p in PEERS if (name, p) not in UNSUPPORTED])
