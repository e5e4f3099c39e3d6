"""Short fits of some of the rows, or of another model, side by side."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from ..engines import engine_of, in_force
from ..protocol import Array, Basis, Rows, row_blocks
from ..runtime import job
from ..runtime.blas import single_threaded_blas
from ..runtime.control import Control
from ..runtime.workers import Workers
from ..spec.settings import Settings

FOLD_SWEEPS = 150
# With fewer, threads spend longer passing the interpreter's lock than they save.
THREADED_ROWS = 500
Job = TypeVar("Job")


@dataclass(frozen=True)
class Refit:
    """A fit, and a change to put to it, as they can be sent to another process."""

    rows: Rows
    target: Array
    settings: Settings
    before: Rows
    after: Rows
    factors: Array  # of each row's change in the total
    limits: tuple[float, float]  # on the target's scale
    classes: int = 0
    chosen: int | None = None  # the class that is counted
    basis: Basis | None = None


def changes_under(refit: Refit) -> tuple[Array, Array]:
    """Each row's expected change, and the total's draws, on the target's scale."""
    control = Control(lambda progress: job.tell(progress.fraction), job.stopped)
    sample, before, after = engine_of(refit.settings).sample, refit.before, refit.after
    with single_threaded_blas():
        fit = refit.rows, refit.target, refit.settings, control
        draws: Any = sample(*fit, classes=refit.classes, basis=refit.basis).draws
        draws = draws if refit.chosen is None else draws.of_class(refit.chosen)
        means, total = np.zeros(len(before)), np.zeros(draws.shape)
        for block in row_blocks(len(before), total.size * max(refit.classes, 1)):
            control.check()
            old, new = (np.clip(draws.mean(each[block]), *refit.limits) for each in (before, after))
            means[block] = (new - old).mean(axis=(0, 1))
            total += (new - old) @ refit.factors[block]
    return means, total


def briefly(settings: Settings, sweeps: int | None = None) -> Settings:
    """One chain, which is enough for an average over many rows."""
    sweeps = (sweeps or settings.max_sweeps) if engine_of(settings).short_folds else None
    return replace(in_force(settings), chains=1, max_sweeps=sweeps, basis=None)


def run_all(
    work: Callable[[Job], Any], jobs: Sequence[Job], rows: int, stage: str, control: Control
) -> list[Any]:
    started = time.monotonic()

    def watch() -> None:
        done = 1 - sum(1 - workers.fractions.get(n, 0) for n in workers.running) / len(jobs)
        left = (time.monotonic() - started) * (1 / done - 1) if done > 0.05 else None
        control.report(stage, done, left)

    control.report(stage, 0.0)
    threads = len(jobs) if rows >= THREADED_ROWS else 1
    with Workers(threads, control.executor, processes=len(jobs)) as workers:
        for number, each in enumerate(jobs):
            workers.submit(number, work, each)
        results: list[Any] = workers.results(watch)
    control.report("Done", 1.0, 0.0)
    return results
