"""From the caller's data to a Validation."""

from __future__ import annotations

from dataclasses import replace
from numbers import Integral

import numpy as np

from ..analysis.blocks import spatial_blocks
from ..analysis.posterior import has_density
from ..analysis.scores import ROW_SCORES, Gain, Score, baseline
from ..data.limits import MIN_ROWS, SPARE_ROWS
from ..data.panel import before_the_last
from ..data.training import Training
from ..engines import ENGINES, in_force, method_of
from ..engines.base import Unsupported
from ..errors import InputError
from ..protocol import Array
from ..results.validation import Validation
from ..runtime.control import Control
from ..spec.settings import Settings
from .folds import BLOCKS_PER_FOLD, dealt_at_random, fold_of, predict_fold
from .moran import morans_i, neighbour_weights
from .refits import briefly, run_all


def cross_validate(
    training: Training, settings: Settings, folds: int, compare: bool, control: Control
) -> Validation:
    rows, count = training.rows, len(training.values)
    _require_folds(folds, count, rows.inputs.shape[1])

    entrants, skipped = _entrants(settings, training) if compare else ({"mixture": settings}, [])
    names, lineup = [*entrants, baseline(settings.kind)], tuple(map(briefly, entrants.values()))

    random = np.random.default_rng(settings.seed)
    labelled = training.classes or training.encoding.schema.yes_or_no
    strata = training.target if labelled else np.zeros(count)
    # An area is held out at all its times together.
    units = rows.groups[:, -2] if rows.in_time else np.arange(count)
    firsts, units = np.unique(units, return_index=True, return_inverse=True)[1:]
    if folds > len(firsts):
        raise InputError(f"There are {len(firsts)} areas, so set folds to that or fewer.")
    schemes = {"random": dealt_at_random(strata[firsts], folds, random)[units]}
    blocks = units
    if rows.places.size:
        blocks = spatial_blocks(rows.places[firsts], min(len(firsts), folds * BLOCKS_PER_FOLD))[
            units
        ]
        schemes["spatial"] = random.permutation(blocks.max() + 1)[blocks] % folds
    jobs = [
        (name, fold_of(training, dealt == fold, lineup))
        for name, dealt in schemes.items()
        for fold in range(folds)
    ]
    if (time := training.encoding.schema.time) and len(time.levels) > 2:
        encoding, values, last = before_the_last(training.encoding, training.values)
        jobs.append(
            (
                "last time",
                fold_of(replace(training, encoding=encoding, values=values), last, lineup),
            )
        )
    results = run_all(predict_fold, [job for _, job in jobs], count, "Cross-validating", control)
    held_out = {name: np.full((len(names), len(ROW_SCORES), count), np.nan) for name, _ in jobs}
    for (name, job), result in zip(jobs, results):
        held_out[name][..., job.held_out] = result

    judged = [_judge(name, part, names, training, blocks) for name, part in held_out.items()]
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
    unsuited = "rjmcmc" if asked.is_large(len(training.values)) else "large"
    for name, engine in ENGINES.items():
        for method in engine.methods if name != unsuited or name == asked.engine else ():
            try:
                settings = replace(asked, engine=name, mixing=method.mixing)
                entrants[method.name] = in_force(settings, training)
            except Unsupported as refusal:
                skipped.append(f"{method.title}: not compared. {refusal.reason}")
    return entrants, skipped


def _require_folds(folds: int, count: int, columns: int) -> None:
    if not isinstance(folds, Integral) or not 2 <= folds <= count:
        raise InputError(f"Set folds to a whole number from 2 to {count:,}, not {folds!r}.")
    least, kept = max(MIN_ROWS, columns + SPARE_ROWS), count * (folds - 1) // folds
    if kept < least:
        raise InputError(
            f"With {folds} folds each fit would have {kept} rows, and it needs {least}. "
            "Use more rows, more folds or fewer inputs."
        )


def _judge(
    scheme: str, held_out: Array, names: list[str], training: Training, blocks: Array
) -> tuple[list[Score], list[Gain]]:
    tried = ~np.isnan(held_out[0, 0])
    spread, rows = training.encoding.target.spread, training.rows[tried]
    residuals, errors, densities, covers = held_out[..., tried].swapaxes(0, 1)
    with_units = has_density(training.encoding.schema.kind, rows, training.target[tried])
    blocks = np.unique(blocks[tried], return_inverse=True)[1]
    errors, densities = errors * spread, densities - np.log(spread) * with_units
    neighbours = neighbour_weights(rows.sites) if rows.places.size else None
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
