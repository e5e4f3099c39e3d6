"""From the caller's data to a Validation."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from ..control import Control, Progress
from ..data.request import Request
from ..data.training import MIN_ROWS, SPARE_ROWS, Training
from ..errors import InputError
from ..fitting import prepare_aloud
from ..protocol import Array
from ..settings import Settings
from .folds import BLOCKS_PER_FOLD, Fold, predict_fold, spatial_blocks
from .moran import morans_i, neighbour_weights
from .result import METHODS, Gain, Score, Validation

FOLD_SWEEPS = 150
POLL_SECONDS = 0.1
THREADED_ROWS = (
    500  # with fewer, threads spend longer passing the interpreter's lock than they save
)


def validate(
    data: Any,
    target: str,
    inputs: Iterable[str],
    *,
    weights: str | None = None,
    coords: Iterable[str] | None = None,
    crs: Any = None,
    missing: Any = (),
    decimal: str | None = None,
    seed: int = 1,
    spatial_field: bool = True,
    folds: int = 5,
    max_sweeps: int = FOLD_SWEEPS,
    preview: bool = False,
    progress: Callable[[Progress], None] | None = None,
    cancelled: Callable[[], bool] | None = None,
    executor: Executor | None = None,
) -> Validation:
    """Score the model and OLS on rows held out at random, and in spatial blocks.

    Each of the `folds` fits of a scheme is one chain of `max_sweeps`, run on `executor` if there
    is one. The other arguments are those of `fit`.
    """
    settings = Settings(seed, 1, bool(spatial_field), max_sweeps, bool(preview))
    request = Request.checked(
        target, inputs, weights=weights, coords=coords, crs=crs, missing=missing, decimal=decimal
    )
    training = prepare_aloud(data, request)
    rows, count = training.rows, len(training.values)
    _require_folds(folds, count, rows.inputs.shape[1])

    random = np.random.default_rng(settings.seed)
    schemes = {"random": random.permutation(count) % folds}
    blocks = np.arange(count)
    if rows.places.size:
        blocks = spatial_blocks(rows.places, min(count, folds * BLOCKS_PER_FOLD))
        schemes["spatial"] = random.permutation(blocks.max() + 1)[blocks] % folds
    masks = [dealt == fold for dealt in schemes.values() for fold in range(folds)]
    jobs = [Fold(rows, training.target, mask, settings) for mask in masks]
    held_out = np.empty((len(schemes), len(METHODS), 3, count))
    for number, result in enumerate(_run_all(jobs, Control(progress, cancelled, executor))):
        held_out[number // folds][..., masks[number]] = result

    judged = [_judge(name, part, training, blocks) for name, part in zip(schemes, held_out)]
    return Validation(
        target=request.target,
        inputs=request.inputs,
        rows=count,
        folds=int(folds),
        scores=tuple(score for scores, _ in judged for score in scores),
        gains=tuple(gain for _, gain in judged),
        left_out=training.left_out,
        warnings=training.warnings,
        preview=settings.preview,
        fingerprint=training.fingerprint(settings.spatial_field),
    )


def _require_folds(folds: int, count: int, columns: int) -> None:
    if not isinstance(folds, Integral) or not 2 <= folds <= count:
        raise InputError(f"Set folds to a whole number from 2 to {count:,}, not {folds!r}.")
    least, kept = max(MIN_ROWS, columns + SPARE_ROWS), count * (folds - 1) // folds
    if kept < least:
        raise InputError(
            f"With {folds} folds each fit would have {kept} rows, and it needs {least}. "
            "Use more rows, more folds or fewer inputs."
        )


def _run_all(jobs: list[Fold], control: Control) -> list[Array]:
    stop, fractions, started = threading.Event(), np.zeros(len(jobs)), time.monotonic()

    def note(number: int, progress: Progress) -> None:
        fractions[number] = progress.fraction

    control.report("Cross-validating", 0.0)
    with ExitStack() as stack:
        executor, controls = control.executor, [Control()] * len(jobs)
        if executor is None:
            threads = (os.cpu_count() or 1) if len(jobs[0].rows) >= THREADED_ROWS else 1
            executor = stack.enter_context(ThreadPoolExecutor(threads, "mixexp"))
            controls = [Control(partial(note, n), stop.is_set) for n in range(len(jobs))]
        futures = [executor.submit(predict_fold, *job) for job in zip(jobs, controls)]
        try:
            while wait(futures, POLL_SECONDS).not_done:
                for future in futures:
                    if future.done():
                        future.result()  # a failure need not wait for the other folds
                done = float(np.maximum(fractions, [f.done() for f in futures]).mean())
                left = (time.monotonic() - started) * (1 / done - 1) if done > 0.05 else None
                control.report("Cross-validating", done, left)
            results = [future.result() for future in futures]
        finally:
            stop.set()
            for future in futures:
                future.cancel()
    control.report("Done", 1.0, 0.0)
    return results


def _judge(
    scheme: str, held_out: Array, training: Training, blocks: Array
) -> tuple[list[Score], Gain]:
    spread, places = training.encoding.target.spread, training.rows.places
    errors = (training.target - held_out[:, 0]) * spread
    densities = held_out[:, 1] - np.log(spread)
    neighbours = neighbour_weights(places) if places.size else None
    scores = [
        Score(
            scheme,
            method,
            float(np.sqrt(np.mean(error**2))),
            float(density.mean()),
            float(covered.mean()),
            *((np.nan, np.nan) if neighbours is None else morans_i(error / spread, neighbours)),
        )
        for method, error, density, covered in zip(METHODS, errors, densities, held_out[:, 2])
    ]
    closer = paired_mean(errors[1] ** 2 - errors[0] ** 2, blocks)
    return scores, Gain(scheme, *closer, *paired_mean(densities[0] - densities[1], blocks))


def paired_mean(differences: Array, blocks: Array) -> tuple[float, float]:
    """The mean, and a standard error that lets the rows of a block be related."""
    mean = differences.mean()
    sums = np.bincount(blocks, differences - mean)
    return float(mean), float(np.sqrt(sums @ sums * len(sums) / (len(sums) - 1)) / len(blocks))
