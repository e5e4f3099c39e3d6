"""From the caller's data to a Validation."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterable
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from ..data.answers import AsIs, Fix
from ..data.limits import MIN_ROWS, SPARE_ROWS
from ..data.request import Request
from ..data.training import Training
from ..engines import in_force, require_supported
from ..errors import InputError
from ..fitting import experts_for, prepare_aloud
from ..protocol import Array
from ..runtime.control import Control, Progress, Stopper, Watcher, watching
from ..spec.priors import Priors
from ..spec.settings import OPTIONS, Settings
from .folds import BLOCKS_PER_FOLD, Fold, dealt_at_random, predict_fold, spatial_blocks
from .marks import MARKS
from .moran import morans_i, neighbour_weights
from .result import Gain, Score, Validation, rival

FOLD_SWEEPS = 150
POLL_SECONDS = 0.1
# With fewer, threads spend longer passing the interpreter's lock than they save.
THREADED_ROWS = 500


def validate(
    data: Any,
    target: str,
    inputs: Iterable[str],
    *,
    family: str = "continuous",
    exposure: str | None = None,
    overdispersion: bool = True,
    experts: str = "linear",
    basis: Any = None,
    gates: str = "radial",
    gates_on: str = "both",
    priors: Priors | None = None,
    engine: str = "rjmcmc",
    mixing: str | None = None,
    weights: str | None = None,
    coords: Iterable[str] | None = None,
    crs: Any = None,
    categories: Iterable[str] = (),
    missing: Any = (),
    decimal: str | None = None,
    per: float | None = None,
    as_is: AsIs = (),
    fix: Fix = (),
    seed: int = 1,
    spatial_field: bool = True,
    folds: int = 5,
    compare: bool = False,
    max_sweeps: int = FOLD_SWEEPS,
    preview: bool = False,
    progress: Watcher = None,
    cancelled: Stopper = None,
    executor: Executor | None = None,
) -> Validation:
    """Score the model and a plain regression on rows held out at random, and in spatial blocks.

    Each of the `folds` fits of a scheme is one chain of `max_sweeps`, run on `executor` if there
    is one. With `compare`, blend, switch and variational are all scored, on the same folds. The
    other arguments are those of `fit`.
    """
    settings = Settings(
        seed,
        1,
        bool(spatial_field),
        max_sweeps,
        bool(preview),
        family=family,
        overdispersion=bool(overdispersion),
        experts=experts_for(experts, basis),
        gates=gates,
        gates_on=gates_on,
        priors=Priors() if priors is None else priors,
        engine=engine,
        mixing=mixing,
    )
    request = Request.checked(
        target,
        inputs,
        weights=weights,
        coords=coords,
        crs=crs,
        categories=categories,
        missing=missing,
        decimal=decimal,
        per=per,
        as_is=as_is,
        fix=fix,
        family=family,
        exposure=exposure,
        basis=basis,
    )
    training = prepare_aloud(data, request, settings)
    rows, count = training.rows, len(training.values)
    _require_folds(folds, count, rows.inputs.shape[1])

    entrants, skipped = _entrants(settings, training) if compare else ({"mixture": settings}, [])
    names, lineup = [*entrants, rival(family)], tuple(map(_for_folds, entrants.values()))

    random = np.random.default_rng(settings.seed)
    labelled = training.classes or training.encoding.schema.yes_or_no
    strata = training.target if labelled else np.zeros(count)
    schemes = {"random": dealt_at_random(strata, folds, random)}
    blocks = np.arange(count)
    if rows.places.size:
        blocks = spatial_blocks(rows.places, min(count, folds * BLOCKS_PER_FOLD))
        schemes["spatial"] = random.permutation(blocks.max() + 1)[blocks] % folds
    masks = [dealt == fold for dealt in schemes.values() for fold in range(folds)]
    jobs = [
        Fold(rows, training.target, mask, lineup, training.classes, training.basis)
        for mask in masks
    ]
    with watching(progress, cancelled, executor) as control:
        results = _run_all(jobs, control)
    held_out = np.empty((len(schemes), len(names), len(MARKS), count))
    for number, result in enumerate(results):
        held_out[number // folds][..., masks[number]] = result

    judged = [_judge(name, part, names, training, blocks) for name, part in zip(schemes, held_out)]
    return Validation(
        target=request.target,
        inputs=request.inputs,
        rows=count,
        folds=int(folds),
        scores=tuple(score for scores, _ in judged for score in scores),
        gains=tuple(gain for _, gains in judged for gain in gains),
        left_out=training.left_out,
        warnings=training.warnings,
        preview=settings.preview,
        fingerprint=training.fingerprint(in_force(settings)),
        family=family,
        method=names[0],
        skipped=tuple(skipped),
    )


def _entrants(asked: Settings, training: Training) -> tuple[dict[str, Settings], list[str]]:
    """The options that can fit the data, the one asked for first, and why the others cannot."""
    entrants, skipped = {asked.option: asked}, []
    for name, option in OPTIONS.items():
        settings = replace(asked, engine=option.engine, mixing=option.mixing)
        try:
            require_supported(settings, training)
        except InputError as error:
            # The refusal's last sentence is advice on fitting, which does not apply here.
            skipped.append(f"{option.title}: not compared. {str(error).rpartition('. ')[0]}.")
        else:
            entrants[name] = settings
    return entrants, skipped


def _for_folds(settings: Settings) -> Settings:
    """A sweep over trees is one cheap proposal, so that engine keeps its own budget."""
    return replace(settings, max_sweeps=None) if settings.engine == "variational" else settings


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
    scheme: str, held_out: Array, names: list[str], training: Training, blocks: Array
) -> tuple[list[Score], list[Gain]]:
    spread, places = training.encoding.target.spread, training.rows.places
    residuals, errors, densities, covers = held_out.swapaxes(0, 1)
    errors, densities = errors * spread, densities - np.log(spread)
    neighbours = neighbour_weights(places) if places.size else None
    scores = [
        Score(
            scheme,
            method,
            float(np.sqrt(np.mean(error**2))),
            float(density.mean()),
            float(covered.mean()),
            *((np.nan, np.nan) if neighbours is None else morans_i(residual, neighbours)),
        )
        for method, residual, error, density, covered in zip(
            names, residuals, errors, densities, covers
        )
    ]
    gains = [
        Gain(
            scheme,
            *paired_mean(error**2 - errors[0] ** 2, blocks),
            *paired_mean(densities[0] - density, blocks),
            over=name,
        )
        for name, error, density in zip(names[1:], errors[1:], densities[1:])
    ]
    return scores, gains


def paired_mean(differences: Array, blocks: Array) -> tuple[float, float]:
    """The mean, and a standard error that lets the rows of a block be related."""
    mean = differences.mean()
    sums = np.bincount(blocks, differences - mean)
    return float(mean), float(np.sqrt(sums @ sums * len(sums) / (len(sums) - 1)) / len(blocks))
