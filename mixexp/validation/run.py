"""From the caller's data to a Validation."""

from __future__ import annotations

import time
from dataclasses import replace
from numbers import Integral

import numpy as np

from ..analysis.blocks import spatial_blocks
from ..analysis.posterior import has_density
from ..analysis.scores import ROW_SCORES, Gain, Score, baseline
from ..data.limits import MIN_ROWS, SPARE_ROWS
from ..data.training import Training
from ..engines import ENGINES, LARGE_ROWS, engine_of, in_force, method_of
from ..engines.base import Unsupported
from ..errors import InputError
from ..protocol import Array
from ..results.validation import Validation
from ..runtime.control import Control
from ..runtime.workers import Workers
from ..spec.settings import Settings
from .folds import BLOCKS_PER_FOLD, Fold, dealt_at_random, predict_fold
from .moran import morans_i, neighbour_weights

FOLD_SWEEPS = 150
# With fewer, threads spend longer passing the interpreter's lock than they save.
THREADED_ROWS = 500


def cross_validate(
    training: Training, settings: Settings, folds: int, compare: bool, control: Control
) -> Validation:
    rows, count = training.rows, len(training.values)
    _require_folds(folds, count, rows.inputs.shape[1])

    entrants, skipped = _entrants(settings, training) if compare else ({"mixture": settings}, [])
    names, lineup = [*entrants, baseline(settings.kind)], tuple(map(_for_folds, entrants.values()))

    random = np.random.default_rng(settings.seed)
    labelled = training.classes or training.encoding.schema.yes_or_no
    strata = training.target if labelled else np.zeros(count)
    schemes = {"random": dealt_at_random(strata, folds, random)}
    blocks = np.arange(count)
    if rows.places.size:
        blocks = spatial_blocks(rows.places, min(count, folds * BLOCKS_PER_FOLD))
        schemes["spatial"] = random.permutation(blocks.max() + 1)[blocks] % folds
    masks = [dealt == fold for dealt in schemes.values() for fold in range(folds)]
    encoding = training.encoding
    limits = tuple(encoding.target.standardise(np.array(encoding.schema.possible_means)))
    jobs = [
        Fold(rows, training.target, mask, lineup, training.classes, training.basis, limits)
        for mask in masks
    ]
    results = _run_all(jobs, control)
    held_out = np.empty((len(schemes), len(names), len(ROW_SCORES), count))
    for number, result in enumerate(results):
        held_out[number // folds][..., masks[number]] = result

    judged = [_judge(name, part, names, training, blocks) for name, part in zip(schemes, held_out)]
    return Validation(
        target=settings.target,
        inputs=tuple(settings.inputs),
        rows=count,
        folds=int(folds),
        scores=tuple(score for scores, _ in judged for score in scores),
        gains=tuple(gain for _, gains in judged for gain in gains),
        left_out=training.left_out,
        warnings=training.warnings,
        preview=settings.preview,
        fingerprint=training.fingerprint(in_force(settings)),
        family=settings.family,
        method=names[0],
        skipped=tuple(skipped),
    )


def _entrants(asked: Settings, training: Training) -> tuple[dict[str, Settings], list[str]]:
    """The methods that can fit the data, the one asked for first, and why the others cannot."""
    entrants, skipped = {method_of(asked).name: asked}, []
    # Of the two, only the one that suits the rows: sampling a large layer's folds takes hours.
    unsuited = "rjmcmc" if len(training.values) >= LARGE_ROWS else "large"
    for name, engine in ENGINES.items():
        for method in engine.methods if name != unsuited or name == asked.engine else ():
            try:
                settings = replace(asked, engine=name, mixing=method.mixing)
                entrants[method.name] = in_force(settings, training)
            except Unsupported as refusal:
                skipped.append(f"{method.title}: not compared. {refusal.reason}")
    return entrants, skipped


def _for_folds(settings: Settings) -> Settings:
    sweeps = settings.max_sweeps if engine_of(settings).short_folds else None
    return replace(in_force(settings), max_sweeps=sweeps, basis=None)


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
    started = time.monotonic()

    def watch() -> None:
        done = 1 - sum(1 - workers.fractions.get(n, 0) for n in workers.running) / len(jobs)
        left = (time.monotonic() - started) * (1 / done - 1) if done > 0.05 else None
        control.report("Cross-validating", done, left)

    control.report("Cross-validating", 0.0)
    threads = len(jobs) if len(jobs[0].rows) >= THREADED_ROWS else 1
    with Workers(threads, control.executor, processes=len(jobs)) as workers:
        for number, job in enumerate(jobs):
            workers.submit(number, predict_fold, job)
        results = workers.results(watch)
    control.report("Done", 1.0, 0.0)
    return results


def _judge(
    scheme: str, held_out: Array, names: list[str], training: Training, blocks: Array
) -> tuple[list[Score], list[Gain]]:
    spread, places = training.encoding.target.spread, training.rows.places
    residuals, errors, densities, covers = held_out.swapaxes(0, 1)
    with_units = has_density(training.encoding.schema.kind, training.rows, training.target)
    errors, densities = errors * spread, densities - np.log(spread) * with_units
    neighbours = neighbour_weights(places) if places.size else None
    scores, gains = [], []
    for name, residual, error, density, covered in zip(names, residuals, errors, densities, covers):
        means = np.sqrt(np.mean(error**2)), density.mean(), covered.mean()
        moran = (np.nan, np.nan) if neighbours is None else morans_i(residual, neighbours)
        scores.append(Score(scheme, name, *map(float, (*means, *moran))))
        if name != names[0]:
            closer = paired_mean(error**2 - errors[0] ** 2, blocks)
            gains.append(Gain(scheme, *closer, *paired_mean(densities[0] - density, blocks), name))
    return scores, gains


def paired_mean(differences: Array, blocks: Array) -> tuple[float, float]:
    """The mean, and a standard error that lets the rows of a block be related."""
    mean = differences.mean()
    sums = np.bincount(blocks, differences - mean)
    return float(mean), float(np.sqrt(sums @ sums * len(sums) / (len(sums) - 1)) / len(blocks))
